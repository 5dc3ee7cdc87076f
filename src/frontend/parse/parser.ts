// The parser's position in the tokens, and its error recovery.
//
// Parsing is recursive descent, with one function for each rule of the grammar. Recovery is panic mode: a syntax
// error throws to the nearest statement, field or top-level declaration, which skips to where the next begins.

import type { Span } from "../../support/source.ts";
import { MAX_FUNCTION_TOKENS, MAX_NESTING, nestedTooDeeply, tooLarge } from "../limits.ts";
import { Jumps } from "../sema/jumps.ts";
import type { Sema } from "../sema/sema.ts";
import type { Token } from "../token.ts";
import { joinSpans } from "../tree.ts";
import { isKeyword } from "./keywords.ts";

/** Unwinds to a recovery point. The error has already been reported. */
class SyntaxFailure extends Error {}

export interface PlacedPragma {
  readonly token: Token;
  /** The index of the token that follows it. */
  readonly position: number;
}

export class Parser {
  readonly sema: Sema;
  /** The next token, not yet consumed. */
  token: Token;
  /** The labels and jumps of the function being parsed. */
  jumps: Jumps;
  /** The stack of `#pragma pack` values. The last is in force. */
  readonly packing: (number | undefined)[] = [undefined];
  /** What the unit's initialisers have used of their limits. */
  readonly initialised = { bytes: 0, rangeElements: 0 };
  private readonly tokens: Token[] = [];
  /** The pending pragmas, in reverse order. A pragma may appear between any two tokens, so they are kept apart from the token stream. */
  private readonly pragmas: PlacedPragma[] = [];
  private position = 0;
  private nesting = 0;
  /** The token index at which the current function exceeds its size limit. */
  private functionLimit = Number.POSITIVE_INFINITY;
  private lastFailure = -1;

  constructor(tokens: readonly Token[], sema: Sema) {
    this.sema = sema;
    this.jumps = new Jumps(sema);
    for (const token of tokens) {
      if (token.kind === "pragma") this.pragmas.push({ token, position: this.tokens.length });
      else if (token.kind === "stray") sema.error(token.span, `unexpected character '${token.text}'`);
      else this.tokens.push(token);
    }
    this.pragmas.reverse();
    this.token = this.tokens[0];
  }

  get atEnd(): boolean {
    return this.token.kind === "end";
  }

  peek(distance = 1): Token {
    return this.tokens[Math.min(this.position + distance, this.tokens.length - 1)];
  }

  next(): Token {
    const { token } = this;
    this.sema.observer?.tokenConsumed(token, this.sema.scope);
    if (token.kind !== "end") this.token = this.tokens[++this.position];
    return token;
  }

  /** A literal's text includes its quotes, so text alone identifies a keyword or punctuator. */
  at(text: string): boolean {
    return this.token.text === text;
  }

  accept(text: string): boolean {
    if (this.token.text !== text) return false;
    this.next();
    return true;
  }

  expect(text: string, context = ""): Token {
    if (this.token.text !== text) this.fail(`expected '${text}'${context && ` ${context}`}`);
    return this.next();
  }

  /** A semicolon that is missing at the end of a line is reported, and parsing goes on as if it were there. */
  expectSemicolon(after: string): void {
    if (this.accept(";")) return;
    const { file, end } = this.tokens[this.position - 1].span;
    const span = { file, start: end, end };
    const message = `expected ';' after ${after}`;
    const next = this.token.span;
    const endsLine = next.file !== file || /[\r\n]/.test(file.text.slice(end, next.start));
    if (!endsLine && !this.at("}")) this.fail(message, span);
    this.sema.error(span, message, { hint: "add ';'", fix: { span, text: ";" } });
  }

  atName(): boolean {
    return this.token.kind === "identifier" && !isKeyword(this.token.text, this.sema.version);
  }

  expectName(what = "identifier"): Token {
    if (!this.atName()) this.fail(`expected ${what}`);
    return this.next();
  }

  /** From `start` to the last token consumed. */
  spanFrom(start: Span): Span {
    return joinSpans(start, this.tokens[this.position - 1].span);
  }

  /** The next pragma that has been reached and not yet taken. */
  takePragma(): Token | undefined {
    const pragma = this.pragmas[this.pragmas.length - 1];
    return pragma && pragma.position <= this.position ? this.pragmas.pop()?.token : undefined;
  }

  beginFunction(): void {
    this.jumps = new Jumps(this.sema);
    this.functionLimit = this.position + MAX_FUNCTION_TOKENS;
  }

  endFunction(): void {
    this.functionLimit = Number.POSITIVE_INFINITY;
  }

  /** Bounds the recursion. Every cycle in the grammar calls this and `leave`. */
  enter(): void {
    if (++this.nesting > MAX_NESTING) throw nestedTooDeeply(this.token.span);
    if (this.position > this.functionLimit) {
      throw tooLarge("this function", `${MAX_FUNCTION_TOKENS} tokens`, this.token.span);
    }
  }

  leave(): void {
    this.nesting--;
  }

  fail(message: string, span = this.token.span): never {
    // Several rules may give up at one token, as at the end of a file with braces open.
    if (this.position !== this.lastFailure) this.sema.error(span, message);
    return this.abandon();
  }

  /** Gives up on the current construct, whose error has been reported. */
  abandon(): never {
    this.lastFailure = this.position;
    throw new SyntaxFailure();
  }

  /** Parses a statement or declaration, or skips the rest of it after a syntax error. */
  recovering(parse: () => void): void {
    const { position, nesting } = this;
    const { scope } = this.sema;
    try {
      parse();
    } catch (error) {
      if (!(error instanceof SyntaxFailure)) throw error;
      this.nesting = nesting;
      this.sema.scope = scope;
      this.skipConstruct(position);
    }
  }

  /** Skips from a `(` to its `)`. */
  skipParentheses(): void {
    let depth = 0;
    do {
      if (this.atEnd) this.fail("expected ')'");
      const { text } = this.next();
      depth += text === "(" ? 1 : text === ")" ? -1 : 0;
    } while (depth > 0);
  }

  /** Moves past the `;` or `}` that ends what began at `start`, but not past the `}` of an enclosing block. */
  private skipConstruct(start: number): void {
    let braces = 0;
    let parentheses = 0;
    const count = (text: string): void => {
      braces += text === "{" ? 1 : text === "}" ? -1 : 0;
      parentheses += text === "(" ? 1 : text === ")" ? -1 : 0;
    };
    for (let index = start; index < this.position; index++) count(this.tokens[index].text);
    const isFor = this.tokens[start].text === "for";
    while (!this.atEnd && !(this.at("}") && braces <= 0 && this.position > start)) {
      const { text } = this.next();
      count(text);
      if (braces > 0) continue;
      if (text === ";" && !(isFor && parentheses > 0)) return;
      if (text === "}" && !this.at(";") && !this.at(",") && !this.at(")") && !this.at("else")) return;
    }
  }
}
