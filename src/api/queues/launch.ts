// Launching kernels. This is the hot path: it builds no message, and little else, unless a check fails.

import type { Triple } from "../../ir/core/kernel.ts";
import { volume } from "../../ir/core/kernel.ts";
import type { Command } from "../../runtime/commands/command.ts";
import { NO_EVENTS } from "../../runtime/commands/task.ts";
import * as CL from "../../runtime/constants.ts";
import type { Launch } from "../../runtime/device.ts";
import type { LoadedKernel } from "../../runtime/objects/executable.ts";
import type { Kernel, NdRange } from "../../runtime/objects/kernel.ts";
import type { Queue } from "../../runtime/objects/queue.ts";
import { checkSameContext, invalidValue } from "../checks.ts";
import { ClError, type Handle, type Sizes } from "../convention.ts";
import { kernels, queues } from "../handles.ts";
import { MAX_WORK_DIMENSIONS } from "../limits.ts";
import { enqueue, NO_WORK, submission, type WaitList } from "./enqueue.ts";

const SIZE_MAX = 2n ** 64n - 1n;
const SINGLE_ITEM: NdRange = { workDim: 1, globalSize: [1, 1, 1], localSize: [1, 1, 1] };

export interface LaunchSizes {
  readonly workDim: number;
  readonly offsets: readonly bigint[] | null;
  readonly globalSizes: Sizes;
  readonly localSizes: Sizes;
}

export function clEnqueueNDRangeKernel(
  queueHandle: Handle,
  kernelHandle: Handle,
  workDim: number,
  offsets: readonly bigint[] | null,
  globalSizes: Sizes,
  localSizes: Sizes,
  waitList: WaitList,
  event: Handle,
): void {
  const queue = queues.resolve(queueHandle);
  const command = launchKernel(queue, kernelHandle, workDim, offsets, globalSizes, localSizes);
  enqueue(submission(queue, CL.COMMAND_NDRANGE_KERNEL, waitList, event), command);
}

export function launchKernel(
  queue: Queue,
  kernelHandle: Handle,
  workDim: number,
  offsets: readonly bigint[] | null,
  globalSizes: Sizes,
  localSizes: Sizes,
): Command {
  const kernel = kernels.resolve(kernelHandle);
  const loaded = checkReady(queue, kernel);
  checkDimensions(workDim);
  const range = checkedRange(queue, loaded, { workDim, offsets, globalSizes, localSizes });
  return range ? kernel.launchCommand(queue.device, range) : NO_WORK;
}

/**
 * For a launch with no wait list that has just succeeded: gives a function that makes its command again, with the
 * kernel's arguments of that time. It checks only what can have changed, given that the queue and the kernel are
 * alive, and each `local` argument has the size that it has now.
 */
export function launchCommandMaker(queue: Queue, kernel: Kernel, sizes: LaunchSizes): () => Command {
  const { device } = queue;
  const range = checkedRange(queue, checkReady(queue, kernel), sizes);
  const limitsConstants = device.info.constantMemoryBytes !== undefined;
  let command = NO_WORK;
  return () => {
    if (command.kind !== "launch" || !kernel.isCurrent(command)) {
      if (limitsConstants || kernel.findMissingArgument() >= 0) checkReady(queue, kernel);
      if (range) command = kernel.launchCommand(device, range);
    }
    return command;
  };
}

export function enqueueLaunch(queue: Queue, command: Command, event: Handle): void {
  enqueue({ queue, type: CL.COMMAND_NDRANGE_KERNEL, waitFor: NO_EVENTS, event }, command);
}

export function clGetKernelSuggestedLocalWorkSize(
  queueHandle: Handle,
  kernelHandle: Handle,
  workDim: number,
  offsets: readonly bigint[] | null,
  globalSizes: Sizes,
  hasResult: boolean,
): number[] {
  const queue = queues.resolve(queueHandle);
  const loaded = checkReady(queue, kernels.resolve(kernelHandle));
  checkDimensions(workDim);
  const range = checkedRange(queue, loaded, { workDim, offsets, globalSizes, localSizes: null });
  if (!range) throw new ClError(CL.INVALID_GLOBAL_WORK_SIZE, "global_work_size is NULL, or has a 0");
  if (!hasResult) throw invalidValue("suggested_local_work_size is NULL");
  const chosen = range.localSize ?? loaded.code.chooseLocalSize(range.globalSize);
  // A GPU pads the launch of a kernel that cannot tell, but a size that the host passes back has to divide it.
  return chosen.slice(0, workDim).map((size, axis) => {
    let divisor = size;
    while (!range.localSize && range.globalSize[axis] % divisor !== 0) divisor--;
    return divisor;
  });
}

function checkDimensions(workDim: number): void {
  if (workDim >= 1 && workDim <= MAX_WORK_DIMENSIONS) return;
  throw new ClError(CL.INVALID_WORK_DIMENSION, `work_dim is ${workDim}; it must be 1 to ${MAX_WORK_DIMENSIONS}`);
}

