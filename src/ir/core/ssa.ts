// SSA construction, for a pass that is simpler to write with assignable variables, here called slots.
//
// The pass says what each slot holds at the end of the blocks that assign it, and asks for a
// placeholder wherever it reads one. `resolveSlots` adds block parameters at the iterated dominance frontier
// of the assignments (Cytron and others), only where a read leads to them.

import { defined } from "../../support/assert.ts";
import { type Predecessors, predecessors, removeUnreachable } from "../analysis/cfg.ts";
import { DominatorTree } from "../analysis/dominators.ts";
import { addParam, type Block, type Func, undef, type Value } from "./module.ts";
import { applyForwarding } from "./rewrite.ts";
import type { Type } from "./types.ts";

export class Slot {
  readonly type: Type;
  readonly atEnd = new Map<Block, Value>();
  readonly standIns = new Map<Block, Value>();

  constructor(type: Type) {
    this.type = type;
  }

  /** Within a block, call `write` and `read` in program order. Blocks may come in any order. */
  write(block: Block, value: Value): void {
    this.atEnd.set(block, value);
  }

  /** Until `resolveSlots` has run, the result may be a placeholder that looks like `undef`: do not fold it. */
  read(block: Block): Value {
    let value = this.atEnd.get(block) ?? this.standIns.get(block);
    if (!value) {
      value = undef(this.type);
      this.standIns.set(block, value);
    }
    return value;
  }
}

/** Replaces every placeholder, and applies all forwarding. A slot that was never written reads as `undef`. */
export function resolveSlots(fn: Func, slots: Iterable<Slot>): void {
  const unresolved = [...slots].filter((slot) => slot.standIns.size > 0);
  if (unresolved.length === 0) removeUnreachable(fn);
  else {
    const tree = new DominatorTree(fn);
    fn.blocks = [...tree.order];
    const incoming = predecessors(fn);
    const frontiers = dominanceFrontiers(tree, incoming);
    for (const slot of unresolved) resolveSlot(slot, tree, incoming, iteratedFrontier(slot, frontiers));
  }
  applyForwarding(fn);
}

/**
 * Restores SSA form after a pass has given some values further definitions. `copies` maps each new
 * definition to its original; every use of an original becomes a use of whichever reaches it.
 */
export function repairDominance(fn: Func, copies: ReadonlyMap<Value, Value>): void {
  const slots = new Map<Value, Slot>();
  for (const original of copies.values()) {
    if (!slots.has(original)) slots.set(original, new Slot(original.type));
  }
  for (const block of fn.blocks) {
    const define = (value: Value): void => slots.get(copies.get(value) ?? value)?.write(block, value);
    const use = (operands: Value[]): void => {
      for (let i = 0; i < operands.length; i++) operands[i] = slots.get(operands[i])?.read(block) ?? operands[i];
    };
    block.params.forEach(define);
    for (const inst of block.insts) {
      use(inst.args);
      define(inst);
    }
    use(block.terminator.args);
    for (const edge of block.terminator.edges) use(edge.args);
  }
  resolveSlots(fn, slots.values());
}

function dominanceFrontiers(tree: DominatorTree, incoming: Predecessors): Map<Block, Block[]> {
  const frontiers = new Map<Block, Block[]>(tree.order.map((block) => [block, []]));
  for (const [join, edges] of incoming) {
    if (edges.length < 2) continue;
    const stop = tree.parent(join);
    for (const { from } of edges) {
      for (let block: Block | undefined = from; block && block !== stop; block = tree.parent(block)) {
        const frontier = defined(frontiers.get(block));
        if (frontier.at(-1) === join) break;
        frontier.push(join);
      }
    }
  }
  return frontiers;
}

function iteratedFrontier(slot: Slot, frontiers: ReadonlyMap<Block, Block[]>): Set<Block> {
  const joins = new Set<Block>();
  const work = [...slot.atEnd.keys()];
  for (let block = work.pop(); block; block = work.pop()) {
    for (const join of frontiers.get(block) ?? []) {
      if (!joins.has(join)) work.push(join);
      joins.add(join);
    }
  }
  return joins;
}

function resolveSlot(slot: Slot, tree: DominatorTree, incoming: Predecessors, joins: ReadonlySet<Block>): void {
  const atStart = new Map<Block, Value>();
  const unfilled: Block[] = [];

  const valueAtStart = (start: Block): Value => {
    const climbed: Block[] = [];
    let block = start;
    let value = atStart.get(block);
    while (!value) {
      climbed.push(block);
      const parent = tree.parent(block);
      if (joins.has(block)) {
        value = addParam(block, slot.type);
        unfilled.push(block);
      } else if (parent) {
        value = slot.atEnd.get(parent) ?? atStart.get(parent);
        block = parent;
      } else {
        value = undef(slot.type);
      }
    }
    for (const passed of climbed) atStart.set(passed, value);
    return value;
  };

  for (const [block, standIn] of slot.standIns) {
    if (tree.isReachable(block)) standIn.forward = valueAtStart(block);
  }
  for (let join = unfilled.pop(); join; join = unfilled.pop()) {
    for (const { from, edge } of incoming.get(join) ?? []) edge.args.push(slot.atEnd.get(from) ?? valueAtStart(from));
  }
}
