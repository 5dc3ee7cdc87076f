// A summary of the memory that a loop may modify, for alias queries.

import type { Loop } from "../../ir/analysis/loops.ts";
import { type Aliases, type Clobber, clobberOf, type Footprint, isClobbered } from "./aliases.ts";

/** With more stores than this, the loop is assumed to write the whole of each object that it stores to. */
const MAX_EXACT_STORES = 64;

export class LoopWrites {
  private readonly aliases: Aliases;
  private readonly clobbers = new Set<Clobber>();
  private readonly stores: Footprint[] = [];
  private readonly isExact: boolean;

  constructor(loop: Loop, aliases: Aliases) {
    this.aliases = aliases;
    for (const block of loop.blocks) {
      for (const inst of block.insts) {
        this.clobbers.add(clobberOf(inst));
        if (inst.op === "store") this.stores.push(aliases.footprint(inst));
      }
    }
    this.isExact = this.stores.length <= MAX_EXACT_STORES;
    if (!this.isExact) {
      this.stores = [...new Map(this.stores.map((store) => [store.object ?? store.space, store])).values()];
    }
  }

  /** Whether a barrier, atomic, volatile access or call in the loop may write these bytes or expose them to others. */
  clobbersBytes(footprint: Footprint): boolean {
    for (const clobber of this.clobbers) if (isClobbered(footprint, clobber)) return true;
    return false;
  }

  /** Whether the loop may write these bytes, whose address must be loop-invariant. */
  mayChange(footprint: Footprint): boolean {
    const { aliases } = this;
    if (this.clobbersBytes(footprint)) return true;
    return this.stores.some((store) =>
      this.isExact ? aliases.mayOverlap(store, footprint) : aliases.mayShareObject(store, footprint),
    );
  }
}
