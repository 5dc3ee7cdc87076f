// Gives numbers, characters and strings their values and types.

import type { ScalarName } from "../../../ir/core/debug.ts";
import type { Constant } from "../../../ir/core/ops.ts";
import type { Span } from "../../../support/source.ts";
import { type FloatName, roundDecimal, roundScaled } from "../../evaluate/floats.ts";
import { convertScalar } from "../../evaluate/scalars.ts";
import { createVariable } from "../../symbols.ts";
import type { Token } from "../../token.ts";
import { type Expr, joinSpans } from "../../tree.ts";
import { arrayOf, type CType, INT, numberType, qualify, SCALARS } from "../../types/type.ts";
import type { Sema } from "../sema.ts";

/** Most numbers are one of these, which fit an `int` or a `uint`. */
const SMALL_INT = /^(?:0|[1-9]\d{0,8}|0x[\da-f]{1,7})$/i;
const SMALL_UINT = /^(?:0|[1-9]\d{0,8}|0x[\da-f]{1,8})u$/i;
const INTEGER = /^(0x[\da-f]+|0b[01]+|\d+)(.*)$/i;
const INTEGER_SUFFIX = /^(?:u?l{0,2}|l{1,2}u)$/i;
const DECIMAL_FLOAT = /^(?=\d*\.|\d+e[+-]?\d)(\d*)\.?(\d*)(?:e([+-]?\d+))?(.*)$/i;
const HEX_FLOAT = /^0x(?=\.?[\da-f])(?=.*[.p])([\da-f]*)\.?([\da-f]*)(?:p([+-]?\d+))?(.*)$/i;
/** Past this an exponent only means zero or infinity. */
const MAX_EXPONENT = 1e9;

const ESCAPE_OR_TEXT = /\\(?:([0-7]{1,3})|x([\da-fA-F]*)|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))|[^\\]+/gsu;
const SIMPLE_ESCAPES: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  e: "\x1b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\\": "\\",
  "'": "'",
  '"': '"',
  "?": "?",
};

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
  if (value === Infinity) sema.warn(span, `magnitude of floating-point constant too large for type '${format}'`);
  return constantExpr(numberType(format), value, span);
}

function floatFormat(sema: Sema, suffix: string): FloatName | undefined {
  if (suffix === "f") return "float";
  if (suffix === "h") return "half";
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
  if (value >> 64n) return sema.fail(span, "integer literal is too large to be represented in any integer type");

  // C99 §6.4.4.1: the first type that holds it, where a plain decimal is never unsigned.
  const mustBeUnsigned = /u/i.test(suffix);
  const mayBeUnsigned = mustBeUnsigned || digits.startsWith("0");
  const candidates: ScalarName[] = /l/i.test(suffix) ? ["long", "ulong"] : ["int", "uint", "long", "ulong"];
  const scalar = candidates.find(
    (name) => (SCALARS[name].isSigned ? !mustBeUnsigned : mayBeUnsigned) && convertScalar(value, name) === value,
  );
  if (!scalar) sema.warn(span, "integer literal is too large for a signed integer type, interpreting as unsigned");
  return constantExpr(numberType(scalar ?? "ulong"), value, span);
}

export function checkCharacter(sema: Sema, token: Token): Expr {
  const bytes = decode(sema, token);
  if (bytes.length === 0) return sema.fail(token.span, "empty character constant");
  if (bytes.length === 1) return constantExpr(INT, convertScalar(BigInt(bytes[0]), "char"), token.span);
  sema.warn(token.span, "multi-character character constant");
  return constantExpr(INT, BigInt(bytes.reduce((packed, byte) => (packed << 8) | byte, 0)), token.span);
}

/** Adjacent strings are one. */
export function checkStrings(sema: Sema, tokens: readonly Token[]): Expr {
  const span = joinSpans(tokens[0].span, tokens[tokens.length - 1].span);
  return stringExpr(
    tokens.flatMap((token) => decode(sema, token)),
    span,
  );
}

export function stringExpr(characters: Iterable<number>, span: Span): Expr {
  const bytes = Uint8Array.from([...characters, 0]);
  const type = arrayOf(qualify(numberType("char"), { space: "constant" }), bytes.length);
  const symbol = createVariable("", type, span);
  symbol.data = { bytes, pointers: [] };
  return { kind: "string", type, span, symbol };
}

/** The UTF-8 bytes between the quotes. */
function decode(sema: Sema, { text, span }: Token): number[] {
  const bytes: number[] = [];
  const encoder = new TextEncoder();
  const addText = (characters: string): void => {
    for (const byte of encoder.encode(characters)) bytes.push(byte);
  };
  const body = text.slice(text.search(/['"]/) + 1, -1);
  for (const [piece, octal, hex, shortName, longName, simple] of body.matchAll(ESCAPE_OR_TEXT)) {
    if (octal !== undefined || hex !== undefined) {
      const value = octal === undefined ? Number.parseInt(hex, 16) : Number.parseInt(octal, 8);
      if (hex === "") sema.error(span, "\\x used with no following hex digits");
      else if (value > 0xff) sema.error(span, `${octal === undefined ? "hex" : "octal"} escape sequence out of range`);
      bytes.push(value & 0xff);
    } else if (shortName ?? longName) {
      const codePoint = Number.parseInt(shortName ?? longName, 16);
      if (codePoint > 0x10ffff) sema.error(span, "invalid universal character");
      else addText(String.fromCodePoint(codePoint));
    } else if (simple !== undefined) {
      if (!(simple in SIMPLE_ESCAPES)) sema.warn(span, `unknown escape sequence '${piece}'`);
      addText(SIMPLE_ESCAPES[simple] ?? simple);
    } else addText(piece);
  }
  return bytes;
}
