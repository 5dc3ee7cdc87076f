// Software prefetching for the patterns that hardware prefetchers miss. Kernels written for GPUs have two of them: a
// work-group is a tile with short rows, so the next line of each row is first needed by a later group; or a loop walks
// down the columns of a matrix, with a stride of a page or more.
// Needs: a vectorised kernel body, with flat addresses.
// Gives: a `prefetch` before the first contiguous access to each such line. Loop-invariant code motion should follow.
// Keeps: the control-flow graph, once loops are canonical.

import { canonicaliseLoops, type Loop } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { constant, type Func, integerValue, type Value } from "../../ir/core/module.ts";
import { I64, VOID } from "../../ir/core/types.ts";
import { kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { runExtent } from "../../ir/workgroup/tiling.ts";
import type { CpuTarget } from "../../target/cpu.ts";
import { TUNING } from "../../target/tuning.ts";
import { findInductionVariables } from "../loops/reduce-strength.ts";
import { splitOffset } from "../scalar/fold/memory-rules.ts";
import { isIndexExtension } from "../scalar/fold/patterns.ts";

const MAX_ADDRESS_DEPTH = 12;

/** `byRows` says that the launch runs along whole rows, whatever the shape of its groups. */
export function insertPrefetches(fn: Func, { cache }: CpuTarget, byRows: boolean): void {
  const { localSize, groupRun } = kernelBodyOf(fn).tiling;
  const [width, height, depth] = localSize ? runExtent(localSize, groupRun) : [1, 1, 1];
  const isTiled = !byRows && height * depth > 1 && width <= TUNING.maxPrefetchedTileWidth;
  const forest = canonicaliseLoops(fn);
  const definedIn = forest.definitions();

  /** The bytes by which an address moves in each iteration, if that is a constant. */
  const stepIn = (loop: Loop, address: Value): number => {
    const isInvariant = (value: Value): boolean => {
      const block = definedIn.get(value);
      return !block || !forest.contains(loop, block);
    };
    const variables = findInductionVariables(loop, isInvariant);
    const literal = (value: Value | undefined): number => Number((value && integerValue(value)) ?? Number.NaN);
    const stepOf = (value: Value, level: number): number => {
      if (isInvariant(value)) return 0;
      if (value.op === "param" || level > MAX_ADDRESS_DEPTH) return literal(variables.get(value)?.step);
      const isLinear = ["add", "sub", "mul", "shl"].includes(value.op) || isIndexExtension(value);
      if (!isLinear) return Number.NaN;
      const [a, b = 0] = value.args.map((arg) => stepOf(arg, level + 1));
      if (a === 0 && b === 0) return 0;
      if (value.op === "mul" || value.op === "shl") {
        return a * (value.op === "mul" ? literal(value.args[1]) : 2 ** literal(value.args[1]));
      }
      return value.op === "sub" ? a - b : a + b;
    };
    return stepOf(address, 0);
  };

  for (const block of fn.blocks) {
    const loop = forest.loopOf(block);
    const { insts } = block;
    if ((!loop && !isTiled) || !insts.some(isGlobalVectorAccess)) continue;
    const build = new Builder(fn, block);
    const lines = new Set<string>();
    block.insts = [];
    for (const inst of insts) {
      if (isGlobalVectorAccess(inst) && lines.size < TUNING.maxPrefetchesInBlock) {
        const [address] = inst.args;
        const { base, offsetBytes } = splitOffset(address);
        const line = `${base.id} ${Math.floor(offsetBytes / cache.lineBytes)}`;
        const step = loop && stepIn(loop, base);
        const isColumnWalk = step !== undefined && Math.abs(step) >= TUNING.minPrefetchedStepBytes;
        if ((!loop || isColumnWalk) && !lines.has(line)) {
          lines.add(line);
          const aheadBytes = isColumnWalk ? step * TUNING.prefetchedIterations : TUNING.prefetchedRowBytes;
          build.location = inst.location;
          build.emit("prefetch", VOID, [build.op("add", base, constant(I64, offsetBytes + aheadBytes))], undefined);
        }
      }
      block.insts.push(inst);
    }
  }
}

function isGlobalVectorAccess(inst: Value): boolean {
  if (inst.op === "load" || inst.op === "maskedLoad") return inst.attr.space === "global" && inst.type.lanes > 1;
  if (inst.op !== "store" && inst.op !== "maskedStore") return false;
  return inst.attr.space === "global" && inst.args[1].type.lanes > 1;
}
