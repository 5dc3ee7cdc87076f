// Unified shared memory (cl_intel_unified_shared_memory), which SYCL is built on. Host and shared allocations are
// fine-grained SVM of the CPU device. A device allocation is the same to the CPU, but the checker knows that the host
// cannot store to it. In a context with a GPU, host and shared allocations are pinned, so that every device reaches them.

import { afterProgress } from "../../runtime/commands/progress.ts";
import * as CL from "../../runtime/constants.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import type { BufferObject, UsmTraits } from "../../runtime/memory/memory.ts";
import type { Context } from "../../runtime/objects/context.ts";
import type { PlatformDevice } from "../../runtime/objects/platform.ts";
import { queuesOf } from "../../runtime/objects/queue.ts";
import { hasOnlyBits, invalidValue, readProperties, resolveDeviceAmong } from "../checks.ts";
import { type Blocking, ClError, type Handle, type Properties } from "../convention.ts";
import { contexts, hex, noteComplete, queues } from "../handles.ts";
import * as info from "../info.ts";
import { block, enqueue, NO_WORK, submission, type WaitList } from "../queues/enqueue.ts";
import { checkAllocationSize, withStorage } from "./allocation.ts";
import { checkMigrationFlags } from "./memory-rules.ts";
import { addAllocation, enqueuePointerCopy, paddingFor, withPointerFill } from "./pointer-commands.ts";

const PLACEMENTS = CL.MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL.MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
const TYPE_CODES = { host: CL.MEM_TYPE_HOST_INTEL, device: CL.MEM_TYPE_DEVICE_INTEL, shared: CL.MEM_TYPE_SHARED_INTEL };

/** As `cl_device_unified_shared_memory_capabilities_intel`. `system` is any of the host's memory. */
export function usmCapabilitiesOf({ info, driver }: PlatformDevice, type: UsmTraits["type"] | "system"): number {
  const exclusive = CL.UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL.UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
  const concurrent =
    CL.UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL | CL.UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
  if (info.type === "gpu") return driver.unifiedMemory && type !== "system" ? exclusive : 0;
  const { wrapHostMemory, refusesSystemUsm } = driver.memory;
  return type !== "system" || (wrapHostMemory && !refusesSystemUsm) ? exclusive | concurrent : 0;
}

type Request = [properties: Properties, sizeBytes: number, alignment: number];

export function clHostMemAllocINTEL(handle: Handle, ...request: Request): Blocking<bigint> {
  return allocate(contexts.resolve(handle), "host", undefined, request);
}

export function clDeviceMemAllocINTEL(handle: Handle, device: Handle, ...request: Request): Blocking<bigint> {
  const context = contexts.resolve(handle);
  return allocate(context, "device", resolveDeviceAmong(device, context.devices, "context"), request);
}

export function clSharedMemAllocINTEL(handle: Handle, device: Handle, ...request: Request): Blocking<bigint> {
  const context = contexts.resolve(handle);
  const associated = device === 0 ? undefined : resolveDeviceAmong(device, context.devices, "context");
  return allocate(context, "shared", associated, request);
}

/** The extension allows alignments up to 128 only. Larger ones are taken too, since SYCL programs ask for pages. */
function allocate(
  context: Context,
  type: UsmTraits["type"],
  device: PlatformDevice | undefined,
  [properties, sizeBytes, alignment]: Request,
): Blocking<bigint> {
  const owner = (device ? [device] : context.devices).find((candidate) => usmCapabilitiesOf(candidate, type) !== 0);
  if (!owner)
    throw new ClError(CL.INVALID_OPERATION, "a GPU has unified shared memory only beside the native back end");
  const padding = paddingFor(alignment);
  const flags = readAllocationFlags(properties, type);
  checkAllocationSize(sizeBytes, owner.info.maxAllocationBytes);
  const gpu = (type === "device" ? [owner] : context.devices).find(({ driver }) => driver.unifiedMemory);
  const memory = gpu?.driver.unifiedMemory?.[type === "device" ? type : "host"] ?? owner.driver.memory;
  return withStorage(
    context,
    sizeBytes + padding,
    ({ storage }) => {
      storage.usm = { type, device: device?.handle ?? 0, flags };
      storage.isFineGrained = type !== "device";
      return addAllocation(context, storage, { sizeBytes, alignment, flags: CL.MEM_READ_WRITE });
    },
    { memory, errorCode: CL.OUT_OF_RESOURCES },
  );
}

/** They are hints, and only queries use them. */
function readAllocationFlags(properties: Properties, type: UsmTraits["type"]): number {
  const name = CL.MEM_ALLOC_FLAGS_INTEL;
  const flags = readProperties(properties, [name], CL.INVALID_PROPERTY).get(name) ?? 0;
  const allowed = CL.MEM_ALLOC_WRITE_COMBINED_INTEL | (type === "shared" ? PLACEMENTS : 0);
  if (hasOnlyBits(flags, allowed) && (flags & PLACEMENTS) !== PLACEMENTS) return flags;
  throw new ClError(CL.INVALID_PROPERTY, `the flags ${hex(flags)} are not valid for a ${type} allocation`);
}

