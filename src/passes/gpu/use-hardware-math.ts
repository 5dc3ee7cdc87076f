// Replaces library functions, and the program's own single-precision divisions and square roots, by
// the GPU's approximate instructions where those meet OpenCL's accuracy limits. Most divisions and
// square roots inside the library stay correctly rounded, since its error bounds depend on that.
// Needs: the front end's IR.
// Gives: intrinsics in place of those calls and operations.
// Keeps: the control-flow graph.

import type { Builder } from "../../ir/core/builder.ts";
import type { GpuIntrinsic } from "../../ir/core/gpu-form.ts";
import type { Func, Value } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { F32, F64, I16, I32, I64 } from "../../ir/core/types.ts";
import { intrinsic } from "./intrinsics.ts";

type Replacement = (x: Value, build: Builder) => Value;

const F64_SIGN = -(2n ** 63n);
const F64_INFINITY = 0x7ffn << 52n;

const direct =
  (name: GpuIntrinsic): Replacement =>
  (x, build) =>
    intrinsic(build, name, F32, x);
const exponential =
  (log2OfBase: number): Replacement =>
  (x, build) =>
    intrinsic(build, "exp2", F32, build.op("fmul", x, log2OfBase));

/** exp2(x * log2(base)), with a first-order correction for the rounding error of the product: 2.5 ulp in all. */
const accurateExponential =
  (log2OfBase: number): Replacement =>
  (x, build) => {
    const leading = Math.fround(log2OfBase);
    const high = build.op("fmul", x, leading);
    const low = build.op("fma", x, log2OfBase - leading, build.op("fma", x, leading, build.op("fneg", high)));
    const power = intrinsic(build, "exp2", F32, high);
    const corrected = build.op("fma", power, build.op("fmul", low, Math.LN2), power);
    // An infinity makes the correction NaN.
    return build.select(build.op("feq", corrected, corrected), corrected, power);
  };

/**
 * Keyed by the name of a scalar library function. The hardware's logarithm is not used: near 1 it is too
 * inaccurate for `half_log`, which shares its implementation with `native_log`.
 */
const REPLACEMENTS: Readonly<Record<string, Replacement>> = {
  __rsqrt: direct("rsqrt"),
  __exp: accurateExponential(Math.LOG2E),
  __exp10: accurateExponential(Math.log2(10)),
  __exp2: direct("exp2"),
  __native_exp2: direct("exp2"),
  __native_exp: exponential(Math.LOG2E),
  __native_exp10: exponential(Math.log2(10)),
  __native_sin: direct("nativeSin"),
  __native_cos: direct("nativeCos"),
  __half_to_float: (x, build) => intrinsic(build, "halfToFloat", F32, build.convert("zext", x, I32)),
  __float_to_half: (x, build) => build.convert("trunc", intrinsic(build, "floatToHalf", I32, x), I16),
};

/** These divide by a number near 2, and the quotient's error reaches only a small part of their result. */
const TOLERATE_RECIPROCALS = ["__log_of_fraction", "__log_shortfall"];

export function useHardwareMath(fn: Func, exactDivision: boolean): void {
  const isApproximate = !exactDivision && fn.linkage !== "library";
  const toleratesReciprocals = TOLERATE_RECIPROCALS.includes(fn.instanceOf?.name ?? "");
  rewriteInsts(fn, (inst, build) => {
    if (inst.op === "call" && inst.attr.instanceOf?.name === "__limit" && inst.type === F64) {
      return limitByBits(inst.args[0], inst.args[1], build);
    }
    if (inst.op === "call") return replacementFor(inst.attr)?.(inst.args[0], build) ?? inst;
    if (toleratesReciprocals && inst.op === "fdiv" && inst.type === F32) {
      return build.op("fmul", inst.args[0], intrinsic(build, "reciprocal", F32, inst.args[1]));
    }
    if (!isApproximate || inst.type.element !== "f32" || (inst.op !== "fdiv" && inst.op !== "sqrt")) return inst;
    const name = inst.op === "fdiv" ? "divide" : "sqrt";
    const lane = (i: number): Value => intrinsic(build, name, F32, ...inst.args.map((arg) => build.extract(arg, i)));
    return build.vector(Array.from({ length: inst.type.lanes }, (_, i) => lane(i)));
  });
}

/** `x` within [-bound, bound], or a NaN. Comparing integers spares the double-precision units, which are the scarcest. */
function limitByBits(x: Value, bound: Value, build: Builder): Value {
  const [bits, boundBits] = [x, bound].map((value) => build.convert("bitcast", value, I64));
  const magnitude = build.op("and", bits, ~F64_SIGN);
  const isOver = build.op("and", build.op("ult", boundBits, magnitude), build.op("ule", magnitude, F64_INFINITY));
  const limited = build.op("or", build.op("and", bits, F64_SIGN), boundBits);
  return build.convert("bitcast", build.select(isOver, limited, bits), F64);
}

function replacementFor({ instanceOf, paramTypes, resultType }: Func): Replacement | undefined {
  if (!instanceOf || paramTypes.length !== 1 || (paramTypes[0] !== F32 && resultType !== F32)) return undefined;
  return REPLACEMENTS[instanceOf.name];
}
