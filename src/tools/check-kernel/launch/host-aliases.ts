// Finds the arguments of a launch that overlap in the host's memory, having been created with CL_MEM_USE_HOST_PTR.
// Giving them one race shadow, laid out by host address, shows the races between them, even where the device has a
// separate copy of each.

import type { Allocation } from "../../../runtime/device.ts";

export interface HostSpan {
  readonly allocation: Allocation;
  /** Its address in the host program. */
  readonly start: number;
  readonly sizeBytes: number;
}

export interface AliasSet {
  /** Each allocation's offset from the lowest of their host addresses. */
  readonly offsets: Map<Allocation, number>;
  sizeBytes: number;
}

/** An allocation that overlaps no other has a set to itself. */
export function findAliasSets(spans: readonly HostSpan[]): AliasSet[] {
  const sets: (AliasSet & { readonly start: number })[] = [];
  for (const { allocation, start, sizeBytes } of spans.toSorted((a, b) => a.start - b.start)) {
    // A record covers a word, so the words of the copies must line up.
    let set = sets.findLast((each) => start < each.start + each.sizeBytes && (start - each.start) % 4 === 0);
    if (!set) {
      set = { start, offsets: new Map(), sizeBytes: 0 };
      sets.push(set);
    }
    set.offsets.set(allocation, start - set.start);
    set.sizeBytes = Math.max(set.sizeBytes, start - set.start + sizeBytes);
  }
  return sets;
}
