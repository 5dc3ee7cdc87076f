// What the preprocessor makes of a source, and the parser reads.

import type { Span } from "../support/source.ts";

export type TokenKind =
  /** Includes keywords. */
  | "identifier"
  /** A preprocessing number, not yet checked: `1.5e+3f`, `0x1p-2`, `12abc`. */
  | "number"
  /** With its quotes, any `L` before them, and its escapes as written. */
  | "character"
  | "string"
  /** Digraphs are already replaced. */
  | "punctuator"
  /** A `#pragma` or `_Pragma` for the parser. The text is its words, macro-expanded, joined by single spaces. */
  | "pragma"
  /** A character that starts no token. */
  | "stray"
  | "end";

export interface Token {
  readonly kind: TokenKind;
  readonly text: string;
  /** For a token from a macro's body, the use of the outermost macro. */
  readonly span: Span;
}
