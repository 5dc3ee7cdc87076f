// Correct rounding to half, float and double, and the bits of a half.

export type FloatName = "half" | "float" | "double";

/** The bits of the significand, and the exponent of the smallest subnormal. */
const FORMATS: Readonly<Record<FloatName, { precision: number; minExponent: number }>> = {
  half: { precision: 11, minExponent: -24 },
  float: { precision: 24, minExponent: -149 },
  double: { precision: 53, minExponent: -1074 },
};

export function precisionBits(format: FloatName): number {
  return FORMATS[format].precision;
}

const HALF_OVERFLOW = 65520;
const HALF_MIN_NORMAL = 2 ** -14;

export function roundTo(format: FloatName, value: number): number {
  if (format === "double") return value;
  if (format === "float") return Math.fround(value);
  const magnitude = Math.abs(value);
  if (magnitude >= HALF_OVERFLOW) return value * Infinity;
  if (!(magnitude > 0)) return value;
  // Adding and subtracting a double whose ulp equals the half's ulp rounds to half precision.
  const shifter = 2 ** (halfExponent(magnitude) - 10 + 52);
  return Math.sign(value) * (magnitude + shifter - shifter);
}

/** Rounds `significand * 2 ** exponent` once. */
export function roundScaled(format: FloatName, significand: bigint, exponent: number): number {
  if (significand < 0n) return -roundScaled(format, -significand, exponent);
  const { precision, minExponent } = FORMATS[format];
  const width = significand.toString(2).length;
  const dropped = Math.max(width - precision, minExponent - exponent, 0);
  if (significand === 0n || dropped > width) return 0;
  const kept = significand >> BigInt(dropped);
  const twiceRest = (significand - (kept << BigInt(dropped))) * 2n;
  const unit = 1n << BigInt(dropped);
  const roundsUp = twiceRest > unit || (twiceRest === unit && (kept & 1n) === 1n);
  return roundTo(format, Number(roundsUp ? kept + 1n : kept) * 2 ** (exponent + dropped));
}

/** Rounds `digits * 10 ** exponent` once. */
export function roundDecimal(format: FloatName, digits: string, exponent: number): number {
  const nearest = Number(`${digits}e${exponent}`);
  const below = roundTo(format, nearest * (1 - Number.EPSILON));
  if (format === "double" || below === roundTo(format, nearest * (1 + Number.EPSILON))) return roundTo(format, nearest);
  // The double is next to a tie, where rounding twice can go the wrong way.
  const guardBits = 256;
  const numerator = (BigInt(digits) * 10n ** BigInt(Math.max(exponent, 0))) << BigInt(guardBits);
  const denominator = 10n ** BigInt(Math.max(-exponent, 0));
  const sticky = numerator % denominator === 0n ? 0n : 1n;
  return roundScaled(format, (numerator / denominator) | sticky, -guardBits);
}

/** `value` is a half already. */
export function halfToBits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (magnitude === Infinity) return sign | 0x7c00;
  const exponent = halfExponent(magnitude);
  return sign | (((exponent + 14) << 10) + magnitude * 2 ** (10 - exponent));
}

export function halfFromBits(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const field = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (field === 0x1f) return fraction === 0 ? sign * Infinity : Number.NaN;
  return sign * (field === 0 ? fraction : fraction + 0x400) * 2 ** (Math.max(field, 1) - 25);
}

/** Subnormals share the exponent of the smallest normal number. */
function halfExponent(magnitude: number): number {
  return magnitude < HALF_MIN_NORMAL ? -14 : 17 - Math.clz32(magnitude / HALF_MIN_NORMAL);
}
