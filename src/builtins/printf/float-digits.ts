// The digits of %f, %e, %g and %a. JavaScript's own formatting rounds ties away from zero and
// stops at 100 digits, so these work on the exact value, in integers.

/** A finite double, not negative, as significand * 2^exponent. */
interface Exact {
  readonly significand: bigint;
  readonly exponent: number;
}

const FRACTION_BITS = 52;
const FRACTION_HEX_DIGITS = FRACTION_BITS / 4;
const DEFAULT_PRECISION = 6;

/** `style` is the conversion's letter in lower case. `alternative` is the # flag. %a lacks its `0x`. */
export function floatDigits(
  magnitude: number,
  style: string,
  precision: number | undefined,
  alternative: boolean,
): string {
  const exact = exactValue(magnitude);
  if (style === "a") return hexadecimal(exact, precision, alternative);
  const wanted = precision ?? DEFAULT_PRECISION;
  if (style === "f") return withPoint(scaled(exact, wanted).toString(), wanted, alternative);

  const count = style === "e" ? wanted + 1 : Math.max(wanted, 1);
  const { digits, power } = significantDigits(exact, magnitude, count);
  const isFixed = style === "g" && power >= -4 && power < count;
  const text = withPoint(digits, isFixed ? count - 1 - power : count - 1, alternative);
  const trimmed = style === "g" && !alternative ? withoutTrailingZeros(text) : text;
  return isFixed ? trimmed : `${trimmed}e${signedPower(power, 2)}`;
}

function exactValue(magnitude: number): Exact {
  const [bits] = new BigUint64Array(Float64Array.of(magnitude).buffer);
  const biased = Number(bits >> BigInt(FRACTION_BITS));
  const hidden = biased === 0 ? 0n : 1n << BigInt(FRACTION_BITS);
  return {
    significand: hidden | BigInt.asUintN(FRACTION_BITS, bits),
    exponent: Math.max(biased, 1) - 1023 - FRACTION_BITS,
  };
}

function divideToEven(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  const twiceRemainder = 2n * (numerator % denominator);
  const roundsUp = twiceRemainder > denominator || (twiceRemainder === denominator && quotient % 2n === 1n);
  return roundsUp ? quotient + 1n : quotient;
}

/** The value times 10^decimals, as a fraction. */
function ratio({ significand, exponent }: Exact, decimals: number): [bigint, bigint] {
  const part = (twos: number, tens: number): bigint => (10n ** BigInt(Math.max(tens, 0))) << BigInt(Math.max(twos, 0));
  return [significand * part(exponent, decimals), part(-exponent, -decimals)];
}

function scaled(exact: Exact, decimals: number): bigint {
  return divideToEven(...ratio(exact, decimals));
}

/** The first `count` digits, rounded, and the power of ten of the first. */
function significantDigits(exact: Exact, magnitude: number, count: number): { digits: string; power: number } {
  if (magnitude === 0) return { digits: "0".repeat(count), power: 0 };
  // The logarithm can be wrong by one next to a power of ten, so it is only a first estimate.
  const near = Math.round(Math.log10(magnitude));
  const [numerator, denominator] = ratio(exact, -near);
  const power = numerator >= denominator ? near : near - 1;
  const digits = scaled(exact, count - 1 - power).toString();
  return digits.length > count ? { digits: digits.slice(0, count), power: power + 1 } : { digits, power };
}

function hexadecimal({ significand, exponent }: Exact, precision: number | undefined, alternative: boolean): string {
  const places = precision ?? FRACTION_HEX_DIGITS;
  const rounded = divideToEven(significand << BigInt(4 * places), 1n << BigInt(FRACTION_BITS));
  const text = withPoint(rounded.toString(16), places, alternative);
  const trimmed = precision === undefined ? withoutTrailingZeros(text) : text;
  const point = alternative && !trimmed.includes(".") ? "." : "";
  return `${trimmed}${point}p${signedPower(significand === 0n ? 0 : exponent + FRACTION_BITS, 1)}`;
}

function withPoint(digits: string, places: number, alwaysPoint: boolean): string {
  if (places === 0) return alwaysPoint ? `${digits}.` : digits;
  const padded = digits.padStart(places + 1, "0");
  return `${padded.slice(0, -places)}.${padded.slice(-places)}`;
}

function withoutTrailingZeros(text: string): string {
  if (!text.includes(".")) return text;
  let end = text.length;
  while (text[end - 1] === "0") end--;
  return text.slice(0, text[end - 1] === "." ? end - 1 : end);
}

function signedPower(power: number, minimumDigits: number): string {
  return (power < 0 ? "-" : "+") + String(Math.abs(power)).padStart(minimumDigits, "0");
}
