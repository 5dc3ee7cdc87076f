// Unrolls the loops in which each work-item reads along a row of its own. One trip needs a gather, whereas
// several trips together are a wide load for each lane and a transposition (see vectorise/access-groups.ts).
// Needs: simplified, scalar code.
// Gives: those loops, as `unrollPartly` leaves them. It tells whether there are any; simplify afterwards.
// Keeps: reducibility.

import type { Func, Value } from "../../ir/core/module.ts";
import { sizeBytes } from "../../ir/core/types.ts";
import { TUNING } from "../../target/tuning.ts";
import { unrollPartly } from "../loops/unroll-partly.ts";
import { WINDOW_BYTES } from "./analysis/access-groups.ts";
import { findRowAccesses } from "./analysis/row-accesses.ts";

/** A test and a body. Accesses are grouped only within a block. */
const MAX_BLOCKS = 2;

export function unrollRowWalks(fn: Func): boolean {
  const trips = new Map<Value, number>();
  for (const { inst, loop, pitchBytes, stepBytes } of findRowAccesses(fn)) {
    const isWalk = inst.op === "load" && stepBytes === sizeBytes(inst.type) && pitchBytes >= WINDOW_BYTES;
    if (isWalk && stepBytes <= 4 && loop.blocks.length <= MAX_BLOCKS) trips.set(inst, WINDOW_BYTES / stepBytes);
  }
  if (trips.size === 0) return false;
  let room: number = TUNING.maxRowWalkGrowthInsts;
  return unrollPartly(fn, (trip) => {
    const wanted = trip.reduce((most, inst) => Math.max(most, trips.get(inst) ?? 1), 1);
    if (wanted === 1 || wanted * trip.length > Math.min(TUNING.maxRowWalkInsts, room)) return 1;
    room -= wanted * trip.length;
    return wanted;
  });
}
