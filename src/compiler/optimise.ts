// The part of every pipeline that does not depend on the target: from the front end's kernel to
// scalar, inlined and optimised copies of it and of the functions that it still calls.

import { Builder } from "../ir/builder.ts";
import { countInsts, someInst } from "../ir/cfg.ts";
import { cloneFunc } from "../ir/clone.ts";
import { createFunc, type Func, type Value } from "../ir/module.ts";
import type { ImageField } from "../ir/ops.ts";
import { I32 } from "../ir/types.ts";
import { cacheInLoops } from "../passes/cache-in-loops.ts";
import { convertIfs } from "../passes/convert-ifs.ts";
import { dropHints } from "../passes/drop-hints.ts";
import { expandCopies } from "../passes/expand-copies.ts";
import { forwardMemory } from "../passes/forward-memory.ts";
import { hoistInvariants } from "../passes/hoist-invariants.ts";
import { type InliningOptions, inlineCalls } from "../passes/inline-calls.ts";
import { makeReducible } from "../passes/make-reducible.ts";
import { markInvariantLoads } from "../passes/mark-invariant-loads.ts";
import type { AliasFacts } from "../passes/memory/aliases.ts";
import { promoteVariables } from "../passes/promote-variables.ts";
import { simplify } from "../passes/simplify.ts";
import { splitVectors } from "../passes/split-vectors.ts";
import { unrollLoops } from "../passes/unroll-loops.ts";

export { LimitError } from "../passes/call-graph.ts";

export interface PrepareOptions {
  /** If not, only what the form of the result requires is done. */
  readonly optimise: boolean;
  /** If the kernel has more instructions than this once its calls are inlined, the same goes for it. */
  readonly hurriesAboveInsts?: number;
  /** No two of the kernel's pointer parameters reach the same memory. */
  readonly distinctBuffers: boolean;
  /** For a target where a barrier is one instruction, and not a place to resume at. */
  readonly unrollsBarriers?: boolean;
  /**
   * Replaces parameters, `workItem` and `imageInfo` by what the launch tells of them. It is called
   * several times, on any function that has the kernel's parameters.
   */
  specialise(fn: Func): void;
  /** Stands in for `cloneFunc(body)`, for a function that is called and is to be optimised. */
  copyCallee?(original: Func, body: Func): Func;
  afterPass(name: string, fn: Func): void;
}

export interface PreparedKernel {
  /** The kernel first. */
  readonly functions: Func[];
  /** Those that were not optimised because the kernel passed `hurriesAboveInsts`. */
  readonly hurried: ReadonlySet<Func>;
}

/** Runs a pass on the function in hand, and gives what the pass gives. */
type Run = <Result>(name: string, pass: (fn: Func) => Result) => Result;

/** Promoting a pointer can free the variable that it points to, and so on for a few levels. */
const MAX_PROMOTION_ROUNDS = 6;
/** Loop passes work from the inside of a nest outwards, one level at a time. */
const MAX_LOOP_LEVELS = 6;

/**
 * Each function is reducible, and has no `copy`, `clear`, `declare` or `unlikely`.
 * The only vectors are the kernel's own parameters, used by `extract`. Only the kernel depends on the
 * work-item or its group. Throws `LimitError` if inlining would pass its limit.
 */
export function prepareKernel(kernel: Func, options: PrepareOptions): PreparedKernel {
  const copies = new Map([[kernel, cloneFunc(bodyOf(kernel, options))]]);
  const growth = { instructions: 0 };
  const hurried = new Set<Func>();
  let calleeInsts = 0;
  for (const [original, fn] of copies) {
    const isKernel = original === kernel;
    inlineInto(fn, isKernel, growth, options);
    // What a large kernel calls is often small and hot, so its callees get an allowance of their own.
    if (!isKernel && hurried.size > 0) calleeInsts += countInsts(fn);
    if ((isKernel ? countInsts(fn) : calleeInsts) > (options.hurriesAboveInsts ?? Infinity)) hurried.add(fn);
    const run = runnerFor(fn, options);
    run("split-vectors", splitVectors);
    if (hurried.has(fn)) finishInHaste(run);
    else finish(run, isKernel, options);
    run("drop-hints", dropHints);
    for (const block of fn.blocks) {
      for (const inst of block.insts) {
        if (inst.op !== "call") continue;
        const callee = copies.get(inst.attr) ?? copyCallee(inst.attr, options);
        copies.set(inst.attr, callee);
        inst.attr = callee;
      }
    }
  }
  return { functions: [...copies.values()], hurried };
}

