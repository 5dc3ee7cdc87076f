// Values that are known when compiling. They have no instruction, and the allocator rematerialises them.

import type { Value } from "../../../ir/core/module.ts";
import type { Constant } from "../../../ir/core/ops.ts";
import type { Type } from "../../../ir/core/types.ts";

/** The lanes of a value that is known when compiling, or just one if they are all alike. */
export function constantLanes(value: Value): readonly Constant[] | undefined {
  if (value.op === "const") return [value.attr];
  if (value.op === "undef") return [value.type.isFloat ? 0 : 0n];
  if (value.op === "splat") return constantLanes(value.args[0]);
  if (value.op !== "vector" || !value.args.every(({ op }) => op === "const" || op === "undef")) return undefined;
  return value.args.flatMap((arg) => constantLanes(arg) ?? []);
}

/**
 * One period of what a constant's register holds, so the bytes of a splat are a single lane, of 4 or 8 bytes.
 * A true lane of a mask is all ones.
 */
export function constantBytes(type: Type, lanes: readonly Constant[], laneBytes: number): Uint8Array {
  const view = new DataView(new ArrayBuffer(laneBytes * lanes.length));
  for (const [index, lane] of lanes.entries()) {
    const at = laneBytes * index;
    if (typeof lane === "number") {
      if (laneBytes === 4) view.setFloat32(at, lane, true);
      else view.setFloat64(at, lane, true);
      continue;
    }
    const bits = type.bits === 1 && type.lanes > 1 ? -lane : BigInt.asUintN(type.bits, lane);
    if (laneBytes === 4) view.setInt32(at, Number(bits), true);
    else view.setBigUint64(at, BigInt.asUintN(64, bits), true);
  }
  return new Uint8Array(view.buffer);
}
