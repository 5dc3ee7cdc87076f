// A file's tokens as they are written: with no macro expanded, and with its directives and inactive
// branches. They serve where the parser saw nothing, and for what only the text around a cursor tells.

import { isHash, Lexer } from "../../frontend/preprocess/lexer.ts";
import type { Token } from "../../frontend/token.ts";
import type { SourceFile } from "../../support/source.ts";
import { MAX_CHARACTERS } from "./analyse.ts";

export interface RawToken extends Token {
  /** All the tokens of the directive that it is in, from the `#`. */
  readonly directive: readonly RawToken[] | undefined;
}

const lexed = new WeakMap<SourceFile, RawToken[]>();

export function rawTokens(file: SourceFile): readonly RawToken[] {
  const known = lexed.get(file);
  if (known) return known;
  const tokens: RawToken[] = [];
  lexed.set(file, tokens);
  if (file.text.length > MAX_CHARACTERS) return tokens;
  const lexer = new Lexer(file, () => {});
  let directive: RawToken[] | undefined;
  for (let next = lexer.next(); next.kind !== "end"; next = lexer.next()) {
    if (lexer.startedLine) directive = isHash(next) ? [] : undefined;
    const token = { kind: next.kind, text: next.text, span: next.span, directive };
    directive?.push(token);
    tokens.push(token);
  }
  return tokens;
}

/** The position of the last token that starts before `offset`, or -1. */
export function lastBefore(tokens: readonly RawToken[], offset: number): number {
  return tokens.findLastIndex(({ span }) => span.start < offset);
}

const CLOSERS: ReadonlySet<string> = new Set([")", "]", "}"]);
const OPENERS: ReadonlySet<string> = new Set(["(", "[", "{"]);

/** Walks back from `position` to the nearest bracket that is still open, counting the commas directly inside it. */
export function enclosingBracket(tokens: readonly RawToken[], position: number): { at: number; commas: number } {
  let [depth, commas] = [0, 0];
  for (let at = position; at >= 0; at--) {
    const { text } = tokens[at];
    if (CLOSERS.has(text)) depth++;
    else if (OPENERS.has(text) && depth-- === 0) return { at, commas };
    else if (depth === 0 && text === ",") commas++;
    else if (depth === 0 && text === ";") break;
  }
  return { at: -1, commas };
}

export function isMemberOperator(token: RawToken | undefined): boolean {
  return token?.text === "." || token?.text === "->";
}

/** The parameters of the macro whose definition a token is in. */
export function macroParameters({ directive = [] }: RawToken): readonly RawToken[] {
  const [, keyword, name, open] = directive;
  if (keyword?.text !== "define" || open?.text !== "(" || open.span.start !== name.span.end) return [];
  const close = directive.findIndex(({ text }) => text === ")");
  return directive.slice(4, Math.max(close, 0)).filter(({ kind }) => kind === "identifier");
}
