// Decides which calls the library may post from now on, without waiting for an answer.
//
// When a call succeeds, it may go in the validation cache. Anything that could make such a call fail either changes
// its key or ends the epoch before it returns, so the next one waits, and gets its error as usual.

import { kernels, queues } from "../../../api/handles.ts";
import * as api from "../../../api/index.ts";
import { layOutArguments } from "../../../ir/core/launch-block.ts";
import { afterProgress } from "../../../runtime/commands/progress.ts";
import * as CL from "../../../runtime/constants.ts";
import type { Platform } from "../../../runtime/objects/platform.ts";
import type { Queue } from "../../../runtime/objects/queue.ts";
import { ACTION, CACHE_ID, KEY } from "../../protocol.ts";
import type { Served } from "../../table/entry.ts";
import type { HostThread } from "../host/host-thread.ts";
import type { Call } from "./call.ts";
import { isConstantQuery } from "./constant-queries.ts";
import type { HandleCells } from "./handles.ts";
import type { Replays } from "./replay.ts";
import type { Handler, ValidationCache } from "./validation-cache.ts";

/** A host that launches faster than the device runs is made to wait, so that memory stays flat. */
const MAX_PENDING_COMMANDS = 4096;
const BACKLOG_CHECK_MILLISECONDS = 1;

/** For one launch's cache entry. That is enough for a program that cycles through a few buffers. */
const MAX_PREPARED_LAUNCHES = 16;
/** A launch that cannot be replayed asks ever less often whether it now can. */
const MAX_POSTS_BETWEEN_ASKS = 1024;

/** Offsets in a request that sets an argument: the size or pointer after the kernel and the index, and any bytes. */
const ARGUMENT = { THIRD_WORD: 16, BYTES_COUNT: 24, BYTES: 32 } as const;
const WORD_BYTES = 8;
/** What the library has room for after the key of a query. */
const MAX_ANSWER_BYTES = 104;

type LaunchArguments = Parameters<typeof api.clEnqueueNDRangeKernel>;

export class Posting {
  private readonly cache: ValidationCache;
  private readonly replays: Replays;
  private readonly cells: HandleCells;
  private readonly platform: Platform;

  constructor(cache: ValidationCache, replays: Replays, cells: HandleCells, platform: Platform) {
    this.cache = cache;
    this.replays = replays;
    this.cells = cells;
    this.platform = platform;
  }

  /** Says whether the call may be answered now. If not, this answers it later. */
  succeeded(entry: Served, call: Call, args: readonly unknown[], result: unknown): boolean {
    this.invalidateFor(entry);
    const { thread } = call;
    if (!thread) return true;
    const { cache, cells } = this;
    const handle = args[0] as api.Handle;
    // A tool wants the host's stack for these calls.
    const isUnobserved = this.platform.observers.length === 0;
    switch (entry.callKind) {
      case "LAUNCHES":
        return this.launched(call, thread, args as LaunchArguments);
      case "SETS_ARGUMENT":
        this.argumentSet(entry, thread, args);
        break;
      case "QUERIES":
        if (isConstantQuery(entry.functionName, call.query) && (result as Uint8Array).length <= MAX_ANSWER_BYTES) {
          cache.add(thread, { payload: result as Uint8Array });
        }
        break;
      // That is clFlush. Queues hold nothing back, so it has nothing to do.
      case "CACHED":
        cache.add(thread);
        break;
      case "RETAINS":
      case "ADDS_CALLBACK":
        if (isUnobserved) cache.add(thread);
        break;
      case "RELEASES":
        if (isUnobserved) cache.add(thread, { payload: Uint8Array.of(Number(cells.isPlain(handle))) });
        break;
      default:
        // Programs expect the callback to have run when the last release returns.
        if (entry.functionName === "clSetMemObjectDestructorCallback") cells.separate(handle);
    }
    return true;
  }

  invalidateFor(entry: Served): void {
    if (entry.callKind === "ALLOCATES" || entry.callKind === "FREES") this.cache.endEpoch();
  }

  failed(entry: Served, call: Call, args: readonly unknown[], error: api.ClError): void {
    if (call.thread) return;
    this.cache.endEpoch();
    this.platform.output.warn(`${entry.name} failed after it had returned: ${error.message}`);
    if (call.event !== 0) failEvent(args[0] as api.Handle, call.event, error.code);
  }

