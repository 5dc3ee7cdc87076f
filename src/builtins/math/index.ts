// The math, common and geometric functions: their table, and the OpenCL C that implements them.
//
// `ulp` is the error that the specification allows in the full profile. A row without it has no limit
// there, or one of another kind.

import * as folds from "../folds.ts";
import { instruction } from "../lowering.ts";
import { defineBuiltins, type Lowering, type Row } from "../table.ts";
import { floats } from "../types.ts";
import coefficients from "./coefficients.cl?raw";
import common from "./common.cl?raw";
import exact from "./exact.cl?raw";
import exponential from "./exponential.cl?raw";
import softwareFma from "./fma.cl?raw";
import geometric from "./geometric.cl?raw";
import inverseTrigonometric from "./inverse-trigonometric.cl?raw";
import logarithm from "./logarithm.cl?raw";
import * as lowerings from "./lowerings.ts";
import { asDouble, inOwnType, lanewise, relaxable, vectorwise } from "./lowerings.ts";
import native from "./native.cl?raw";
import parts from "./parts.cl?raw";
import power from "./power.cl?raw";
import special from "./special.cl?raw";
import trigonometric from "./trigonometric.cl?raw";

export const mathSources: readonly string[] = [
  coefficients,
  common,
  exact,
  exponential,
  geometric,
  inverseTrigonometric,
  logarithm,
  native,
  parts,
  power,
  softwareFma,
  special,
  trigonometric,
];

const UNARY = ["T(T)"];
const BINARY = ["T(T, T)"];
const TERNARY = ["T(T, T, T)"];
const WITH_SCALAR = ["T(T, T)", "T(T, S)"];

const byName = lanewise();

function row(forms: readonly string[], ulp: Row["ulp"], lower: Lowering = byName): Row {
  return { over: floats, forms, ulp, lower };
}

/** The limit for float and double, and the one for half. */
function ulps(limit: number, half = 2): Row["ulp"] {
  return { half, float: limit, double: limit };
}

function halfPrecision(forms: readonly string[], lower: Lowering): Row {
  return { over: ["float"], forms, ulp: 8192, lower };
}

function nativePrecision(forms: readonly string[], lower: Lowering = byName): Row {
  return { over: ["float"], forms, lower };
}

function geometry(form: string, over = floats, widths = [1, 2, 3, 4]): Row {
  return { over, widths, forms: [form], lower: vectorwise };
}

