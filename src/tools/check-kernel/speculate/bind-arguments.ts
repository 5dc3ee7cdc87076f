// Finds the memory behind a launch's pointer and image arguments, and whether speculative code can check it.

import * as CL from "../../../runtime/constants.ts";
import type { Launch, MemoryRange } from "../../../runtime/device.ts";
import type { MemoryObject } from "../../../runtime/memory/memory.ts";
import { defined } from "../../../support/assert.ts";
import { type ByteRange, isSystemMemory } from "../../check/kernel-checks.ts";
import type { Region } from "../analysis/accesses.ts";
import { type DefinednessBits, LARGE_BITMAP_BYTES } from "../launch/definedness-bits.ts";
import { shadowsOfObject } from "../launch/host-commands.ts";
import type { ShadowMemory } from "../launch/shadow-memory.ts";
import type { Extent } from "../prove/extents.ts";
import { pixelBytesOf } from "../prove/images.ts";
import type { Proof } from "../prove/prover.ts";
import type { Overlap } from "../prove/races.ts";
import { PIXEL_SIZES } from "./emit/bits.ts";

/** How the kernel uses a buffer or image parameter. */
export interface Use {
  readonly position: number;
  readonly region: Region;
  readonly reads: boolean;
  readonly writes: boolean;
  readonly hasAtomics: boolean;
  /** The largest that any access needs. */
  readonly alignBytes: number;
}

export interface BoundArgument {
  readonly use: Use;
  readonly range: MemoryRange;
  readonly object: MemoryObject | undefined;
  readonly address: number;
  /** Where it is for the host, which differs if the device works on a copy. */
  readonly hostAddress: number;
  readonly definedness: DefinednessBits | undefined;
  /** Whether speculative code can use its definedness bits. */
  readonly mayHaveBits: boolean;
  /** The address of its definedness bits, or 0 if the launch needs none. */
  bits: number;
  /** The bytes that the launch is proved to fill, which are to be marked as written when it ends. */
  filled: ByteRange | undefined;
}

export function usesOf(region: Region): Use[] {
  const { kind, roots, accesses } = region;
  if ((kind !== "buffer" && kind !== "image") || accesses.length === 0) return [];
  const reads = accesses.some((access) => access.reads);
  const writes = accesses.some((access) => access.writes);
  const hasAtomics = accesses.some(({ isAtomic }) => isAtomic);
  const alignBytes = accesses.reduce((most, access) => Math.max(most, access.alignBytes), 1);
  return roots.map((root) => ({ position: Number(root), region, reads, writes, hasAtomics, alignBytes }));
}

/** A null pointer is left out. Undefined if the launch needs the scalar checker. */
export function bindArguments(
  uses: readonly Use[],
  launch: Launch,
  objects: readonly (MemoryObject | undefined)[],
  memory: ShadowMemory,
): BoundArgument[] | undefined {
  const bound: BoundArgument[] = [];
  for (const use of uses) {
    const arg = launch.args[use.position];
    const range = arg.kind === "buffer" || arg.kind === "image" ? arg.memory : undefined;
    if (!range) continue;
    const object = objects[use.position];
    const address = Number(range.allocation.address) + range.offsetBytes;
    if (address % use.alignBytes !== 0 || isSystemMemory(range) || (object && !mayUse(use, object, memory)))
      return undefined;
    const definedness = object && shadowsOfObject(memory, object).bits;
    const mayHaveBits = arg.kind !== "image" || (!use.reads && PIXEL_SIZES.includes(pixelBytesOf(arg.layout)));
    const hostAddress = object?.storage.hostCopy ? Number(object.storage.address) + range.offsetBytes : address;
    bound.push({
      use,
      range,
      object,
      address,
      hostAddress,
      definedness,
      mayHaveBits,
      bits: 0,
      filled: undefined,
    });
  }
  return bound;
}

/**
 * An argument needs no bits if all that the launch may read is written already, and all that it may write is too, or is
 * sure to be. Says whether speculative code can use those that are needed.
 */
export function bindBits(
  bound: readonly BoundArgument[],
  { extents }: Proof,
  overlaps: readonly Overlap[],
  isDense: (extent: Extent) => boolean,
): boolean {
  for (const each of bound) {
    const { use, range, definedness } = each;
    const { read, written } = defined(extents.get(use.region));
    const isWritten = (extent: Extent | undefined): boolean => {
      const bytes = extent && inAllocation(extent, range);
      return !bytes || !definedness || definedness.isWritten(bytes.start, bytes.end);
    };
    const readsWritten = isWritten(read);
    if (readsWritten && isWritten(written)) continue;
    const isShared = overlaps.some(({ first, second }) => first === use.position || second === use.position);
    if (readsWritten && written && !isShared && isDense(written)) each.filled = inAllocation(written, range);
    else if (!each.mayHaveBits) return false;
    else each.bits = Number(defined(definedness?.open()).address) + range.offsetBytes;
  }
  return true;
}

/** The part of an extent that is inside its argument. */
export function inAllocation({ start, end }: ByteRange, { offsetBytes, sizeBytes }: MemoryRange): ByteRange {
  return {
    start: offsetBytes + Math.min(Math.max(start, 0), sizeBytes),
    end: offsetBytes + Math.min(Math.max(end, 0), sizeBytes),
  };
}

/** Whether later launches must wait, because the host's view of the argument's bits may change as this one ends. */
export function mustEndFirst({ bits, filled, range }: BoundArgument, mayBeRolledBack: boolean): boolean {
  return filled !== undefined || (bits !== 0 && (mayBeRolledBack || range.sizeBytes >= LARGE_BITMAP_BYTES));
}

export function settleBits({ bits, filled, range, definedness, object }: BoundArgument, memory: ShadowMemory): void {
  if (filled && object) memory.svm.invalidate(object);
  if (filled) definedness?.markWritten(filled.start, filled.end);
  else if (bits !== 0 && range.sizeBytes >= LARGE_BITMAP_BYTES) definedness?.settle();
}

function mayUse({ reads, writes, hasAtomics }: Use, object: MemoryObject, memory: ShadowMemory): boolean {
  if ((reads && object.flags & CL.MEM_WRITE_ONLY) || (writes && object.flags & CL.MEM_READ_ONLY)) return false;
  // Through atomics, the host could see stores that are then rolled back.
  if (hasAtomics && object.storage.isFineGrained) return false;
  for (const { flags } of shadowsOfObject(memory, object).mappings) if (writes || flags !== CL.MAP_READ) return false;
  const svm = memory.svm.allocationOf(object);
  return !svm || !memory.svm.isFreed(svm);
}

export function findOverlaps(bound: readonly BoundArgument[]): Overlap[] {
  const overlaps: Overlap[] = [];
  for (let index = 1; index < bound.length; index++) {
    const b = bound[index];
    for (let earlier = 0; earlier < index; earlier++) {
      const a = bound[earlier];
      const distanceBytes = b.hostAddress - a.hostAddress;
      if (distanceBytes < a.range.sizeBytes && -distanceBytes < b.range.sizeBytes) {
        overlaps.push({ first: a.use.position, second: b.use.position, distanceBytes });
      }
    }
  }
  return overlaps;
}
