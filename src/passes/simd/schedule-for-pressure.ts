// Instruction scheduling for register pressure. Arithmetic on a wide OpenCL vector is one independent chain of
// instructions for each component and each vector of the gang, and the source interleaves them all, which spills. This
// runs a batch of chains to its end, as many as fit in the registers, and then the next batch.
// Needs: vectorised code, with no later pass that reorders it.
// Keeps: the order of everything that is not pure, and of the instructions within a chain.

import type { Block, Func, Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import type { CpuTarget } from "../../target/cpu.ts";
import { TUNING } from "../../target/tuning.ts";

export function scheduleForPressure(fn: Func, target: CpuTarget): void {
  const available = target.vectorRegisters - TUNING.reservedVectorRegisters;
  for (const block of fn.blocks) if (block.insts.length >= TUNING.minScheduledInsts) reorderBlock(block, available);
}

function reorderBlock({ insts }: Block, available: number): void {
  let start = 0;
  for (let end = 0; end <= insts.length; end++) {
    if (end < insts.length && OPS[insts[end].op].effect === "pure") continue;
    if (end - start >= TUNING.minScheduledInsts) {
      for (const [index, inst] of inBatches(insts.slice(start, end), available).entries()) insts[start + index] = inst;
    }
    start = end + 1;
  }
}

function inBatches(run: readonly Value[], available: number): readonly Value[] {
  const chains = findChains(run);
  const batchOf = new Map<Value, number>();
  let [batch, members, registers] = [0, 0, 0];
  for (const chain of chains) {
    const needed = registersFor(chain);
    if (members >= TUNING.minInterleavedChains && registers + needed > available)
      [batch, members, registers] = [batch + 1, 0, 0];
    if (needed > 0) members++;
    registers += needed;
    for (const inst of chain) batchOf.set(inst, batch);
  }
  return batch === 0 ? run : run.toSorted((a, b) => (batchOf.get(a) ?? 0) - (batchOf.get(b) ?? 0));
}

/** The connected components of the run's data-flow graph, by union-find. Each is in program order. */
function findChains(run: readonly Value[]): Value[][] {
  const positions = new Map(run.map((inst, index) => [inst, index]));
  const parents = run.map((_, index) => index);
  const rootOf = (start: number): number => {
    let index = start;
    while (parents[index] !== index) {
      parents[index] = parents[parents[index]];
      index = parents[index];
    }
    return index;
  };
  for (const [index, { args }] of run.entries()) {
    for (const arg of args) {
      const position = positions.get(arg);
      if (position !== undefined) parents[rootOf(index)] = rootOf(position);
    }
  }
  const chains = new Map<number, Value[]>();
  for (const [index, inst] of run.entries()) {
    const chain = chains.get(rootOf(index)) ?? [];
    chains.set(rootOf(index), chain);
    chain.push(inst);
  }
  return [...chains.values()];
}

/** The largest number of a chain's own vectors that are live at once. */
function registersFor(chain: readonly Value[]): number {
  const own = new Set(chain);
  const live = new Set<Value>();
  let max = 0;
  for (const inst of chain.toReversed()) {
    if (inst.type.lanes > 1) live.add(inst);
    max = Math.max(max, live.size);
    live.delete(inst);
    for (const arg of inst.args) if (arg.type.lanes > 1 && own.has(arg)) live.add(arg);
  }
  return max;
}
