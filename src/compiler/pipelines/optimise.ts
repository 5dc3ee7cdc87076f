// The part of every pipeline that does not depend on the target: from the front end's kernel to
// scalar, inlined and optimised copies of it and of the functions that it still calls.

import { countInsts, someInst } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import { createFunc, type Func, type Value } from "../../ir/core/module.ts";
import type { ImageField } from "../../ir/core/ops.ts";
import { I32 } from "../../ir/core/types.ts";
import { hoistInvariants } from "../../passes/loops/hoist-invariants.ts";
import { makeReducible } from "../../passes/loops/make-reducible.ts";
import { unrollLoops } from "../../passes/loops/unroll-loops.ts";
import { dropHints } from "../../passes/lower/drop-hints.ts";
import { expandCopies } from "../../passes/lower/expand-copies.ts";
import { splitVectors } from "../../passes/lower/split-vectors.ts";
import type { AliasFacts } from "../../passes/memory/aliases.ts";
import { forwardMemory } from "../../passes/memory/forward-memory.ts";
import { markInvariantLoads } from "../../passes/memory/mark-invariant-loads.ts";
import { promoteMemoryInLoops } from "../../passes/memory/promote-memory-in-loops.ts";
import { promoteVariables } from "../../passes/memory/promote-variables.ts";
import { summarise } from "../../passes/scalar/call-graph.ts";
import { convertIfs } from "../../passes/scalar/convert-ifs.ts";
import { type InliningOptions, inlineCalls } from "../../passes/scalar/inline-calls.ts";
import { simplify } from "../../passes/scalar/simplify.ts";
import { LimitError } from "../../support/limit-error.ts";

export interface PrepareOptions {
  /** If not, only what the form of the result requires is done. */
  readonly optimise: boolean;
  /** If the kernel has more instructions than this once its calls are inlined, the same goes for it. */
  readonly baselineAboveInsts?: number;
  /** Likewise, if unrolling would give it more than this. */
  readonly baselineAboveUnrolledInsts?: number;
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
  /** Those that were not optimised because the kernel is too large to wait for. */
  readonly baseline: ReadonlySet<Func>;
}

/** Runs a pass on the function in hand, and gives what the pass gives. */
type Run = <Result>(name: string, pass: (fn: Func) => Result) => Result;

/** Promoting a pointer can free the variable that it points to, and so on for a few levels. */
const MAX_PROMOTION_ROUNDS = 6;
/** Loop passes work from the inside of a nest outwards, one level at a time. */
const MAX_LOOP_LEVELS = 6;
/** Of one function, with each lane of a vector counted. Compiling it takes a few kilobytes for each. */
const MAX_INSTS = 500_000;
/** Of the calls that are not inlined, each of which takes some of a thread's stack. */
const MAX_CALL_DEPTH = 4096;

/**
 * Each function is reducible, and has no `copy`, `clear`, `declare` or `unlikely`.
 * The only vectors are the kernel's own parameters, used by `extract`. Only the kernel depends on the
 * work-item or its group. Throws `LimitError` if it is too large.
 */
export function prepareKernel(kernel: Func, options: PrepareOptions): PreparedKernel {
  const copies = new Map([[kernel, cloneFunc(bodyOf(kernel, options))]]);
  const growth = { instructions: 0 };
  const baseline = new Set<Func>();
  let calleeInsts = 0;
  for (const [original, fn] of copies) {
    const isKernel = original === kernel;
    inlineInto(fn, isKernel, growth, options);
    // What a large kernel calls is often small and hot, so its callees get an allowance of their own.
    if (!isKernel && baseline.size > 0) calleeInsts += weigh(fn);
    if ((isKernel ? weigh(fn) : calleeInsts) > (options.baselineAboveInsts ?? Infinity)) baseline.add(fn);
    const run = runnerFor(fn, options);
    run("split-vectors", splitVectors);
    if (baseline.has(fn)) finishBaseline(run);
    else if (!finish(run, isKernel, options)) baseline.add(fn);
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
  const functions = [...copies.values()];
  if (functions.length > MAX_CALL_DEPTH && summarise(functions[0]).callDepth > MAX_CALL_DEPTH) {
    throw new LimitError(`calls from '${kernel.name}' are nested deeper than the limit of ${MAX_CALL_DEPTH}`);
  }
  return { functions, baseline };
}

/** Its instructions, with a share for the arguments on its edges, which may be far more. */
function weigh(fn: Func): number {
  let args = 0;
  for (const { terminator } of fn.blocks) for (const edge of terminator.edges) args += edge.args.length;
  return countInsts(fn) + args / 4;
}

function checkSize(fn: Func): void {
  let size = 0;
  for (const { insts } of fn.blocks) {
    size++;
    for (const { op, type, args } of insts) size += op === "store" ? args[1].type.lanes : type.lanes;
  }
  if (size > MAX_INSTS) throw new LimitError(`'${fn.name}' has more than the limit of ${MAX_INSTS} instructions`);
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
  checkSize(fn);
  if (isKernel) run("specialise", options.specialise);
}

/** False if it gave up, on finding that unrolling would pass `baselineAboveUnrolledInsts`. */
function finish(run: Run, isKernel: boolean, options: PrepareOptions): boolean {
  run("simplify", simplify);
  run("expand-copies", expandCopies);
  promoteAll(run);
  if (!options.optimise) return true;
  if (!unrollAll(run, options.unrollsBarriers, isKernel ? options.baselineAboveUnrolledInsts : undefined)) return false;
  optimise(run, { isKernel, distinctBuffers: options.distinctBuffers });
  return true;
}

/** One promotion is still worth its time, since every variable that is left takes room in each work-item's frame. */
function finishBaseline(run: Run): void {
  run("expand-copies", expandCopies);
  run("promote-variables", promoteVariables);
}

/** False if it stopped short of passing `maxInsts`. */
function unrollAll(run: Run, withBarriers = false, maxInsts = Number.POSITIVE_INFINITY): boolean {
  let fits = true;
  const allows = (insts: number): boolean => {
    fits = insts <= maxInsts;
    return fits;
  };
  const unroll = (fn: Func): boolean => unrollLoops(fn, withBarriers, allows);
  for (let level = 0; level < MAX_LOOP_LEVELS && run("unroll-loops", unroll); level++) {
    run("simplify", simplify);
    promoteAll(run);
  }
  return fits;
}

function optimise(run: Run, facts: AliasFacts): void {
  if (facts.isKernel) run("mark-invariant-loads", (fn) => markInvariantLoads(fn, facts));
  const hasLoops = run("hoist-invariants", hoistInvariants);
  if (hasLoops) run("simplify", simplify);
  for (
    let level = 0;
    level < MAX_LOOP_LEVELS && run("promote-memory-in-loops", (fn) => promoteMemoryInLoops(fn, facts));
    level++
  ) {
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
  checkSize(fn);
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
