// Boxes of bytes in memory objects: what every command but a launch reads or writes. A plain range
// is a box of one row.

import type { Triple } from "../../ir/core/kernel.ts";
import type { CopyEngine, RemoteBox, RemoteMemory } from "../device.ts";
import type { HostMemory, Pitched } from "./host-memory.ts";
import type { MemoryObject } from "./memory.ts";

/** `offsetBytes` counts from the start of `memory`. */
export interface Box extends Pitched {
  readonly memory: MemoryObject;
  /** Bytes in a row, rows in a slice, and slices. */
  readonly region: Triple;
}

export function rangeOf(memory: MemoryObject, offsetBytes = 0, sizeBytes = memory.sizeBytes - offsetBytes): Box {
  return { memory, offsetBytes, rowPitch: sizeBytes, slicePitch: sizeBytes, region: [sizeBytes, 1, 1] };
}

/** The layout of `region` with no gaps. */
export function packed(region: Triple, offsetBytes = 0): Pitched {
  return { offsetBytes, rowPitch: region[0], slicePitch: region[0] * region[1] };
}

/** From the first byte to the last, gaps included. */
export function spanBytes(layout: Pitched, region: Triple): number {
  return (region[2] - 1) * layout.slicePitch + (region[1] - 1) * layout.rowPitch + region[0];
}

/** Where the box is in the storage that its memory object may share with others. */
export function inStorage(box: Box, baseBytes = 0): Pitched {
  const offsetBytes = baseBytes + box.memory.offsetBytes + box.offsetBytes;
  return { offsetBytes, rowPitch: box.rowPitch, slicePitch: box.slicePitch };
}

export function remoteOf(box: Box): RemoteMemory | undefined {
  return box.memory.storage.allocation.remote;
}

export function remoteBox(box: Box): RemoteBox {
  return { layout: inStorage(box), region: box.region };
}

/** Reads or writes a box from the host's side. */
export function transferBox(
  kind: "read" | "write",
  box: Box,
  host: HostMemory,
  hostLayout: Pitched,
  done: (failure?: string) => void,
): void {
  const remote = remoteOf(box);
  if (remote) {
    remote.transfer({ kind, box: remoteBox(box), host, hostLayout }, done);
    return;
  }
  const { segment, offsetBytes } = box.memory.storage.allocation.range;
  const transfer = { region: box.region, host: hostLayout, segment, device: inStorage(box, offsetBytes) };
  if (kind === "read") host.copyFromDevice(transfer, done);
  else host.copyToDevice(transfer, done);
}

/** Whether two boxes have a byte in common. */
export function overlap(a: Box, b: Box): boolean {
  if (a.memory.storage !== b.memory.storage || a.region[0] === 0 || b.region[0] === 0) return false;
  const startA = inStorage(a).offsetBytes;
  const startB = inStorage(b).offsetBytes;
  if (startA + spanBytes(a, a.region) <= startB || startB + spanBytes(b, b.region) <= startA) return false;
  // The rows of each box are in order of address, so this walks them as a merge would.
  let rowA = 0;
  let rowB = 0;
  while (rowA < rowCount(a) && rowB < rowCount(b)) {
    const atA = startA + rowOffset(a, a.region, rowA);
    const atB = startB + rowOffset(b, b.region, rowB);
    if (atA + a.region[0] <= atB) rowA++;
    else if (atB + b.region[0] <= atA) rowB++;
    else return true;
  }
  return false;
}

/** The boxes have the same region. */
export function copyBox(source: Box, target: Box, done: () => void): void {
  const [remoteSource, remoteTarget] = [remoteOf(source), remoteOf(target)];
  if (remoteSource && remoteTarget) {
    remoteTarget.copyFrom(remoteSource, inStorage(source), remoteBox(target));
    done();
  } else {
    engineOf(target).copy(target.region, byAddress(target), byAddress(source), done);
  }
}

/** A row holds a whole number of patterns. */
export function fillBox(box: Box, pattern: Uint8Array, done: () => void = () => {}): void {
  const remote = remoteOf(box);
  if (!remote && box.region[0] > 0) {
    engineOf(box).fill(box.region, byAddress(box), pattern, done);
    return;
  }
  if (box.region[0] > 0) remote?.fill(remoteBox(box), pattern);
  done();
}

function engineOf(box: Box): CopyEngine {
  return box.memory.storage.allocation.range.segment.engine;
}

function byAddress(box: Box): Pitched {
  const { segment, offsetBytes } = box.memory.storage.allocation.range;
  return inStorage(box, segment.address + offsetBytes);
}

export function isPacked(box: Box): boolean {
  return spanBytes(box, box.region) === box.region[0] * rowCount(box);
}

function rowCount(box: Box): number {
  return box.region[1] * box.region[2];
}

/** From the first row to another, counting through the slices. */
export function rowOffset(layout: Pitched, region: Triple, row: number): number {
  return Math.floor(row / region[1]) * layout.slicePitch + (row % region[1]) * layout.rowPitch;
}
