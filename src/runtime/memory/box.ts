// Operations on boxes of bytes in memory objects.

import type { RemoteBox, RemoteMemory } from "../device.ts";
import type { HostMemory } from "./host-memory.ts";
import type { Box } from "./memory.ts";
import type { CopyEngine, Pitched } from "./segment.ts";
import { rowOffset, spanBytes } from "./segment.ts";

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
