// What to show of the name under the pointer: its declaration, a few facts, and the comment above it.

import { builtinLibrary } from "../../builtins/library.ts";
import { joinTokens } from "../../frontend/preprocess/lexer.ts";
import { reinterpretedType } from "../../frontend/sema/expressions/names.ts";
import { alignOf, isComplete, sizeOf } from "../../frontend/types/layout.ts";
import { printDeclaration, printType } from "../../frontend/types/print.ts";
import { type CType, numberType, type RecordType } from "../../frontend/types/type.ts";
import { unreachable } from "../../support/assert.ts";
import type { Span } from "../../support/source.ts";
import type { Cursor } from "./analyse.ts";
import { definitionsOf } from "./navigate.ts";
import { occurrencesAt } from "./resolve.ts";
import { macroSignature, signaturesOf, signatureText } from "./signatures.ts";
import type { Entity, Occurrence } from "./source-index.ts";

interface Description {
  /** OpenCL C. */
  readonly code: string;
  /** Paragraphs of plain text. */
  readonly notes: readonly string[];
}

export interface Hover extends Description {
  readonly span: Span;
  readonly entity: Entity;
}

const MAX_OVERLOADS_SHOWN = 12;
const MAX_CHARACTERS_SHOWN = 1000;

export function hoverAt(cursor: Cursor): Hover | undefined {
  const [occurrence] = occurrencesAt(cursor);
  const description = occurrence && describe(occurrence);
  if (!description) return undefined;
  const { meaning } = occurrence.entity;
  // The name of a `typedef struct` comes after its body, and its comment before.
  const type = meaning.kind === "typedef" && meaning.type.kind === "record" ? meaning.type : undefined;
  const body = type && cursor.analysis.index.records.find((each) => each.type.record === type.record);
  const definition = body?.span ?? definitionsOf(occurrence).at(0);
  const comment = definition && commentAbove(definition);
  const notes = comment ? [...description.notes, comment] : description.notes;
  return { code: shorten(description.code), notes, span: occurrence.span, entity: occurrence.entity };
}

/** Undefined for a name that is unknown. */
function describe(occurrence: Occurrence): Description | undefined {
  const { name, meaning } = occurrence.entity;
  switch (meaning.kind) {
    case "variable":
      return { code: printDeclaration(meaning.type, name), notes: [] };
    case "field": {
      const { type, offsetBytes } = meaning.field;
      return { code: printDeclaration(type, name), notes: [`At offset ${offsetBytes}.`, ...layoutOf(type)] };
    }
    case "swizzle": {
      const lanes = countComponents(name, meaning.vector.lanes);
      return { code: `${printType(numberType(meaning.vector.scalar, lanes))} .${name}`, notes: [] };
    }
    case "typedef": {
      const { type } = meaning;
      const meant =
        type.kind === "record" ? `${recordText(type)} ${name}` : printDeclaration({ ...type, alias: undefined }, name);
      return { code: meant.endsWith(`${name} ${name}`) ? name : `typedef ${meant}`, notes: layoutOf(type) };
    }
    case "tag": {
      const { type } = meaning;
      return { code: type.kind === "record" ? recordText(type) : printType(type), notes: layoutOf(type) };
    }
    case "enumerator":
      return { code: `${printDeclaration(meaning.type, name)} = ${meaning.value}`, notes: [] };
    case "macro": {
      const macro = occurrence.macro ?? meaning.macro;
      const head = macro.params ? signatureText(macroSignature(macro)) : name;
      return { code: `#define ${head} ${joinTokens(macro.tokens)}`.trim(), notes: macro.span ? [] : ["Predefined."] };
    }
    case "macro-parameter":
      return { code: name, notes: ["A parameter of this macro."] };
    case "label":
      return { code: `${name}:`, notes: [] };
    case "functions":
    case "undeclared":
      return describeFunction(occurrence);
    default:
      return unreachable(meaning);
  }
}

function describeFunction(occurrence: Occurrence): Description | undefined {
  const { name, meaning } = occurrence.entity;
  const reinterpreted = meaning.kind === "undeclared" ? reinterpretedType(name) : undefined;
  if (reinterpreted) {
    const note = `Built in. Reinterprets any scalar or vector T of ${sizeOf(reinterpreted)} bytes.`;
    return { code: `${printDeclaration(reinterpreted, name)}(T)`, notes: [note] };
  }
  const { all, chosen } = signaturesOf(occurrence);
  if (all.length === 0) return undefined;
  const shown = chosen ? [chosen] : all.slice(0, MAX_OVERLOADS_SHOWN);
  const since = meaning.kind === "undeclared" ? builtinLibrary.builtin(name)?.since : undefined;
  const more = all.length - shown.length;
  const facts = [
    since ? `Built in${since > 100 ? ` since OpenCL C ${(since / 100).toFixed(1)}` : ""}.` : "",
    more > 0 ? `It has ${more} other ${more === 1 ? "overload" : "overloads"}.` : "",
  ];
  const note = facts.join(" ").trim();
  return { code: shown.map(signatureText).join("\n"), notes: note ? [note] : [] };
}

function recordText({ record: { keyword, tag, layout } }: RecordType): string {
  const head = tag ? `${keyword} ${tag}` : keyword;
  const fields = layout?.fields.map(({ name, type }) => `  ${printDeclaration(type, name)};\n`);
  return fields ? `${head} {\n${fields.join("")}}` : head;
}

function layoutOf(type: CType): string[] {
  const isOpaque = !isComplete(type) || ["image", "sampler", "event", "error"].includes(type.kind);
  return isOpaque ? [] : [`Size ${sizeOf(type)}, alignment ${alignOf(type)}.`];
}

function countComponents(swizzle: string, lanes: number): number {
  if (/^(lo|hi|even|odd)$/.test(swizzle)) return Math.ceil(lanes / 2);
  return swizzle.replace(/^s/i, "").length;
}

/** The comment on the lines just above a declaration that starts its line, without the comment's marks. */
function commentAbove({ file, start }: Span): string | undefined {
  const lines = file.text.slice(Math.max(0, start - 2 * MAX_CHARACTERS_SHOWN), start).split(/\r\n?|\n/);
  // A parameter or a field on the line of its function or struct does not own the comment.
  if (/[({]/.test(lines.pop() ?? "")) return undefined;
  const isBlock = lines.at(-1)?.trimEnd().endsWith("*/");
  const first = isBlock
    ? lines.findLastIndex((line) => line.includes("/*"))
    : lines.findLastIndex((line) => !/^\s*\/\//.test(line)) + 1;
  if (!/^\s*\/[/*]/.test(lines[first] ?? "")) return undefined;
  const texts = lines.slice(first).map((line) => line.replace(/\*\/\s*$/, "").replace(/^\s*[/*]+/, ""));
  return shorten(texts.map((text) => text.trim()).join("\n")).trim();
}

function shorten(text: string): string {
  return text.length > MAX_CHARACTERS_SHOWN ? `${text.slice(0, MAX_CHARACTERS_SHOWN)}…` : text;
}
