// Device memory as tools use it. They view their own allocations, and copy the program's memory.

import type { LaunchCommand } from "../../runtime/commands/command.ts";
import type { Task } from "../../runtime/commands/task.ts";
import {
  type Allocation,
  type Device,
  DeviceError,
  type DeviceMemory,
  type LaunchArgument,
  type ToolMemory,
} from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";

/** Of the memory that kernels can reach. */
export interface AddressRange {
  readonly address: bigint;
  readonly sizeBytes: number;
}

/** Large memory is copied in pieces, since a typed array cannot exceed 4 GiB. */
const PIECE_BYTES = 2 ** 24;

export function toolMemoryOf(device: Device): ToolMemory {
  return defined(device.toolMemory, "a CPU device");
}

/** These two take an allocation of the `ToolMemory`. */
export function bytesOf({ range }: Allocation, start = 0, end = range.sizeBytes): Uint8Array {
  return new Uint8Array(range.segment.buffer, range.offsetBytes + start, end - start);
}

export function viewOf({ range }: Allocation): DataView {
  return new DataView(range.segment.buffer, range.offsetBytes, range.sizeBytes);
}

/** `purpose` completes the message for when there is no room. */
export function orNoRoom<T>(memory: T | undefined, purpose: string): T {
  if (!memory) throw new DeviceError(`the device has no memory left for ${purpose}`);
  return memory;
}

export function bufferArgument(allocation: Allocation, offsetBytes = 0): LaunchArgument {
  return { kind: "buffer", memory: { allocation, offsetBytes, sizeBytes: allocation.range.sizeBytes - offsetBytes } };
}

export function addressRangeOf({ address, range }: Allocation): AddressRange {
  return { address, sizeBytes: range.sizeBytes };
}

/** All the memory that a launch is declared to be able to write, and the SVM that it may reach. */
export function writableMemory({ context }: Task, { launch, bound }: LaunchCommand): AddressRange[] {
  const objects = [...bound.written, ...(launch.reachesSharedMemory ? context.sharedMemory.all : [])];
  return [...new Set(objects.map(({ storage }) => storage.allocation))].map(addressRangeOf);
}

/**
 * For a tool that saves the memory of a launch, or restores it. The host's own memory may be read-only, and through a
 * system SVM pointer a kernel may write anywhere, so the device is kept to its own allocations.
 */
export function withoutHostMemory(device: Device): Device {
  const memory: DeviceMemory = {
    allocate: (sizeBytes) => device.memory.allocate(sizeBytes),
    get shortageNote() {
      return device.memory.shortageNote;
    },
  };
  const keep = (shown: Device): Device => ({ ...shown, memory, partition: (units) => keep(shown.partition(units)) });
  return keep(device);
}

/** Copies the bytes, and gives a function that puts them back. */
export function saveMemory(memory: ToolMemory, ranges: readonly AddressRange[]): () => void {
  const pieces = ranges.flatMap(({ address, sizeBytes }) =>
    Array.from({ length: Math.ceil(sizeBytes / PIECE_BYTES) }, (_, index) => {
      const start = address + BigInt(index * PIECE_BYTES);
      return { start, bytes: memory.read(start, Math.min(PIECE_BYTES, sizeBytes - index * PIECE_BYTES)) };
    }),
  );
  return () => {
    for (const { start, bytes } of pieces) memory.write(start, bytes);
  };
}
