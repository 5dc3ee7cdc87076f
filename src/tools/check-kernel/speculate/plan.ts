// What a speculative copy of a kernel checks, and how a launch tells it of its memory.

import type { Value } from "../../../ir/core/module.ts";
import type { Access, Region } from "../analysis/accesses.ts";
import { CHECKS, type Unproved } from "../prove/prover.ts";

/** The shadows that a buffer or an image can need. */
export const SHADOWS = {
  /** Its definedness bits. */
  bits: 1,
  /** Its records, which hold the values from before the launch and, if races are checked, their owners. */
  records: 2,
  /** Its marks, which say what the launch has read and written. */
  marks: 4,
} as const;

/** Code for one plan also serves any launch that needs less. */
export interface Plan {
  readonly unproved: Unproved;
  readonly shadows: ReadonlyMap<Region, number>;
}

export const EMPTY_PLAN: Plan = { unproved: new Map(), shadows: new Map() };

/**
 * The copy's first hidden argument is a struct. It has the launch's first serial number, and then these fields for
 * each argument. All are `ulong`, and the address of a shadow that the launch does not need is 0.
 */
export const BOUND = { size: 0, bits: 8, records: 16, marks: 24, pixelBytes: 32 } as const;
const BOUND_BYTES = 40;
const HEADER_BYTES = 8;

export function boundOffset(position: number, field: keyof typeof BOUND): number {
  return HEADER_BYTES + position * BOUND_BYTES + BOUND[field];
}

/** A private or local object has a cell for each granule, which is 0 until the granule is written. */
export function cellBytesOf({ kind, granuleBytes }: Region): number {
  return kind === "local" || granuleBytes % 4 === 0 ? 4 : 1;
}

export function shadowBytesOf(region: Region, sizeBytes: number): number {
  return Math.max(1, Math.floor(sizeBytes / region.granuleBytes)) * cellBytesOf(region);
}

export function needsCheck({ unproved }: Plan, site: Access | Value, check: keyof typeof CHECKS): boolean {
  return ((unproved.get(site) ?? 0) & CHECKS[check]) !== 0;
}

export function mayRace(plan: Plan, { accesses }: Region): boolean {
  return accesses.some((access) => needsCheck(plan, access, "races"));
}

export function covers<Key>(compiled: ReadonlyMap<Key, number>, needed: ReadonlyMap<Key, number>): boolean {
  for (const [key, flags] of needed) if (flags & ~(compiled.get(key) ?? 0)) return false;
  return true;
}

export function union<Key>(a: ReadonlyMap<Key, number>, b: ReadonlyMap<Key, number>): Map<Key, number> {
  const both = new Map(a);
  for (const [key, flags] of b) both.set(key, flags | (a.get(key) ?? 0));
  return both;
}
