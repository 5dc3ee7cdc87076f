// Follows what the host does to memory: which bytes it has written, and which it has mapped.

import type { Command } from "../../../runtime/commands/command.ts";
import * as CL from "../../../runtime/constants.ts";
import { inStorage, isPacked } from "../../../runtime/memory/box.ts";
import type { Box, Mapping, MemoryObject } from "../../../runtime/memory/memory.ts";
import type { ByteRange } from "../../check/kernel-checks.ts";
import type { ShadowMemory, Shadows } from "./shadow-memory.ts";

/** The shadows of an object's storage, with any contents that it was created with marked as written. */
export function shadowsOfObject(memory: ShadowMemory, object: MemoryObject): Shadows {
  const { allocation, isPrefilled, isFineGrained } = object.storage;
  const shadows = memory.shadowsOf(allocation);
  if (!shadows.isSeeded) {
    let root = object;
    while (root.parent) root = root.parent;
    if (isPrefilled || isFineGrained || root.flags & (CL.MEM_COPY_HOST_PTR | CL.MEM_USE_HOST_PTR)) {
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
      // What the host stores through a mapping cannot be seen, so all of it counts as written.
      if (command.mapping.flags !== CL.MAP_READ) markWritten(memory, command.mapping.box);
      break;
    case "unmap":
      followMapping(memory, command.mapping, "delete");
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

export function markWritten(memory: ShadowMemory, box: Box): void {
  memory.svm.invalidate(box.memory);
  const bits = shadowsOfObject(memory, box.memory).bits;
  if (bits) for (const { start, end } of rowsOf(box, isPacked(box))) bits.markWritten(start, end);
}

export function* unwrittenRanges(memory: ShadowMemory, box: Box): Iterable<ByteRange> {
  const bits = shadowsOfObject(memory, box.memory).bits;
  if (bits) for (const { start, end } of rowsOf(box, isPacked(box))) yield* bits.unwrittenRanges(start, end);
}

function followCopy(memory: ShadowMemory, source: Box, target: Box): void {
  const from = shadowsOfObject(memory, source.memory).bits;
  const to = shadowsOfObject(memory, target.memory).bits;
  if (!to || target.memory.storage.isFineGrained) return;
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
