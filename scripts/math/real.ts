// Binary floating point with about 256 significant bits and an unbounded exponent, over BigInt.
//
// Results are truncated, not rounded: the spare 200 bits make the difference invisible. Decimal
// libraries do this job too, but cannot hold a double exactly in a few words, and are too slow for
// the tests, which evaluate tens of thousands of reference values.

export const PRECISION = 256;

export type Operand = Real | number;

function bitLength(value: bigint): number {
  const digits = (value < 0n ? -value : value).toString(16);
  return 4 * digits.length - (Math.clz32(Number.parseInt(digits[0], 16)) - 28);
}

export class Real {
  /** The value is mantissa * 2^exponent. A mantissa is 0 or has exactly PRECISION bits. */
  readonly mantissa: bigint;
  readonly exponent: number;

  constructor(mantissa: bigint, exponent = 0) {
    const excess = bitLength(mantissa) - PRECISION;
    this.mantissa = mantissa < 0n ? -(-mantissa >> BigInt(excess)) : mantissa >> BigInt(excess);
    this.exponent = mantissa === 0n ? Number.NEGATIVE_INFINITY : exponent + excess;
  }

  get sign(): number {
    return Number(this.mantissa > 0n) - Number(this.mantissa < 0n);
  }

  /** floor(log2 |x|), which for 0 is minus infinity. */
  get magnitude(): number {
    return this.exponent + PRECISION - 1;
  }

  negated(): Real {
    return new Real(-this.mantissa, this.exponent);
  }

  abs(): Real {
    return this.mantissa < 0n ? this.negated() : this;
  }

  /** Times 2^power. */
  scaled(power: number): Real {
    return new Real(this.mantissa, this.exponent + power);
  }

  plus(operand: Operand): Real {
    const other = real(operand);
    const [large, small] = this.exponent >= other.exponent ? [this, other] : [other, this];
    const gap = large.exponent - small.exponent;
    if (small.sign === 0 || gap > 2 * PRECISION) return large;
    return new Real((large.mantissa << BigInt(gap)) + small.mantissa, small.exponent);
  }

  minus(operand: Operand): Real {
    return this.plus(real(operand).negated());
  }

  times(operand: Operand): Real {
    const other = real(operand);
    return new Real(this.mantissa * other.mantissa, this.exponent + other.exponent);
  }

  over(operand: Operand): Real {
    const other = real(operand);
    const quotient = (this.mantissa << BigInt(PRECISION)) / other.mantissa;
    return new Real(quotient, this.exponent - other.exponent - PRECISION);
  }

  squared(): Real {
    return this.times(this);
  }

  sqrt(): Real {
    if (this.sign === 0) return this;
    const half = Math.floor(this.magnitude / 2);
    const near1 = this.scaled(-2 * half);
    let root = real(Math.sqrt(near1.toNumber()));
    for (let bits = 50; bits < PRECISION; bits *= 2) root = root.plus(near1.over(root)).scaled(-1);
    return root.scaled(half);
  }

  isBelow(operand: Operand): boolean {
    return this.minus(operand).sign < 0;
  }

  floor(): bigint {
    return this.sign === 0 ? 0n : this.mantissa << BigInt(Math.max(this.exponent, -2 * PRECISION));
  }

  /** The first `bits` significant bits. */
  truncated(bits: number): Real {
    const unit = 1n << BigInt(PRECISION - bits);
    return new Real(this.mantissa - (this.mantissa % unit), this.exponent);
  }

  /** The nearest double, except that a subnormal one is rounded twice. */
  toNumber(): number {
    if (this.sign === 0) return 0;
    const half = Math.trunc(this.magnitude / 2);
    return Number(this.mantissa) * 2 ** (1 - PRECISION) * 2 ** half * 2 ** (this.magnitude - half);
  }
}

const doubleBits = new DataView(new ArrayBuffer(8));

/** A finite number, exactly. */
export function real(value: Operand): Real {
  if (typeof value !== "number") return value;
  if (Number.isSafeInteger(value)) return new Real(BigInt(value));
  if (!Number.isFinite(value)) throw new RangeError(`${value} is not a real number`);
  doubleBits.setFloat64(0, Math.abs(value));
  const bits = doubleBits.getBigUint64(0);
  const biased = Number(bits >> 52n);
  const mantissa = BigInt.asUintN(52, bits) + (biased === 0 ? 0n : 1n << 52n);
  return new Real(value < 0 ? -mantissa : mantissa, Math.max(biased, 1) - 1075);
}
