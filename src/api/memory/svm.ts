// Shared virtual memory. On a CPU device all of it is fine-grained. With system SVM, any of the host's memory is SVM.

import { MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import type { Command } from "../../runtime/commands/command.ts";
import * as CL from "../../runtime/constants.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import { type Box, BufferObject, placeOnHost, rangeOf } from "../../runtime/memory/memory.ts";
import type { Context } from "../../runtime/objects/context.ts";
import { checkBits, counted, invalidValue, isPowerOfTwo, nonEmpty, required } from "../checks.ts";
import { type Blocking, type Callback, ClError, type Counted, type Handle, type Sizes } from "../convention.ts";
import { contexts, hex, queues } from "../handles.ts";
import { enqueue, enqueueAndWait, NO_WORK, submission, type WaitList } from "../queues/enqueue.ts";
import { withStorage } from "./allocation.ts";
import { checkMapFlags, checkMemoryFlags, checkMigrationFlags, KERNEL_ACCESS, readPattern } from "./memory-rules.ts";

export function clSVMAlloc(handle: Handle, flags: number, sizeBytes: number, alignment: number): Blocking<bigint> {
  const context = contexts.resolve(handle);
  if (context.hasGpu) throw invalidValue("the context has a GPU, which has no shared virtual memory");
  const svmBits = CL.MEM_SVM_FINE_GRAIN_BUFFER | CL.MEM_SVM_ATOMICS;
  if ((flags & svmBits) === CL.MEM_SVM_ATOMICS)
    throw invalidValue("CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
  checkBits(flags, KERNEL_ACCESS | svmBits, "flags");
  checkMemoryFlags(flags, svmBits);
  if (sizeBytes === 0 || sizeBytes > context.maxAllocationBytes) {
    throw invalidValue(`size is ${sizeBytes}; it must be 1 to ${context.maxAllocationBytes}`);
  }
  if (alignment !== 0 && !isPowerOfTwo(alignment)) throw invalidValue(`alignment (${alignment}) is not a power of two`);
  const padding = Math.max(alignment - MAX_ALIGN_BYTES, 0);
  return withStorage(context, sizeBytes + padding, ({ storage }) => {
    storage.isFineGrained = (flags & CL.MEM_SVM_FINE_GRAIN_BUFFER) !== 0;
    const offsetBytes = Number(-storage.allocation.address & BigInt(Math.max(alignment, 1) - 1));
    const buffer = new BufferObject(context, { storage, offsetBytes }, sizeBytes, {
      flags: flags & KERNEL_ACCESS || CL.MEM_READ_WRITE,
    });
    context.sharedMemory.add(buffer);
    return buffer.address;
  });
}

export function clSVMFree(handle: Handle, address: bigint): void {
  const context = contexts.resolve(handle);
  if (address !== 0n && !context.sharedMemory.free(address)) {
    throw invalidValue(`svm_pointer (${hex(address)}) is not from clSVMAlloc, or was already freed`);
  }
}

export function clEnqueueSVMFree(
  queueHandle: Handle,
  pointers: Counted<bigint>,
  free: Callback<[queue: Handle, pointers: bigint[]]> | null,
  waitList: WaitList,
  event: Handle,
): void {
  const queue = queues.resolve(queueHandle);
  const addresses = [...counted(pointers, "svm_pointers")];
  const run = (done: () => void): void => {
    if (free) {
      free(queueHandle, addresses, done);
      return;
    }
    for (const address of addresses) queue.context.sharedMemory.free(address);
    done();
  };
  enqueue(submission(queue, CL.COMMAND_SVM_FREE, waitList, event), { kind: "call", objects: [], run });
}

/** Undefined for an address in no allocation. */
function findRange(context: Context, address: bigint, sizeBytes: number, parameter: string): Box | undefined {
  const shared = context.sharedMemory.find(address);
  if (!shared) return undefined;
  if (shared.offsetBytes + sizeBytes > shared.buffer.sizeBytes) {
    throw invalidValue(`${sizeBytes} bytes at ${parameter} run past the end of its SVM allocation`);
  }
  return rangeOf(shared.buffer, shared.offsetBytes, sizeBytes);
}

/** Also takes any other address, if the context has system SVM. The box is valid only until `use` returns. */
function withRange<T>(
  context: Context,
  address: bigint,
  sizeBytes: number,
  parameter: string,
  use: (box: Box) => T,
): T {
  const range = findRange(context, address, sizeBytes, parameter);
  if (range) return use(range);
  const placement = address === 0n ? undefined : placeOnHost(context, address, sizeBytes);
  if (!placement) throw invalidValue(`${parameter} (${hex(address)}) is not in an SVM allocation of this context`);
  const buffer = new BufferObject(context, placement, sizeBytes, {});
  try {
    return use(buffer.contents);
  } finally {
    buffer.release();
  }
}

export function clEnqueueSVMMemcpy(
  queueHandle: Handle,
  blocking: boolean,
  targetPointer: HostMemory | null,
  sourcePointer: HostMemory | null,
  sizeBytes: number,
  waitList: WaitList,
  event: Handle,
): Blocking<void> {
  const queue = queues.resolve(queueHandle);
  const { context } = queue;
  const to = required(targetPointer, "dst_ptr");
  const from = required(sourcePointer, "src_ptr");
  if (Math.abs(Number(to.address - from.address)) < sizeBytes) {
    throw new ClError(CL.MEM_COPY_OVERLAP, "the source and the destination overlap");
  }
  const target = findRange(context, to.address, sizeBytes, "dst_ptr");
  const source = findRange(context, from.address, sizeBytes, "src_ptr");
  const submitted = submission(queue, CL.COMMAND_SVM_MEMCPY, waitList, event);
  const submit = (command: Command): Blocking<void> => enqueueAndWait<void>(submitted, command, blocking, undefined);
  if (source && target) return submit({ kind: "copy", source, target });
  if (source) return submit({ kind: "read", box: source, host: to });
  if (target) return submit({ kind: "write", box: target, host: from });
  if (sizeBytes === 0) return submit(NO_WORK);
  if (context.hasSystemSvm)
    return withRange(context, from.address, sizeBytes, "src_ptr", (box) => submit({ kind: "read", box, host: to }));

  // The device cannot reach the host's memory, so a copy within that goes through a buffer.
  const staging = BufferObject.create(context, sizeBytes);
  if (!staging) throw new ClError(CL.OUT_OF_RESOURCES, `the device has no room to pass ${sizeBytes} bytes through`);
  const staged = queue.enqueue({ kind: "write", box: staging.contents, host: from }, submitted.waitFor);
  try {
    const command: Command = { kind: "read", box: staging.contents, host: to };
    return enqueueAndWait<void>({ ...submitted, waitFor: [staged] }, command, blocking, undefined);
  } finally {
    staged.release();
    staging.release();
  }
}

export function clEnqueueSVMMemFill(
  queueHandle: Handle,
  address: bigint,
  patternBytes: Uint8Array | null,
  patternSize: number,
  sizeBytes: number,
  waitList: WaitList,
  event: Handle,
): void {
  const queue = queues.resolve(queueHandle);
  withRange(queue.context, address, sizeBytes, "svm_ptr", (box) => {
    const pattern = readPattern(patternBytes, patternSize, Number(address), sizeBytes);
    enqueue(submission(queue, CL.COMMAND_SVM_MEMFILL, waitList, event), { kind: "fill", box, pattern });
  });
}

export function clEnqueueSVMMap(
  queueHandle: Handle,
  blocking: boolean,
  flags: number,
  address: bigint,
  sizeBytes: number,
  waitList: WaitList,
  event: Handle,
): Blocking<void> {
  const queue = queues.resolve(queueHandle);
  return withRange(queue.context, address, sizeBytes, "svm_ptr", (box) => {
    if (sizeBytes === 0) throw invalidValue("size is 0");
    checkMapFlags(flags, box.memory);
    const submitted = submission(queue, CL.COMMAND_SVM_MAP, waitList, event);
    return enqueueAndWait<void>(
      submitted,
      { kind: "map", mapping: box.memory.beginMapping(box, flags) },
      blocking,
      undefined,
    );
  });
}

export function clEnqueueSVMUnmap(queueHandle: Handle, address: bigint, waitList: WaitList, event: Handle): void {
  const queue = queues.resolve(queueHandle);
  const memory = withRange(queue.context, address, 0, "svm_ptr", (box) => box.memory);
  const submitted = submission(queue, CL.COMMAND_SVM_UNMAP, waitList, event);
  // The specification has no error for a pointer that is not mapped.
  const mapping = memory.endMapping(address);
  enqueue(submitted, mapping ? { kind: "unmap", mapping } : NO_WORK);
}

export function clEnqueueSVMMigrateMem(
  queueHandle: Handle,
  pointers: Counted<bigint>,
  sizes: Sizes,
  flags: number,
  waitList: WaitList,
  event: Handle,
): void {
  const queue = queues.resolve(queueHandle);
  const objects = nonEmpty(pointers, "svm_pointers")
    .map((address, index) =>
      withRange(queue.context, address, sizes?.[index] ?? 0, `svm_pointers[${index}]`, (box) => box.memory),
    )
    .filter(({ isDestroyed }) => !isDestroyed);
  checkMigrationFlags(flags);
  enqueue(submission(queue, CL.COMMAND_SVM_MIGRATE_MEM, waitList, event), { kind: "migrate", objects });
}
