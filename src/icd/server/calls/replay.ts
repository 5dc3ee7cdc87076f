// Gives the library prepared launches that it may submit by itself (native/icd/posting/replay.c), and follows those replays.
//
// The library keeps an *argument block* for each kernel, which has the layout of its launch block. A scalar argument
// is there as its bytes, and any other as its handle, pointer or size. A prepared launch says which bits of that block
// must be as they were, and which are patched into its jobs. Its version stamp is the epoch.

import { enqueueLaunch, type Handle } from "../../../api/index.ts";
import { layOutArguments } from "../../../ir/core/launch-block.ts";
import type { Command, LaunchCommand } from "../../../runtime/commands/command.ts";
import type { DeviceKernel, Replay } from "../../../runtime/device.ts";
import type { Kernel } from "../../../runtime/objects/kernel.ts";
import type { Queue } from "../../../runtime/objects/queue.ts";
import { defined } from "../../../support/assert.ts";
import { ACTION, LAYOUT } from "../../protocol.ts";
import type { HostThread } from "../host/host-thread.ts";
import type { ValidationCache } from "./validation-cache.ts";

const HANDLE_BYTES = 8;
/** A full table may hold only launches of an earlier phase of the program, so it is emptied when it is this old. */
const FULL_TABLE_MILLISECONDS = 500;

interface Offered {
  readonly replay: Replay;
  readonly queue: Queue;
  /** Its launch adopts the oldest of `firstJobs`, and submits nothing. */
  readonly command: LaunchCommand;
  readonly firstJobs: number[];
  readonly version: number;
}

export class Replays {
  private readonly cache: ValidationCache;
  /** By number, less one. One stays after its epoch, for a request that was posted just as that ended. */
  private readonly offered: Offered[] = [];
  private offeredCount = 0;
  private offeredVersion = 0;
  private latestOfferMilliseconds = 0;

  constructor(cache: ValidationCache) {
    this.cache = cache;
  }

  /** Answers a thread that wants a prepared launch for the command just enqueued. Says whether it got one. */
  offer(thread: HostThread, queue: Queue, kernel: Kernel, command: Command): boolean {
    const replay = replayOf(queue, command);
    const number = replay && this.nextNumber(replay);
    if (command.kind !== "launch" || !replay || !number) return false;

    const firstJobs: number[] = [];
    const launch: DeviceKernel["launch"] = (_launch, done, interest = "times") =>
      replay.adopt(defined(firstJobs.shift()), done, interest);
    const adopting = { ...command, kernel: { ...command.kernel, code: { ...command.kernel.code, launch } } };
    this.offered[number - 1] = { replay, queue, command: adopting, firstJobs, version: this.offeredVersion };

    thread.word(ACTION.PREPARE).word(0).word(number).word(replay.failures).word(replay.jobs.length);
    for (const bytes of [...argumentMasks(kernel, replay), ...replay.jobs]) thread.bytes(bytes);
    return true;
  }

  /** The library has submitted the jobs of a prepared launch. It may also have run that earlier, without a request. */
  follow(number: number, firstJob: number, event: Handle, unreportedNanoseconds: number): void {
    const { replay, queue, command, firstJobs, version } = this.offered[number - 1];
    if (unreportedNanoseconds > 0) replay.record(unreportedNanoseconds);
    if (event !== 0 || queue.pendingCount > 0 || !replay.collect(firstJob)) {
      firstJobs.push(firstJob);
      enqueueLaunch(queue, command, event);
    }
    if (version === this.cache.epoch && !replay.isCurrent()) this.cache.endEpoch();
  }

  /** Undefined if the library's table has no room, or is being emptied. */
  private nextNumber({ failures }: Replay): number | undefined {
    const version = this.cache.epoch;
    if (version !== this.offeredVersion) this.offeredCount = 0;
    this.offeredVersion = version;
    if (this.offeredCount > 0 && this.offered[0].replay.failures !== failures) this.cache.endEpoch();
    else if (this.offeredCount < LAYOUT.PREPARED_COUNT) {
      this.latestOfferMilliseconds = performance.now();
      return ++this.offeredCount;
    } else if (performance.now() - this.latestOfferMilliseconds > FULL_TABLE_MILLISECONDS) this.cache.endEpoch();
    return undefined;
  }
}

/** The bits of the argument block that are guarded, and those that are patched. */
function argumentMasks({ signature }: Kernel, replay: Replay): Uint8Array[] {
  const { offsets, blockBytes } = layOutArguments(signature);
  const [guarded, patched] = [new Uint8Array(blockBytes), new Uint8Array(blockBytes)];
  signature.params.forEach((param, index) => {
    const mask = param.kind === "value" && replay.argumentOffsets[index] !== undefined ? patched : guarded;
    mask.fill(0xff, offsets[index], offsets[index] + (param.kind === "value" ? param.sizeBytes : HANDLE_BYTES));
  });
  return [guarded, patched];
}

function replayOf(queue: Queue, command: Command): Replay | undefined {
  if (command.kind !== "launch" || !queue.mayLaunchDirectly || command.bound.hasHostCopy) return undefined;
  const replay = command.kernel.code.replayOf?.(command.launch);
  return replay && replay.jobs.length <= LAYOUT.MAX_PREPARED_JOBS ? replay : undefined;
}
