// The extended instruction set OpenCL.std, as calls of the OpenCL C functions of the same names.

import type { Value } from "../../../ir/core/module.ts";
import type { FunctionTranslator, Handlers, Typed } from "../function.ts";
import type { Instruction } from "../read/binary.ts";
import { ROUNDING_SUFFIXES } from "../read/enumerants.ts";
import { malformed, unsupported } from "../read/errors.ts";
import { namesByNumber } from "../read/opcodes.ts";
import { asNumber, asPointer, isAggregate, isNumber, LONG } from "../types.ts";
import { callBuiltin } from "./call-builtin.ts";

/** An integer function has the prefix `s_` or `u_` where its sign matters. */
const NAMES = namesByNumber([
  [0, "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi"],
  [17, "erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp"],
  [35, "lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown powr"],
  [51, "remainder remquo rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc"],
  [67, "half_cos half_divide half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_powr half_recip"],
  [77, "half_rsqrt half_sin half_sqrt half_tan native_cos native_divide native_exp native_exp2 native_exp10"],
  [86, "native_log native_log2 native_log10 native_powr native_recip native_rsqrt native_sin native_sqrt native_tan"],
  [95, "clamp degrees max min mix radians step smoothstep sign"],
  [104, "cross distance length normalize fast_distance fast_length fast_normalize"],
  [141, "s_abs s_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_clamp u_clamp clz ctz s_mad_hi"],
  [154, "u_mad_sat s_mad_sat s_max u_max s_min u_min s_mul_hi rotate s_sub_sat u_sub_sat u_upsample s_upsample"],
  [166, "popcount s_mad24 u_mad24 s_mul24 u_mul24 vloadn vstoren vload_half vload_halfn vstore_half vstore_half_r"],
  [177, "vstore_halfn vstore_halfn_r vloada_halfn vstorea_halfn vstorea_halfn_r shuffle shuffle2 printf prefetch"],
  [186, "bitselect select"],
  [201, "u_abs u_abs_diff u_mul_hi u_mad_hi"],
]);

/** Those that give the same result on an integer of an odd width after it has been extended. */
const WIDTH_INDEPENDENT = /^([su]_(abs|abs_diff|hadd|rhadd|clamp|max|min)|popcount)$/;

function translateOpenCl(fx: FunctionTranslator, inst: Instruction): Value | undefined {
  const name = NAMES.get(inst.at(1)) ?? unsupported(`instruction ${inst.at(1)} of OpenCL.std`);
  const result = fx.resultType(inst);
  const ids = inst.from(2);
  if (name === "prefetch") return undefined;
  if (name === "printf")
    return callPrintf(
      fx,
      ids.map((id) => fx.typed(id)),
    );
  if (name.startsWith("vload")) {
    const { lanes } = asNumber(result);
    return callBuiltin(fx, withWidth(name, lanes), [offsetAt(fx, inst.at(2)), fx.typed(inst.at(3))], { result });
  }
  if (name.startsWith("vstore")) {
    const data = fx.typed(inst.at(2));
    const rounding = name.endsWith("_r") ? (ROUNDING_SUFFIXES[inst.at(5)] ?? malformed("no such rounding mode")) : "";
    const callee = withWidth(name.replace(/_r$/, ""), asNumber(data.type).lanes) + rounding;
    return callBuiltin(fx, callee, [data, offsetAt(fx, inst.at(3)), fx.typed(inst.at(4))]);
  }

  if (isNumber(result) && result.bits < result.ir.bits && !WIDTH_INDEPENDENT.test(name)) {
    unsupported(`${name} on ${result.bits}-bit integers`);
  }
  const args = ids.map((id) => (name.startsWith("s_") ? { ...fx.typed(id), value: fx.signed(id) } : fx.typed(id)));
  // OpenCL C has the approximate functions only for floats, but compilers also emit them for other types.
  const isFloat = result.kind === "float" && result.bits === 32;
  const callee = name.replace(isFloat ? /^[su]_/ : /^(s|u|native|half)_/, "");
  return callBuiltin(fx, callee, args, { signed: !name.startsWith("u_"), result });
}

function withWidth(name: string, lanes: number): string {
  return name.replace(/n$/, lanes > 1 ? String(lanes) : "");
}

function offsetAt(fx: FunctionTranslator, id: number): Typed {
  return { value: fx.index(id), type: LONG };
}

/** DPC++ keeps the format in global memory, and passes it through a generic pointer. */
export function callPrintf(fx: FunctionTranslator, [format, ...values]: readonly Typed[]): Value {
  if (!format || values.some(({ type }) => isAggregate(type))) malformed("printf has the wrong operands");
  const type = { ...asPointer(format.type), space: "constant" } as const;
  return callBuiltin(fx, "printf", [{ ...format, type }, ...values]);
}

export const extendedHandlers: Handlers = {
  ExtInst(fx, inst) {
    const set = fx.unit.debug.records.setNameOf(inst);
    if (set === "OpenCL.std") return translateOpenCl(fx, inst);
    return /^(NonSemantic\.|DebugInfo$)/.test(set) ? undefined : unsupported(`the instruction set '${set}'`);
  },
};
