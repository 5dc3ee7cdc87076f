// What each math and common function should give, from the specification and annex F of C99.
//
// A reference gives a Real where some error is allowed, and a number where the result is prescribed.
// A function that also stores a value gives both in an array.

import * as exact from "../../../scripts/math/functions.ts";
import { type Real, real } from "../../../scripts/math/real.ts";
import { copysign, type Format, isNegative, lastPlace, roundExact } from "./formats.ts";

export type Truth = number | Real;
type Reference = (this: Format, ...args: number[]) => Truth | Truth[];

const { PI, LN2, LN10 } = exact;
const INF = Number.POSITIVE_INFINITY;
const NAN = Number.NaN;
const INT_MAX = 2 ** 31 - 1;

const isOrdinary = (x: number) => Number.isFinite(x) && x !== 0;
const isOdd = (x: number) => Math.abs(x % 2) === 1;
const always = () => true;

/** `prescribed` covers zeros, infinities, NaN and whatever is not `inside`; `f` covers the rest. */
function unary(prescribed: (x: number) => Truth, f: (x: Real) => Real, inside: (x: number) => boolean = always) {
  return (x: number) => (isOrdinary(x) && inside(x) ? f(real(x)) : prescribed(x));
}

const withinOne = (x: number) => Math.abs(x) < 1;
const hasLogarithm = (x: number) => x > 0 && x !== 1;
const acos = (x: Real) => PI.scaled(-1).minus(exact.asin(x));
const asinh = (x: Real) =>
  exact.log1p(x.abs().plus(x.squared().over(x.squared().plus(1).sqrt().plus(1)))).times(x.sign);
const cosh = (x: Real) => exact.exp(x).plus(exact.exp(x.negated())).scaled(-1);

const sin = unary(Math.sin, exact.sin);
const cos = unary(Math.cos, exact.cos);
const isOffAxis = (x: number) => x % 0.5 !== 0;
const sinpiOnAxis = (x: number) => (x % 1 === 0 ? copysign(0, x) : Math.sign(Math.sin((x % 2) * Math.PI)));
const cospiOnAxis = (x: number) => (Math.abs(x % 1) === 0.5 ? 0 : Math.sign(Math.cos((x % 2) * Math.PI)));

function atan2(y: number, x: number): Truth {
  if (!isOrdinary(x) || !isOrdinary(y)) return Math.atan2(y, x);
  return exact.atan(real(y).over(x)).plus(x < 0 ? PI.times(Math.sign(y)) : 0);
}

/** |x|^y, with the sign of x if `keepsSign`. */
function power(x: number, y: Truth, keepsSign: boolean): Truth {
  const sign = keepsSign && isNegative(x) ? -1 : 1;
  if (Math.abs(x) === 1) return sign;
  if (!isOrdinary(x)) return sign * Math.abs(x) ** real(y).sign;
  return exact.exp(exact.log(real(Math.abs(x))).times(y)).times(sign);
}

function pow(x: number, y: number): Truth {
  if (x === 1 || (x === -1 && Math.abs(y) === INF)) return 1;
  if (!isOrdinary(y)) return x ** y;
  return x < 0 && x > -INF && !Number.isInteger(y) ? NAN : power(x, y, isOdd(y));
}

function powr(x: number, y: number): Truth {
  return x < 0 || Number.isNaN(y * Math.log(x)) ? NAN : pow(Math.abs(x), y);
}

function hypot(x: number, y: number): Truth {
  return isOrdinary(x) && isOrdinary(y) ? real(x).squared().plus(real(y).squared()).sqrt() : Math.hypot(x, y);
}

/** A finite number as a count of the least double. */
const LEAST = -1074;
const units = (x: number) => real(x).scaled(-LEAST).floor();

function fma(this: Format, a: number, b: number, c: number) {
  if (!isOrdinary(a) || !isOrdinary(b)) return a * b + c;
  if (!Number.isFinite(c)) return c;
  return roundExact(this, units(a) * units(b) + (units(c) << BigInt(-LEAST)), 2 * LEAST);
}

