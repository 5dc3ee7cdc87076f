// Decides how a part of a launch is shared out: whether to workers at all, to how many, and in what chunks.

import type { Variant } from "./family.ts";
import type { Job } from "./job-ring.ts";
import { type Part, volume } from "./launch-shape.ts";

/** About the time that it takes to wake a worker and hear back from it. */
const MAX_INSTRUCTIONS_ON_CALLER = 200_000;
const NANOSECONDS_PER_INSTRUCTION = 0.1;
/** A claim costs a contended cache line and a call from JavaScript. */
const MIN_CHUNK_NANOSECONDS = 10_000;
/** Between chunks, a worker sees failures, new code and the order to stop. */
const MIN_CHUNKS_PER_THREAD = 16;
const MAX_UNITS = 2 ** 30;

export function isSmall(part: Part, variant: Variant): boolean {
  return volume(part.groupCount) * volume(part.localSize) * variant.workPerItem <= MAX_INSTRUCTIONS_ON_CALLER;
}

export function chunk(part: Part, variant: Variant, maxThreads: number): Omit<Job, "plan" | "launchBlock"> {
  const groups = volume(part.groupCount);
  const groupsPerUnit = part.groupRun * Math.ceil(groups / part.groupRun / MAX_UNITS);
  const units = Math.ceil(groups / groupsPerUnit);
  const bound = volume(part.localSize) * variant.workPerItem * NANOSECONDS_PER_INSTRUCTION;
  const unitNanoseconds = groupsPerUnit * (variant.nanosecondsPerGroup ?? bound);
  // A kernel with loops may take far longer than it did last time, so it is never left to one thread.
  const most = Number.isFinite(bound) ? units : Math.ceil(units / (4 * maxThreads));
  const minChunk = Math.max(1, Math.min(most, Math.ceil(MIN_CHUNK_NANOSECONDS / unitNanoseconds)));
  const threads = Math.min(maxThreads, Math.ceil(units / minChunk));
  const maxChunk = Math.ceil(units / (threads * MIN_CHUNKS_PER_THREAD));
  return { groups, groupsPerUnit, minChunk, maxChunk, threads };
}
