// Finds the arguments of a launch that were created with CL_MEM_USE_HOST_PTR over overlapping host memory.
// The device has a separate copy of each, but on other devices they are the same bytes. Giving them one
// race shadow, laid out by host address, shows the races between them.

import type { MemoryObject, Storage } from "../../../runtime/memory/memory.ts";

export interface HostAliases {
  /** Each storage's offset from the lowest of their host addresses. */
  readonly offsets: Map<Storage, number>;
  sizeBytes: number;
}

export function findHostAliases(objects: readonly (MemoryObject | undefined)[]): HostAliases[] {
  const copies = objects.flatMap((object) => {
    if (!object?.storage.hostCopy) return [];
    return { storage: object.storage, start: Number(object.address) - object.offsetBytes };
  });
  const sets: (HostAliases & { readonly start: number })[] = [];
  for (const { storage, start } of copies.sort((a, b) => a.start - b.start)) {
    // A shadow entry covers a word, so the words of the copies must line up.
    let set = sets.find((each) => start < each.start + each.sizeBytes && (start - each.start) % 4 === 0);
    if (!set) {
      set = { start, offsets: new Map(), sizeBytes: 0 };
      sets.push(set);
    }
    set.offsets.set(storage, start - set.start);
    set.sizeBytes = Math.max(set.sizeBytes, start - set.start + storage.allocation.range.sizeBytes);
  }
  return sets.filter(({ offsets }) => offsets.size > 1);
}
