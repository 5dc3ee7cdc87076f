// Expands a printf format as C does, with OpenCL's vectors.
//
// Each argument comes with its own type, so one that does not match its conversion is converted by value. A
// conversion that is malformed, or has no argument left, is printed literally.

import { floatDigits } from "./float-digits.ts";

/** An integer's bits, unsigned, or a float's value. */
export type Lane = bigint | number;

export interface Argument {
  readonly bits: number;
  readonly lanes: readonly Lane[];
}

interface Conversion {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  /** The width of the integer type that the length modifier names. */
  readonly bits: number;
  readonly letter: string;
}

export const CONVERSION =
  /%%|%([-+ #0]*)(\*|\d{1,6})?(?:\.(\*|\d{0,6}))?(v(?:2|3|4|8|16))?(hh|hl|h|ll|l|z|t|j)?([diouxXfFeEgGaAcsp])/g;

export const LENGTH_BITS: Readonly<Record<string, number>> = {
  hh: 8,
  h: 16,
  hl: 32,
  l: 64,
  ll: 64,
  z: 64,
  t: 64,
  j: 64,
};
const RADIXES: Readonly<Record<string, number>> = { d: 10, i: 10, u: 10, o: 8, x: 16, X: 16 };

/** The largest six-digit number, which also bounds a width or precision from an argument. */
const MAX_FIELD = 999_999;

export function expandFormat(format: string, args: readonly Argument[], stringAt: (address: bigint) => string): string {
  let next = 0;
  const field = (text: string): number => {
    if (text !== "*") return Number(text);
    const value = Number(BigInt.asIntN(32, integerOf(args.at(next++)?.lanes[0] ?? 0n)));
    return Math.max(-MAX_FIELD, Math.min(value, MAX_FIELD));
  };

  return format.replace(CONVERSION, (whole: string, ...groups: (string | undefined)[]) => {
    if (whole === "%%") return "%";
    const [flags = "", widthText = "", precisionText, vector, length, letter = ""] = groups;
    const width = field(widthText);
    const precision = precisionText === undefined ? -1 : field(precisionText);
    const argument = args.at(next++);
    if (!argument) return whole;
    const conversion: Conversion = {
      flags: width < 0 ? `${flags}-` : flags,
      width: Math.abs(width),
      precision: precision < 0 ? undefined : precision,
      bits: length ? LENGTH_BITS[length] : vector ? argument.bits : 32,
      letter,
    };
    // A `long long` arrives as its two halves.
    const [low, high] = argument.lanes;
    if (length === "ll" && !vector && letter in RADIXES && argument.bits === 64 && typeof high === "bigint") {
      return convertInteger(conversion, (high << 64n) | integerOf(low), 128);
    }
    const lanes = argument.lanes.slice(0, vector ? Number(vector.slice(1)) : 1);
    return lanes.map((lane) => convert(conversion, lane, argument.bits, stringAt)).join(",");
  });
}

function convert(conversion: Conversion, lane: Lane, laneBits: number, stringAt: (address: bigint) => string): string {
  const { letter, precision } = conversion;
  if (letter in RADIXES) return convertInteger(conversion, integerOf(lane), Math.min(conversion.bits, laneBits));
  if (!"csp".includes(letter)) {
    return convertFloat(conversion, typeof lane === "number" ? lane : Number(BigInt.asIntN(laneBits, lane)));
  }
  const value = BigInt.asUintN(64, integerOf(lane));
  if (letter === "c") return pad(conversion, "", String.fromCharCode(Number(value & 0xffn)), false);
  if (letter === "p") return pad(conversion, "0x", value.toString(16), false);
  return pad(conversion, "", (value === 0n ? "(null)" : stringAt(value)).slice(0, precision), false);
}

function integerOf(lane: Lane): bigint {
  if (typeof lane === "bigint") return lane;
  return Number.isFinite(lane) ? BigInt(Math.trunc(lane)) : 0n;
}

function convertInteger(conversion: Conversion, raw: bigint, bits: number): string {
  const { flags, letter, precision } = conversion;
  const isSigned = letter === "d" || letter === "i";
  const value = isSigned ? BigInt.asIntN(bits, raw) : BigInt.asUintN(bits, raw);
  const significant = value === 0n ? "" : (value < 0n ? -value : value).toString(RADIXES[letter]);
  let digits = significant.padStart(precision ?? 1, "0");
  let prefix = isSigned ? signOf(value < 0n, flags) : "";
  if (flags.includes("#")) {
    if (letter === "o" && !digits.startsWith("0")) digits = `0${digits}`;
    if (RADIXES[letter] === 16 && value !== 0n) prefix = "0x";
  }
  return inCaseOf(letter, pad(conversion, prefix, digits, precision === undefined));
}

/** The sign of a NaN is left out, since it may differ between back ends. */
function convertFloat(conversion: Conversion, value: number): string {
  const { flags, letter, precision } = conversion;
  const sign = signOf(value < 0 || Object.is(value, -0), flags);
  if (!Number.isFinite(value))
    return inCaseOf(letter, pad(conversion, sign, Number.isNaN(value) ? "nan" : "inf", false));
  const style = letter.toLowerCase();
  const digits = floatDigits(Math.abs(value), style, precision, flags.includes("#"));
  return inCaseOf(letter, pad(conversion, style === "a" ? `${sign}0x` : sign, digits, true));
}

function signOf(isNegative: boolean, flags: string): string {
  if (isNegative) return "-";
  return flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
}

function inCaseOf(letter: string, text: string): string {
  return letter === letter.toUpperCase() ? text.toUpperCase() : text;
}

function pad({ flags, width }: Conversion, prefix: string, body: string, mayUseZeros: boolean): string {
  if (flags.includes("-")) return (prefix + body).padEnd(width);
  if (mayUseZeros && flags.includes("0")) return prefix + body.padStart(width - prefix.length, "0");
  return (prefix + body).padStart(width);
}
