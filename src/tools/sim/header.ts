// The header of an argument in a `.sim` file, such as `<size=16 float fill=0 dump>`.

import type { KernelParam } from "../../ir/core/kernel.ts";
import { type ElementType, isElementType } from "./elements.ts";
import { type Fail, SimError, type Tokens } from "./tokens.ts";

export interface Header {
  /** The switches, and the names of the settings. */
  readonly words: ReadonlySet<string>;
  readonly settings: ReadonlyMap<string, string>;
  readonly type: ElementType | undefined;
  /** Throws an error that names the argument, and by default the header's line. */
  readonly fail: Fail;
}

const MEMORY_WORDS = ["noinit", "ro", "wo", "dump", "file", "sha256", "unwritten", "in", "offset"];
const IMAGE_WORDS = ["image", "layers", "order", "channel", "row-pitch", "slice-pitch"];
const SAMPLER_WORDS = ["normalized", "addressing", "filter"];
const SWITCHES = ["noinit", "null", "hex", "ro", "wo", "dump", "normalized"];
const SETTINGS = ["size", "fill", "range", "svm", ...MEMORY_WORDS, ...IMAGE_WORDS, ...SAMPLER_WORDS].filter(
  (word) => !SWITCHES.includes(word),
);

export function readHeader(tokens: Tokens, what: string): Header {
  const { text, line: headerLine } = tokens.take(what);
  const fail: Fail = (reason, line = headerLine) => {
    throw new SimError(`Line ${line}: ${reason} (${what})`);
  };
  if (!/^<.*>$/.test(text)) fail(`Expected argument header <...>, but found '${text}'`);
  const words = new Set<string>();
  const settings = new Map<string, string>();
  let type: ElementType | undefined;
  for (const word of text.slice(1, -1).match(/\S+/g) ?? []) {
    const [name, value] = word.split(/=(.*)/);
    if (isElementType(word)) {
      if (type) fail("Argument type defined multiple times");
      type = word;
    } else if (SETTINGS.includes(name) && value !== undefined) {
      if (settings.has(name)) fail(`'${name}' is given twice`);
      settings.set(name, value);
      words.add(name);
    } else {
      words.add(
        word.startsWith("dump") ? "dump" : SWITCHES.includes(word) ? word : fail(`Unrecognised header token '${word}'`),
      );
    }
  }
  return { words, settings, type, fail };
}

/** With no `param`, the header is of a block of memory. */
export function checkWords({ words, fail }: Header, param?: KernelParam): void {
  const among = (names: readonly string[]): string[] => names.filter((name) => words.has(name));
  const refuse = (names: readonly string[], isAllowed: boolean, allowed: string): void => {
    if (!isAllowed) for (const name of among(names)) fail(`'${name}' only valid for ${allowed}`);
  };
  const kind = param?.kind ?? "buffer";
  refuse(MEMORY_WORDS, kind === "buffer" || kind === "image", "global or constant memory arguments");
  refuse(["null"], param?.kind === "buffer", "global or constant memory arguments");
  refuse(IMAGE_WORDS, kind === "image", "images");
  refuse(SAMPLER_WORDS, kind === "sampler", "samplers");
  refuse(["svm"], !param, "@memory");
  refuse(["in", "dump"], param !== undefined, "arguments");
  refuse(["offset"], words.has("in"), "an argument that is 'in' a block of memory");
  refuse(["sha256", "unwritten"], words.has("file"), "data in a 'file'");
  refuse(["ro", "wo"], param?.kind !== "buffer" || param.space === "global", "global memory buffers");
  if (among(["ro", "wo"]).length > 1) fail("'ro' and 'wo' are mutually exclusive");
  if (among(["fill", "range", "noinit", "file", "in"]).length > 1) fail("Multiple initializers present");
  if (words.has("null") && among([...SETTINGS, "noinit", "dump"]).length > 0) {
    fail("'null' not valid with other argument descriptors");
  }
}

/** Undefined if the header lacks the setting. */
export function readCount({ settings, fail }: Header, name: string): number | undefined {
  const text = settings.get(name);
  if (text === undefined) return undefined;
  return /^\d+$/.test(text) ? Number(text) : fail(`Invalid value for '${name}'`);
}
