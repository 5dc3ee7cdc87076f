// Evaluates the expression of an `#if` by precedence climbing (C99 §6.10.1). Every value is 64 bits
// wide, signed or unsigned, and an operand that is not evaluated may divide by zero.

import type { Report } from "../../support/diagnostic.ts";
import type { Expander } from "./expander.ts";
import type { PpToken } from "./lexer.ts";
import { MAX_NESTING } from "./limits.ts";

interface Integer {
  readonly value: bigint;
  readonly unsigned: boolean;
}

/** Loosest first. */
const BINARY_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"];
const PRECEDENCE = new Map(BINARY_LEVELS.flatMap((level, index) => level.split(" ").map((op) => [op, index])));

const INTEGER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?l{0,2}|l{1,2}u)$/i;
const ESCAPES: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13, e: 27 };

class BadExpression extends Error {
  readonly token: PpToken;

  constructor(message: string, token: PpToken) {
    super(message);
    this.token = token;
  }
}

/** A malformed expression is reported, and is false. */
export function evaluateCondition(input: Expander, isDefined: (name: string) => boolean, report: Report): boolean {
  try {
    return new Evaluator(input, isDefined).whole().value !== 0n;
  } catch (error) {
    if (!(error instanceof BadExpression)) throw error;
    report({ severity: "error", message: `${error.message} in preprocessor expression`, span: error.token.span });
    // Reading to the end leaves no macro active.
    while (input.nextUnexpanded().kind !== "end");
    return false;
  }
}

function integer(value: bigint, unsigned: boolean): Integer {
  return { value: unsigned ? BigInt.asUintN(64, value) : BigInt.asIntN(64, value), unsigned };
}

function truth(holds: boolean): Integer {
  return { value: holds ? 1n : 0n, unsigned: false };
}

class Evaluator {
  private readonly input: Expander;
  private readonly isDefined: (name: string) => boolean;
  private token: PpToken;

  constructor(input: Expander, isDefined: (name: string) => boolean) {
    this.input = input;
    this.isDefined = isDefined;
    this.token = input.next();
  }

  whole(): Integer {
    const result = this.expression(true, 0);
    if (this.token.kind !== "end") throw new BadExpression(`unexpected '${this.token.text}'`, this.token);
    return result;
  }

  private take(): PpToken {
    const { token } = this;
    this.token = this.input.next();
    return token;
  }

  private expect(text: string): void {
    if (this.token.text !== text) throw new BadExpression(`expected '${text}'`, this.token);
    this.take();
  }

  /** conditional ("," conditional)* */
  private expression(evaluated: boolean, depth: number): Integer {
    let result = this.conditional(evaluated, depth);
    while (this.token.text === ",") {
      this.take();
      result = this.conditional(evaluated, depth);
    }
    return result;
  }

  /** binary ("?" expression ":" conditional)? */
  private conditional(evaluated: boolean, depth: number): Integer {
    const condition = this.binary(0, evaluated, depth);
    if (this.token.text !== "?") return condition;
    this.take();
    const holds = condition.value !== 0n;
    const ifTrue = this.expression(evaluated && holds, depth + 1);
    this.expect(":");
    const ifFalse = this.conditional(evaluated && !holds, depth + 1);
    return integer(holds ? ifTrue.value : ifFalse.value, ifTrue.unsigned || ifFalse.unsigned);
  }

  /** unary (operator binary)*, for the operators of at least this precedence */
  private binary(minimum: number, evaluated: boolean, depth: number): Integer {
    let left = this.unary(evaluated, depth);
    for (;;) {
      const precedence = PRECEDENCE.get(this.token.text);
      if (precedence === undefined || precedence < minimum) return left;
      const operator = this.take();
      const decided = operator.text === (left.value === 0n ? "&&" : "||");
      const right = this.binary(precedence + 1, evaluated && !decided, depth + 1);
      const dividesByZero = right.value === 0n && (operator.text === "/" || operator.text === "%");
      if (dividesByZero && evaluated) throw new BadExpression("division by zero", operator);
      left = apply(operator.text, left, dividesByZero ? { ...right, value: 1n } : right);
    }
  }