/** Undefined for an empty range, which since OpenCL 2.1 is a launch that does nothing. */
function checkedRange(queue: Queue, kernel: LoadedKernel, sizes: LaunchSizes): NdRange | undefined {
  const { workDim, offsets, globalSizes, localSizes } = sizes;
  const globalSize = globalSizes && toTriple(globalSizes, workDim);
  if (!globalSize || volume(globalSize) === 0) return undefined;
  if (volume(globalSize) > Number.MAX_SAFE_INTEGER) {
    throw new ClError(
      CL.INVALID_GLOBAL_WORK_SIZE,
      `global_work_size (${globalSize.join(", ")}) is over 2^53 work-items`,
    );
  }
  const range: NdRange = {
    workDim,
    globalSize,
    globalOffset: offsets ? checkedOffset(offsets, globalSize, workDim) : undefined,
    localSize: localSizes ? toTriple(localSizes, workDim) : kernel.signature.requiredWorkGroupSize,
  };
  checkLocalSize(queue, kernel, range);
  return range;
}

export function clEnqueueTask(queueHandle: Handle, kernelHandle: Handle, waitList: WaitList, event: Handle): void {
  const queue = queues.resolve(queueHandle);
  const kernel = kernels.resolve(kernelHandle);
  checkLocalSize(queue, checkReady(queue, kernel), SINGLE_ITEM);
  enqueue(submission(queue, CL.COMMAND_TASK, waitList, event), kernel.launchCommand(queue.device, SINGLE_ITEM));
}

/** Checks what does not depend on the range. */
function checkReady({ context, device }: Queue, kernel: Kernel): LoadedKernel {
  checkSameContext(kernel.program, context, "kernel");
  const loaded = kernel.loadedOn(device);
  if (!loaded) {
    throw new ClError(CL.INVALID_PROGRAM_EXECUTABLE, "the kernel's program has not been built for the queue's device");
  }
  const { name, params } = kernel.signature;
  const missing = kernel.findMissingArgument();
  if (missing >= 0) {
    const argument = `argument ${missing} (${params[missing].name}) of kernel '${name}'`;
    throw new ClError(CL.INVALID_KERNEL_ARGS, `${argument} is not set, or its memory has been released`);
  }
  const localBytes = loaded.code.localMemoryBytes + kernel.localArgumentBytes;
  if (localBytes > device.info.localMemoryBytes) {
    const reason = `kernel '${name}' needs ${localBytes} bytes of local memory, of ${device.info.localMemoryBytes}`;
    throw new ClError(CL.OUT_OF_RESOURCES, reason);
  }
  const constantLimit = device.info.constantMemoryBytes;
  if (constantLimit !== undefined && kernel.constantArgumentBytes > constantLimit) {
    const reason = `kernel '${name}' needs ${kernel.constantArgumentBytes} bytes of constant memory, of ${constantLimit}`;
    throw new ClError(CL.OUT_OF_RESOURCES, reason);
  }
  return loaded;
}

function checkedOffset(offsets: readonly bigint[], globalSize: Triple, workDim: number): Launch["globalOffset"] {
  for (let axis = 0; axis < workDim; axis++) {
    if (offsets[axis] !== 0n && offsets[axis] + BigInt(globalSize[axis]) > SIZE_MAX) {
      throw new ClError(CL.INVALID_GLOBAL_OFFSET, `global_work_offset[${axis}] plus the size overflows size_t`);
    }
  }
  return [offsets[0], workDim > 1 ? offsets[1] : 0n, workDim > 2 ? offsets[2] : 0n];
}

function checkLocalSize(queue: Queue, kernel: LoadedKernel, { globalSize, localSize }: NdRange): void {
  if (!localSize) return;
  const { maxWorkGroupSize } = queue.device.info.target;
  const { requiredWorkGroupSize } = kernel.signature;
  if (volume(localSize) === 0) throw badLocalSize(localSize, "is empty");
  for (let axis = 0; axis < MAX_WORK_DIMENSIONS; axis++) {
    if (requiredWorkGroupSize && localSize[axis] !== requiredWorkGroupSize[axis]) {
      throw badLocalSize(localSize, `is not the kernel's reqd_work_group_size (${requiredWorkGroupSize.join(", ")})`);
    }
    if (localSize[axis] > maxWorkGroupSize) {
      const reason = `local_work_size[${axis}] is ${localSize[axis]}; the limit is ${maxWorkGroupSize}`;
      throw new ClError(CL.INVALID_WORK_ITEM_SIZE, reason);
    }
    if (globalSize[axis] % localSize[axis] !== 0 && kernel.executable.compiled.uniformWorkGroups) {
      throw badLocalSize(localSize, `does not divide the global size (${globalSize.join(", ")})`);
    }
  }
  if (volume(localSize) > maxWorkGroupSize) throw badLocalSize(localSize, `is over ${maxWorkGroupSize} work-items`);
}

function badLocalSize(localSize: Triple, problem: string): ClError {
  return new ClError(CL.INVALID_WORK_GROUP_SIZE, `the local size (${localSize.join(", ")}) ${problem}`);
}

function toTriple(sizes: readonly number[], workDim: number): Triple {
  return [sizes[0], workDim > 1 ? sizes[1] : 1, workDim > 2 ? sizes[2] : 1];
}
