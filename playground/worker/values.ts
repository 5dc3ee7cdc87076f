// Values as the form gives them: JSON, in which a number may also be written as in C.

import type { SourceType } from "../../src/ir/core/debug.ts";
import type { KernelParam } from "../../src/ir/core/kernel.ts";
import type { Argument } from "../../src/library/types.ts";

const STRING_OR_WORD = /"(?:[^"\\]|\\.)*"|[-+\w.]+/g;
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o[0-7]+|\d+)(?:u?l{0,2}|l{1,2}u)$/i;
const FLOAT = /^([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)f?$/i;
/** Starts a string that stands for a number while the text is parsed as JSON. */
const NUMBER_MARK = "#";

/** Empty for sizes, which then follow the launch's. */
export function initialText({ kind, sourceType }: KernelParam): string {
  if (kind === "value") return JSON.stringify(sampleOf(sourceType));
  return kind === "sampler" ? '{"addressing":"clamp_to_edge","filter":"nearest"}' : "";
}

function sampleOf(type: SourceType): unknown {
  switch (type.kind) {
    case "scalar":
      return 1;
    case "vector":
      return new Array(type.lanes).fill(1);
    case "array":
      return new Array(type.length).fill(sampleOf(type.element));
    case "struct":
    case "union": {
      const fields = type.kind === "union" ? type.fields.slice(0, 1) : type.fields;
      return Object.fromEntries(fields.map((field) => [field.name, sampleOf(field.type)]));
    }
    default:
      return null;
  }
}

export function parseValue({ name, sourceType }: KernelParam, text: string): Argument {
  // JSON would round a 64-bit integer, so numbers pass through it as strings.
  const json = text.replace(STRING_OR_WORD, (word) =>
    parseNumber(word) === undefined ? word : `"${NUMBER_MARK}${word}"`,
  );
  try {
    return JSON.parse(json, (_key, value) =>
      typeof value === "string" && value.startsWith(NUMBER_MARK) ? (parseNumber(value.slice(1)) ?? value) : value,
    );
  } catch {
    throw new Error(`'${name}' is '${text}', but must be written like ${JSON.stringify(sampleOf(sourceType) ?? {})}`);
  }
}

function parseNumber(word: string): number | bigint | undefined {
  if (/^[-+]?inf(inity)?$/i.test(word)) return word[0] === "-" ? -Infinity : Infinity;
  if (/^nan$/i.test(word)) return Number.NaN;
  const [, sign, digits] = INTEGER.exec(word) ?? [];
  if (digits === undefined) return FLOAT.test(word) ? Number.parseFloat(word) : undefined;
  const magnitude = Number.isSafeInteger(Number(digits)) ? Number(digits) : BigInt(digits);
  return sign === "-" ? -magnitude : magnitude;
}
