// The functions that the math library approximates, each with its interval and its degrees.
//
// Most are what is left of a function once its leading terms are taken out, so that the library adds
// a small correction to an exact value. The weight then turns an error in the correction into the
// relative error of the whole. A degree is the least that keeps every user well inside its limit.

import {
  asin,
  atan,
  cos,
  cospi,
  erf,
  erfc,
  exp,
  expm1,
  gamma,
  LN2,
  LN10,
  lgamma,
  log,
  log1p,
  sin,
  sinh,
  sinpi,
} from "./functions.ts";
import { type Real, real } from "./real.ts";
import type { Degree, Problem } from "./remez.ts";

export interface Approximation extends Problem {
  /** The value, in terms of the argument x. */
  readonly meaning: string;
  readonly float?: Degree;
  readonly double?: Degree;
}

type Shape = Pick<Problem, "target" | "weight">;

/** P, where f(r) = r * (slope + r^2 * P(r^2)). */
function oddTail(f: (r: Real) => Real, slope = 1): Shape {
  return {
    target: (x) => f(x.sqrt()).over(x.sqrt()).minus(slope).over(x),
    weight: (x, tail) => x / (slope + x * tail),
  };
}

/** P, where f(x) = 1 + x * P(x). */
function afterOne(f: (x: Real) => Real): Shape {
  return { target: (x) => f(x).minus(1).over(x), weight: (x, slope) => x / (1 + x * slope) };
}

/** The logarithm of (1 + s) / (1 - s), which is 2 atanh(s). */
const logRatio = (s: Real): Real => log1p(s).minus(log1p(s.negated()));

/** The greatest s^2 when (1 + s) / (1 - s) is within a factor of sqrt(2) of 1. */
const LOG_REACH = 0.02944;

/** A little over ln(2) / 2 and (pi / 4)^2, since the nearest multiple is found inexactly. */
const EXP_REACH = 0.3475;
const TRIG_REACH = 0.64;

const scaledErfc: Shape = {
  target: (x) => erfc(x).times(exp(x.squared())),
  // The extra weight near 0 makes erfc(0) exactly 1.
  weight: (x, value) => (1 + 0.01 / x) / value,
};

