// Follows what the host does to memory: which bytes it has written, and which it has mapped.

import type { Command } from "../../../runtime/commands/command.ts";
import * as CL from "../../../runtime/constants.ts";
import { inStorage, isPacked } from "../../../runtime/memory/box.ts";
import type { Box, Mapping, MemoryObject } from "../../../runtime/memory/memory.ts";
import type { ByteRange } from "../../check/kernel-checks.ts";
import { PoisonedRange } from "./poison.ts";
import type { ShadowMemory, Shadows } from "./shadow-memory.ts";

/** Of a mapping, at most this much of each end is poisoned, in at most so many ranges. */
const MAX_POISONED = { bytes: 2 ** 24, ranges: 1024 } as const;

/** The shadows of an object's storage, with any contents that it was created with marked as written. */
export function shadowsOfObject(memory: ShadowMemory, object: MemoryObject): Shadows {
  const { allocation, isPrefilled, isFineGrained, hostCopy } = object.storage;
  const shadows = memory.shadowsOf(allocation);
  if (!shadows.isSeeded) {
    let root = object;
    while (root.parent) root = root.parent;
    if (isPrefilled || isFineGrained || hostCopy || root.flags & (CL.MEM_COPY_HOST_PTR | CL.MEM_USE_HOST_PTR)) {
      shadows.bits?.markWritten(0, allocation.range.sizeBytes);
    }
    if (shadows.bits) shadows.bits.onFree = () => memory.svm.invalidate(root);
    shadows.isSeeded = true;
  }
  return shadows;
}

export function followCommand(memory: ShadowMemory, command: Command): void {
  switch (command.kind) {
    case "write":
    case "fill":
      markWritten(memory, command.box);
      break;
    case "copy":
      followCopy(memory, command.source, command.target);
      break;
    case "map":
      followMapping(memory, command.mapping, "add");
      if (command.mapping.flags !== CL.MAP_READ) beginHostWrites(memory, command.mapping);
      break;
    case "unmap":
      followMapping(memory, command.mapping, "delete");
      endHostWrites(memory, command.mapping.box.memory);
      break;
    case "call":
      for (const object of command.objects) markWritten(memory, object.contents);
      break;
    default:
  }
}

function followMapping(memory: ShadowMemory, mapping: Mapping, change: "add" | "delete"): void {
  if (mapping.box.memory.storage.isFineGrained) return;
  const mappings = shadowsOfObject(memory, mapping.box.memory).mappings;
  mappings[change](mapping);
  const allocation = memory.svm.allocationOf(mapping.box.memory);
  if (allocation) memory.mappedSvm[mappings.size ? "add" : "delete"](allocation);
}

/** All of a mapping counts as written, until its unmap shows which words have kept their poison. */
function beginHostWrites(memory: ShadowMemory, { box, flags }: Mapping): void {
  const { allocation, hostCopy, isFineGrained } = box.memory.storage;
  const { bits, poisoned, mappings } = shadowsOfObject(memory, box.memory);
  if (bits && !hostCopy && !isFineGrained) {
    // The host may still be using the bytes through another mapping.
    const isDiscarded = flags & CL.MAP_WRITE_INVALIDATE_REGION && mappings.size === 1;
    for (const row of endsOf(rowsOf(box, isPacked(box)))) {
      for (const range of isDiscarded ? [row] : bits.unwrittenRanges(row.start, row.end)) {
        if (poisoned.length >= MAX_POISONED.ranges) break;
        poisoned.push(new PoisonedRange(memory.tool, allocation.address, range, true));
      }
    }
  }
  markWritten(memory, box);
}

function endHostWrites(memory: ShadowMemory, object: MemoryObject): void {
  const { bits, poisoned, mappings } = shadowsOfObject(memory, object);
  if (mappings.size > 0 || poisoned.length === 0) return;
  for (const range of poisoned.splice(0)) for (const { start, end } of range.restore()) bits?.markUnwritten(start, end);
  memory.svm.invalidate(object);
}

/** The parts of some rows that lie near the start of the first or the end of the last. */
function endsOf(rows: readonly ByteRange[]): ByteRange[] {
  const head = rows[0].start + MAX_POISONED.bytes;
  const tail = Math.max(head, rows[rows.length - 1].end - MAX_POISONED.bytes);
  return rows
    .flatMap(({ start, end }) => [
      { start, end: Math.min(end, head) },
      { start: Math.max(start, tail), end },
    ])
    .filter(({ start, end }) => start < end);
}

/** To be called as SVM or USM is allocated. */
export function watchAllocation(memory: ShadowMemory, buffer: MemoryObject): void {
  const { bits } = shadowsOfObject(memory, buffer);
  if (!bits || !buffer.storage.isFineGrained) return;
  const watched = memory.fineGrained.add(buffer, ({ start, end }) => {
    bits.markWritten(start, end);
    memory.svm.invalidate(buffer);
  });
  if (watched) bits.markUnwritten(watched.start, watched.end);
}

export function markWritten(memory: ShadowMemory, box: Box): void {
  memory.svm.invalidate(box.memory);
  const bits = shadowsOfObject(memory, box.memory).bits;
  if (bits) for (const { start, end } of rowsOf(box, isPacked(box))) bits.markWritten(start, end);
}

export function* unwrittenRanges(memory: ShadowMemory, box: Box): Iterable<ByteRange> {
  memory.fineGrained.scan([box.memory]);
  const bits = shadowsOfObject(memory, box.memory).bits;
  if (bits) for (const { start, end } of rowsOf(box, isPacked(box))) yield* bits.unwrittenRanges(start, end);
}

function followCopy(memory: ShadowMemory, source: Box, target: Box): void {
  const from = shadowsOfObject(memory, source.memory).bits;
  const to = shadowsOfObject(memory, target.memory).bits;
  if (!to || target.memory.storage.isFineGrained) return;
  memory.fineGrained.scan([source.memory]);
  memory.svm.invalidate(target.memory);
  const joinsRows = isPacked(source) && isPacked(target);
  const sources = rowsOf(source, joinsRows);
  for (const [row, { start, end }] of rowsOf(target, joinsRows).entries()) {
    if (from) to.copyFrom(from, sources[row].start, start, end - start);
    else to.markWritten(start, end);
  }
}

/** The rows of a box, as ranges of its storage. */
export function rowsOf(box: Box, joinsRows: boolean): ByteRange[] {
  const [rowBytes, rows, slices] = box.region;
  const { offsetBytes } = inStorage(box);
  if (joinsRows) return [{ start: offsetBytes, end: offsetBytes + rowBytes * rows * slices }];
  return Array.from({ length: rows * slices }, (_, row) => {
    const start = offsetBytes + Math.floor(row / rows) * box.slicePitch + (row % rows) * box.rowPitch;
    return { start, end: start + rowBytes };
  });
}
