// Gives numbers, characters and strings their values and types.

import type { ScalarName } from "../../../ir/core/debug.ts";
import type { Constant } from "../../../ir/core/ops.ts";
import type { Span } from "../../../support/source.ts";
import { type FloatName, roundDecimal, roundScaled } from "../../evaluate/floats.ts";
import { convertScalar } from "../../evaluate/scalars.ts";
import { characterValue, type Diagnose, decodeLiteral, isWideLiteral } from "../../preprocess/quoted-literals.ts";
import { createVariable } from "../../symbols.ts";
import type { Token } from "../../token.ts";
import { type Expr, joinSpans } from "../../tree.ts";
import { arrayOf, type CType, INT, numberType, qualify, SCALARS } from "../../types/type.ts";
import { errorExpr, type Sema } from "../sema.ts";

/** Most numbers are one of these, which fit an `int` or a `uint`. */
const SMALL_INT = /^(?:0|[1-9]\d{0,8}|0x[\da-f]{1,7})$/i;
const SMALL_UINT = /^(?:0|[1-9]\d{0,8}|0x[\da-f]{1,8})u$/i;
const INTEGER = /^(0x[\da-f]+|0b[01]+|\d+)(.*)$/i;
const INTEGER_SUFFIX = /^(?:u?l{0,2}|l{1,2}u)$/i;
const DECIMAL_FLOAT = /^(?=\d*\.|\d+e[+-]?\d)(\d*)\.?(\d*)(?:e([+-]?\d+))?(.*)$/i;
const HEX_FLOAT = /^0x(?=\.?[\da-f])(?=.*[.p])([\da-f]*)\.?([\da-f]*)(?:p([+-]?\d+))?(.*)$/i;
/** Past this an exponent only means zero or infinity. */
const MAX_EXPONENT = 1e9;

const LITERAL_TYPES: readonly ScalarName[] = ["int", "uint", "long", "ulong", "long long", "unsigned long long"];

export function constantExpr(type: CType, value: Constant, span: Span): Expr {
  return { kind: "constant", type, span, lanes: [value] };
}

export function checkNumber(sema: Sema, { text, span }: Token): Expr {
  if (SMALL_INT.test(text)) return constantExpr(INT, BigInt(text), span);
  if (SMALL_UINT.test(text)) return constantExpr(numberType("uint"), BigInt(text.slice(0, -1)), span);
  const hex = HEX_FLOAT.exec(text);
  const float = hex ?? DECIMAL_FLOAT.exec(text);
  if (!float) return checkInteger(sema, text, span);

  const [, whole, fraction, exponentText, suffix] = float;
  if (hex && exponentText === undefined) return sema.fail(span, "hexadecimal floating constant requires an exponent");
  const format = floatFormat(sema, suffix.toLowerCase());
  if (!format) return sema.fail(span, `invalid suffix '${suffix}' on floating constant`);
  const exponent = Math.max(-MAX_EXPONENT, Math.min(MAX_EXPONENT, Number(exponentText ?? 0)));
  const value = hex
    ? roundScaled(format, BigInt(`0x${whole}${fraction}`), exponent - 4 * fraction.length)
    : roundDecimal(format, whole + fraction, exponent - fraction.length);
  if (value === Infinity)
    sema.warn("literal-range", span, `magnitude of floating-point constant too large for type '${format}'`);
  return constantExpr(numberType(format), value, span);
}

function floatFormat(sema: Sema, suffix: string): FloatName | undefined {
  if (suffix === "f") return "float";
  if (suffix === "h" || suffix === "f16") return "half";
  if (suffix !== "" && suffix !== "l") return undefined;
  return sema.context.options.singlePrecisionConstant ? "float" : "double";
}

function checkInteger(sema: Sema, text: string, span: Span): Expr {
  const [, digits = "0", suffix = text] = INTEGER.exec(text) ?? [];
  if (!INTEGER_SUFFIX.test(suffix)) return sema.fail(span, `invalid suffix '${suffix}' on integer constant`);
  const isOctal = /^0\d/.test(digits);
  const badDigit = isOctal && /[89]/.exec(digits);
  if (badDigit) return sema.fail(span, `invalid digit '${badDigit[0]}' in octal constant`);
  const value = BigInt(isOctal ? `0o${digits}` : digits);
  if (value >> (sema.isFormat1 ? 64n : 128n))
    return sema.fail(span, "integer literal is too large to be represented in any integer type");

  // C99 §6.4.4.1: the first type that holds it, where a plain decimal is never unsigned.
  const mustBeUnsigned = /u/i.test(suffix);
  const mayBeUnsigned = mustBeUnsigned || digits.startsWith("0");
  const longs = suffix.length - Number(mustBeUnsigned);
  const candidates = sema.isFormat1 ? LITERAL_TYPES.slice(longs && 2, 4) : LITERAL_TYPES.slice(2 * longs);
  const scalar = candidates.find(
    (name) => (SCALARS[name].isSigned ? !mustBeUnsigned : mayBeUnsigned) && convertScalar(value, name) === value,
  );
  if (!scalar)
    sema.warn(
      "literal-range",
      span,
      "integer literal is too large for a signed integer type, interpreting as unsigned",
    );
  return constantExpr(numberType(scalar ?? candidates[candidates.length - 1]), value, span);
}

export function checkCharacter(sema: Sema, token: Token): Expr {
  const value = characterValue(token, diagnose(sema));
  return value === undefined ? errorExpr(token.span) : constantExpr(INT, value, token.span);
}

/** Adjacent strings are one, which is wide if any of them is. */
export function checkStrings(sema: Sema, tokens: readonly Token[]): Expr {
  const span = joinSpans(tokens[0].span, tokens[tokens.length - 1].span);
  const isWide = tokens.some(isWideLiteral);
  const characters = tokens.flatMap((token) => decodeLiteral(token, isWide, diagnose(sema)));
  return stringExpr(characters, span, isWide);
}

export function stringExpr(characters: Iterable<number>, span: Span, isWide = false): Expr {
  const elements = (isWide ? Uint32Array : Uint8Array).from([...characters, 0]);
  const type = arrayOf(qualify(numberType(isWide ? "int" : "char"), { space: "constant" }), elements.length);
  const symbol = createVariable("", type, span);
  symbol.data = { bytes: new Uint8Array(elements.buffer), pointers: [] };
  return { kind: "string", type, span, symbol };
}

function diagnose(sema: Sema): Diagnose {
  return (severity, span, message) =>
    severity === "error" ? sema.error(span, message) : sema.warn("literal-encoding", span, message);
}
