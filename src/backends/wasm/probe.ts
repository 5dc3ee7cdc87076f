// Tests whether the engine's relaxed SIMD has the semantics that the back end needs. The specification
// leaves it open whether `madd` is fused, and early engines took its operands in another order.

import { type Expr, i32, op, opWith, scalarConstant } from "./expression.ts";
import { FunctionCode } from "./function-code.ts";
import { encodeModule } from "./module-encoder.ts";

export function probeRelaxedSimd(compile: (bytes: Uint8Array<ArrayBuffer>) => WebAssembly.Module): boolean {
  // (1 + e)(1 - e) - 1 is -e², which is lost if the product is rounded.
  const code = new FunctionCode(["f32"]);
  const splat = (value: number): Expr => op("f32x4.splat", scalarConstant("f32", value));
  const epsilon = op("f32x4.splat", code.params[0]);
  const factors = [op("f32x4.add", splat(1), epsilon), op("f32x4.sub", splat(1), epsilon)];
  const below = op("f32x4.relaxed_madd", ...factors, splat(-1));
  const above = op("f32x4.relaxed_nmadd", ...factors, splat(1));
  const chosen = op("i32x4.relaxed_laneselect", op("f32x4.sub", above, below), splat(0), op("i32x4.splat", i32(-1)));
  code.emit(opWith("f32x4.extract_lane", [0], chosen));
  const probe = { name: "probe", params: ["f32"], results: ["f32"], body: code.encode() } as const;
  const bytes = encodeModule({ functions: [probe], entryIndex: 0, globals: [], memory: "none" });
  try {
    const run = new WebAssembly.Instance(compile(bytes)).exports.run as (epsilon: number) => number;
    return run(2 ** -20) === 2 * 2 ** -40;
  } catch (error) {
    if (error instanceof WebAssembly.CompileError) return false;
    throw error;
  }
}
