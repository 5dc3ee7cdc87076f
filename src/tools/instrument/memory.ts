// Device memory as tools use it. They run only on devices whose memory this process can touch.

import type { LaunchCommand } from "../../runtime/commands/command.ts";
import type { Task } from "../../runtime/commands/task.ts";
import { type Allocation, DeviceError, type DeviceMemory, type LaunchArgument } from "../../runtime/device.ts";

export function bytesOf({ range }: Allocation): Uint8Array {
  return new Uint8Array(range.segment.buffer, range.offsetBytes, range.sizeBytes);
}

export function viewOf({ range }: Allocation): DataView {
  return new DataView(range.segment.buffer, range.offsetBytes, range.sizeBytes);
}

/** `purpose` completes the message for when there is no room. */
export function allocateZeros(memory: DeviceMemory, sizeBytes: number, purpose: string): Allocation {
  const allocation = memory.allocate(sizeBytes);
  if (!allocation) throw new DeviceError(`the device has no memory left for ${purpose}`);
  bytesOf(allocation).fill(0);
  return allocation;
}

export function bufferArgument(allocation: Allocation, offsetBytes = 0): LaunchArgument {
  return { kind: "buffer", memory: { allocation, offsetBytes, sizeBytes: allocation.range.sizeBytes - offsetBytes } };
}

/** All the memory that a launch is declared to be able to write, and the SVM that it may reach. */
export function writableMemory({ context }: Task, { launch, bound }: LaunchCommand): Uint8Array[] {
  const objects = [...bound.written, ...(launch.reachesSharedMemory ? context.sharedMemory.all : [])];
  return [...new Set(objects.map(({ storage }) => storage.allocation))].map(bytesOf);
}

/** Copies the bytes, and gives a function that puts them back. */
export function saveMemory(views: readonly Uint8Array[]): () => void {
  const copies = views.map((view) => view.slice());
  return () => {
    for (const [index, view] of views.entries()) view.set(copies[index]);
  };
}
