// The rules that buffers, images and SVM share: flags, host pointers, bounds, patterns and maps.

import * as CL from "../../runtime/constants.ts";
import { overlap, transferBox } from "../../runtime/memory/box.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import type { Box, MemoryObject } from "../../runtime/memory/memory.ts";
import type { Pitched } from "../../runtime/memory/segment.ts";
import { checkBits, invalidValue, isPowerOfTwo, required } from "../checks.ts";
import { type Blocking, ClError, type Handle } from "../convention.ts";
import { publish } from "../handles.ts";
import { block } from "../queues/enqueue.ts";

export const KERNEL_ACCESS = CL.MEM_READ_WRITE | CL.MEM_WRITE_ONLY | CL.MEM_READ_ONLY;
const HOST_ACCESS = CL.MEM_HOST_WRITE_ONLY | CL.MEM_HOST_READ_ONLY | CL.MEM_HOST_NO_ACCESS;
const HOST_POINTER = CL.MEM_USE_HOST_PTR | CL.MEM_ALLOC_HOST_PTR | CL.MEM_COPY_HOST_PTR;
const MAX_PATTERN_BYTES = 128;

function hasSeveralBits(flags: number): boolean {
  return (flags & (flags - 1)) !== 0;
}

/** `extraBits` are those that only this call accepts. */
export function checkMemoryFlags(flags: number, extraBits = 0): void {
  checkBits(flags, KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | extraBits, "flags");
  if (hasSeveralBits(flags & KERNEL_ACCESS)) {
    throw invalidValue("flags has more than one of CL_MEM_READ_WRITE, CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY");
  }
  if (hasSeveralBits(flags & HOST_ACCESS)) throw invalidValue("flags has more than one CL_MEM_HOST_* flag");
  if (flags & CL.MEM_USE_HOST_PTR && hasSeveralBits(flags & HOST_POINTER)) {
    throw invalidValue("CL_MEM_USE_HOST_PTR excludes CL_MEM_ALLOC_HOST_PTR and CL_MEM_COPY_HOST_PTR");
  }
}

/** The flags of an object that lies inside `parent`, which may narrow the parent's access but not widen it. */
export function inheritFlags(flags: number, parent: MemoryObject): number {
  if (flags & HOST_POINTER) throw invalidValue("the CL_MEM_*_HOST_PTR flags are inherited, and cannot be given");
  const kernelAccess = flags & KERNEL_ACCESS || parent.flags & KERNEL_ACCESS;
  const hostAccess = flags & HOST_ACCESS || parent.flags & HOST_ACCESS;
  if (parent.flags & (CL.MEM_READ_ONLY | CL.MEM_WRITE_ONLY) & ~kernelAccess) {
    throw invalidValue("flags gives kernels access that the parent object denies them");
  }
  if (hostAccess !== CL.MEM_HOST_NO_ACCESS && parent.flags & HOST_ACCESS & ~hostAccess) {
    throw invalidValue("flags gives the host access that the parent object denies it");
  }
  return kernelAccess | hostAccess | (parent.flags & HOST_POINTER);
}

export function checkHostPointer(flags: number, host: HostMemory | null): void {
  const isNeeded = (flags & (CL.MEM_USE_HOST_PTR | CL.MEM_COPY_HOST_PTR)) !== 0;
  if (isNeeded === (host !== null)) return;
  const reason = isNeeded
    ? "host_ptr is NULL, but flags has CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR"
    : "host_ptr is given, but flags has neither CL_MEM_USE_HOST_PTR nor CL_MEM_COPY_HOST_PTR";
  throw new ClError(CL.INVALID_HOST_PTR, reason);
}

/** Gives a new object with storage of its own to the host, once it has the contents that its flags ask for. */
export function publishWithContents(
  memory: MemoryObject,
  host: HostMemory | null,
  hostLayout: Pitched,
): Blocking<Handle> {
  if (host && memory.flags & CL.MEM_COPY_HOST_PTR) {
    return block((settle) =>
      transferBox("write", memory.contents, host, hostLayout, (failure) => {
        if (failure !== undefined) memory.release();
        settle(failure === undefined ? publish(memory) : new ClError(CL.OUT_OF_RESOURCES, failure));
      }),
    );
  }
  if (host) memory.useHostMemory(host);
  return publish(memory);
}

export function checkHostAccess(memory: MemoryObject, access: "read" | "write"): void {
  const oneWay = access === "read" ? CL.MEM_HOST_WRITE_ONLY : CL.MEM_HOST_READ_ONLY;
  if (memory.flags & (oneWay | CL.MEM_HOST_NO_ACCESS)) {
    throw new ClError(CL.INVALID_OPERATION, `the object's CL_MEM_HOST_* flag does not let the host ${access} it`);
  }
}

export function checkMapFlags(flags: number, memory: MemoryObject): void {
  checkBits(flags, CL.MAP_READ | CL.MAP_WRITE | CL.MAP_WRITE_INVALIDATE_REGION, "map_flags");
  if (flags > CL.MAP_WRITE_INVALIDATE_REGION) {
    throw invalidValue("CL_MAP_WRITE_INVALIDATE_REGION excludes CL_MAP_READ and CL_MAP_WRITE");
  }
  if (flags & CL.MAP_READ) checkHostAccess(memory, "read");
  if (flags & ~CL.MAP_READ) checkHostAccess(memory, "write");
}

export function checkMigrationFlags(flags: number): void {
  checkBits(flags, CL.MIGRATE_MEM_OBJECT_HOST | CL.MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, "flags");
}

export function checkBounds(memory: MemoryObject, offsetBytes: number, sizeBytes: number, parameter: string): void {
  if (offsetBytes + sizeBytes <= memory.sizeBytes) return;
  throw invalidValue(
    `${sizeBytes} bytes at offset ${offsetBytes} do not fit in ${parameter}, which has ${memory.sizeBytes}`,
  );
}

export function checkNoOverlap(source: Box, target: Box): void {
  if (overlap(source, target)) throw new ClError(CL.MEM_COPY_OVERLAP, "the source and the destination overlap");
}

/** Gives a copy of the pattern, which the host may reuse at once. */
export function readPattern(
  pattern: Uint8Array | null,
  patternBytes: number,
  offsetBytes: number,
  sizeBytes: number,
): Uint8Array {
  if (!isPowerOfTwo(patternBytes) || patternBytes > MAX_PATTERN_BYTES) {
    throw invalidValue(`pattern_size is ${patternBytes}; it must be a power of two, up to ${MAX_PATTERN_BYTES}`);
  }
  if (offsetBytes % patternBytes !== 0 || sizeBytes % patternBytes !== 0) {
    throw invalidValue(`the offset (${offsetBytes}) and size (${sizeBytes}) must be multiples of pattern_size`);
  }
  return new Uint8Array(required(pattern, "pattern"));
}
