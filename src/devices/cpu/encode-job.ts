// Writes a job as `Job` in native/pool/ring.h has it, followed by its launch block.

import type { Job } from "../jit/executor.ts";
import type { MachineCode } from "./machine-code.ts";
import { SLOT } from "./pool-protocol.ts";

/** Where a job's memory is. */
export interface JobPlacement {
  /** 0 to have it go with the job. */
  readonly launchBlock: number;
  /** The pool gives each thread this much. */
  readonly scratchStrideBytes: number;
}

const bytes = new Uint8Array(SLOT.JOB_BYTES + SLOT.BLOCK_BYTES);
const halves = new Uint32Array(bytes.buffer);

/** The result is overwritten by the next call, and may be longer than the job. */
export function encodeJob(
  job: Job<MachineCode>,
  { launchBlock, scratchStrideBytes }: JobPlacement,
  flags: number,
): Uint8Array {
  const { code } = job;
  const blockBytes = launchBlock === 0 ? job.launchBlock.length : 0;
  // biome-ignore format: a line for each of the struct's
  const words = [
    code.address, code.sizeBytes, code.entry, code.stackBytes,
    launchBlock, blockBytes,
    scratchStrideBytes,
    job.firstGroup, job.groups, job.groupsPerUnit, job.minChunk, job.maxChunk, job.threads,
    flags,
  ];
  for (let index = 0; index < words.length; index++) {
    halves[2 * index] = words[index];
    halves[2 * index + 1] = words[index] / 2 ** 32;
  }
  if (blockBytes > 0) bytes.set(job.launchBlock, SLOT.JOB_BYTES);
  return bytes;
}
