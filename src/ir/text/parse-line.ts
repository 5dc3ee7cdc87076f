// Reads the words of one line of textual IR, and the small phrases that are made of them.

import { InternalError } from "../../support/assert.ts";
import { SourceFile } from "../../support/source.ts";
import type { Location, Scope } from "../core/debug.ts";
import type { Access, Ordering } from "../core/ops.ts";
import { type AddressSpace, type Element, type Type, typeOf } from "../core/types.ts";

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const WORD = new RegExp(String.raw`//.*|[@$](?:${STRING}|[\w.]*)(?:#\d+)?|${STRING}|->|[%-]?[\w.][\w.+-]*|\S`, "g");
const TYPE = /^(void|i1|i8|i16|i32|i64|f32|f64|ptr)(?:x(\d+))?$/;

export class Line {
  private readonly words: string[];
  private readonly text: string;
  private readonly number: number;
  private next = 0;

  constructor(text: string, number: number) {
    this.text = text;
    this.number = number;
    this.words = (text.match(WORD) ?? []).filter((word) => !word.startsWith("//"));
  }

  fail(message: string): never {
    throw new InternalError(`line ${this.number} of the IR: ${message}\n${this.text}`);
  }

  /** Empty at the end of the line. */
  peek(ahead = 0): string {
    return this.words[this.next + ahead] ?? "";
  }

  take(): string {
    return this.peek() === "" ? this.fail("the line ends too soon") : this.words[this.next++];
  }

  accept(word: string): boolean {
    if (this.peek() !== word) return false;
    this.next++;
    return true;
  }

  expect(word: string): void {
    if (!this.accept(word)) this.fail(`expected '${word}', found '${this.peek()}'`);
  }

  end(): void {
    if (this.peek() !== "") this.fail(`unexpected '${this.peek()}'`);
  }

  acceptOneOf<const T extends string>(...choices: T[]): T | undefined {
    return choices.find((choice) => this.accept(choice));
  }

  oneOf<const T extends string>(...choices: T[]): T {
    return this.acceptOneOf(...choices) ?? this.fail(`expected one of ${choices.join(", ")}; found '${this.peek()}'`);
  }

  bigint(): bigint {
    const word = this.take();
    if (!/^(-?\d+|0x[\da-f]+)$/i.test(word)) this.fail(`expected an integer, found '${word}'`);
    return BigInt(word);
  }

  /** An integer, after `keyword` if one is given. */
  integer(keyword?: string): number {
    if (keyword) this.expect(keyword);
    return Number(this.bigint());
  }

  float(): number {
    const word = this.take();
    const value = Number(word.replace("inf", "Infinity"));
    return Number.isNaN(value) && word !== "nan" ? this.fail(`expected a number, found '${word}'`) : value;
  }

  /** A word, or a quoted string. */
  name(): string {
    return unquote(this.take());
  }

  /** "(" (item ("," item)*)? ")" */
  list<T>(item: () => T): T[] {
    const items: T[] = [];
    this.expect("(");
    while (!this.accept(")")) {
      if (items.length > 0) this.expect(",");
      items.push(item());
    }
    return items;
  }

  atType(): boolean {
    return TYPE.test(this.peek());
  }

  type(): Type {
    const word = this.take();
    const [, element, lanes = "1"] = TYPE.exec(word) ?? this.fail(`expected a type, found '${word}'`);
    return typeOf(element as Element, Number(lanes));
  }

  space(): AddressSpace {
    return this.oneOf("private", "local", "global", "constant", "generic");
  }

  /** space "align" integer "volatile"? "invariant"? "shadow"? */
  access(): Access {
    return {
      space: this.space(),
      alignBytes: this.integer("align"),
      ...(this.accept("volatile") && { volatile: true }),
      ...(this.accept("invariant") && { invariant: true }),
      ...(this.accept("shadow") && { aliasClass: "shadow" }),
    };
  }

  ordering(): Ordering {
    return {
      order: this.oneOf("relaxed", "acquire", "release", "acqRel", "seqCst"),
      scope: this.oneOf("workItem", "subGroup", "workGroup", "device", "allDevices"),
    };
  }

  /** ("at" string ":" line ":" column ("inlined" location)?)? */
  location(scope: Scope): Location | undefined {
    if (!this.accept("at")) return undefined;
    const name = this.name();
    const line = this.integer(":");
    const column = this.integer(":");
    // The source is not available, so the span refers to a blank line.
    const file = new SourceFile(name, " ".repeat(column));
    file.lineMarks.push({ offset: 0, line, name });
    const span = { file, start: column - 1, end: column };
    return this.accept("inlined") ? { span, scope, inlinedAt: this.location(scope) } : { span, scope };
  }
}

export function unquote(word: string): string {
  return word.startsWith('"') ? JSON.parse(word) : word;
}
