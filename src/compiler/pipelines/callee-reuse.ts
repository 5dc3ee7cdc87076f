// Lets kernels share the machine form of the functions that they call without inlining. The checker's
// routines are such functions, and are three quarters of a small checked kernel's code.
//
// A function that an earlier compilation has finished goes through the pipeline as a stand-in, which
// has its signature and no code. At the end the calls are pointed at the finished function.

import { someInst } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import type { Func } from "../../ir/core/module.ts";
import { calleesOf } from "../../passes/scalar/call-graph.ts";

/** By the front end's function. None is edited again. */
const finished = new WeakMap<Func, Func>();

/** Serves one optimising compilation for a CPU. */
export class CalleeReuse {
  /** From each stand-in to what it stands for. */
  private readonly standIns = new Map<Func, Func>();
  /** From each real copy that others may use to the front end's function. */
  private readonly originals = new Map<Func, Func>();

  /** What the pipeline is to work on in place of `body`, which is `original` made ready to be inlined. */
  copy(original: Func, body: Func): Func {
    const known = finished.get(original);
    if (!known) {
      const copy = cloneFunc(body);
      this.originals.set(copy, original);
      return copy;
    }
    const standIn = { ...body, paramTypes: [...body.paramTypes], blocks: [], variables: [] };
    Builder.define(standIn).trap();
    this.standIns.set(standIn, known);
    return standIn;
  }

  /**
   * Keeps from later kernels the `baseline` functions, those that use a variable, whose address differs
   * from kernel to kernel, and all that call either. It must come before variables are placed.
   */
  exclude(baseline: ReadonlySet<Func>): void {
    const callers = new Map<Func, Func[]>([...this.originals.keys()].map((fn) => [fn, []]));
    for (const fn of callers.keys()) for (const callee of calleesOf(fn)) callers.get(callee)?.push(fn);
    const isUnfit = (fn: Func): boolean => baseline.has(fn) || someInst(fn, (inst) => inst.op === "address");
    const excluded = new Set([...callers.keys()].filter(isUnfit));
    for (const fn of excluded) {
      this.originals.delete(fn);
      for (const caller of callers.get(fn) ?? []) excluded.add(caller);
    }
  }

  /** Gives `entry` and all that it calls, in an order that does not depend on what was reused. */
  link(entry: Func): Func[] {
    const functions = new Set([entry]);
    for (const fn of functions) {
      for (const inst of fn.blocks.flatMap((block) => block.insts)) {
        if (inst.op !== "call") continue;
        inst.attr = this.standIns.get(inst.attr) ?? inst.attr;
        functions.add(inst.attr);
      }
      const original = this.originals.get(fn);
      if (original) finished.set(original, fn);
    }
    return [...functions];
  }
}
