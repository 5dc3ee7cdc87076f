// Finds the accesses of a launch that may take part in a race. Each pair that could conflict is given the dependence
// test. Only barriers on local memory count as ordering anything.

import type { LoopForest } from "../../../ir/analysis/loops.ts";
import { sameValue, type Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import type { Launch } from "../../../runtime/device.ts";
import { defined } from "../../../support/assert.ts";
import type { Access, Accesses, Region } from "../analysis/accesses.ts";
import { findBarrierIntervals } from "../analysis/barrier-intervals.ts";
import { mayOverlap } from "./dependence.ts";
import type { Evaluation } from "./evaluate.ts";
import { referenceOf } from "./extents.ts";
import { addScaled, type LinearForm } from "./linear-form.ts";

/** Two arguments, by position, that share memory. */
export interface Overlap {
  readonly first: number;
  readonly second: number;
  /** From the start of the first to that of the second. */
  readonly distanceBytes: number;
}

/** Further pairs count as conflicting. */
const MAX_TESTS = 20_000;
const MAX_DEPTH = 4;
const MAX_LOOKAHEAD = 256;

export class RaceProver {
  private readonly accesses: Accesses;
  private readonly intervals: ReadonlyMap<Value, bigint>;
  private readonly params: readonly Value[];
  private readonly reportsSameValues: boolean;

  constructor(accesses: Accesses, { dominators: { order } }: LoopForest, reportsSameValues: boolean) {
    this.accesses = accesses;
    this.intervals = accesses.regions.some(({ kind }) => kind === "local") ? findBarrierIntervals(order) : new Map();
    this.params = order[0].params;
    this.reportsSameValues = reportsSameValues;
  }

  findUnproved(launch: Launch, overlaps: readonly Overlap[], evaluation: Evaluation): Set<Access> {
    const unproved = new Set<Access>();
    let testsLeft = MAX_TESTS;
    const reached = ({ accesses }: Region): Access[] => accesses.filter(({ block }) => evaluation.factsAt(block));
    const test = (a: Access, b: Access, distanceBytes: number): void => {
      if ((unproved.has(a) && unproved.has(b)) || !this.mayConflict(a, b)) return;
      const [x, y] = testsLeft-- > 0 ? [referenceOf(a, launch, evaluation), referenceOf(b, launch, evaluation)] : [];
      if (!x || !y || mayOverlap(x, y, distanceBytes, evaluation.ids, a.region.kind === "local"))
        unproved.add(a).add(b);
    };

    for (const region of this.accesses.regions) {
      if (region.kind === "private" || !region.accesses.some(({ writes }) => writes)) continue;
      const accesses = reached(region);
      for (const [index, a] of accesses.entries()) {
        if (a.writes) for (const [other, b] of accesses.entries()) if (other >= index || !b.writes) test(a, b, 0);
      }
    }
    for (const { first, second, distanceBytes } of overlaps) {
      const [these, those] = [first, second].map((position) => reached(defined(this.accesses.regionOf(position))));
      for (const a of these) for (const b of those) test(a, b, distanceBytes);
    }
    for (const access of unproved)
      if (this.isOverwritten(access, unproved, launch, evaluation)) unproved.delete(access);
    return unproved;
  }

  /** A load needs no check of its own if a checked store to the same bytes follows, since that has all its conflicts. */
  private isOverwritten(load: Access, checked: ReadonlySet<Access>, launch: Launch, evaluation: Evaluation): boolean {
    const { inst, block, region, sizeBytes } = load;
    if (inst.op !== "load" || load.isAtomic || region.roots.length > 1) return false;
    const offsetOf = (access: Access): LinearForm => defined(referenceOf(access, launch, evaluation)).offset;
    const start = block.insts.indexOf(inst);
    for (const later of block.insts.slice(start, start + MAX_LOOKAHEAD)) {
      if (later.op === "barrier") return false;
      const [store] = later.op === "store" ? this.accesses.of(later) : [];
      if (store?.region !== region || store.sizeBytes !== sizeBytes || !checked.has(store)) continue;
      const distance = addScaled(offsetOf(store), offsetOf(load), -1);
      if (distance?.constant === 0 && distance.terms.length === 0) return true;
    }
    return false;
  }

  private mayConflict(a: Access, b: Access): boolean {
    if ((!a.writes && !b.writes) || (a.isAtomic && b.isAtomic) || this.storeSameValue(a, b)) return false;
    return (
      a.region.kind !== "local" || (defined(this.intervals.get(a.inst)) & defined(this.intervals.get(b.inst))) !== 0n
    );
  }

  /** Work-items that all raise one flag do not race. Being aligned, the stores coincide if they overlap. */
  private storeSameValue(a: Access, b: Access): boolean {
    if (this.reportsSameValues || a.inst.op !== "store" || b.inst.op !== "store") return false;
    const [x, y] = [a.inst.args[1], b.inst.args[1]];
    const isAligned = (access: Access): boolean =>
      access.alignBytes % access.sizeBytes === 0 && access.phaseBytes % access.sizeBytes === 0;
    return sameValue(x, y) && this.isSameInAll(x, MAX_DEPTH) && isAligned(a) && isAligned(b);
  }

  /** Whether a value is computed from the arguments alone. */
  private isSameInAll(value: Value, depth: number): boolean {
    if (value.op === "const" || this.params.includes(value)) return true;
    return depth > 0 && OPS[value.op].form !== "special" && value.args.every((arg) => this.isSameInAll(arg, depth - 1));
  }
}
