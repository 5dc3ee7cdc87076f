// Evaluates the expression of an `#if` by precedence climbing (C99 §6.10.1). Every value is as wide as
// the widest integer type, signed or unsigned, and an operand that is not evaluated may divide by zero.

import type { Report } from "../../support/diagnostic.ts";
import type { Expander } from "./expander.ts";
import type { PpToken } from "./lexer.ts";
import { MAX_MACRO_NESTING } from "./limits.ts";
import { characterValue } from "./quoted-literals.ts";

interface Integer {
  readonly value: bigint;
  readonly unsigned: boolean;
}

/** From the lowest precedence to the highest. */
const BINARY_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"];
const PRECEDENCE = new Map(BINARY_LEVELS.flatMap((level, index) => level.split(" ").map((op) => [op, index])));

const INTEGER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?l{0,2}|l{1,2}u)$/i;

class BadExpression extends Error {
  readonly token: PpToken;

  constructor(message: string, token: PpToken) {
    super(message);
    this.token = token;
  }
}

/** A malformed expression is reported, and is false. */
export function evaluateCondition(
  input: Expander,
  isDefined: (name: string) => boolean,
  bits: number,
  report: Report,
): boolean {
  try {
    return new Evaluator(input, isDefined, bits).whole().value !== 0n;
  } catch (error) {
    if (!(error instanceof BadExpression)) throw error;
    report({ severity: "error", message: `${error.message} in preprocessor expression`, span: error.token.span });
    // Consume the rest of the line, so that no macro stays marked as being expanded.
    while (input.nextUnexpanded().kind !== "end");
    return false;
  }
}

function integer(value: bigint, unsigned: boolean, bits: number): Integer {
  return { value: unsigned ? BigInt.asUintN(bits, value) : BigInt.asIntN(bits, value), unsigned };
}

function truth(holds: boolean): Integer {
  return { value: holds ? 1n : 0n, unsigned: false };
}

class Evaluator {
  private readonly input: Expander;
  private readonly isDefined: (name: string) => boolean;
  private readonly bits: number;
  private token: PpToken;

  constructor(input: Expander, isDefined: (name: string) => boolean, bits: number) {
    this.input = input;
    this.isDefined = isDefined;
    this.bits = bits;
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
    return integer(holds ? ifTrue.value : ifFalse.value, ifTrue.unsigned || ifFalse.unsigned, this.bits);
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
      left = apply(operator.text, left, dividesByZero ? { ...right, value: 1n } : right, this.bits);
    }
  }

  /** ("+" | "-" | "~" | "!") unary | "(" expression ")" | defined | number | character | identifier */
  private unary(evaluated: boolean, depth: number): Integer {
    if (depth > MAX_MACRO_NESTING)
      throw new BadExpression(`nesting beyond the limit of ${MAX_MACRO_NESTING}`, this.token);
    if (this.token.text === "defined") return this.defined();
    const token = this.take();
    if (token.kind === "number") return parseInteger(token, this.bits);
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
    return integer(token.text === "-" ? -value : token.text === "~" ? ~value : value, unsigned, this.bits);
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

function apply(operator: string, left: Integer, right: Integer, bits: number): Integer {
  if (operator === "<<" || operator === ">>") {
    const count = right.value < 0n || right.value > bits ? BigInt(bits) : right.value;
    return integer(operator === "<<" ? left.value << count : left.value >> count, left.unsigned, bits);
  }
  const unsigned = left.unsigned || right.unsigned;
  const result = OPERATIONS[operator](
    integer(left.value, unsigned, bits).value,
    integer(right.value, unsigned, bits).value,
  );
  return typeof result === "boolean" ? truth(result) : integer(result, unsigned, bits);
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

function parseInteger(token: PpToken, bits: number): Integer {
  const match = INTEGER.exec(token.text);
  if (!match) throw new BadExpression(`'${token.text}' is not an integer`, token);
  const value = BigInt(match[1].replace(/^0(?=\d)/, "0o"));
  if (value >> BigInt(bits)) throw new BadExpression(`integer too large for ${bits} bits`, token);
  return { value, unsigned: /u/i.test(match[2]) || value >> BigInt(bits - 1) > 0n };
}

function parseCharacter(token: PpToken): Integer {
  const value = characterValue(token, (severity, _, message) => {
    if (severity === "error") throw new BadExpression(message, token);
  });
  return { value: value ?? 0n, unsigned: false };
}
