// Splits source text into preprocessing tokens (C99 §5.1.1.2, phases 1 to 3).
//
// Line splices and trigraphs are taken out first, so that the scanner need not know of them. A list
// of where that happened maps each token back to its place in the file.

import type { Report } from "../../support/diagnostic.ts";
import type { SourceFile, Span } from "../../support/source.ts";
import type { Token, TokenKind } from "../token.ts";
import { checkTokenCount } from "./limits.ts";

/** Digraphs are still as written, and an unclosed quote is a `stray` that runs to the end of its line. */
export interface PpToken extends Token {
  readonly spaceBefore: boolean;
  /** A macro's name that was met inside that macro's own expansion, and is never expanded (C99 §6.10.3.4). */
  readonly painted: boolean;
}

export function createToken(kind: TokenKind, text: string, span: Span, spaceBefore = true, painted = false): PpToken {
  return { kind, text, span, spaceBefore, painted };
}

export function isHash(token: Token): boolean {
  return token.text === "#" || token.text === "%:";
}

/** The text of some tokens, with one space wherever the source had any. */
export function joinTokens(tokens: readonly PpToken[], textOf = (token: PpToken) => token.text): string {
  return tokens.map((token, index) => (index > 0 && token.spaceBefore ? " " : "") + textOf(token)).join("");
}

const TAB = 0x09;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const END_OF_FILE_MARK = 0x1a;
const SPACE = 0x20;
const DOUBLE_QUOTE = 0x22;
const SINGLE_QUOTE = 0x27;
const STAR = 0x2a;
const SLASH = 0x2f;
const BACKSLASH = 0x5c;
const FIRST_NON_ASCII = 0x80;

