// Decides which calls the library may post from now on, without waiting for an answer.
//
// When a call succeeds, it may go in the validation cache. Anything that could make such a call fail ends the
// entry's epoch before it returns, so the next one waits, and gets its error as usual.

import { kernels, queues } from "../../../api/handles.ts";
import * as api from "../../../api/index.ts";
import * as CL from "../../../runtime/constants.ts";
import type { Kernel } from "../../../runtime/objects/kernel.ts";
import type { Platform } from "../../../runtime/objects/platform.ts";
import type { Queue } from "../../../runtime/objects/queue.ts";
import { ACTION } from "../../protocol.ts";
import type { Served } from "../../table/entry.ts";
import type { HostThread } from "../host/host-thread.ts";
import type { Call } from "./call.ts";
import { isConstantQuery } from "./constant-queries.ts";
import type { Replays } from "./replay.ts";
import { EPOCH, type Handler, type ValidationCache } from "./validation-cache.ts";

/** A host that launches faster than the device runs is made to wait, so that memory stays flat. */
const MAX_PENDING_COMMANDS = 4096;
const BACKLOG_CHECK_MILLISECONDS = 1;

/** For one launch's cache entry. That is enough for a program that cycles through a few buffers. */
const MAX_PREPARED_LAUNCHES = 16;
/** A launch that cannot be replayed asks ever less often whether it now can. */
const MAX_POSTS_BETWEEN_ASKS = 1024;

/** In clSetKernelArg's request, after the kernel, the index and the size. */
const ARGUMENT_VALUE_WORD = 3;

/** The last three words of a query say where its answer goes. */
const QUERY_OUTPUT_BYTES = 24;

type LaunchArguments = Parameters<typeof api.clEnqueueNDRangeKernel>;

export class Posting {
  private readonly cache: ValidationCache;
  private readonly replays: Replays;
  private readonly platform: Platform;
  private readonly localSizes = new WeakMap<Kernel, number[]>();

  constructor(cache: ValidationCache, replays: Replays, platform: Platform) {
    this.cache = cache;
    this.replays = replays;
    this.platform = platform;
  }

  /** Says whether the call may be answered now. If not, this answers it later. */
  succeeded(entry: Served, call: Call, args: readonly unknown[], result: unknown): boolean {
    this.invalidateFor(entry);
    const { thread } = call;
    if (!thread) return true;
    if (entry.callKind === "LAUNCHES") return this.launched(call, thread, args as LaunchArguments);
    if (entry.callKind === "SETS_ARGUMENT") this.argumentSet(call, thread, args);
    if (entry.callKind === "QUERIES" && isConstantQuery(args[0] as api.Handle, call.query)) {
      this.cache.addAnswer(thread, call.request.readBytes - QUERY_OUTPUT_BYTES, result as Uint8Array);
    }
    // That is clFlush. Queues hold nothing back, so it has nothing to do.
    if (entry.callKind === "CACHED") this.cache.add(thread, call.request.readBytes, EPOCH.OBJECTS, () => true);
    return true;
  }

  invalidateFor(entry: Served): void {
    if (entry.callKind === "RELEASES" || entry.callKind === "ALLOCATES") this.cache.endAll();
  }

  failed(entry: Served, call: Call, args: readonly unknown[], error: api.ClError): void {
    // Calls that were each accepted alone may make a launch fail together.
    this.cache.endAll();
    if (call.thread) return;

    this.platform.output.warn(`${entry.name} failed after it had returned: ${error.message}`);
    if (call.event !== 0) failEvent(args[0] as api.Handle, call.event, error.code);
  }

  private argumentSet({ request }: Call, thread: HostThread, args: readonly unknown[]): void {
    const [handle, index] = args as [api.Handle, number];
    const kernel = kernels.resolve(handle);
    const { argument, memory } = kernel.argumentAt(index);
    if (argument?.kind === "value") {
      const setValue: Handler = (posted) => {
        const value = posted.skip(ARGUMENT_VALUE_WORD).bytes();
        if (value) kernel.setValue(index, value);
        return value !== null;
      };
      this.cache.add(thread, request.lastContentsBytes, EPOCH.OBJECTS, setValue, this.replays.slotOf(kernel, index));
      return;
    }
    if (argument?.kind !== "local") this.cache.end(EPOCH.LAUNCHES);
    else if (this.changeLocalSize(kernel, index, argument.sizeBytes)) this.cache.endAll();
    const setArgument: Handler = () => {
      kernel.setArgument(index, argument, memory);
      return true;
    };
    this.cache.add(thread, request.readBytes, EPOCH.OBJECTS, setArgument, this.replays.slotOf(kernel, index));
  }

  /** Sizes that each fit need not fit together, so only the current one is ever cached. */
  private changeLocalSize(kernel: Kernel, index: number, sizeBytes: number): boolean {
    const sizes = this.localSizes.get(kernel) ?? [];
    this.localSizes.set(kernel, sizes);
    const changed = sizes[index] !== sizeBytes;
    sizes[index] = sizeBytes;
    return changed;
  }

  private launched(call: Call, thread: HostThread, args: LaunchArguments): boolean {
    const [queueHandle, , , , , , waitList] = args;
    const queue = queues.resolve(queueHandle);
    if (waitList?.length === 0) {
      this.cache.add(thread, call.request.readBytes, EPOCH.LAUNCHES, this.launchHandler(queue, args));
    }
    if (!isBacklogged(queue)) return true;
    this.answerWhenCaughtUp(call, queue);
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
      if (isBacklogged(queue)) this.cache.end(EPOCH.LAUNCHES);
      if (!asker) return true;
      if (preparedCount < MAX_PREPARED_LAUNCHES && this.replays.offer(asker, queue, kernel, command)) {
        preparedCount++;
      } else {
        posts = Math.min(4 * posts, MAX_POSTS_BETWEEN_ASKS);
        asker.word(ACTION.PREPARE).word(posts).word(0);
      }
      return true;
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
