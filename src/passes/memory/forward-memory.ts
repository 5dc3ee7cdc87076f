// Redundant load elimination, store-to-load forwarding, and dead store elimination within a block.
//
// A forward dataflow pass in reverse postorder tracks a bounded list of available values in memory. A
// join keeps those that are available on all its edges, and a loop header those that the loop does not
// write.
// Needs: simplified, scalar, reducible code, so that equal addresses are one value.
// Gives: fewer loads and stores. Returns whether it removed any.
// Keeps: the control-flow graph, and volatile accesses.

import { LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import type { Block, Func, Value } from "../../ir/core/module.ts";
import { applyForwarding, resolveOperands } from "../../ir/core/rewrite.ts";
import { dependsOnlyOnOperands } from "../scalar/simplify/value-table.ts";
import {
  Aliases,
  type AliasFacts,
  clobberOf,
  type Footprint,
  isClobbered,
  isSameBytes,
  type PlainAccess,
} from "./aliases.ts";
import { LoopWrites } from "./loop-writes.ts";
import { reinterpret } from "./reinterpret.ts";

/** Only this many available values are tracked, which keeps the pass linear. The oldest are dropped first. */
const MAX_AVAILABLE = 48;

interface AvailableValue {
  readonly footprint: Footprint;
  readonly access: PlainAccess;
  readonly value: Value;
}

export function forwardMemory(fn: Func, facts: AliasFacts): boolean {
  const forest = new LoopForest(fn);
  fn.blocks = [...forest.dominators.order];
  const aliases = new Aliases(fn, facts);
  const atStart = new Map<Block, readonly AvailableValue[]>();
  let changed = false;

  for (const block of fn.blocks) {
    let available = atStart.get(block) ?? [];
    const loop = forest.loopHeadedBy(block);
    if (loop && available.length > 0) {
      const writes = new LoopWrites(loop, aliases);
      available = available.filter(({ footprint }) => !writes.mayChange(footprint));
    }
    const forwarder = new BlockForwarder(new Builder(fn, block), aliases, available);
    const atEnd = forwarder.run();
    changed ||= forwarder.changed;
    for (const { to } of block.terminator.edges) {
      atStart.set(to, atStart.get(to)?.filter((entry) => atEnd.includes(entry)) ?? atEnd);
    }
  }
  if (changed) applyForwarding(fn);
  return changed;
}

class BlockForwarder {
  private readonly build: Builder;
  private readonly aliases: Aliases;
  private available: AvailableValue[];
  /** This block's stores that nothing can have read yet. One that is overwritten is dead. */
  private unreadStores: AvailableValue[] = [];
  private readonly deadStores = new Set<Value>();
  changed = false;

  constructor(build: Builder, aliases: Aliases, available: readonly AvailableValue[]) {
    this.build = build;
    this.aliases = aliases;
    this.available = [...available];
  }

  run(): readonly AvailableValue[] {
    const { block } = this.build;
    const { insts } = block;
    block.insts = [];
    for (const inst of insts) {
      resolveOperands(inst.args);
      const clobber = clobberOf(inst);
      if (clobber !== "nothing") {
        this.available = this.available.filter(({ footprint }) => !isClobbered(footprint, clobber));
        this.unreadStores = [];
      } else if (inst.op === "load" && !dependsOnlyOnOperands(inst)) {
        this.load(inst);
      } else if (inst.op === "store") {
        this.store(inst);
      }
      if (!inst.forward) block.insts.push(inst);
    }
    if (this.deadStores.size > 0) block.insts = block.insts.filter((inst) => !this.deadStores.has(inst));
    return this.available;
  }

  private load(access: PlainAccess): void {
    const footprint = this.aliases.footprint(access);
    const entry = this.available.find((other) => isSameBytes(other.footprint, footprint));
    if (entry) {
      this.build.location = access.location;
      access.forward = reinterpret(this.build, entry.value, access.type);
      this.changed = true;
      return;
    }
    this.unreadStores = this.unreadStores.filter((store) => !this.aliases.mayOverlap(store.footprint, footprint));
    remember(this.available, { footprint, access, value: access });
  }

  private store(access: PlainAccess): void {
    const footprint = this.aliases.footprint(access);
    const earlier = this.unreadStores.findLast((store) => isSameBytes(store.footprint, footprint));
    if (earlier) {
      this.deadStores.add(earlier.access);
      this.changed = true;
    }
    this.available = this.available.filter((other) => !this.aliases.mayOverlap(other.footprint, footprint));
    const entry = { footprint, access, value: access.args[1] };
    remember(this.available, entry);
    remember(this.unreadStores, entry);
  }
}

function remember(entries: AvailableValue[], entry: AvailableValue): void {
  if (entries.push(entry) > MAX_AVAILABLE) entries.shift();
}