// Like Clang, allow blanks between a backslash and the end of its line.
const SPLICE_OR_TRIGRAPH = /(?:\\|\?\?\/)[ \t]*(?:\r\n?|\n)|\?\?([=/'()!<>-])/g;
const TRIGRAPHS: Readonly<Record<string, string>> = {
  "=": "#",
  "/": "\\",
  "'": "^",
  "(": "[",
  ")": "]",
  "!": "|",
  "<": "{",
  ">": "}",
  "-": "~",
};

const ASCII_IDENTIFIER = /[A-Za-z_$][\w$]*/y;
const NUMBER = /\.?\d(?:[eEpP][+-]|[\w.])*/y;
const PUNCTUATOR = /[;,(){}[\]?~]|\.\.\.|<<=?|>>=?|->|\+\+|--|&&|\|\||##|%:%:|<[:%]|[:%]>|%:|[-+*/%&|^<>=!]=?|[.:#]/y;
const REST_OF_LINE = /[^\r\n]*/y;
/** Made on first use: a Unicode class is slow to compile, and few sources need it. */
let unicodeIdentifier: RegExp | undefined;

export class Lexer {
  readonly file: SourceFile;
  /** Whether the token that `next` last gave is the first on its line. */
  startedLine = false;
  private readonly report: Report;
  private readonly text: string;
  private offset = 0;
  private atLineStart = true;
  /** Maps offsets in `text` to offsets in the file: add `by` to those at or after `from`. */
  private readonly shifts: { readonly from: number; readonly by: number }[] = [];
  private shiftsPassed = 0;

  constructor(file: SourceFile, report: Report) {
    this.file = file;
    this.report = report;
    let removed = 0;
    this.text = file.text.replace(SPLICE_OR_TRIGRAPH, (match: string, trigraph: string | undefined, at: number) => {
      const replacement = trigraph ? TRIGRAPHS[trigraph] : "";
      const from = at - removed + replacement.length;
      removed += match.length - replacement.length;
      this.shifts.push({ from, by: removed });
      return replacement;
    });
  }

  next(): PpToken {
    const spaceBefore = this.skipBlanks(true);
    this.startedLine = this.atLineStart;
    this.atLineStart = false;
    return this.scan(spaceBefore);
  }

  /** The tokens up to the end of the line, which is left for `next`. */
  restOfLine(): PpToken[] {
    const tokens: PpToken[] = [];
    for (;;) {
      const spaceBefore = this.skipBlanks(false);
      if (this.offset >= this.text.length || isLineEnd(this.text.charCodeAt(this.offset))) return tokens;
      const token = this.scan(spaceBefore);
      checkTokenCount(tokens.push(token), token.span);
    }
  }

  /** After `restOfLine`: where the next line starts in the file. */
  nextLineOffset(): number {
    return this.fileOffset(this.offset) + (this.text.startsWith("\r\n", this.offset) ? 2 : 1);
  }

  /** Skips white space and comments, and says whether there were any. */
  private skipBlanks(acrossLines: boolean): boolean {
    const { text } = this;
    const start = this.offset;
    while (this.offset < text.length) {
      const code = text.charCodeAt(this.offset);
      if (isLineEnd(code)) {
        if (!acrossLines) break;
        this.atLineStart = true;
        this.offset++;
      } else if (isBlank(code)) {
        this.offset++;
      } else if (code === SLASH && text.charCodeAt(this.offset + 1) === SLASH) {
        this.take(REST_OF_LINE);
      } else if (code === SLASH && text.charCodeAt(this.offset + 1) === STAR) {
        const close = text.indexOf("*/", this.offset + 2);
        if (close < 0) {
          this.report({ severity: "error", message: "unterminated /* comment", span: this.span(this.offset, 2) });
        }
        this.offset = close < 0 ? text.length : close + 2;
      } else {
        break;
      }
    }
    return this.offset > start;
  }

  private scan(spaceBefore: boolean): PpToken {
    const start = this.offset;
    const kind = this.scanKind();
    return createToken(kind, this.text.slice(start, this.offset), this.span(start, this.offset - start), spaceBefore);
  }

  private scanKind(): TokenKind {
    const start = this.offset;
    if (start >= this.text.length) return "end";
    if (standsAlone(this.text.charCodeAt(start))) {
      this.offset++;
      return "punctuator";
    }
    const isAsciiIdentifier = this.take(ASCII_IDENTIFIER);
    if (this.offset === start + 1 && this.text[start] === "L") {
      const following = this.text.charCodeAt(this.offset);
      if (following === DOUBLE_QUOTE || following === SINGLE_QUOTE) return this.scanQuoted(following);
    }
    if (this.text.charCodeAt(this.offset) >= FIRST_NON_ASCII) {
      unicodeIdentifier ??= /[\p{ID_Continue}$]+/uy;
      if (this.take(unicodeIdentifier)) return "identifier";
    }
    if (isAsciiIdentifier) return "identifier";
    if (this.take(NUMBER)) return "number";
    if (this.take(PUNCTUATOR)) return "punctuator";
    const code = this.text.codePointAt(start) ?? 0;
    if (code === DOUBLE_QUOTE || code === SINGLE_QUOTE) return this.scanQuoted(code);
    this.offset += String.fromCodePoint(code).length;
    return "stray";
  }

  private scanQuoted(quote: number): TokenKind {
    const { text } = this;
    let escaped = false;
    for (this.offset++; this.offset < text.length; this.offset++) {
      const code = text.charCodeAt(this.offset);
      if (isLineEnd(code)) break;
      if (code === quote && !escaped) {
        this.offset++;
        return quote === DOUBLE_QUOTE ? "string" : "character";
      }
      escaped = code === BACKSLASH && !escaped;
    }
    return "stray";
  }

  private take(pattern: RegExp): boolean {
    pattern.lastIndex = this.offset;
    if (!pattern.test(this.text)) return false;
    this.offset = pattern.lastIndex;
    return true;
  }

  private span(start: number, length: number): Span {
    const from = this.fileOffset(start);
    // Mapping the last character keeps a splice that follows the token out of its span.
    return { file: this.file, start: from, end: length === 0 ? from : this.fileOffset(start + length - 1) + 1 };
  }

  /** Offsets are asked for in increasing order. */
  private fileOffset(offset: number): number {
    const { shifts } = this;
    while (this.shiftsPassed < shifts.length && shifts[this.shiftsPassed].from <= offset) this.shiftsPassed++;
    return this.shiftsPassed === 0 ? offset : offset + shifts[this.shiftsPassed - 1].by;
  }
}

/** A shortcut for the commonest punctuators: `(`, `)`, `,` and `;`. */
function standsAlone(code: number): boolean {
  return code === 0x28 || code === 0x29 || code === 0x2c || code === 0x3b;
}

function isLineEnd(code: number): boolean {
  return code === LINE_FEED || code === CARRIAGE_RETURN;
}

/** Hosts often pass a source's terminating NUL. The Unicode spaces include the byte-order mark. */
function isBlank(code: number): boolean {
  if (code >= FIRST_NON_ASCII) return /\s/.test(String.fromCharCode(code));
  return code === SPACE || (code >= TAB && code <= CARRIAGE_RETURN) || code === 0 || code === END_OF_FILE_MARK;
}