  /** The library needs the payload, an `ArgumentPlace`, even if it keeps no entry. */
  private argumentSet({ functionName }: Served, thread: HostThread, args: readonly unknown[]): void {
    const [handle, index, , value] = args as Parameters<typeof api.clSetKernelArg>;
    const { signature, program } = kernels.resolve(handle);
    const param = signature.params[index];
    const limitsConstants = program.devices.some(({ info }) => info.constantMemoryBytes !== undefined);
    const decidesLaunch =
      param.kind === "local" || (param.kind === "buffer" && param.space === "constant" && limitsConstants);
    const place = (source: number, sizeBytes = WORD_BYTES): Uint32Array =>
      Uint32Array.of(source, sizeBytes, layOutArguments(signature).offsets[index], Number(decidesLaunch));

    const id = CACHE_ID.SETS_ARGUMENT;
    if (functionName !== "clSetKernelArg") {
      const takesAnyPointer = functionName !== "clSetKernelArgSVMPointer" || program.context.hasSystemSvm;
      const key = takesAnyPointer ? KEY.GENERAL : KEY.EXACT;
      this.cache.add(thread, { key, endsWithEpoch: !takesAnyPointer, payload: place(ARGUMENT.THIRD_WORD) });
    } else if (param.kind === "value") {
      this.cache.add(thread, { id, payload: place(ARGUMENT.BYTES, param.sizeBytes) });
    } else if (value) {
      this.cache.add(thread, { key: KEY.EXACT, id, payload: place(ARGUMENT.BYTES) });
    } else {
      this.cache.add(thread, {
        id,
        payload: place(param.kind === "local" ? ARGUMENT.THIRD_WORD : ARGUMENT.BYTES_COUNT),
      });
    }
  }

  private launched(call: Call, thread: HostThread, args: LaunchArguments): boolean {
    const [queueHandle, kernelHandle, , , , localSizes] = args;
    const queue = queues.resolve(queueHandle);
    // The general key cannot tell whether a size that the kernel requires divides the global size.
    if (localSizes || !kernels.resolve(kernelHandle).signature.requiredWorkGroupSize) {
      this.cache.add(thread, { endsWithEpoch: true });
    }
    if (call.cacheId === CACHE_ID.WANTS_EXACT) this.cache.addExactLaunch(thread, this.launchHandler(queue, args));
    if (!isBacklogged(queue)) return true;
    if (queue.device.info.type === "gpu") answerAfterProgress(call, queue);
    else this.answerWhenCaughtUp(call, queue);
    return false;
  }

  private launchHandler(queue: Queue, args: LaunchArguments): Handler {
    const [, kernelHandle, workDim, offsets, globalSizes, localSizes] = args;
    const kernel = kernels.resolve(kernelHandle);
    let makeCommand: ReturnType<typeof api.launchCommandMaker> | undefined;
    let preparedCount = 0;
    let posts = 1;
    return (_request, event, asker) => {
      makeCommand ??= api.launchCommandMaker(queue, kernel, { workDim, offsets, globalSizes, localSizes });
      const command = makeCommand();
      api.enqueueLaunch(queue, command, event);
      // The next launch is then served in full, and waits for the device.
      if (isBacklogged(queue)) this.cache.endEpoch();
      if (!asker) return;
      if (preparedCount < MAX_PREPARED_LAUNCHES && this.replays.offer(asker, queue, kernel, command)) {
        preparedCount++;
      } else {
        posts = Math.min(4 * posts, MAX_POSTS_BETWEEN_ASKS);
        asker.word(ACTION.PREPARE).word(posts).word(0);
      }
    };
  }

  /** An idle device means that the commands wait for the host, which must then be let go on. */
  private answerWhenCaughtUp(call: Call, queue: Queue): void {
    if (this.platform.poll() && queue.pendingCount > MAX_PENDING_COMMANDS / 2) {
      setTimeout(() => this.answerWhenCaughtUp(call, queue), BACKLOG_CHECK_MILLISECONDS);
    } else {
      call.host.answer(call);
    }
  }
}

/** A GPU catches up within microseconds of the last launch, so a timer would leave it idle. */
function answerAfterProgress(call: Call, queue: Queue): void {
  const isBehind = queue.pendingCount > MAX_PENDING_COMMANDS / 2;
  if (!isBehind || !afterProgress(() => answerAfterProgress(call, queue))) call.host.answer(call);
}

function isBacklogged(queue: Queue): boolean {
  return queue.pendingCount > MAX_PENDING_COMMANDS;
}

/** The host already has this handle, so it gets an event that shows the failure. */
function failEvent(queue: api.Handle, event: api.Handle, code: number): void {
  try {
    const context = Number(Buffer.from(api.clGetCommandQueueInfo(queue, CL.QUEUE_CONTEXT)).readBigUInt64LE());
    const failure = api.clCreateUserEvent(context);
    api.clEnqueueMarkerWithWaitList(queue, [failure], event);
    api.clSetUserEventStatus(failure, code);
    api.clReleaseEvent(failure);
  } catch (error) {
    // Another thread has released the queue. The handle then names no event, and is refused.
    if (!(error instanceof api.ClError)) throw error;
  }
}
