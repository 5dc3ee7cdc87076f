// Elementary and special functions to well over 100 bits, straight from their series. They are what
// the polynomials are fitted to, and what the tests measure the built-ins against.

import { PRECISION, Real, real } from "./real.ts";

const ONE = real(1);
const WANTED_BITS = 180;

/** Adds terms until they no longer matter. `next` makes term n from term n - 1. */
function sumSeries(first: Real, next: (term: Real, n: number) => Real): Real {
  let sum = first;
  let term = first;
  for (let n = 1; term.magnitude > sum.magnitude - WANTED_BITS; n++) {
    term = next(term, n);
    sum = sum.plus(term);
  }
  return sum;
}

/** floor(pi * 2^bits), nearly, by Machin's formula. */
export function scaledPi(bits: number): bigint {
  const guardBits = 32n;
  const arccot = (x: bigint): bigint => {
    let sum = 0n;
    for (let power = (1n << (BigInt(bits) + guardBits)) / x, n = 1n; power !== 0n; power /= -x * x, n += 2n) {
      sum += power / n;
    }
    return sum;
  };
  return (16n * arccot(5n) - 4n * arccot(239n)) >> guardBits;
}

/** Enough of pi to reduce the largest double. */
const LONG_PI_BITS = 1024 + 2 * PRECISION;
const LONG_PI = scaledPi(LONG_PI_BITS);

export const PI = new Real(LONG_PI, -LONG_PI_BITS);

/** x + x^3/3 + x^5/5... when `ratio` is x^2, and the alternating series when it is -x^2. */
function inverseTangentSeries(x: Real, ratio: Real): Real {
  return sumSeries(x, (term, n) =>
    term
      .times(ratio)
      .times(2 * n - 1)
      .over(2 * n + 1),
  );
}

export const LN2 = inverseTangentSeries(ONE.over(3), ONE.over(9)).scaled(1);

export function log1p(x: Real): Real {
  if (x.magnitude > -2) return log(x.plus(1));
  const s = x.over(x.plus(2));
  return inverseTangentSeries(s, s.squared()).scaled(1);
}

export function log(x: Real): Real {
  const power = x.times(Math.SQRT2).magnitude;
  const s = x.scaled(-power).minus(1).over(x.scaled(-power).plus(1));
  return inverseTangentSeries(s, s.squared()).scaled(1).plus(LN2.times(power));
}

export const LN10 = log(real(10));

export function expm1(x: Real): Real {
  return x.magnitude >= 0 ? exp(x).minus(1) : sumSeries(x, (term, n) => term.times(x).over(n + 1));
}

/** Beyond the range of every format, the argument is cut short. */
export function exp(x: Real): Real {
  if (x.magnitude > 12) return ONE.scaled(x.sign * 10_000);
  const power = Math.round(x.toNumber() / Math.LN2);
  return expm1(x.minus(LN2.times(power)))
    .plus(1)
    .scaled(power);
}

export function sinh(x: Real): Real {
  return expm1(x).minus(expm1(x.negated())).scaled(-1);
}

/** sin(r + quarters * pi/2), for a small r. */
function turnedSine(r: Real, quarters: bigint): Real {
  const ratio = r.squared().negated();
  const value =
    quarters & 1n
      ? sumSeries(ONE, (term, n) => term.times(ratio).over(2 * n * (2 * n - 1)))
      : sumSeries(r, (term, n) => term.times(ratio).over(2 * n * (2 * n + 1)));
  return quarters & 2n ? value.negated() : value;
}

function shiftedSine(x: Real, phase: bigint): Real {
  if (x.magnitude < 0) return turnedSine(x, phase);
  const quarters = (x.scaled(LONG_PI_BITS + 1).floor() + (BigInt(x.sign) * LONG_PI) / 2n) / LONG_PI;
  const rest = x.scaled(LONG_PI_BITS + 1).floor() - quarters * LONG_PI;
  return turnedSine(new Real(rest, -LONG_PI_BITS - 1), quarters + phase);
}

function shiftedSinePi(x: Real, phase: bigint): Real {
  const quarters = x.scaled(1).plus(0.5).floor();
  return turnedSine(x.minus(new Real(quarters, -1)).times(PI), quarters + phase);
}

export const sin = (x: Real): Real => shiftedSine(x, 0n);
export const cos = (x: Real): Real => shiftedSine(x, 1n);
export const sinpi = (x: Real): Real => shiftedSinePi(x, 0n);
export const cospi = (x: Real): Real => shiftedSinePi(x, 1n);

export function atan(x: Real): Real {
  if (x.magnitude < -2) return inverseTangentSeries(x, x.squared().negated());
  return atan(x.over(x.squared().plus(1).sqrt().plus(1))).scaled(1);
}

export function asin(x: Real): Real {
  return atan(x.over(ONE.minus(x.squared()).sqrt().plus(1))).scaled(1);
}

const ROOT_PI = PI.sqrt();
const ERF_SERIES_LIMIT = 5;

export function erf(x: Real): Real {
  if (!x.abs().isBelow(ERF_SERIES_LIMIT)) return ONE.minus(erfc(x.abs())).times(x.sign);
  const ratio = x.squared().scaled(1);
  const sum = sumSeries(x, (term, n) => term.times(ratio).over(2 * n + 1));
  return sum.times(exp(x.squared().negated())).scaled(1).over(ROOT_PI);
}

export function erfc(x: Real): Real {
  if (x.isBelow(ERF_SERIES_LIMIT)) return ONE.minus(erf(x));
  // Laplace's continued fraction.
  let fraction = x;
  for (let n = 80; n > 0; n--) fraction = x.plus(real(n / 2).over(fraction));
  return exp(x.squared().negated()).over(fraction.times(ROOT_PI));
}

/** B(2k) / (2k (2k - 1)) for k from 1, where B are the Bernoulli numbers. */
function stirlingCoefficients(count: number): Real[] {
  // B(n) / n!, from the power series of x / (e^x - 1).
  const scaled = [ONE];
  const factorials = [ONE, ONE];
  for (let n = 1; n <= 2 * count; n++) {
    factorials.push(factorials[n].times(n + 1));
    scaled.push(scaled.reduce((sum, b, k) => sum.minus(b.over(factorials[n + 1 - k])), real(0)));
  }
  return Array.from({ length: count }, (_, k) => scaled[2 * k + 2].times(factorials[2 * k]));
}

const STIRLING = stirlingCoefficients(16);
const LOG_ROOT_TWO_PI = log(PI.scaled(1)).scaled(-1);

/** log |gamma(x)|, away from the poles. */
export function lgamma(x: Real): Real {
  if (x.sign < 0) return log(PI.over(sinpi(x).times(x).abs())).minus(lgamma(x.negated()));
  let shifted = x;
  let product = ONE;
  for (; shifted.isBelow(32); shifted = shifted.plus(1)) product = product.times(shifted);
  const square = shifted.squared();
  const series = STIRLING.reduceRight((sum, coefficient) => sum.over(square).plus(coefficient), real(0));
  const leading = shifted.minus(0.5).times(log(shifted)).minus(shifted).plus(LOG_ROOT_TWO_PI);
  return leading.plus(series.over(shifted)).minus(log(product));
}

export function gamma(x: Real): Real {
  return exp(lgamma(x)).times(x.sign > 0 ? 1 : sinpi(x).sign);
}
