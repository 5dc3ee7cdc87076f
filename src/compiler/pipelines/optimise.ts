// The target-independent part of every pipeline: from the front end's kernel to scalar, inlined and
// optimised copies of it and of the functions that it still calls.
//
// A prepared function is reducible, and has no `copy`, `clear`, `declare` or `unlikely`. The only vectors are the
// kernel's own parameters, used by `extract`. Only the kernel depends on the work-item or its group. Each step
// throws `LimitError` if the kernel is too large.

import { countInsts, someInst } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import { createFunc, type Func, type Value } from "../../ir/core/module.ts";
import type { ImageField } from "../../ir/core/ops.ts";
import { I32 } from "../../ir/core/types.ts";
import { hoistInvariants } from "../../passes/loops/hoist-invariants.ts";
import { makeReducible } from "../../passes/loops/make-reducible.ts";
import { reduceStrength } from "../../passes/loops/reduce-strength.ts";
import { unrollLoops } from "../../passes/loops/unroll-loops.ts";
import { unrotateLoops } from "../../passes/loops/unrotate-loops.ts";
import { dropBounds } from "../../passes/lower/drop-bounds.ts";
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
import { divideByConstants } from "../../passes/scalar/divide-by-constants.ts";
import { type InliningOptions, inlineCalls } from "../../passes/scalar/inline-calls.ts";
import { narrowIntegers } from "../../passes/scalar/narrow-integers.ts";
import { reassociate } from "../../passes/scalar/reassociate.ts";
import { simplify } from "../../passes/scalar/simplify.ts";
import { LimitError } from "../../support/limit-error.ts";
import type { Run } from "./pass-runner.ts";

export interface PrepareOptions {
  readonly run: Run;
  /** When false, a call is inlined only if it must be. */
  readonly optimise: boolean;
  /** No two of the kernel's pointer parameters reach the same memory. */
  readonly distinctBuffers: boolean;
  /** For a target where a barrier is one instruction, and not a place to resume at. */
  readonly unrollsBarriers?: boolean;
  /** Whether a function is better off without if-conversion. */
  keepsBranches?(fn: Func): boolean;
  /**
   * Replaces parameters, `workItem` and `imageInfo` by what the launch tells of them. It is called
   * several times, on any function that has the kernel's parameters.
   */
  specialise(fn: Func): void;
  /** Used in place of `cloneFunc(body)` for a function that is still called. */
  copyCallee?(original: Func, body: Func): Func;
}

/** How much inlining has added to a kernel and its callees together. */
type Growth = InliningOptions["growth"];

/** Promoting a pointer can free the variable that it points to, and so on for a few levels. */
const MAX_PROMOTION_ROUNDS = 6;
/** Loop passes work from the inside of a nest outwards, one level at a time. */
const MAX_LOOP_LEVELS = 6;
/** The most instructions in one function, counting each lane of a vector. Each takes a few kilobytes to compile. */
const MAX_INSTS = 500_000;
/** The deepest nesting of calls that are not inlined, each of which takes some of a thread's stack. */
const MAX_CALL_DEPTH = 4096;

/** Prepares and fully optimises a kernel and its callees. The kernel comes first. */
export function prepareKernel(kernel: Func, options: PrepareOptions): Func[] {
  const growth = { instructions: 0 };
  const fn = inlineKernel(kernel, growth, options);
  optimiseFunction(fn, true, options);
  return [fn, ...prepareCallees(fn, growth, options, (callee) => optimiseFunction(callee, false, options))];
}

/** Returns a specialised copy of the kernel with its calls inlined, for `optimiseFunction` or `lowerUnoptimised`. */
export function inlineKernel(kernel: Func, growth: Growth, options: PrepareOptions): Func {
  const { run, specialise } = options;
  const fn = cloneFunc(bodyOf(kernel, run));
  const knownImageField = imageFieldsOf(fn, options);
  run("specialise", fn, specialise);
  if (inlineInto(fn, { growth, knownImageField }, options)) run("specialise", fn, specialise);
  run("split-vectors", fn, splitVectors);
  return fn;
}

/** Points the kernel's calls at copies of their callees, each of which is inlined into and then given to `finish`. */
export function prepareCallees(
  kernel: Func,
  growth: Growth,
  options: PrepareOptions,
  finish: (callee: Func) => void,
): Func[] {
  const { run, copyCallee = (_, body) => cloneFunc(body) } = options;
  const copies = new Map<Func, Func>();
  const redirectCalls = (fn: Func): void => {
    for (const block of fn.blocks) {
      for (const inst of block.insts) {
        if (inst.op !== "call") continue;
        const callee = copies.get(inst.attr) ?? copyCallee(inst.attr, bodyOf(inst.attr, run));
        copies.set(inst.attr, callee);
        inst.attr = callee;
      }
    }
  };
  redirectCalls(kernel);
  for (const fn of copies.values()) {
    inlineInto(fn, { growth, knownImageField: () => undefined }, options);
    run("split-vectors", fn, splitVectors);
    finish(fn);
    redirectCalls(fn);
  }
  if (copies.size >= MAX_CALL_DEPTH && summarise(kernel).callDepth > MAX_CALL_DEPTH) {
    throw new LimitError(`calls from '${kernel.name}' are nested deeper than the limit of ${MAX_CALL_DEPTH}`);
  }
  return [...copies.values()];
}