function remquo(this: Format, x: number, y: number) {
  if (!Number.isFinite(x) || !isOrdinary(y)) return [Number.isNaN(x % y) ? NAN : x, 0];
  const [a, b] = [units(Math.abs(x)), units(Math.abs(y))];
  const excess = 2n * (a % b) - b;
  const quotient = a / b + (excess > 0n || (excess === 0n && (a / b) & 1n) ? 1n : 0n);
  const rest = roundExact(this, a - quotient * b, LEAST);
  return [isNegative(x) ? -rest : rest, (Number(quotient & 127n) * Math.sign(x) * Math.sign(y)) | 0];
}

function nextafter(this: Format, x: number, y: number) {
  if (Number.isNaN(x) || !(x < y || x > y)) return Number.isNaN(x) ? x : y;
  if (!isOrdinary(x)) return x === 0 ? copysign(this.tiny, y) : copysign(this.max, x);
  const nudged = real(x).plus(real(x < y ? 1 : -1).scaled(real(x).magnitude - 100));
  const step = real(x < y ? 1 : -1).scaled(lastPlace(this, nudged.magnitude));
  return copysign(real(x).plus(step).toNumber(), x);
}

function rint(x: number) {
  const isTie = Math.abs(x % 1) === 0.5;
  return copysign(isTie ? 2 * Math.round(x / 2) : Math.round(x), x);
}

function frexp(x: number) {
  const exponent = isOrdinary(x) ? real(x).magnitude + 1 : 0;
  return [isOrdinary(x) ? real(x).scaled(-exponent).toNumber() : x, exponent];
}

const isPole = (x: number) => x <= 0 && Math.trunc(x) === x;
const lgamma = unary(
  (x) => (Number.isNaN(x) ? x : x === 1 || x === 2 ? 0 : INF),
  exact.lgamma,
  (x) => !isPole(x) && x !== 1 && x !== 2,
);

const fmax = (x: number, y: number) => (Number.isNaN(x) || x < y ? y : x);
const fmin = (x: number, y: number) => (Number.isNaN(x) || y < x ? y : x);
const divide = (x: number, y: number) => (isOrdinary(x) && isOrdinary(y) ? real(x).over(y) : x / y);