export const mathBuiltins = defineBuiltins({
  __unlikely: { forms: ["bool(bool)"], lower: ({ build, args }) => build.op("unlikely", args[0]) },

  acos: row(UNARY, ulps(4)),
  acosh: row(UNARY, ulps(4)),
  acospi: row(UNARY, ulps(5)),
  asin: row(UNARY, ulps(4)),
  asinh: row(UNARY, ulps(4)),
  asinpi: row(UNARY, ulps(5)),
  atan: row(UNARY, ulps(5)),
  atan2: row(BINARY, ulps(6)),
  atan2pi: row(BINARY, ulps(6)),
  atanh: row(UNARY, ulps(5)),
  atanpi: row(UNARY, ulps(5)),
  cbrt: row(UNARY, 2),
  ceil: { ...row(UNARY, 0, instruction("ceil")), fold: folds.onFloat(Math.ceil) },
  copysign: { ...row(BINARY, 0, lowerings.copysign), fold: folds.copysign },
  cos: row(UNARY, ulps(4), relaxable("__native_cos")),
  cosh: row(UNARY, ulps(4)),
  cospi: row(UNARY, ulps(4)),
  erf: row(UNARY, ulps(16, 4)),
  erfc: row(UNARY, ulps(16, 4)),
  exp: row(UNARY, ulps(3)),
  exp2: row(UNARY, ulps(3)),
  exp10: row(UNARY, ulps(3)),
  expm1: row(UNARY, ulps(3)),
  fabs: { ...row(UNARY, 0, instruction("fabs")), fold: folds.abs },
  fdim: row(BINARY, 0),
  floor: { ...row(UNARY, 0, instruction("floor")), fold: folds.onFloat(Math.floor) },
  fma: row(TERNARY, 0, lowerings.fma),
  fmax: { ...row(WITH_SCALAR, 0, lowerings.fmax), fold: folds.fmax },
  fmin: { ...row(WITH_SCALAR, 0, lowerings.fmin), fold: folds.fmin },
  fmod: row(BINARY, 0),
  fract: row(["T(T, T*)"], 0, lowerings.fract),
  frexp: row(["T(T, intN*)"], 0),
  hypot: row(BINARY, ulps(4)),
  ilogb: row(["intN(T)"], 0),
  ldexp: row(["T(T, intN)", "T(T, int)"], 0),
  lgamma: row(UNARY, undefined, asDouble(byName)),
  lgamma_r: row(["T(T, intN*)"], undefined, asDouble(byName)),
  log: row(UNARY, ulps(3)),
  log2: row(UNARY, ulps(3)),
  log10: row(UNARY, ulps(3)),
  log1p: row(UNARY, 2),
  logb: row(UNARY, 0),
  mad: row(TERNARY, undefined, lowerings.mad),
  maxmag: { ...row(BINARY, 0), since: 110 },
  minmag: { ...row(BINARY, 0), since: 110 },
  modf: row(["T(T, T*)"], 0),
  nan: { ...row(["T(U)"], 0, inOwnType()), dependsOnWidth: true },
  nextafter: { ...row(BINARY, 0, inOwnType()), dependsOnWidth: true },
  pow: row(BINARY, ulps(16, 4), relaxable("__relaxed_pow")),
  pown: row(["T(T, intN)"], ulps(16, 4)),
  powr: row(BINARY, ulps(16, 4), relaxable("__relaxed_powr")),
  remainder: row(BINARY, 0),
  remquo: row(["T(T, T, intN*)"], 0),
  rint: row(UNARY, 0, instruction("rint")),
  rootn: row(["T(T, intN)"], ulps(16, 4)),
  round: row(UNARY, 0),
  rsqrt: row(UNARY, ulps(2, 1)),
  sin: row(UNARY, ulps(4), relaxable("__native_sin")),
  sincos: row(["T(T, T*)"], ulps(4), relaxable("__native_sincos")),
  sinh: row(UNARY, ulps(4)),
  sinpi: row(UNARY, ulps(4)),
  sqrt: { ...row(UNARY, { half: 1.5, float: 3, double: 0 }, instruction("sqrt")), fold: folds.onFloat(Math.sqrt) },
  tan: row(UNARY, ulps(5, 2.5)),
  tanh: row(UNARY, ulps(5)),
  tanpi: row(UNARY, ulps(6)),
  tgamma: row(UNARY, ulps(16, 4), asDouble(byName)),
  trunc: { ...row(UNARY, 0, instruction("ftrunc")), fold: folds.onFloat(Math.trunc) },

  // The limit on these is relative, even near a zero, so the trigonometric ones are the full ones.
  half_cos: halfPrecision(UNARY, lanewise("__cos")),
  half_divide: halfPrecision(BINARY, instruction("fdiv")),
  half_exp: halfPrecision(UNARY, lanewise("__native_exp")),
  half_exp2: halfPrecision(UNARY, lanewise("__native_exp2")),
  half_exp10: halfPrecision(UNARY, lanewise("__native_exp10")),
  half_log: halfPrecision(UNARY, lanewise("__native_log")),
  half_log2: halfPrecision(UNARY, lanewise("__native_log2")),
  half_log10: halfPrecision(UNARY, lanewise("__native_log10")),
  half_powr: halfPrecision(BINARY, lanewise("__relaxed_powr")),
  half_recip: halfPrecision(UNARY, lanewise("__recip")),
  half_rsqrt: halfPrecision(UNARY, lanewise("__rsqrt")),
  half_sin: halfPrecision(UNARY, lanewise("__sin")),
  half_sqrt: halfPrecision(UNARY, instruction("sqrt")),
  half_tan: halfPrecision(UNARY, lanewise("__tan")),

  native_cos: nativePrecision(UNARY),
  native_divide: nativePrecision(BINARY, instruction("fdiv")),
  native_exp: nativePrecision(UNARY),
  native_exp2: nativePrecision(UNARY),
  native_exp10: nativePrecision(UNARY),
  native_log: nativePrecision(UNARY),
  native_log2: nativePrecision(UNARY),
  native_log10: nativePrecision(UNARY),
  native_powr: nativePrecision(BINARY),
  native_recip: nativePrecision(UNARY, lanewise("__recip")),
  native_rsqrt: nativePrecision(UNARY, lanewise("__rsqrt")),
  native_sin: nativePrecision(UNARY),
  native_sqrt: nativePrecision(UNARY, instruction("sqrt")),
  native_tan: nativePrecision(UNARY),

  clamp: row(["T(T, T, T)", "T(T, S, S)"], 0, lowerings.clamp),
  degrees: row(UNARY, 2),
  max: { ...row(WITH_SCALAR, 0, lowerings.max), fold: folds.max },
  min: { ...row(WITH_SCALAR, 0, lowerings.min), fold: folds.min },
  mix: row(["T(T, T, T)", "T(T, T, S)"], undefined),
  radians: row(UNARY, 2),
  sign: row(UNARY, 0),
  smoothstep: row(["T(T, T, T)", "T(S, S, T)"], undefined),
  step: row(["T(T, T)", "T(S, T)"], 0),

  cross: { ...geometry("T(T, T)", floats, [3, 4]), lower: lowerings.cross },
  distance: geometry("S(T, T)"),
  dot: geometry("S(T, T)"),
  length: geometry("S(T)"),
  normalize: geometry("T(T)"),
  fast_distance: geometry("S(T, T)", ["float"]),
  fast_length: geometry("S(T)", ["float"]),
  fast_normalize: geometry("T(T)", ["float"]),
});
