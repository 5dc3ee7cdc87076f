// Completion: the members after a `.` or `->`, the directives after a `#`, or else every visible name.
// The editor filters the list by what has been typed.

import { builtinTables } from "../../builtins/library.ts";
import { keywords } from "../../frontend/parse/keywords.ts";
import { predefinedMacroNames, predefinedMacros } from "../../frontend/preprocess/predefined.ts";
import { reinterpretedType } from "../../frontend/sema/expressions/names.ts";
import { predeclared, predeclaredNames } from "../../frontend/types/predeclared.ts";
import { printType } from "../../frontend/types/print.ts";
import { type CType, numberType } from "../../frontend/types/type.ts";
import { type Analysis, type Cursor, EDITOR_TARGET } from "./analyse.ts";
import { isMemberOperator, lastBefore, macroParameters, type RawToken, rawTokens } from "./raw-tokens.ts";
import { baseOfMember } from "./resolve.ts";
import { functionSignature, signatureText } from "./signatures.ts";
import type { Entity } from "./source-index.ts";

export interface Completion {
  readonly label: string;
  readonly kind: "variable" | "function" | "field" | "type" | "constant" | "macro" | "keyword";
  /** Its type or signature. */
  readonly detail?: string;
  /** Whether OpenCL C provides it. The program's own names are ranked first. */
  readonly isStandard?: boolean;
}

const DIRECTIVES = "define elif else endif error if ifdef ifndef include line pragma undef warning".split(" ");

export function completionsAt(cursor: Cursor): Completion[] {
  const { analysis, file, offset } = cursor;
  const tokens = rawTokens(file);
  const position = lastBefore(tokens, offset);
  const last: RawToken | undefined = tokens[position];
  const gap = file.text.slice(last?.span.end ?? 0, offset);
  if (endsInComment(gap) || (last && gap === "" && /number|string|character|stray/.test(last.kind))) return [];

  const before = last?.kind === "identifier" && gap === "" ? position - 1 : position;
  const directive = /[\r\n]/.test(gap) ? undefined : last?.directive;
  if (directive && tokens[before] === directive[0]) return DIRECTIVES.map((label) => ({ label, kind: "keyword" }));
  if (directive?.[1]?.text === "include") return [];
  if (isMemberOperator(tokens[before])) return members(baseOfMember(analysis, tokens, before) ?? designated(cursor));
  if (/^(struct|union|enum)$/.test(tokens[before]?.text ?? "")) {
    const tags = analysis.index.scopesAt(file, offset).flatMap((scope) => [...(scope.tags?.keys() ?? [])]);
    return tags.map((label) => ({ label, kind: "type" }));
  }
  const parameters = last && directive ? macroParameters(last) : [];
  const all: Completion[] = [
    ...parameters.map(({ text }): Completion => ({ label: text, kind: "variable" })),
    ...ownNames(cursor),
    ...standardNames(analysis),
  ];
  // An inner declaration hides an outer one.
  const seen = new Set<string>();
  return all.filter(({ label }) => !seen.has(label) && seen.add(label));
}

/** `gap` holds only blanks and comments. */
function endsInComment(gap: string): boolean {
  // The mark stands for the cursor, and goes with a comment that is still open.
  return !`${gap}|`.replace(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g, "").endsWith("|");
}

/** The struct of a designator such as `{ .cen`, which has no expression to its left. */
function designated({ analysis, file, offset }: Cursor): CType | undefined {
  return analysis.index.unknownMembers.find(({ name }) => name.file === file && name.end === offset)?.base;
}

function members(type: CType | undefined): Completion[] {
  if (type?.kind === "record") {
    const fields = [...(type.record.layout?.members.values() ?? [])];
    return fields.map((field) => ({ label: field.name, kind: "field", detail: printType(field.type) }));
  }
  if (type?.kind !== "number" || type.lanes === 1) return [];
  const { scalar, lanes } = type;
  const of = (count: number, labels: readonly string[]): Completion[] =>
    labels.map((label) => ({ label, kind: "field", detail: printType(numberType(scalar, count)) }));
  const letters = lanes <= 4 ? "xyzw".slice(0, lanes) : "";
  const numbered = Array.from({ length: lanes }, (_, lane) => `s${lane.toString(16)}`);
  return [
    ...of(1, [...letters, ...numbered]),
    ...[2, 3, 4].flatMap((count) => (count <= letters.length ? of(count, [letters.slice(0, count)]) : [])),
    ...of(Math.ceil(lanes / 2), ["lo", "hi", "even", "odd"]),
  ];
}

function ownNames({ analysis: { index }, file, offset }: Cursor): Completion[] {
  const isDeclaredBefore = ({ occurrences }: Entity): boolean =>
    occurrences.some(
      ({ isDeclaration, expansion }) => isDeclaration && (expansion.file !== file || expansion.end < offset),
    );
  const scoped = index
    .scopesAt(file, offset)
    .flatMap(({ names }) => Array.from(names, ([name, declared]) => index.entityOf(name, declared)));
  return [...index.macros.values(), ...scoped].filter(isDeclaredBefore).map(completionOf);
}

function completionOf({ name: label, meaning }: Entity): Completion {
  switch (meaning.kind) {
    case "variable":
      return { label, kind: "variable", detail: printType(meaning.type) };
    case "functions":
      return { label, kind: "function", detail: meaning.overloads.map(functionSignature).map(signatureText)[0] };
    case "enumerator":
      return { label, kind: "constant", detail: String(meaning.value) };
    default:
      return { label, kind: meaning.kind === "macro" ? "macro" : "type" };
  }
}

const standardByVersion = new Map<number, Completion[]>();

function standardNames({ language }: Analysis): Completion[] {
  const { version } = language;
  const known = standardByVersion.get(version);
  if (known) return known;
  const of = (kind: Completion["kind"], labels: readonly string[]): Completion[] =>
    labels.map((label) => ({ label, kind, isStandard: true }));
  const builtins = builtinTables.flatMap((table) =>
    table.names().filter((name) => table.rows(name).some(({ since = 100 }) => since <= version)),
  );
  const declared = [...predeclaredNames()];
  const isType = (name: string): boolean => predeclared(name)?.kind === "typedef";
  const macro = predefinedMacros(language, EDITOR_TARGET);
  const completions = [
    ...of("keyword", keywords(version)),
    ...of("type", declared.filter(isType)),
    ...of(
      "constant",
      declared.filter((name) => !isType(name)),
    ),
    ...of(
      "function",
      builtins.filter((name) => !name.startsWith("__")),
    ),
    ...of("function", declared.map((name) => `as_${name}`).filter(reinterpretedType)),
    ...of("macro", predefinedMacroNames().filter(macro)),
  ];
  standardByVersion.set(version, completions);
  return completions;
}