  /** ("+" | "-" | "~" | "!") unary | "(" expression ")" | defined | number | character | identifier */
  private unary(evaluated: boolean, depth: number): Integer {
    if (depth > MAX_NESTING) throw new BadExpression(`nesting beyond the limit of ${MAX_NESTING}`, this.token);
    if (this.token.text === "defined") return this.defined();
    const token = this.take();
    if (token.kind === "number") return parseInteger(token);
    if (token.kind === "character") return parseCharacter(token);
    if (token.kind === "identifier") {
      if (this.token.text === "(") throw new BadExpression(`function-like macro '${token.text}' is not defined`, token);
      return truth(token.text === "true");
    }
    if (token.text === "(") {
      const inner = this.expression(evaluated, depth + 1);
      this.expect(")");
      return inner;
    }
    if (!["+", "-", "~", "!"].includes(token.text)) throw new BadExpression("expected a value", token);
    const { value, unsigned } = this.unary(evaluated, depth + 1);
    if (token.text === "!") return truth(value === 0n);
    return integer(token.text === "-" ? -value : token.text === "~" ? ~value : value, unsigned);
  }

  /** "defined" (identifier | "(" identifier ")") */
  private defined(): Integer {
    const bracketed = this.input.acceptOpeningBracket();
    const name = this.input.nextUnexpanded();
    if (name.kind !== "identifier") throw new BadExpression("expected a macro's name after 'defined'", name);
    this.take();
    if (bracketed) this.expect(")");
    return truth(this.isDefined(name.text));
  }
}

function apply(operator: string, left: Integer, right: Integer): Integer {
  if (operator === "<<" || operator === ">>") {
    const count = right.value < 0n || right.value > 64n ? 64n : right.value;
    return integer(operator === "<<" ? left.value << count : left.value >> count, left.unsigned);
  }
  const unsigned = left.unsigned || right.unsigned;
  const result = OPERATIONS[operator](integer(left.value, unsigned).value, integer(right.value, unsigned).value);
  return typeof result === "boolean" ? truth(result) : integer(result, unsigned);
}

const OPERATIONS: Readonly<Record<string, (a: bigint, b: bigint) => bigint | boolean>> = {
  "||": (a, b) => a !== 0n || b !== 0n,
  "&&": (a, b) => a !== 0n && b !== 0n,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "&": (a, b) => a & b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};

function parseInteger(token: PpToken): Integer {
  const match = INTEGER.exec(token.text);
  if (!match) throw new BadExpression(`'${token.text}' is not an integer`, token);
  const value = BigInt(match[1].replace(/^0(?=\d)/, "0o"));
  if (value >= 2n ** 64n) throw new BadExpression("integer too large for 64 bits", token);
  return { value, unsigned: /u/i.test(match[2]) || value >= 2n ** 63n };
}

function parseCharacter(token: PpToken): Integer {
  const codes = Array.from(token.text.slice(1, -1).matchAll(/\\x([\da-fA-F]+)|\\([0-7]{1,3})|\\(.)|./gs), (match) => {
    const [text, hex, octal, escaped] = match;
    if (hex) return Number.parseInt(hex.slice(-2), 16);
    if (octal) return Number.parseInt(octal, 8);
    return escaped ? (ESCAPES[escaped] ?? escaped.charCodeAt(0)) : text.charCodeAt(0);
  });
  if (codes.length === 0) throw new BadExpression("empty character constant", token);
  // A `char` is signed, and several characters make an `int`, the first in its highest byte.
  const packed = codes.reduce((bits, code) => (bits << 8) | (code & 0xff), 0);
  return { value: BigInt.asIntN(codes.length === 1 ? 8 : 32, BigInt(packed)), unsigned: false };
}
