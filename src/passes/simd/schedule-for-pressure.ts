// Reorders arithmetic on wide OpenCL vectors so that it fits the registers. Each component, in each
// vector of the gang, is a chain of its own, and the source advances all the chains in step. Here a few
// chains run together to their end, enough to hide each other's latency, and then the next few.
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

/** The connected parts of the run's data flow, each in order. */
function findChains(run: readonly Value[]): Value[][] {
  const places = new Map(run.map((inst, index) => [inst, index]));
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
      const place = places.get(arg);
      if (place !== undefined) parents[rootOf(index)] = rootOf(place);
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

/** The most of its own vectors that a chain keeps alive at once. */
function registersFor(chain: readonly Value[]): number {
  const own = new Set(chain);
  const live = new Set<Value>();
  let most = 0;
  for (const inst of chain.toReversed()) {
    if (inst.type.lanes > 1) live.add(inst);
    most = Math.max(most, live.size);
    live.delete(inst);
    for (const arg of inst.args) if (arg.type.lanes > 1 && own.has(arg)) live.add(arg);
  }
  return most;
}
