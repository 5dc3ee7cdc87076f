// Software prefetching for two patterns that kernels written for GPUs have, and that hardware prefetchers lose.
// - A work-group is a tile with short rows, as in image filters. The next line of each row is first needed by a later
//   group, after many other rows.
// - A loop strides over the whole grid, or down a column, so each iteration reads another page.
// Needs: a vectorised kernel body, with flat addresses.
// Gives: outside loops, a `prefetch` further along the row before the first contiguous access to each line. In innermost
//   loops, one for a later iteration before each contiguous load that may have a long stride.
// Keeps: reducibility.

import { canonicaliseLoops, type Loop, LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { constant, type Func, integerValue, type Value } from "../../ir/core/module.ts";
import { VOID } from "../../ir/core/types.ts";
import { kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { runExtent } from "../../ir/workgroup/tiling.ts";
import type { CpuTarget } from "../../target/cpu.ts";
import { TUNING } from "../../target/tuning.ts";
import { findInductionVariables } from "../loops/reduce-strength.ts";
import { Folder } from "../scalar/fold/folder.ts";
import { splitOffset } from "../scalar/fold/memory-rules.ts";

/** Hardware prefetchers follow shorter strides. */
const MIN_STRIDE_LINES = 16;
/** Of the arithmetic that gives an address. */
const MAX_DEPTH = 8;

export function insertPrefetches(fn: Func, target: CpuTarget): void {
  prefetchRows(fn, target);
  prefetchIterations(fn, target);
}

function prefetchRows(fn: Func, { cache }: CpuTarget): void {
  const { localSize, groupRun } = kernelBodyOf(fn).tiling;
  const [width, height, depth] = localSize ? runExtent(localSize, groupRun) : [1, 1, 1];
  if (height * depth === 1 || width > TUNING.maxPrefetchedTileWidth) return;
  const forest = new LoopForest(fn);
  for (const block of fn.blocks) {
    const { insts } = block;
    if (forest.loopOf(block)) continue;
    const build = new Builder(fn, block);
    const lines = new Set<string>();
    block.insts = [];
    for (const inst of insts) {
      if (isGlobalVectorAccess(inst) && lines.size < TUNING.maxPrefetchesInBlock) {
        const { base, offsetBytes } = splitOffset(inst.args[0]);
        const line = `${base.id} ${Math.floor(offsetBytes / cache.lineBytes)}`;
        build.location = inst.location;
        if (!lines.has(line)) {
          build.emit("prefetch", VOID, [build.op("add", inst.args[0], TUNING.prefetchedRowBytes)], undefined);
        }
        lines.add(line);
      }
      block.insts.push(inst);
    }
  }
}

function prefetchIterations(fn: Func, { cache }: CpuTarget): void {
  const forest = canonicaliseLoops(fn);
  const definedIn = forest.definitions();
  for (const loop of forest.loops.filter(({ children }) => children.length === 0)) {
    const isLoad = (inst: Value): boolean => inst.op === "load" && isGlobalVectorAccess(inst);
    const loads = loop.blocks.flatMap(({ insts }) => insts.filter(isLoad));
    if (loads.length > TUNING.maxPrefetchedLoopLoads) continue;
    const isInvariant = (value: Value): boolean => {
      const block = definedIn.get(value);
      return !block || !forest.contains(loop, block);
    };
    const steps = new Steps(loop, isInvariant, new Folder(fn, loop.entries[0].from));
    for (const block of loop.blocks) {
      const build = new Builder(fn, block);
      for (const inst of block.insts.splice(0)) {
        const step = loads.includes(inst) ? steps.of(inst.args[0], MAX_DEPTH) : undefined;
        if (
          step &&
          (step.op !== "const" || Math.abs(Number(integerValue(step))) >= cache.lineBytes * MIN_STRIDE_LINES)
        ) {
          build.location = inst.location;
          const ahead = build.op("mul", step, TUNING.prefetchedIterations);
          build.emit("prefetch", VOID, [build.op("add", inst.args[0], ahead)], undefined);
        }
        block.insts.push(inst);
      }
    }
  }
}

/** By how much values grow in each iteration of a loop, if nothing wraps. That is good enough for a hint. */
class Steps {
  private readonly variables: ReturnType<typeof findInductionVariables>;
  private readonly isInvariant: (value: Value) => boolean;
  private readonly preheader: Folder;

  constructor(loop: Loop, isInvariant: (value: Value) => boolean, preheader: Folder) {
    this.variables = findInductionVariables(loop, isInvariant);
    this.isInvariant = isInvariant;
    this.preheader = preheader;
  }

  of(value: Value, depth: number): Value | undefined {
    const { preheader } = this;
    if (this.isInvariant(value)) return constant(value.type, 0);
    if (depth === 0 || value.args.length === 0) return this.variables.get(value)?.step;
    const { op, args } = value;
    const [a, b] = args.map((arg) => this.of(arg, depth - 1));
    if (a && (op === "sext" || op === "zext")) return preheader.convert("sext", a, value.type);
    if (!a || !b) return undefined;
    if (op === "add" || op === "sub") return preheader.op(op, a, b);
    if ((op === "mul" || op === "shl") && this.isInvariant(args[1])) return preheader.op(op, a, args[1]);
    return op === "mul" && this.isInvariant(args[0]) ? preheader.op(op, b, args[0]) : undefined;
  }
}

function isGlobalVectorAccess(inst: Value): boolean {
  if (inst.op === "load" || inst.op === "maskedLoad") return inst.attr.space === "global" && inst.type.lanes > 1;
  if (inst.op !== "store" && inst.op !== "maskedStore") return false;
  return inst.attr.space === "global" && inst.args[1].type.lanes > 1;
}