function inlineInto(fn: Func, isKernel: boolean, growth: InliningOptions["growth"], options: PrepareOptions): void {
  const run = runnerFor(fn, options);
  const knownImageField = isKernel ? imageFieldsOf(fn, options) : () => undefined;
  if (isKernel) run("specialise", options.specialise);
  if (!someInst(fn, (inst) => inst.op === "call")) return;
  run("inline-calls", () =>
    inlineCalls(fn, {
      growth,
      optimise: options.optimise,
      bodyOf: (callee) => bodyOf(callee, options),
      knownImageField,
    }),
  );
  if (isKernel) run("specialise", options.specialise);
}

function finish(run: Run, isKernel: boolean, options: PrepareOptions): void {
  run("simplify", simplify);
  run("expand-copies", expandCopies);
  promoteAll(run);
  if (options.optimise) optimise(run, { isKernel, distinctBuffers: options.distinctBuffers }, options.unrollsBarriers);
}

/** One promotion is still worth its time, since every variable that is left takes room in each work-item's frame. */
function finishInHaste(run: Run): void {
  run("expand-copies", expandCopies);
  run("promote-variables", promoteVariables);
}

function optimise(run: Run, facts: AliasFacts, unrollsBarriers = false): void {
  for (
    let level = 0;
    level < MAX_LOOP_LEVELS && run("unroll-loops", (fn) => unrollLoops(fn, unrollsBarriers));
    level++
  ) {
    run("simplify", simplify);
    promoteAll(run);
  }

  if (facts.isKernel) run("mark-invariant-loads", (fn) => markInvariantLoads(fn, facts));
  const hasLoops = run("hoist-invariants", hoistInvariants);
  if (hasLoops) run("simplify", simplify);
  for (let level = 0; level < MAX_LOOP_LEVELS && run("cache-in-loops", (fn) => cacheInLoops(fn, facts)); level++) {
    promoteAll(run);
    run("hoist-invariants", hoistInvariants);
  }
  if (run("forward-memory", (fn) => forwardMemory(fn, facts))) run("simplify", simplify);
  if (run("convert-ifs", convertIfs)) run("simplify", simplify);
}

function promoteAll(run: Run): void {
  for (let round = 0; round < MAX_PROMOTION_ROUNDS && run("promote-variables", promoteVariables); round++) {
    run("simplify", simplify);
  }
}

function copyCallee(original: Func, options: PrepareOptions): Func {
  const body = bodyOf(original, options);
  return options.optimise && options.copyCallee ? options.copyCallee(original, body) : cloneFunc(body);
}

const bodies = new WeakMap<Func, Func>();

/** A function made ready to be inlined. That depends on no launch, so it is done once. */
function bodyOf(original: Func, options: PrepareOptions): Func {
  const cached = bodies.get(original);
  if (cached) return cached;
  const fn = cloneFunc(original);
  const run = runnerFor(fn, options);
  run("make-reducible", makeReducible);
  run("promote-variables", promoteVariables);
  run("split-vectors", splitVectors);
  // A vector that is accessed by its lanes can be promoted only now.
  run("promote-variables", promoteVariables);
  run("simplify", simplify);
  promoteAll(run);
  bodies.set(original, fn);
  return fn;
}

function runnerFor(fn: Func, options: PrepareOptions): Run {
  return (name, pass) => {
    const result = pass(fn);
    options.afterPass(name, fn);
    return result;
  };
}

/** Asks the launch about an image argument, by specialising a function that only returns the field. */
function imageFieldsOf(kernel: Func, options: PrepareOptions): (image: Value, field: ImageField) => Value | undefined {
  const { params } = kernel.blocks[0];
  return (image, field) => {
    const index = params.indexOf(image);
    if (index < 0 || field === "data") return undefined;
    const probe = createFunc(kernel.name, "internal", kernel.paramTypes, I32);
    const build = Builder.define(probe);
    build.return(build.emit("imageInfo", I32, [build.block.params[index]], field));
    options.specialise(probe);
    const [result] = build.block.terminator.args;
    return result.op === "const" ? result : undefined;
  };
}
