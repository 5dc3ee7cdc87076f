// What the passes for a GPU hand to its back end, and the pure operations that only a GPU has.

import type { Triple } from "./kernel.ts";
import type { Func, Value } from "./module.ts";

type Axis = "x" | "y" | "z";

export type GpuIntrinsic =
  /** `i32`: the thread's place in its block, and the block's in the grid. */
  | `thread.${Axis}`
  | `block.${Axis}`
  /** `i32`: where local memory starts, and the calling function's private variables, each in its own space. */
  | "localBase"
  | "privateBase"
  /** `i64`: the generic address of the launch block. */
  | "launchBlock"
  /** (constant offset): a field of the launch block. */
  | "launchField"
  /** (i64 base, i32 offset): their sum, with a signed offset so small that adding a constant to it cannot wrap. */
  | "offset"
  /** Between an `i64` generic address and an `i32` one in that space. Not for null. */
  | `${"local" | "private"}ToGeneric`
  | `genericTo${"Local" | "Private"}`
  /** (generic address): `i1`. */
  | `is${"Local" | "Private"}`
  /** On `f32`, within OpenCL's limits. */
  | "divide"
  | "sqrt"
  | "rsqrt"
  | "exp2"
  /** On `f32`, within 1 ulp if the operand and the result are normal. */
  | "reciprocal"
  /** On `f32`, as accurate as `native_` functions are. */
  | "nativeSin"
  | "nativeCos"
  | "halfToFloat"
  | "floatToHalf"
  /** (image, x, y, constant component, value): the value, which the library has read from there. */
  | "pixel"
  /** (texture, x, y, constant channel): `f32`, or zero outside the texture. */
  | "texel";

export function isIntrinsic(value: Value, name: GpuIntrinsic): boolean {
  return value.op === "intrinsic" && value.attr === name;
}

/**
 * A kernel as the GPU's back end takes it. It is scalar but for wide loads and stores, has no `ptr`
 * or variable, and keeps `i8` and `i16` as machine form does. The entry has no parameters.
 */
export interface GpuFunctions {
  readonly entry: Func;
  readonly callees: readonly Func[];
  /** The private memory of each function. */
  readonly frames: ReadonlyMap<Func, { readonly sizeBytes: number; readonly alignBytes: number }>;
  /** Undefined if the code runs in blocks of any size. */
  readonly blockSize: Triple | undefined;
  /** If set, the assembler uses few enough registers for a multiprocessor to hold this many blocks. */
  readonly residentBlocks?: number;
  readonly launchBlockBytes: number;
}
