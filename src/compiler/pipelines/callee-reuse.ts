// A cache of compiled callees, which lets kernels share the machine form of the functions that they call without
// inlining. The checker's runtime helpers are such functions, and are three quarters of a small checked kernel's code.
//
// A function that is in the cache goes through the pipeline as a stub, which has its signature and no code. At the end,
// `link` redirects the calls from the stub to the cached function.

import { someInst } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import type { Func } from "../../ir/core/module.ts";
import { calleesOf } from "../../passes/scalar/call-graph.ts";

/** The compiled callees, by configuration and then by the front end's function. They are never edited. */
const caches = new Map<string, WeakMap<Func, Func>>();

/** One CPU compilation's view of the cache. */
export class CalleeReuse {
  /** From each stub to the finished function. */
  private readonly stubs = new Map<Func, Func>();
  /** From each copy that is to be cached to the front end's function. */
  private readonly originals = new Map<Func, Func>();

  private readonly finished: WeakMap<Func, Func>;

  /** `configuration` names all that the machine form of a callee depends on, besides its source. */
  constructor(configuration: string) {
    this.finished = caches.get(configuration) ?? new WeakMap();
    caches.set(configuration, this.finished);
  }

  /** Returns a stub if `original` is cached, or else a copy of `body`, which is `original` prepared for inlining. */
  copy(original: Func, body: Func): Func {
    const known = this.finished.get(original);
    if (!known) {
      const copy = cloneFunc(body);
      this.originals.set(copy, original);
      return copy;
    }
    const stub = { ...body, paramTypes: [...body.paramTypes], blocks: [], variables: [] };
    Builder.define(stub).trap();
    this.stubs.set(stub, known);
    return stub;
  }

  /**
   * Keeps out of the cache the `baseline` functions, those that use a variable (whose address differs
   * from kernel to kernel), and all that call either. It must come before variables are placed.
   */
  exclude(baseline: ReadonlySet<Func>): void {
    const callers = new Map<Func, Func[]>([...this.originals.keys()].map((fn) => [fn, []]));
    for (const fn of callers.keys()) for (const callee of calleesOf(fn)) callers.get(callee)?.push(fn);
    const isUncacheable = (fn: Func): boolean => baseline.has(fn) || someInst(fn, (inst) => inst.op === "address");
    const excluded = new Set([...callers.keys()].filter(isUncacheable));
    for (const fn of excluded) {
      this.originals.delete(fn);
      for (const caller of callers.get(fn) ?? []) excluded.add(caller);
    }
  }

  /** Returns `entry` and all that it calls, in an order that does not depend on what was reused. */
  link(entry: Func): Func[] {
    const functions = new Set([entry]);
    for (const fn of functions) {
      for (const inst of fn.blocks.flatMap((block) => block.insts)) {
        if (inst.op !== "call") continue;
        inst.attr = this.stubs.get(inst.attr) ?? inst.attr;
        functions.add(inst.attr);
      }
      const original = this.originals.get(fn);
      if (original) this.finished.set(original, fn);
    }
    return [...functions];
  }
}
