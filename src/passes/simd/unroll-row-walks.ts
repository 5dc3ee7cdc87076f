// Unrolls the loops in which each work-item reads consecutive elements of its own row of a matrix. One iteration needs a
// gather, but several together are one wide load for each lane and a transposition (see analysis/access-groups.ts).
// Needs: simplified, scalar code.
// Gives: those loops partly unrolled. Returns whether there are any; simplify afterwards.
// Keeps: reducibility.

import type { Func, Value } from "../../ir/core/module.ts";
import { sizeBytes } from "../../ir/core/types.ts";
import { TUNING } from "../../target/tuning.ts";
import { unrollPartly } from "../loops/unroll-partly.ts";
import { WINDOW_BYTES } from "./analysis/access-groups.ts";
import { findRowAccesses } from "./analysis/row-accesses.ts";

/** A header and a body. Accesses are grouped only within a block. */
const MAX_BLOCKS = 2;

export function unrollRowWalks(fn: Func): boolean {
  const factors = new Map<Value, number>();
  for (const { inst, loop, pitchBytes, stepBytes } of findRowAccesses(fn)) {
    const isWalk = inst.op === "load" && stepBytes === sizeBytes(inst.type) && pitchBytes >= WINDOW_BYTES;
    if (isWalk && stepBytes <= 4 && loop.blocks.length <= MAX_BLOCKS) factors.set(inst, WINDOW_BYTES / stepBytes);
  }
  if (factors.size === 0) return false;
  let room: number = TUNING.maxRowWalkGrowthInsts;
  return unrollPartly(fn, (body) => {
    const wanted = body.reduce((max, inst) => Math.max(max, factors.get(inst) ?? 1), 1);
    if (wanted === 1 || wanted * body.length > Math.min(TUNING.maxRowWalkInsts, room)) return 1;
    room -= wanted * body.length;
    return wanted;
  });
}
