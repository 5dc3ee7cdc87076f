// Decides how a part of a launch is shared out: whether to workers at all, to how many, and in what chunks.

import type { Job } from "./job-ring.ts";
import { type PreparedPart, planOf } from "./prepared-launch.ts";

/** About the time that it takes to wake a worker and hear back from it. */
export const WAKING_NANOSECONDS = 50_000;
const MAX_INSTRUCTIONS_ON_CALLER = 200_000;
/** For a kernel that has been timed. Other data may be slower, but no launch this small holds the caller up for long. */
const MAX_TIMED_INSTRUCTIONS_ON_CALLER = 20_000_000;
const NANOSECONDS_PER_INSTRUCTION = 0.1;
/** A claim costs a contended cache line and a call from JavaScript. */
const MIN_CHUNK_NANOSECONDS = 10_000;
/** Between chunks, a worker sees failures, new code and the order to stop. */
const MIN_CHUNKS_PER_THREAD = 16;
const MAX_UNITS = 2 ** 30;

export function isShort(parts: readonly PreparedPart[]): boolean {
  let instructions = 0;
  let nanoseconds = 0;
  for (let index = 0; index < parts.length; index++) {
    const { recipe, variant, challenge } = parts[index];
    instructions += recipe.items * variant.workPerItem;
    nanoseconds += challenge ? Infinity : recipe.groups * (variant.nanosecondsPerGroup ?? Infinity);
  }
  return (
    instructions <= (nanoseconds <= WAKING_NANOSECONDS ? MAX_TIMED_INSTRUCTIONS_ON_CALLER : MAX_INSTRUCTIONS_ON_CALLER)
  );
}

export function jobFor({ recipe, variant, challenge, arena, launchBlock }: PreparedPart, maxThreads: number): Job {
  const { groups, items, shape } = recipe;
  const groupsPerUnit = shape.groupRun * Math.ceil(groups / shape.groupRun / MAX_UNITS);
  const units = Math.ceil(groups / groupsPerUnit);
  const bound = (items / groups) * variant.workPerItem * NANOSECONDS_PER_INSTRUCTION;
  const unitNanoseconds = groupsPerUnit * (variant.nanosecondsPerGroup ?? bound);
  // A kernel with loops may take far longer than it did last time, so it is never left to one thread.
  const most = Number.isFinite(bound) ? units : Math.ceil(units / (4 * maxThreads));
  // A chunk that is probed has a unit for each code.
  const minChunk = Math.max(challenge ? 2 : 1, Math.min(most, Math.ceil(MIN_CHUNK_NANOSECONDS / unitNanoseconds)));
  const threads = Math.min(maxThreads, Math.ceil(units / minChunk));
  const maxChunk = Math.ceil(units / (threads * MIN_CHUNKS_PER_THREAD));
  return {
    plan: planOf(variant, arena),
    probes: challenge?.trial.nextProbes(challenge.rival.executable.id, unitNanoseconds),
    launchBlock: launchBlock.offsetBytes,
    groups,
    groupsPerUnit,
    minChunk,
    maxChunk,
    threads,
  };
}
