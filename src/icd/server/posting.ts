// Decides which calls the library may post from now on, without waiting for an answer.
//
// When a call succeeds, the server may promise that the same request will succeed again. The promise
// lasts as long as an epoch, a counter in shared memory. Anything that could make such a call fail
// advances the epoch before it returns, so the next one waits, and gets its error as usual.

import { kernels, queues } from "../../api/handles.ts";
import * as api from "../../api/index.ts";
import * as CL from "../../runtime/constants.ts";
import type { Kernel } from "../../runtime/kernel.ts";
import type { Platform } from "../../runtime/platform.ts";
import type { Queue } from "../../runtime/queue.ts";
import { ACTION, LAYOUT } from "../protocol.ts";
import type { Served } from "../table/entry.ts";
import type { Call } from "./call.ts";
import type { SharedFile } from "./shared-file.ts";

/** A launch depends on its kernel's arguments as well as on the life of objects. */
const EPOCH = { OBJECTS: 0, LAUNCHES: 1 } as const;

/** A host that launches faster than the device runs is made to wait, so that memory stays flat. */
const MOST_PENDING_COMMANDS = 4096;
const BACKLOG_CHECK_MILLISECONDS = 1;

const WAIT_LIST_ARGUMENT = 6;

export class Posting {
  private readonly file: SharedFile;
  private readonly platform: Platform;
  private readonly localSizes = new WeakMap<Kernel, number[]>();
  private launchesSinceCheck = 0;

  constructor(file: SharedFile, platform: Platform) {
    this.file = file;
    this.platform = platform;
  }

  /** Says whether the call may be answered now. If not, this answers it later. */
  succeeded(entry: Served, call: Call, args: readonly unknown[]): boolean {
    if (entry.callKind === "RELEASES") this.forgetAll();
    if (entry.callKind !== "POSTS_SHAPE") return true;
    if (entry.functionName === "clEnqueueNDRangeKernel") return this.launched(call, args);
    if (!call.thread) return true;

    if (entry.functionName === "clSetKernelArg") this.argumentSet(call, args);
    else this.accept(call, call.request.readBytes, EPOCH.OBJECTS);
    return true;
  }

  failed(entry: Served, call: Call, args: readonly unknown[], error: api.ClError): void {
    if (entry.callKind !== "POSTS_SHAPE" && call.thread) return;
    // An argument that was accepted by itself may be what makes a launch fail.
    this.forgetAll();
    if (call.thread) return;

    this.platform.output.warn(`${entry.name} failed after it had returned: ${error.message}`);
    if (call.event !== 0) failEvent(args[0] as api.Handle, call.event, error.code);
  }

  private argumentSet(call: Call, args: readonly unknown[]): void {
    const [handle, index, sizeBytes] = args as [api.Handle, number, number];
    const kernel = kernels.resolve(handle);
    const { kind } = kernel.signature.params[index];
    if (kind === "value") {
      this.accept(call, call.request.lastContentsBytes, EPOCH.OBJECTS);
      return;
    }
    if (kind !== "local") this.advance(EPOCH.LAUNCHES);
    else if (this.changeLocalSize(kernel, index, sizeBytes)) this.forgetAll();
    this.accept(call, call.request.readBytes, EPOCH.OBJECTS);
  }

  /** Sizes that each fit need not fit together, so only the current one is ever promised. */
  private changeLocalSize(kernel: Kernel, index: number, sizeBytes: number): boolean {
    const sizes = this.localSizes.get(kernel) ?? [];
    this.localSizes.set(kernel, sizes);
    const changed = sizes[index] !== sizeBytes;
    sizes[index] = sizeBytes;
    return changed;
  }

  private launched(call: Call, args: readonly unknown[]): boolean {
    if (!call.thread) {
      // Makes the host's next launch wait for an answer.
      if (++this.launchesSinceCheck % 1024 === 0 && isBacklogged(queues.resolve(args[0] as api.Handle))) {
        this.advance(EPOCH.LAUNCHES);
      }
      return true;
    }
    const waitList = args[WAIT_LIST_ARGUMENT] as readonly api.Handle[];
    if (waitList.length === 0) this.accept(call, call.request.readBytes, EPOCH.LAUNCHES);

    const queue = queues.resolve(args[0] as api.Handle);
    if (!isBacklogged(queue)) return true;
    this.answerWhenCaughtUp(call, queue);
    return false;
  }

  /** An idle device means that the commands wait for the host, which must then be let go on. */
  private answerWhenCaughtUp(call: Call, queue: Queue): void {
    if (this.platform.poll() && queue.pendingCount > MOST_PENDING_COMMANDS / 2) {
      setTimeout(() => this.answerWhenCaughtUp(call, queue), BACKLOG_CHECK_MILLISECONDS);
    } else {
      call.host.answer(call);
    }
  }

  private accept(call: Call, shapeBytes: number, epoch: number): void {
    const value = this.file.control[LAYOUT.EPOCHS_OFFSET / 4 + epoch];
    call.thread?.word(ACTION.ACCEPT).word(shapeBytes).word(epoch).word(value);
  }

  private advance(epoch: number): void {
    this.file.control[LAYOUT.EPOCHS_OFFSET / 4 + epoch]++;
  }

  private forgetAll(): void {
    this.advance(EPOCH.OBJECTS);
    this.advance(EPOCH.LAUNCHES);
  }
}

function isBacklogged(queue: Queue): boolean {
  return queue.pendingCount > MOST_PENDING_COMMANDS;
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
