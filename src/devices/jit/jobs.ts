// Shares work-groups out among threads, by guided self-scheduling: threads claim chunks from a counter,
// and the chunks shrink towards the end. This sets the bounds on their size.

import { volume } from "../../ir/core/kernel.ts";
import { alignUp } from "../../ir/core/launch-block.ts";
import type { Part } from "../shared/launch-shape.ts";
import type { Job } from "./executor.ts";
import type { Shape, Variant } from "./variants.ts";

/** About the time that it takes to wake a thread and hear back from it. */
const WAKING_NANOSECONDS = 50_000;
const MAX_SHORT_INSTRUCTIONS = 200_000;
/** For a kernel that has been timed. Other data may be slower, but no launch this small takes long. */
const MAX_TIMED_SHORT_INSTRUCTIONS = 20_000_000;
const NANOSECONDS_PER_INSTRUCTION = 0.1;
/** A claim costs a contended cache line and a call. */
const MIN_CHUNK_NANOSECONDS = 10_000;
/** Between chunks, a thread sees that the launch has failed. */
const MIN_CHUNKS_PER_THREAD = 16;
const MAX_UNITS = 2 ** 30;
const SCRATCH_ITEMS_MULTIPLE = 64;

/** A part of a launch, with all that does not depend on its code or its scalar arguments. */
export interface PartPlan<Code> {
  readonly part: Part;
  readonly shape: Shape<Code>;
  /** The scalar arguments are not yet filled in. */
  readonly launchBlock: Uint8Array;
  readonly localArgumentBytes: number;
  readonly maxThreads: number;
}

/** Some of a part's groups, and the code to run them. */
export interface Slice<Code> {
  readonly plan: PartPlan<Code>;
  readonly variant: Variant<Code>;
  readonly firstGroup: number;
  readonly groups: number;
}

/** The time on one thread. It is Infinity for a kernel with loops that has not been timed. */
export function nanosecondsPerGroup<Code>({ shape, part }: PartPlan<Code>, variant: Variant<Code>): number {
  return volume(part.localSize) * (shape.nanosecondsPerItem ?? variant.workPerItem * NANOSECONDS_PER_INSTRUCTION);
}

/** The scratch memory that each thread needs. */
export function scratchBytes<Code>({ part, localArgumentBytes }: PartPlan<Code>, { scratch }: Variant<Code>): number {
  const items = alignUp(volume(part.localSize), SCRATCH_ITEMS_MULTIPLE);
  return scratch.fixedBytes + localArgumentBytes + scratch.bytesPerItem * items;
}

export function isShort<Code>({ plan, variant, groups }: Slice<Code>): boolean {
  const items = groups * volume(plan.part.localSize);
  const wasShort = items * (plan.shape.nanosecondsPerItem ?? Infinity) <= WAKING_NANOSECONDS;
  return items * variant.workPerItem <= (wasShort ? MAX_TIMED_SHORT_INSTRUCTIONS : MAX_SHORT_INSTRUCTIONS);
}

export function jobFor<Code>({ plan, variant, firstGroup, groups }: Slice<Code>, launchBlock: Uint8Array): Job<Code> {
  const { part, maxThreads } = plan;
  const groupsPerUnit = part.groupRun * Math.ceil(groups / part.groupRun / MAX_UNITS);
  const units = Math.ceil(groups / groupsPerUnit);
  const unitNanoseconds = groupsPerUnit * nanosecondsPerGroup(plan, variant);
  // A kernel with loops may take far longer than it did last time, so it is never left to one thread.
  const limit = Number.isFinite(variant.workPerItem) ? units : Math.ceil(units / (4 * maxThreads));
  const minChunk = Math.max(1, Math.min(limit, Math.ceil(MIN_CHUNK_NANOSECONDS / unitNanoseconds)));
  const threads = Math.min(maxThreads, Math.ceil(units / minChunk));
  return {
    code: variant.code,
    launchBlock,
    scratchBytes: scratchBytes(plan, variant),
    firstGroup,
    groups,
    groupsPerUnit,
    minChunk,
    maxChunk: Math.max(minChunk, Math.ceil(units / (threads * MIN_CHUNKS_PER_THREAD))),
    threads,
  };
}
