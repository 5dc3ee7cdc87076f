// Loads lanes that are at most a word apart, as the pixels of an RGB image are. They all lie within the bytes of one
// vector, so contiguous loads, two shuffles and a funnel shift replace a gather.

import type { Value } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { I32 } from "../../../ir/core/types.ts";
import type { Address, GangAddresses } from "./gang-addresses.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";
import { joinQuads, QUAD, QUAD_BYTES, shuffle } from "./shuffles.ts";

export interface WordLoad {
  readonly address: Address;
  /** The bytes that each lane loads: from 1 to 4. */
  readonly sizeBytes: number;
  readonly mask: Mask;
  readonly access: Access;
}

/** Returns each lane's bytes at the low end of an `i32`, or undefined if the access does not suit. */
export function loadPacked(load: WordLoad, values: GangValues, addresses: GangAddresses): Parts | undefined {
  const { build, gang, shapes } = values;
  const { address, sizeBytes, mask } = load;
  const { shape, parts } = address.widened;
  const stride = shapes.stride(shape) ?? 0;
  if (shape.kind === "varying" || stride <= 0 || stride > 4) return undefined;
  if (!values.target.hasVariableShift || load.access.volatile || !values.isEnabled("load-packed")) return undefined;
  const access: Access = { space: load.access.space, alignBytes: 1 };
  const offsets = Array.from({ length: gang.lanes }, (_, lane) => lane * stride);
  if (addresses.hasSlack(access)) {
    return values.eachDistinct([addresses.readableStarts(address, mask, access)], ([start]) =>
      unpack(build.load(values.vectorType(I32), start, access), offsets, values),
    );
  }

  // With no slack, each four lanes get a load of their own, which is moved back if it would pass the last byte accessed.
  const spans = values.eachVector((vector) => shapes.offsetRange(shape, vector));
  if (mask || spans.some(({ low, high }) => high + sizeBytes - low < QUAD_BYTES)) return undefined;
  return values.eachVector((vector) => {
    const first = shapes.firstOffset(shape, vector);
    const startOf = (lane: number): number =>
      Math.min(first + offsets[lane & -4], spans[vector].high + sizeBytes - QUAD_BYTES);
    const words = joinQuads(build, gang.lanes, (quad) =>
      build.load(QUAD, values.plus(parts[vector], startOf(4 * quad)), access),
    );
    const places = offsets.map((offset, lane) => (lane >> 2) * QUAD_BYTES + first + offset - startOf(lane));
    return unpack(words, places, values);
  });
}

/** For each lane, the four bytes of `words` that start at its offset. */
function unpack(words: Value, offsets: readonly number[], values: GangValues): Value {
  const { build } = values;
  const [low, high] = [0, 1].map((next) =>
    shuffle(build, words, words, offsets.length, (lane) => (offsets[lane] >> 2) + next),
  );
  return funnelShift(low, high, offsets, values);
}

/** For each lane, the bytes from its offset into the word `low`, followed by those of `high` if there is one. */
export function funnelShift(
  low: Value,
  high: Value | undefined,
  offsets: readonly number[],
  values: GangValues,
): Value {
  const { build } = values;
  const shifts = offsets.map((offset) => 8 * (offset % 4));
  const lower = build.op("lshr", low, values.integers(shifts));
  if (!high) return lower;
  // A shift by 32 would be one by 0.
  const upper = build.op("shl", build.op("shl", high, 1), values.integers(shifts.map((shift) => 31 - shift)));
  return build.op("or", lower, upper);
}
