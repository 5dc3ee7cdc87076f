// The calls that take a buffer or an image alike.

import * as CL from "../../runtime/constants.ts";
import type { MemoryObject } from "../../runtime/memory/memory.ts";
import { ImageObject } from "../../runtime/objects/image.ts";
import { checkSameContext, invalidValue, nonEmpty, required } from "../checks.ts";
import type { Callback, Counted, Handle } from "../convention.ts";
import { hex, memoryObjects, queues } from "../handles.ts";
import * as info from "../info.ts";
import { enqueue, submission, type WaitList } from "../queues/enqueue.ts";
import { checkMigrationFlags } from "./memory-rules.ts";

export function clRetainMemObject(handle: Handle): void {
  memoryObjects.retain(handle);
}

export function clReleaseMemObject(handle: Handle): void {
  memoryObjects.release(handle);
}

export function clSetMemObjectDestructorCallback(handle: Handle, notify: Callback<[Handle]> | null): void {
  const memory = memoryObjects.resolve(handle, "memobj");
  const callback = required(notify, "pfn_notify");
  memory.whenDestroyed(() => callback(handle, () => {}));
}

export function clEnqueueUnmapMemObject(
  queueHandle: Handle,
  handle: Handle,
  address: bigint,
  waitList: WaitList,
  event: Handle,
): void {
  const queue = queues.resolve(queueHandle);
  const memory = memoryObjects.resolve(handle, "memobj");
  checkSameContext(memory, queue.context, "memobj");
  const submitted = submission(queue, CL.COMMAND_UNMAP_MEM_OBJECT, waitList, event);
  const mapping = memory.endMapping(address);
  if (!mapping) throw invalidValue(`mapped_ptr (${hex(address)}) is not a live mapping of memobj`);
  enqueue(submitted, { kind: "unmap", mapping });
}

export function clEnqueueMigrateMemObjects(
  queueHandle: Handle,
  handles: Counted<Handle>,
  flags: number,
  waitList: WaitList,
  event: Handle,
): void {
  const queue = queues.resolve(queueHandle);
  const parameter = "an object in mem_objects";
  const objects = nonEmpty(handles, "mem_objects").map((handle) => memoryObjects.resolve(handle, parameter));
  for (const memory of objects) checkSameContext(memory, queue.context, parameter);
  checkMigrationFlags(flags);
  enqueue(submission(queue, CL.COMMAND_MIGRATE_MEM_OBJECTS, waitList, event), { kind: "migrate", objects });
}

export function clGetMemObjectInfo(handle: Handle, name: number): Uint8Array {
  const memory = memoryObjects.resolve(handle, "memobj");
  // An object that is made on an SVM pointer lies in that allocation, which has no handle.
  const parent = memory.parent?.handle ? memory.parent : undefined;
  switch (name) {
    case CL.MEM_TYPE:
      return info.uint(memory instanceof ImageObject ? memory.type : CL.MEM_OBJECT_BUFFER);
    case CL.MEM_FLAGS:
      return info.ulong(memory.flags);
    case CL.MEM_SIZE:
      return info.ulong(memory.sizeBytes);
    case CL.MEM_HOST_PTR:
      return info.ulong(memory.flags & CL.MEM_USE_HOST_PTR ? memory.address : 0);
    case CL.MEM_MAP_COUNT:
      return info.uint(memory.mappings.length);
    case CL.MEM_REFERENCE_COUNT:
      return info.referenceCount(memory);
    case CL.MEM_CONTEXT:
      return info.handle(memory.context);
    case CL.MEM_ASSOCIATED_MEMOBJECT:
      return info.handle(parent);
    case CL.MEM_OFFSET:
      return info.ulong(parent ? memory.offsetBytes - parent.offsetBytes : 0);
    case CL.MEM_USES_SVM_POINTER:
      return info.bool(usesSvmPointer(memory));
    case CL.MEM_PROPERTIES:
      return info.ulong(...memory.properties);
    default:
      throw info.unknownQuery(name);
  }
}

function usesSvmPointer(memory: MemoryObject): boolean {
  return (memory.flags & CL.MEM_USE_HOST_PTR) !== 0 && memory.storage.isSvm;
}
