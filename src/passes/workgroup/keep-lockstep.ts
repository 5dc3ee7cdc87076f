// Makes each sub-group behave as a warp that runs in lockstep, for programs that rely on that in place of barriers.
//
// Lockstep shows only through shared memory, so it is enough to put a sub-group barrier between two accesses that may
// conflict. Local and volatile accesses are considered, and each fence. One pass down the dominator tree tracks the
// accesses since the last barrier. A barrier that only some work-items may have passed separates nothing, so a block
// where paths meet, or that follows a loop, also takes on every access on the way from its immediate dominator.
// Needs: a kernel with its calls inlined, and blocks in reverse postorder.
// Gives: `subGroupBarrier [lockstep]` wherever lockstep would order two accesses.
// Keeps: everything else.

import { predecessors } from "../../ir/analysis/cfg.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import type { KernelSignature } from "../../ir/core/kernel.ts";
import { type Block, constant, createValue, type Func, type Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { I32, VOID } from "../../ir/core/types.ts";
import { Aliases } from "../memory/aliases.ts";

/** An access to shared memory. The object is undefined if it is not known. */
interface Use {
  readonly object: object | undefined;
  readonly kind: "read" | "write" | "atomic";
}

/** Says whether it added any barrier. */
export function keepLockstep(fn: Func, signature: KernelSignature): boolean {
  const usesOf = useFinder(fn, signature);
  const forest = new LoopForest(fn);
  const incoming = predecessors(fn);
  const hasBarrier = ({ insts }: Block): boolean => insts.some(({ op }) => op === "barrier");
  /** For each block, its uses after its last work-group barrier. */
  const tails = new Map(
    fn.blocks.map((block) => {
      const start = block.insts.findLastIndex(({ op }) => op === "barrier") + 1;
      return [block, { uses: block.insts.slice(start).flatMap(usesOf), isOpen: start === 0 }];
    }),
  );
  const pendingAtEnd = new Map<Block, Use[]>();

  const pendingAtStart = (block: Block): Use[] => {
    const dominator = forest.dominators.parent(block);
    const pending = new Set<Use>();
    const add = (uses: readonly Use[] = []): void => {
      for (const use of uses) pending.add(use);
    };
    const between = new Set(incoming.get(block)?.map(({ from }) => from));
    for (const earlier of between) {
      if (earlier === dominator) add(pendingAtEnd.get(earlier));
      else {
        add(tails.get(earlier)?.uses);
        if (tails.get(earlier)?.isOpen) for (const { from } of incoming.get(earlier) ?? []) between.add(from);
      }
    }
    for (let loop = dominator && forest.loopOf(dominator); loop && !forest.contains(loop, block); loop = loop.parent) {
      if (!loop.blocks.some(hasBarrier)) for (const inner of loop.blocks) add(tails.get(inner)?.uses);
    }
    return [...pending];
  };

  let hasChanged = false;
  for (const block of forest.dominators.order) {
    let pending = pendingAtStart(block);
    block.insts = block.insts.flatMap((inst) => {
      const uses = usesOf(inst);
      const waits = inst.op === "fence" || uses.some((use) => pending.some((earlier) => conflict(use, earlier)));
      if (waits || inst.op === "barrier" || inst.op === "subGroupBarrier") pending = [];
      for (const use of uses) if (!pending.includes(use)) pending.push(use);
      hasChanged ||= waits;
      return waits ? [createValue("subGroupBarrier", VOID, [constant(I32, 0)], "lockstep", inst.location), inst] : inst;
    });
    pendingAtEnd.set(block, pending);
  }
  return hasChanged;
}

function conflict(a: Use, b: Use): boolean {
  return (a.object === b.object || !a.object || !b.object) && (a.kind !== b.kind || a.kind === "write");
}

/** Equal uses are one object, so that there are few of them. */
function useFinder(fn: Func, { params }: KernelSignature): (inst: Value) => Use[] {
  const aliases = new Aliases(fn, { isKernel: true, distinctBuffers: false });
  const locals = new Set<object>(fn.blocks[0].params.filter((_, index) => params[index]?.kind === "local"));
  for (const { insts } of fn.blocks) {
    for (const inst of insts) if (inst.op === "address" && inst.attr.space === "local") locals.add(inst.attr);
  }
  const interned = new Map<object | undefined, Record<Use["kind"], Use>>();
  const use = (pointer: Value, { space, volatile }: Pick<Access, "space" | "volatile">, kind: Use["kind"]): Use[] => {
    const found = aliases.objectOf(pointer);
    const isLocal = found ? locals.has(found) : space === "local" || (space === "generic" && locals.size > 0);
    if (!isLocal && !(volatile && (space === "global" || space === "generic"))) return [];
    // Global buffers may overlap, so they all count as one object.
    const object = isLocal ? found : fn;
    const uses = interned.get(object) ?? {
      read: { object, kind: "read" },
      write: { object, kind: "write" },
      atomic: { object, kind: "atomic" },
    };
    interned.set(object, uses);
    return [uses[kind]];
  };
  return (inst) => {
    const [first, second] = inst.args;
    switch (inst.op) {
      case "load":
        return use(first, inst.attr, "read");
      case "store":
        return use(first, inst.attr, "write");
      case "atomic":
        return use(first, { space: inst.attr.space }, "atomic");
      case "clear":
        return use(first, inst.attr.to, "write");
      case "copy":
        return [...use(first, inst.attr.to, "write"), ...use(second, inst.attr.from, "read")];
      default:
        return [];
    }
  };
}
