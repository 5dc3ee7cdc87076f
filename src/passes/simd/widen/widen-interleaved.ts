// Emits an interleaved access (see interleaving.ts) for a whole gang: contiguous vectors, and a network of shuffles.

import { constant, FALSE, TRUE, type Value } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { I32, I64, VOID } from "../../../ir/core/types.ts";
import type { Interleaving } from "../analysis/interleaving.ts";
import type { GangValue, GangValues, Mask, Parts } from "./gang-values.ts";
import { funnelShift } from "./load-packed.ts";
import { routeLanes } from "./shuffle-network.ts";
import { shuffle } from "./shuffles.ts";

export interface InterleavedAccess {
  readonly plan: Interleaving;
  /** That of the first member. */
  readonly address: GangValue;
  readonly mask: Mask;
  readonly access: Access;
}

/** Bytes of one field in one work-item's lane, and how far into a lane of a contiguous vector they start. */
interface Piece {
  readonly field: number;
  readonly lane: number;
  readonly offsetBytes: number;
}

/** Returns each field across the gang, as an integer with the field's bytes at its low end. */
export function loadInterleaved({ plan, address, mask, access }: InterleavedAccess, values: GangValues): Parts[] {
  const { build, gang } = values;
  const { fields, laneOffsets, laneBytes, starts, isAligned } = plan;
  const type = values.vectorType(laneBytes === 8 ? I64 : I32);
  const vectorBytes = laneBytes * gang.lanes;
  // Each field's place in the contiguous vectors, laid end to end, in bytes.
  const places = fields.map(({ offsetBytes, sizeBytes }) =>
    laneOffsets.map((laneOffset) => {
      const offset = laneOffset + offsetBytes;
      const part = starts.findIndex((start) => offset + sizeBytes <= start + vectorBytes);
      return part * vectorBytes + offset - starts[part];
    }),
  );
  const picks = places.map((bytes) => bytes.map((byte) => Math.floor(byte / laneBytes)));
  const spills = places.map((bytes, field) =>
    bytes.map((byte, lane) => ((byte % 4) + fields[field].sizeBytes > laneBytes ? picks[field][lane] + 1 : undefined)),
  );
  const spilling = spills.filter((lanes) => lanes.some((pick) => pick !== undefined));
  const pieces = piecesOf(plan);

  const byVector: Value[][] = [];
  for (const [vector, same] of values.firstEqualVectors(address).entries()) {
    if (same < vector && mask?.[same] === mask?.[vector]) {
      byVector.push(byVector[same]);
      continue;
    }
    const sources = starts.map((start, part) => {
      const at = values.plus(values.lane(address, vector, 0), start);
      // The bytes up to the next vector, if it is near, are on a page that one of the two accesses.
      const isReadable = !mask && (!isAligned || starts[part + 1] <= start + 2 * vectorBytes);
      const needed = isReadable ? undefined : accessedLanes(pieces[part], mask?.[vector], values);
      return needed ? build.emit("maskedLoad", type, [at, needed], access) : build.load(type, at, access);
    });
    const routed = routeLanes(build, sources, [...picks, ...spilling]);
    const shifted = (field: number): Value =>
      funnelShift(routed[field], routed[fields.length + spilling.indexOf(spills[field])], places[field], values);
    byVector.push(
      fields.map((_, field) => {
        if (isAligned) return routed[field];
        return spilling.includes(spills[field])
          ? shifted(field)
          : funnelShift(routed[field], undefined, places[field], values);
      }),
    );
  }
  return fields.map((_, field) => byVector.map((words) => words[field]));
}

/** `stored` holds each field across the gang, as an integer that is zero above the field's bytes. */
export function storeInterleaved(
  { plan, address, mask, access }: InterleavedAccess,
  stored: readonly Parts[],
  values: GangValues,
): void {
  const { build, gang } = values;
  const pieces = piecesOf(plan);
  // A word that is made of several pieces is the union of as many layers. A word with fewer repeats its first piece.
  const depth = Math.max(...pieces.flat().map((inLane) => inLane.length));
  const layers = pieces.flatMap((lanes) =>
    Array.from({ length: depth }, (_, layer) => lanes.map((inLane): Piece | undefined => inLane[layer] ?? inLane[0])),
  );
  const picks = layers.map((layer) => layer.map((piece) => piece && piece.field * gang.lanes + piece.lane));
  for (let vector = 0; vector < gang.vectors; vector++) {
    const sources = stored.map((parts) => parts[vector]);
    const shifted = routeLanes(build, sources, picks).map((words, index) => {
      if (plan.isAligned) return words;
      const bits = (sign: number): Value =>
        values.integers(layers[index].map((piece) => Math.max(0, sign * 8 * (piece?.offsetBytes ?? 0))));
      return build.op("shl", build.op("lshr", words, bits(-1)), bits(1));
    });
    for (const [part, start] of plan.starts.entries()) {
      const at = values.plus(values.lane(address, vector, 0), start);
      const words = shifted.slice(part * depth, (part + 1) * depth).reduce((a, b) => build.op("or", a, b));
      const needed = accessedLanes(pieces[part], mask?.[vector], values);
      if (needed) build.emit("maskedStore", VOID, [at, words, needed], access);
      else build.store(at, words, access);
    }
  }
}

/** For each lane of each contiguous vector, the pieces that lie in it. */
function piecesOf({ fields, laneOffsets, laneBytes, starts }: Interleaving): Piece[][][] {
  return starts.map((start) => {
    const lanes = laneOffsets.map((): Piece[] => []);
    for (const [field, { offsetBytes, sizeBytes }] of fields.entries()) {
      for (const [lane, laneOffset] of laneOffsets.entries()) {
        const offset = laneOffset + offsetBytes - start;
        for (let index = Math.floor(offset / laneBytes); index * laneBytes < offset + sizeBytes; index++) {
          lanes[index]?.push({ field, lane, offsetBytes: offset - index * laneBytes });
        }
      }
    }
    return lanes;
  });
}

/** The mask of a contiguous vector, or undefined if all of it is accessed. */
function accessedLanes(pieces: readonly Piece[][], active: Value | undefined, values: GangValues): Value | undefined {
  const { build, gang } = values;
  if (!active) {
    const isAccessed = pieces.map((inLane) => (inLane.length > 0 ? TRUE : FALSE));
    return isAccessed.includes(FALSE) ? build.vector(isAccessed) : undefined;
  }
  const type = values.vectorType(I32);
  const [wide, zero] = [build.convert("sext", active, type), constant(type, 0)];
  const spread = shuffle(build, wide, zero, gang.lanes, (lane) => pieces[lane][0]?.lane ?? gang.lanes + lane);
  return build.op("slt", spread, 0);
}