export function clMemFreeINTEL(handle: Handle, address: bigint): void {
  const context = contexts.resolve(handle);
  if (address !== 0n) context.sharedMemory.dispose(withdraw(context, address));
}

/**
 * Any kernel may reach the allocation through pointers in memory, so this waits for every queue of the context. If
 * what is left waits for the host, as for a user event, the call returns, and the memory is freed later.
 */
export function clMemBlockingFreeINTEL(handle: Handle, address: bigint): Blocking<void> {
  const context = contexts.resolve(handle);
  if (address === 0n) return;
  const buffer = withdraw(context, address);
  return block<void>((settle) => {
    const all = queuesOf(context);
    let unfinished = all.length + 1;
    let hasReturned = false;
    const finished = (): void => {
      if (--unfinished > 0) return;
      context.sharedMemory.dispose(buffer);
      returnUnlessBusy();
    };
    const returnUnlessBusy = (): void => {
      if (hasReturned || (unfinished > 0 && afterProgress(returnUnlessBusy))) return;
      hasReturned = true;
      settle(undefined);
    };
    for (const queue of all) {
      queue.finish(() => {
        if (!hasReturned) noteComplete(queue);
        finished();
      });
    }
    finished();
    returnUnlessBusy();
  });
}

function withdraw(context: Context, address: bigint): BufferObject {
  const buffer = context.sharedMemory.withdraw(address);
  if (buffer) return buffer;
  throw invalidValue(`ptr (${hex(address)}) is not the start of an allocation of this context, or was already freed`);
}

export function clGetMemAllocInfoINTEL(handle: Handle, address: bigint, name: number): Uint8Array {
  const found = contexts.resolve(handle).sharedMemory.find(address)?.buffer;
  const usm = found?.storage.usm;
  const buffer = usm && found;
  switch (name) {
    case CL.MEM_ALLOC_TYPE_INTEL:
      return info.uint(usm ? TYPE_CODES[usm.type] : CL.MEM_TYPE_UNKNOWN_INTEL);
    case CL.MEM_ALLOC_BASE_PTR_INTEL:
      return info.ulong(buffer?.address ?? 0);
    case CL.MEM_ALLOC_SIZE_INTEL:
      return info.ulong(buffer?.sizeBytes ?? 0);
    case CL.MEM_ALLOC_DEVICE_INTEL:
      return info.ulong(usm?.device ?? 0);
    case CL.MEM_ALLOC_FLAGS_INTEL:
      return info.ulong(usm?.flags ?? 0);
    default:
      throw info.unknownQuery(name);
  }
}

export function clEnqueueMemFillINTEL(
  queue: Handle,
  address: bigint,
  pattern: Uint8Array | null,
  patternSize: number,
  sizeBytes: number,
  waitList: WaitList,
  event: Handle,
): void {
  const submitted = submission(queues.resolve(queue), CL.COMMAND_MEMFILL_INTEL, waitList, event);
  const fill = { address, parameter: "dst_ptr", pattern, patternSize, sizeBytes };
  withPointerFill(submitted.queue.context, fill, (command) => enqueue(submitted, command));
}

export function clEnqueueMemsetINTEL(
  queue: Handle,
  address: bigint,
  value: number,
  sizeBytes: number,
  waitList: WaitList,
  event: Handle,
): void {
  clEnqueueMemFillINTEL(queue, address, Uint8Array.of(value), 1, sizeBytes, waitList, event);
}

export function clEnqueueMemcpyINTEL(
  queue: Handle,
  blocking: boolean,
  target: HostMemory | null,
  source: HostMemory | null,
  sizeBytes: number,
  waitList: WaitList,
  event: Handle,
): Blocking<void> {
  const submitted = submission(queues.resolve(queue), CL.COMMAND_MEMCPY_INTEL, waitList, event);
  return enqueuePointerCopy(submitted, blocking, { target, source, sizeBytes });
}

// No allocation ever migrates, so these two hints only take their place in the queue.

export function clEnqueueMigrateMemINTEL(
  queue: Handle,
  _address: bigint,
  _sizeBytes: number,
  flags: number,
  waitList: WaitList,
  event: Handle,
): void {
  const submitted = submission(queues.resolve(queue), CL.COMMAND_MIGRATEMEM_INTEL, waitList, event);
  checkMigrationFlags(flags);
  enqueue(submitted, NO_WORK);
}

export function clEnqueueMemAdviseINTEL(
  queue: Handle,
  _address: bigint,
  _sizeBytes: number,
  _advice: number,
  waitList: WaitList,
  event: Handle,
): void {
  enqueue(submission(queues.resolve(queue), CL.COMMAND_MEMADVISE_INTEL, waitList, event), NO_WORK);
}
