// Replaces a load by the value that was last loaded from or stored to the same bytes, and drops a
// store that its own block overwrites unseen. It carries a short list of known contents down the
// control flow; a join keeps what all its edges agree on, and a loop what it does not write.
// Needs: simplified, scalar, reducible code, so that equal addresses are one value.
// Gives: fewer loads and stores. It tells whether it removed any.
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

/** The oldest are forgotten past this, which keeps the pass linear. */
const MAX_KNOWN = 48;

interface Content {
  readonly footprint: Footprint;
  readonly access: PlainAccess;
  readonly value: Value;
}

export function forwardMemory(fn: Func, facts: AliasFacts): boolean {
  const forest = new LoopForest(fn);
  fn.blocks = [...forest.dominators.order];
  const aliases = new Aliases(fn, facts);
  const atStart = new Map<Block, readonly Content[]>();
  let changed = false;

  for (const block of fn.blocks) {
    let known = atStart.get(block) ?? [];
    const loop = forest.loopHeadedBy(block);
    if (loop && known.length > 0) {
      const writes = new LoopWrites(loop, aliases);
      known = known.filter(({ footprint }) => !writes.mayChange(footprint));
    }
    const forwarder = new BlockForwarder(new Builder(fn, block), aliases, known);
    const atEnd = forwarder.run();
    changed ||= forwarder.changed;
    for (const { to } of block.terminator.edges) {
      atStart.set(to, atStart.get(to)?.filter((content) => atEnd.includes(content)) ?? atEnd);
    }
  }
  if (changed) applyForwarding(fn);
  return changed;
}

class BlockForwarder {
  private readonly build: Builder;
  private readonly aliases: Aliases;
  private known: Content[];
  /** This block's stores that nothing can have read yet. */
  private unseen: Content[] = [];
  private readonly overwritten = new Set<Value>();
  changed = false;

  constructor(build: Builder, aliases: Aliases, known: readonly Content[]) {
    this.build = build;
    this.aliases = aliases;
    this.known = [...known];
  }

  run(): readonly Content[] {
    const { block } = this.build;
    const { insts } = block;
    block.insts = [];
    for (const inst of insts) {
      resolveOperands(inst.args);
      const clobber = clobberOf(inst);
      if (clobber !== "nothing") {
        this.known = this.known.filter(({ footprint }) => !isClobbered(footprint, clobber));
        this.unseen = [];
      } else if (inst.op === "load" && !dependsOnlyOnOperands(inst)) {
        this.load(inst);
      } else if (inst.op === "store") {
        this.store(inst);
      }
      if (!inst.forward) block.insts.push(inst);
    }
    if (this.overwritten.size > 0) block.insts = block.insts.filter((inst) => !this.overwritten.has(inst));
    return this.known;
  }

  private load(access: PlainAccess): void {
    const footprint = this.aliases.footprint(access);
    const content = this.known.find((other) => isSameBytes(other.footprint, footprint));
    if (content) {
      this.build.location = access.location;
      access.forward = reinterpret(this.build, content.value, access.type);
      this.changed = true;
      return;
    }
    this.unseen = this.unseen.filter((store) => !this.aliases.mayOverlap(store.footprint, footprint));
    remember(this.known, { footprint, access, value: access });
  }

  private store(access: PlainAccess): void {
    const footprint = this.aliases.footprint(access);
    const earlier = this.unseen.findLast((store) => isSameBytes(store.footprint, footprint));
    if (earlier) {
      this.overwritten.add(earlier.access);
      this.changed = true;
    }
    this.known = this.known.filter((other) => !this.aliases.mayOverlap(other.footprint, footprint));
    const content = { footprint, access, value: access.args[1] };
    remember(this.known, content);
    remember(this.unseen, content);
  }
}

function remember(contents: Content[], content: Content): void {
  if (contents.push(content) > MAX_KNOWN) contents.shift();
}
