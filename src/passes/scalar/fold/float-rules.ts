// Peephole rules for floating point: only identities that hold in IEEE 754 for every input, including
// signed zeros and infinities.

import { constant, type Value } from "../../../ir/core/module.ts";
import type { PlainOp } from "../../../ir/core/ops.ts";
import { typeOf } from "../../../ir/core/types.ts";
import type { Folder } from "./folder.ts";

function isExactly(value: Value, number: number): boolean {
  return value.op === "const" && Object.is(value.attr, number);
}

export function foldFloat(inst: Value, build: Folder): Value | undefined {
  const [a, b, c] = inst.args;
  switch (inst.op) {
    case "fadd":
      if (isExactly(b, -0)) return a;
      if (b.op === "fneg") return build.op("fsub", a, b.args[0]);
      return a.op === "fneg" ? build.op("fsub", b, a.args[0]) : undefined;
    case "fsub":
      if (isExactly(b, 0)) return a;
      return b.op === "fneg" ? build.op("fadd", a, b.args[0]) : undefined;
    case "fmul":
      if (isExactly(b, 1)) return a;
      if (isExactly(b, -1)) return build.op("fneg", a);
      return a.op === "fneg" && b.op === "const" ? build.op("fmul", a.args[0], -b.attr) : undefined;
    case "fdiv":
      return b.op === "const" && hasExactReciprocal(b) ? build.op("fmul", a, 1 / Number(b.attr)) : undefined;
    case "fma":
      if (isExactly(a, 1)) return build.op("fadd", b, c);
      if (isExactly(b, 1)) return build.op("fadd", a, c);
      return isExactly(c, -0) ? build.op("fmul", a, b) : undefined;
    case "fneg":
      return a.op === "fneg" ? a.args[0] : undefined;
    case "fabs":
      return a.op === "fneg" || a.op === "fabs" ? build.op("fabs", a.args[0]) : undefined;
    case "floor":
    case "ceil":
    case "ftrunc":
    case "rint":
      return isIntegral(a) ? a : undefined;
    default:
      return undefined;
  }
}

function hasExactReciprocal(divisor: Value): boolean {
  const magnitude = Math.abs(Number(divisor.attr));
  const exponent = Math.round(Math.log2(magnitude));
  if (!(Math.abs(exponent) < 100)) return false;
  const power = Number(1n << BigInt(Math.abs(exponent)));
  return magnitude === (exponent < 0 ? 1 / power : power);
}

function isIntegral({ op }: Value): boolean {
  return op === "floor" || op === "ceil" || op === "ftrunc" || op === "rint" || op === "sitofp" || op === "uitofp";
}

/** The `f32` equal to an `f64`, if that is an extended `f32` or an exactly representable constant. */
export function exactlyAsFloat(value: Value): Value | undefined {
  if (value.type.bits !== 64) return undefined;
  if (value.op === "fconvert") return value.args[0];
  if (value.op !== "const" || Math.fround(Number(value.attr)) !== value.attr) return undefined;
  return constant(typeOf("f32", value.type.lanes), value.attr);
}

/**
 * Folds the rounding of a double to `f32`. Kernels often write `0.5 * x` for `0.5f * x`, and one basic
 * operation on `f32` operands has the same result whether or not it is first rounded to double.
 */
export function foldNarrowing(wide: Value, build: Folder): Value | undefined {
  switch (wide.op) {
    case "fconvert":
      return wide.args[0];
    case "fadd":
    case "fsub":
    case "fmul":
    case "fdiv":
    case "fneg":
    case "fabs":
    case "sqrt": {
      const [first, ...rest] = wide.args.map(exactlyAsFloat);
      if (!first || !rest.every((operand) => operand !== undefined)) return undefined;
      return build.op(wide.op as PlainOp, first, ...rest);
    }
    default:
      return undefined;
  }
}
