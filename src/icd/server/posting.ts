// Decides which calls the library may post from now on, without waiting for an answer.
//
// When a call succeeds, the server may promise that the same request will succeed again. Anything that
// could make such a call fail ends the promise before it returns, so the next one waits, and gets its
// error as usual.

import { kernels, queues } from "../../api/handles.ts";
import * as api from "../../api/index.ts";
import * as CL from "../../runtime/constants.ts";
import type { Kernel } from "../../runtime/objects/kernel.ts";
import type { Platform } from "../../runtime/objects/platform.ts";
import type { Queue } from "../../runtime/objects/queue.ts";
import type { Served } from "../table/entry.ts";
import type { Call } from "./call.ts";
import type { HostThread } from "./host-thread.ts";
import { EPOCH, type Promises, type Repeat } from "./validation-cache.ts";

/** A host that launches faster than the device runs is made to wait, so that memory stays flat. */
const MAX_PENDING_COMMANDS = 4096;
const BACKLOG_CHECK_MILLISECONDS = 1;

/** In clSetKernelArg's request, after the kernel, the index and the size. */
const ARGUMENT_VALUE_WORD = 3;

type LaunchArguments = Parameters<typeof api.clEnqueueNDRangeKernel>;

export class Posting {
  private readonly promises: Promises;
  private readonly platform: Platform;
  private readonly localSizes = new WeakMap<Kernel, number[]>();
  private launchesSinceCheck = 0;

  constructor(promises: Promises, platform: Platform) {
    this.promises = promises;
    this.platform = platform;
  }

  /** Says whether the call may be answered now. If not, this answers it later. */
  succeeded(entry: Served, call: Call, args: readonly unknown[]): boolean {
    if (entry.callKind === "RELEASES") this.promises.endAll();
    const { thread } = call;
    if (!thread) return true;
    if (entry.callKind === "WAITS_BY_SHAPE" && !call.isPromised) this.finished(call, thread, args[0] as api.Handle);
    if (entry.callKind !== "POSTS_SHAPE") return true;
    if (entry.functionName === "clEnqueueNDRangeKernel") return this.launched(call, thread, args as LaunchArguments);

    if (entry.functionName === "clSetKernelArg") this.argumentSet(call, thread, args);
    else this.promises.make(thread, call.request.readBytes, EPOCH.OBJECTS, succeed);
    return true;
  }

  failed(entry: Served, call: Call, args: readonly unknown[], error: api.ClError): void {
    // Calls that were each accepted alone may make a launch fail together.
    this.promises.endAll();
    if (call.thread) return;

    this.platform.output.warn(`${entry.name} failed after it had returned: ${error.message}`);
    if (call.event !== 0) failEvent(args[0] as api.Handle, call.event, error.code);
  }

  /** Short launches run as they are served, so there is often nothing left for clFinish to wait for. */
  private finished({ host, request }: Call, thread: HostThread, handle: api.Handle): void {
    const queue = queues.resolve(handle);
    if (this.platform.observers.length > 0) return;
    this.promises.make(thread, request.readBytes, EPOCH.OBJECTS, () => queue.isSettled && host.isQuiet);
  }

  private argumentSet(call: Call, thread: HostThread, args: readonly unknown[]): void {
    const [handle, index, sizeBytes] = args as [api.Handle, number, number];
    const kernel = kernels.resolve(handle);
    const { kind } = kernel.signature.params[index];
    if (kind === "value") {
      this.promises.make(thread, call.request.lastContentsBytes, EPOCH.OBJECTS, (request) => {
        const value = request.skip(ARGUMENT_VALUE_WORD).bytes();
        if (value) kernel.setValue(index, value);
        return value !== null;
      });
      return;
    }
    if (kind !== "local") this.promises.end(EPOCH.LAUNCHES);
    else if (this.changeLocalSize(kernel, index, sizeBytes)) this.promises.endAll();
    const { argument, memory } = kernel.argumentAt(index);
    this.promises.make(thread, call.request.readBytes, EPOCH.OBJECTS, () => {
      kernel.setArgument(index, argument, memory);
      return true;
    });
  }

  /** Sizes that each fit need not fit together, so only the current one is ever promised. */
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
      this.promises.make(thread, call.request.readBytes, EPOCH.LAUNCHES, this.repeatLaunch(queue, args));
    }
    if (!isBacklogged(queue)) return true;
    this.answerWhenCaughtUp(call, queue);
    return false;
  }

  private repeatLaunch(queue: Queue, args: LaunchArguments): Repeat {
    let launch: ((event: api.Handle) => void) | undefined;
    return (_request, event) => {
      if (!launch) {
        const [queueHandle, kernelHandle, workDim, offsets, globalSizes, localSizes] = args;
        launch = api.prepareLaunch(queueHandle, kernelHandle, { workDim, offsets, globalSizes, localSizes });
      }
      launch(event);
      // Makes the host's next launch wait for an answer.
      if (++this.launchesSinceCheck % 1024 === 0 && isBacklogged(queue)) this.promises.end(EPOCH.LAUNCHES);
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

/** Queues hold nothing back, so clFlush has nothing to do. */
const succeed: Repeat = () => true;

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
