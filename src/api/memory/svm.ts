// Shared virtual memory. On a CPU device all of it is fine-grained. With system SVM, any of the host's memory is SVM.

import * as CL from "../../runtime/constants.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import { checkBits, counted, invalidValue, nonEmpty } from "../checks.ts";
import type { Blocking, Callback, Counted, Handle, Sizes } from "../convention.ts";
import { contexts, hex, queues } from "../handles.ts";
import { enqueue, enqueueAndWait, NO_WORK, submission, type WaitList } from "../queues/enqueue.ts";
import { checkAllocationSize, withStorage } from "./allocation.ts";
import { checkMapFlags, checkMemoryFlags, checkMigrationFlags, KERNEL_ACCESS } from "./memory-rules.ts";
import { addAllocation, enqueuePointerCopy, paddingFor, withPointerFill, withRange } from "./pointer-commands.ts";

export function clSVMAlloc(handle: Handle, flags: number, sizeBytes: number, alignment: number): Blocking<bigint> {
  const context = contexts.resolve(handle);
  if (context.hasGpu) throw invalidValue("the context has a GPU, which has no shared virtual memory");
  const svmBits = CL.MEM_SVM_FINE_GRAIN_BUFFER | CL.MEM_SVM_ATOMICS;
  if ((flags & svmBits) === CL.MEM_SVM_ATOMICS)
    throw invalidValue("CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
  checkBits(flags, KERNEL_ACCESS | svmBits, "flags");
  checkMemoryFlags(flags, svmBits);
  checkAllocationSize(sizeBytes, context.maxAllocationBytes, CL.INVALID_VALUE);
  return withStorage(context, sizeBytes + paddingFor(alignment), ({ storage }) => {
    storage.isFineGrained = (flags & CL.MEM_SVM_FINE_GRAIN_BUFFER) !== 0;
    return addAllocation(context, storage, { sizeBytes, alignment, flags: flags & KERNEL_ACCESS || CL.MEM_READ_WRITE });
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

export function clEnqueueSVMMemcpy(
  queueHandle: Handle,
  blocking: boolean,
  target: HostMemory | null,
  source: HostMemory | null,
  sizeBytes: number,
  waitList: WaitList,
  event: Handle,
): Blocking<void> {
  const submitted = submission(queues.resolve(queueHandle), CL.COMMAND_SVM_MEMCPY, waitList, event);
  return enqueuePointerCopy(submitted, blocking, { target, source, sizeBytes });
}

export function clEnqueueSVMMemFill(
  queueHandle: Handle,
  address: bigint,
  pattern: Uint8Array | null,
  patternSize: number,
  sizeBytes: number,
  waitList: WaitList,
  event: Handle,
): void {
  const submitted = submission(queues.resolve(queueHandle), CL.COMMAND_SVM_MEMFILL, waitList, event);
  const fill = { address, parameter: "svm_ptr", pattern, patternSize, sizeBytes };
  withPointerFill(submitted.queue.context, fill, (command) => enqueue(submitted, command));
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
