// Gives a prepared launch the device memory that it needs while it runs, and puts its jobs on the ring.

import type { PrintfOutput } from "../../builtins/printf/format.ts";
import { LAUNCH, SLACK_BYTES } from "../../ir/core/launch-block.ts";
import { type Allocation, DeviceError } from "../../runtime/device.ts";
import type { Job, PreparedLaunch } from "../jit/executor.ts";
import { closePrintfBuffer, openPrintfBuffer } from "../shared/printf-buffer.ts";
import { encodeJob } from "./encode-job.ts";
import type { FlatMemory } from "./flat-memory.ts";
import type { MachineCode } from "./machine-code.ts";
import { JOB_FLAG, SLOT } from "./pool-protocol.ts";

export class StagedLaunch {
  private readonly prepared: PreparedLaunch<MachineCode>;
  private readonly memory: FlatMemory;
  private readonly jobs: Job<MachineCode>[] = [];
  /** For each job, if its launch block cannot go in its slot. */
  private readonly launchBlocks: (Allocation | undefined)[] = [];
  private printfBuffer: Allocation | undefined;
  private readonly scratchStrideBytes: number;

  /** Throws a `DeviceError` if there is no room. */
  constructor(prepared: PreparedLaunch<MachineCode>, memory: FlatMemory) {
    this.prepared = prepared;
    this.memory = memory;
    let scratchBytes = 0;
    let threads = 1;
    for (const job of prepared.jobs) {
      scratchBytes = Math.max(scratchBytes, job.scratchBytes);
      threads = Math.max(threads, job.threads);
    }
    if (!memory.hasRoomForScratch(scratchBytes, threads))
      noRoom(
        `its private and local variables, which take ${scratchBytes} bytes for each thread; try smaller work-groups`,
      );
    this.scratchStrideBytes = scratchBytes + SLACK_BYTES;
    try {
      if (prepared.prints) this.printfBuffer = openPrintfBuffer(memory) ?? noRoom("its printf buffer");
      for (const job of prepared.jobs) this.stage(job);
    } catch (error) {
      this.release();
      throw error;
    }
  }

  /** Whether its jobs name no memory that ends with it, and so can be submitted again. */
  get isSelfContained(): boolean {
    return !this.printfBuffer && this.launchBlocks.every((block) => !block);
  }

  /** As `encodeJob`. */
  encode(index: number, moreFlags = 0): Uint8Array {
    const launchBlock = Number(this.launchBlocks[index]?.address ?? 0);
    const placement = { launchBlock, scratchStrideBytes: this.scratchStrideBytes };
    const flags =
      moreFlags |
      (this.prepared.isShort ? JOB_FLAG.SHORT : 0) |
      (index > 0 || this.prepared.continues ? JOB_FLAG.CONTINUES : 0);
    return encodeJob(this.jobs[index], placement, flags);
  }

  /** Gives what it printed. */
  release(): PrintfOutput | undefined {
    for (const block of this.launchBlocks) block?.free();
    return this.printfBuffer && closePrintfBuffer(this.memory, this.printfBuffer);
  }

  private stage(job: Job<MachineCode>): void {
    const { memory, printfBuffer } = this;
    let { launchBlock } = job;
    if (printfBuffer) {
      launchBlock = launchBlock.slice();
      new DataView(launchBlock.buffer).setBigUint64(LAUNCH.printfBuffer, printfBuffer.address, true);
    }
    this.jobs.push(printfBuffer ? { ...job, launchBlock } : job);
    const fitsSlot = launchBlock.length <= SLOT.BLOCK_BYTES;
    const block = fitsSlot ? undefined : (memory.allocate(launchBlock.length) ?? noRoom("its arguments"));
    this.launchBlocks.push(block);
    if (block) memory.write(block.address, launchBlock);
  }
}

function noRoom(what: string): never {
  throw new DeviceError(`the device has no memory left for ${what}`);
}