/** Returns false, and leaves the function for `lowerUnoptimised`, if unrolling would exceed `maxUnrolledInsts`. */
export function optimiseFunction(
  fn: Func,
  isKernel: boolean,
  { run, distinctBuffers, unrollsBarriers = false, keepsBranches }: PrepareOptions,
  maxUnrolledInsts = Number.POSITIVE_INFINITY,
): boolean {
  const facts: AliasFacts = { isKernel, distinctBuffers };
  run("simplify", fn, simplify);
  run("expand-copies", fn, expandCopies);
  promoteAll(fn, run);
  if (run("unrotate-loops", fn, unrotateLoops)) run("simplify", fn, simplify);
  if (!unrollAll(fn, run, unrollsBarriers, maxUnrolledInsts)) return false;
  if (isKernel) run("mark-invariant-loads", fn, () => markInvariantLoads(fn, facts));
  if (run("hoist-invariants", fn, hoistInvariants)) run("simplify", fn, simplify);
  for (let level = 0; level < MAX_LOOP_LEVELS; level++) {
    if (!run("promote-memory-in-loops", fn, () => promoteMemoryInLoops(fn, facts))) break;
    promoteAll(fn, run);
    run("hoist-invariants", fn, hoistInvariants);
  }
  if (run("forward-memory", fn, () => forwardMemory(fn, facts))) run("simplify", fn, simplify);
  if (!keepsBranches?.(fn) && run("convert-ifs", fn, convertIfs)) run("simplify", fn, simplify);
  run("drop-hints", fn, dropHints);
  return true;
}

/** One round of promotion is worth its time, since each variable that is left takes room in every work-item's frame. */
export function lowerUnoptimised(fn: Func, run: Run): void {
  run("expand-copies", fn, expandCopies);
  run("promote-variables", fn, promoteVariables);
  run("drop-hints", fn, dropHints);
}

/** Optimises the integer arithmetic that lowering pointers has exposed. */
export function optimiseAddresses(fn: Func, run: Run): void {
  run("narrow-integers", fn, narrowIntegers);
  run("divide-by-constants", fn, divideByConstants);
  run("drop-bounds", fn, dropBounds);
  hoistFromLoops(fn, run);
}

export function hoistFromLoops(fn: Func, run: Run): void {
  run("reassociate", fn, reassociate);
  run("hoist-invariants", fn, hoistInvariants);
  run("simplify", fn, simplify);
}

export function strengthReduceLoops(fn: Func, run: Run): void {
  if (run("reduce-strength", fn, reduceStrength)) run("simplify", fn, simplify);
}

/** A function's size: its instructions, plus a fraction of its edge arguments, which may far outnumber them. */
export function weigh(fn: Func): number {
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

/** Returns false if there were no calls. */
function inlineInto(
  fn: Func,
  inlining: Pick<InliningOptions, "growth" | "knownImageField">,
  { run, optimise }: PrepareOptions,
): boolean {
  if (!someInst(fn, (inst) => inst.op === "call")) return false;
  run("inline-calls", fn, () => inlineCalls(fn, { ...inlining, optimise, bodyOf: (callee) => bodyOf(callee, run) }));
  checkSize(fn);
  return true;
}

/** Returns false if it stopped rather than exceed `maxInsts`. */
function unrollAll(fn: Func, run: Run, withBarriers: boolean, maxInsts: number): boolean {
  let fits = true;
  const allows = (insts: number): boolean => {
    fits = insts <= maxInsts;
    return fits;
  };
  for (let level = 0; level < MAX_LOOP_LEVELS; level++) {
    if (!run("unroll-loops", fn, () => unrollLoops(fn, withBarriers, allows))) break;
    run("simplify", fn, simplify);
    promoteAll(fn, run);
  }
  return fits;
}

function promoteAll(fn: Func, run: Run): void {
  for (let round = 0; round < MAX_PROMOTION_ROUNDS && run("promote-variables", fn, promoteVariables); round++) {
    run("simplify", fn, simplify);
  }
}

const bodies = new WeakMap<Func, Func>();

/** A function made ready to be inlined. That depends on no launch and uses no optional pass, so it is done once. */
export function bodyOf(original: Func, run: Run): Func {
  const cached = bodies.get(original);
  if (cached) return cached;
  const fn = cloneFunc(original);
  run("make-reducible", fn, makeReducible);
  run("promote-variables", fn, promoteVariables);
  checkSize(fn);
  run("split-vectors", fn, splitVectors);
  // A vector that is accessed by its lanes can be promoted only now.
  run("promote-variables", fn, promoteVariables);
  run("simplify", fn, simplify);
  promoteAll(fn, run);
  bodies.set(original, fn);
  return fn;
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
