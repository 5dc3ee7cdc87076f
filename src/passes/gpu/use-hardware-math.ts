// Replaces library functions, and the program's own single-precision divisions and square roots, by
// the GPU's approximate instructions where those meet OpenCL's accuracy limits. Divisions and square
// roots inside the library stay correctly rounded, since its error bounds depend on that.
// Needs: the front end's IR.
// Gives: a copy of the kernel and of all that it calls.

import type { Builder } from "../../ir/core/builder.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import type { GpuIntrinsic } from "../../ir/core/gpu-form.ts";
import type { Func, Value } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { F32, I16, I32 } from "../../ir/core/types.ts";
import { intrinsic } from "./intrinsics.ts";

type Replacement = (x: Value, build: Builder) => Value;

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

export function useHardwareMath(kernel: Func, exactDivision: boolean): Func {
  const copies = new Map([[kernel, cloneFunc(kernel)]]);
  for (const fn of copies.values()) {
    const isApproximate = !exactDivision && fn.linkage !== "library";
    rewriteInsts(fn, (inst, build) => {
      if (isApproximate && inst.type.element === "f32" && (inst.op === "fdiv" || inst.op === "sqrt")) {
        const lane = (i: number): Value =>
          intrinsic(
            build,
            inst.op === "fdiv" ? "divide" : "sqrt",
            F32,
            ...inst.args.map((arg) => build.extract(arg, i)),
          );
        return build.vector(Array.from({ length: inst.type.lanes }, (_, i) => lane(i)));
      }
      if (inst.op !== "call") return inst;
      const replace = replacementFor(inst.attr);
      if (replace) return replace(inst.args[0], build);
      const callee = copies.get(inst.attr) ?? cloneFunc(inst.attr);
      copies.set(inst.attr, callee);
      inst.attr = callee;
      return inst;
    });
  }
  return [...copies.values()][0];
}

function replacementFor({ instanceOf, paramTypes, resultType }: Func): Replacement | undefined {
  if (!instanceOf || paramTypes.length !== 1 || (paramTypes[0] !== F32 && resultType !== F32)) return undefined;
  return REPLACEMENTS[instanceOf.name];
}
