// Gives the library prepared launches that it may submit by itself (native/icd/posting/replay.c), and follows those replays.
//
// The library keeps an *argument block* for each kernel, which has the layout of its launch block. A scalar argument
// is there as its bytes, and any other as a token that stands for it. A prepared launch says which bits of that block
// must be as they were, and which are patched into its jobs. Its version stamp is the epoch of launches.

import { enqueueLaunch, type Handle } from "../../../api/index.ts";
import { SLOT } from "../../../devices/cpu/pool-protocol.ts";
import { layOutArguments } from "../../../ir/core/launch-block.ts";
import type { Command, LaunchCommand } from "../../../runtime/commands/command.ts";
import type { DeviceKernel, LaunchArgument, Replay } from "../../../runtime/device.ts";
import type { Kernel } from "../../../runtime/objects/kernel.ts";
import type { Queue } from "../../../runtime/objects/queue.ts";
import { defined } from "../../../support/assert.ts";
import { ACTION, LAYOUT } from "../../protocol.ts";
import type { HostThread } from "../host/host-thread.ts";
import { type ArgumentSlot, EPOCH, type ValidationCache } from "./validation-cache.ts";

const TOKEN_BYTES = 8;

interface ArgumentBlock {
  /** From 1. */
  readonly number: number;
  readonly offsets: readonly number[];
  readonly blockBytes: number;
}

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
  private readonly blocks = new Map<Kernel, ArgumentBlock | undefined>();
  private readonly tokens = new WeakMap<LaunchArgument, number>();
  /** By number, less one. One stays after its epoch, for a request that was posted just as that ended. */
  private readonly offered: Offered[] = [];
  private offeredCount = 0;
  private lastToken = 0;
  private blocksVersion = 0;
  private offeredVersion = 0;

  constructor(cache: ValidationCache) {
    this.cache = cache;
  }

  /** For the argument that has just been set. */
  slotOf(kernel: Kernel, index: number): ArgumentSlot | undefined {
    const block = this.blockOf(kernel);
    const argument = defined(kernel.argumentAt(index).argument);
    return block && { block: block.number, offsetBytes: block.offsets[index], token: this.tokenOf(argument) };
  }

  /** Answers a thread that wants a prepared launch for the command just enqueued. Says whether it got one. */
  offer(thread: HostThread, queue: Queue, kernel: Kernel, command: Command): boolean {
    const replay = replayOf(queue, command);
    const block = replay && this.blockOf(kernel);
    const number = replay && block && this.nextNumber(replay);
    if (command.kind !== "launch" || !replay || !block || !number) return false;

    const firstJobs: number[] = [];
    const launch: DeviceKernel["launch"] = (_launch, done, interest = "times") =>
      replay.adopt(defined(firstJobs.shift()), done, interest);
    const adopting = { ...command, kernel: { ...command.kernel, code: { ...command.kernel.code, launch } } };
    this.offered[number - 1] = { replay, queue, command: adopting, firstJobs, version: this.offeredVersion };

    thread.word(ACTION.PREPARE).word(0).word(number).word(block.number).word(replay.failures).word(replay.jobs.length);
    for (const bytes of [...this.describeArguments(command.launch.args, block, replay), ...replay.jobs])
      thread.bytes(bytes);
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
    if (version === this.cache.versionOf(EPOCH.LAUNCHES) && !replay.isCurrent()) this.cache.end(EPOCH.LAUNCHES);
  }

  private blockOf(kernel: Kernel): ArgumentBlock | undefined {
    const version = this.cache.versionOf(EPOCH.OBJECTS);
    if (version !== this.blocksVersion) this.blocks.clear();
    this.blocksVersion = version;
    if (!this.blocks.has(kernel)) {
      const layout = layOutArguments(kernel.signature);
      const fits = layout.blockBytes <= SLOT.BLOCK_BYTES && this.blocks.size < LAYOUT.ARGUMENT_BLOCK_COUNT;
      this.blocks.set(kernel, fits ? { ...layout, number: this.blocks.size + 1 } : undefined);
    }
    return this.blocks.get(kernel);
  }

  /** Undefined if the library's table has no room, or is being emptied. */
  private nextNumber({ failures }: Replay): number | undefined {
    const version = this.cache.versionOf(EPOCH.LAUNCHES);
    if (version !== this.offeredVersion) this.offeredCount = 0;
    this.offeredVersion = version;
    if (this.offeredCount > 0 && this.offered[0].replay.failures !== failures) this.cache.end(EPOCH.LAUNCHES);
    else if (this.offeredCount < LAYOUT.PREPARED_COUNT) return ++this.offeredCount;
    return undefined;
  }

  /** 0 for a scalar. */
  private tokenOf(argument: LaunchArgument): number {
    if (argument.kind === "value") return 0;
    if (argument.kind === "local") return argument.sizeBytes + 1;
    if (!this.tokens.has(argument)) this.tokens.set(argument, ++this.lastToken);
    return defined(this.tokens.get(argument));
  }

  private describeArguments(args: readonly LaunchArgument[], block: ArgumentBlock, replay: Replay): Uint8Array[] {
    const [guarded, patched, current] = [0, 1, 2].map(() => Buffer.alloc(block.blockBytes));
    args.forEach((argument, index) => {
      const start = block.offsets[index];
      if (argument.kind === "value") current.set(argument.bytes, start);
      else current.writeBigUInt64LE(BigInt(this.tokenOf(argument)), start);
      const mayChange = argument.kind === "value" && replay.argumentOffsets[index] !== undefined;
      const end = start + (argument.kind === "value" ? argument.bytes.length : TOKEN_BYTES);
      (mayChange ? patched : guarded).fill(0xff, start, end);
    });
    return [guarded, patched, current];
  }
}

function replayOf(queue: Queue, command: Command): Replay | undefined {
  if (command.kind !== "launch" || !queue.mayLaunchDirectly || command.bound.hasHostCopy) return undefined;
  const replay = command.kernel.code.replayOf?.(command.launch);
  return replay && replay.jobs.length <= LAYOUT.MAX_PREPARED_JOBS ? replay : undefined;
}