export const REFERENCES: Record<string, Reference> = {
  acos: unary(Math.acos, acos, withinOne),
  acosh: unary(
    Math.acosh,
    (x) => exact.log(x.plus(x.squared().minus(1).sqrt())),
    (x) => x > 1,
  ),
  acospi: unary(
    (x) => Math.acos(x) / Math.PI,
    (x) => acos(x).over(PI),
    withinOne,
  ),
  asin: unary(Math.asin, exact.asin, withinOne),
  asinh: unary(Math.asinh, asinh),
  asinpi: unary(
    (x) => Math.asin(x) / Math.PI,
    (x) => exact.asin(x).over(PI),
    withinOne,
  ),
  atan: unary(Math.atan, exact.atan),
  atan2,
  atan2pi(y, x) {
    const angle = atan2(y, x);
    return typeof angle === "number" ? angle / Math.PI : angle.over(PI);
  },
  atanh: unary(Math.atanh, (x) => exact.log1p(x).minus(exact.log1p(x.negated())).scaled(-1), withinOne),
  atanpi: unary(
    (x) => Math.atan(x) / Math.PI,
    (x) => exact.atan(x).over(PI),
  ),
  cbrt: unary(Math.cbrt, (x) => exact.exp(exact.log(x.abs()).over(3)).times(x.sign)),
  ceil: Math.ceil,
  copysign: (x, y) => copysign(x, y),
  cos,
  cosh: unary(Math.cosh, cosh),
  cospi: unary(cospiOnAxis, exact.cospi, isOffAxis),
  erf: unary(Math.sign, exact.erf),
  erfc: unary((x) => 1 - Math.sign(x), exact.erfc),
  exp: unary(Math.exp, exact.exp),
  exp2: unary(Math.exp, (x) => exact.exp(x.times(LN2))),
  exp10: unary(Math.exp, (x) => exact.exp(x.times(LN10))),
  expm1: unary(Math.expm1, exact.expm1),
  fabs: Math.abs,
  fdim: (x, y) => (x <= y ? 0 : x - y),
  floor: Math.floor,
  fma,
  fmax,
  fmin,
  fmod: (x, y) => x % y,
  fract(x) {
    const fraction = x === 0 || Math.abs(x) === INF ? copysign(0, x) : x - Math.floor(x);
    return [Math.min(fraction, 1 - 2 ** -this.digits), Math.floor(x)];
  },
  frexp,
  hypot,
  ilogb: (x) => (isOrdinary(x) ? real(x).magnitude : x === 0 ? -INT_MAX - 1 : INT_MAX),
  ldexp(x, k) {
    return isOrdinary(x) ? roundExact(this, real(x).mantissa, real(x).exponent + Math.min(k, 5000)) : x;
  },
  lgamma,
  lgamma_r: (x) => [lgamma(x), isPole(x) || Number.isNaN(x) ? 0 : x < 0 && isOdd(Math.floor(x)) ? -1 : 1],
  log: unary(Math.log, exact.log, hasLogarithm),
  log2: unary(Math.log, (x) => exact.log(x).over(LN2), hasLogarithm),
  log10: unary(Math.log, (x) => exact.log(x).over(LN10), hasLogarithm),
  log1p: unary(Math.log1p, exact.log1p, (x) => x > -1),
  logb: (x) => (isOrdinary(x) ? real(x).magnitude : Math.log(Math.abs(x))),
  maxmag: (x, y) => (Math.abs(x) > Math.abs(y) ? x : Math.abs(y) > Math.abs(x) ? y : fmax(x, y)),
  minmag: (x, y) => (Math.abs(x) < Math.abs(y) ? x : Math.abs(y) < Math.abs(x) ? y : fmin(x, y)),
  modf: (x) => [copysign(Math.abs(x) === INF ? 0 : x % 1, x), Math.trunc(x)],
  nan: () => NAN,
  nextafter,
  pow,
  pown: pow,
  powr,
  remainder(x, y) {
    return remquo.call(this, x, y)[0];
  },
  remquo,
  rint,
  rootn: (x, n) => (n === 0 || (x < 0 && !isOdd(n)) ? NAN : power(x, real(1).over(n), isOdd(n))),
  round: (x) => copysign(Math.round(Math.abs(x)), x),
  rsqrt: unary(
    (x) => 1 / Math.sqrt(x),
    (x) => real(1).over(x.sqrt()),
    (x) => x > 0,
  ),
  sin,
  sincos: (x) => [sin(x), cos(x)],
  sinh: unary(Math.sinh, exact.sinh),
  sinpi: unary(sinpiOnAxis, exact.sinpi, isOffAxis),
  sqrt: unary(
    Math.sqrt,
    (x) => x.sqrt(),
    (x) => x > 0,
  ),
  tan: unary(Math.tan, (x) => exact.sin(x).over(exact.cos(x))),
  tanh: unary(Math.tanh, (x) => exact.sinh(x).over(cosh(x))),
  tanpi: unary(
    (x) => sinpiOnAxis(x) / cospiOnAxis(x),
    (x) => exact.sinpi(x).over(exact.cospi(x)),
    isOffAxis,
  ),
  tgamma: unary(
    (x) => (x === 0 ? 1 / x : x > 0 ? x : NAN),
    exact.gamma,
    (x) => !isPole(x),
  ),
  trunc: Math.trunc,

  divide,
  recip: (x) => divide(1, x),

  clamp: (x, low, high) => fmin(fmax(x, low), high),
  degrees: unary(Number, (x) => x.times(180).over(PI)),
  max: (x, y) => (Number.isNaN(x) ? x : fmax(x, y)),
  min: (x, y) => (Number.isNaN(x) ? x : fmin(x, y)),
  radians: unary(Number, (x) => x.times(PI).over(180)),
  sign: (x) => (Number.isNaN(x) ? 0 : Math.sign(x)),
  step: (edge, x) => (x < edge ? 0 : 1),
};