export const APPROXIMATIONS: Readonly<Record<string, Approximation>> = {
  exp_slope: { meaning: "(e^x - 1) / x", from: -EXP_REACH, to: EXP_REACH, ...afterOne(exp), float: 4, double: 10 },
  exp2_slope: {
    meaning: "(2^x - 1) / x",
    from: -0.5,
    to: 0.5,
    ...afterOne((x) => exp(x.times(LN2))),
    float: 4,
    double: 10,
  },
  exp10_slope: {
    meaning: "(10^x - 1) / x",
    from: -0.1506,
    to: 0.1506,
    ...afterOne((x) => exp(x.times(LN10))),
    float: 5,
    double: 10,
  },
  native_exp2_slope: { meaning: "(2^x - 1) / x", from: 0, to: 1, ...afterOne((x) => exp(x.times(LN2))), float: 4 },
  expm1_tail: {
    meaning: "(e^x - 1 - x) / x^2",
    from: -EXP_REACH,
    to: EXP_REACH,
    target: (x) => expm1(x).minus(x).over(x.squared()),
    weight: (x, tail) => x / (1 + x * tail),
    float: 4,
    double: 9,
  },
  sinh_tail: { meaning: "(sinh(r) - r) / r^3, where x = r^2", from: 0, to: 1, ...oddTail(sinh), float: 2, double: 6 },

  log_tail: {
    meaning: "(2 atanh(s) - 2s) / s^3, where x = s^2",
    from: 0,
    to: LOG_REACH,
    ...oddTail(logRatio, 2),
    float: 2,
    double: 6,
  },
  log_far_tail: {
    meaning: "(2 atanh(s) - 2s - 2s^3 / 3) / s^5, where x = s^2",
    from: 0,
    to: LOG_REACH,
    target: (x) => oddTail(logRatio, 2).target(x).minus(real(2).over(3)).over(x),
    weight: (x) => (x * x) / 2,
    double: 6,
  },
  native_log2_slope: {
    meaning: "2 atanh(s) / (s ln 2), where x = s^2",
    from: 0,
    to: LOG_REACH,
    target: (x) => logRatio(x.sqrt()).over(x.sqrt().times(LN2)),
    float: 2,
  },
  cbrt_of_step: { meaning: "2^(x/3)", from: -1, to: 1, target: (x) => exp(x.times(LN2).over(3)), float: 3, double: 4 },
  cbrt_estimate: {
    meaning: "x^(1/3)",
    from: 0.705,
    to: 1.415,
    target: (x) => exp(log(x).over(3)),
    float: 3,
    double: 4,
  },

  sin_tail: {
    meaning: "(sin(r) - r) / r^3, where x = r^2",
    from: 0,
    to: TRIG_REACH,
    ...oddTail(sin),
    float: 2,
    double: 5,
  },
  cos_tail: {
    meaning: "(cos(r) - 1) / r^2, where x = r^2",
    from: 0,
    to: TRIG_REACH,
    ...afterOne((x) => cos(x.sqrt())),
    float: 2,
    double: 5,
  },
  tan_tail: {
    meaning: "(tan(r) - r) / r^3, where x = r^2",
    from: 0,
    to: TRIG_REACH,
    ...oddTail((r) => sin(r).over(cos(r))),
    float: 5,
    double: 13,
  },
  native_sin_factor: {
    meaning: "sin(2 pi t) / (t (1/4 - t^2)), where x = t^2",
    from: 0,
    to: 0.25,
    target: (x) => sinpi(x.sqrt().scaled(1)).over(x.sqrt().times(real(0.25).minus(x))),
    float: 4,
  },
  native_cos_tail: {
    meaning: "(cos(2 pi t) - 1) / t^2, where x = t^2",
    from: 0,
    to: 0.25,
    target: (x) => cospi(x.sqrt().scaled(1)).minus(1).over(x),
    weight: (x) => x,
    float: 5,
  },
  asin_tail: {
    meaning: "(asin(r) - r) / r^3, where x = r^2",
    from: 0,
    to: 0.25,
    ...oddTail(asin),
    float: 4,
    double: 11,
  },
  atan_tail: { meaning: "(atan(r) - r) / r^3, where x = r^2", from: 0, to: 1, ...oddTail(atan), float: 7, double: 19 },

  erfc_decay_rate: {
    meaning: "-ln(erfc(x)) / x",
    from: 0,
    to: 6,
    knee: 2,
    target: (x) => log(erfc(x)).over(x).negated(),
    weight: (x, rate) => x / expm1(real(x * rate)).toNumber(),
    double: [8, 7],
  },
  erf_slope: {
    meaning: "erf(r) / r, where x = r^2",
    from: 0,
    to: 14.7,
    knee: 8,
    target: (x) => erf(x.sqrt()).over(x.sqrt()),
    float: [5, 5],
  },
  scaled_erfc_float: { meaning: "e^(x^2) erfc(x)", from: 0, to: 10.25, knee: 2.5, ...scaledErfc, float: [4, 5] },
  scaled_erfc_double: { meaning: "e^(x^2) erfc(x)", from: 0, to: 27.5, knee: 3.5, ...scaledErfc, double: [10, 11] },

  gamma_near_two: {
    meaning: "gamma(2 + x)",
    from: -1,
    to: 1,
    target: (x) => gamma(x.plus(2)),
    double: [8, 8],
  },
  stirling_factor: {
    meaning: "gamma(a) e^a / a^(a - 1/2), where x = 1 / a",
    from: 0,
    to: 1,
    knee: 0.5,
    target: (x) => {
      const a = real(1).over(x);
      return exp(
        lgamma(a)
          .plus(a)
          .minus(a.minus(0.5).times(log(a))),
      );
    },
    double: [8, 8],
  },
  lgamma_factor: {
    meaning: "lgamma(1 + x) / (x (x - 1))",
    from: 0,
    to: 3,
    knee: 2,
    target: (x) => lgamma(x.plus(1)).over(x.times(x.minus(1))),
    double: [8, 8],
  },
};
