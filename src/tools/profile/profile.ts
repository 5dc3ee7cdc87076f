// A profile as plain data, and the sum of several.

export const WARP_SIZE = 32;

export const COUNT_NAMES = [
  "operations",
  "floatOperations",
  "globalBytesRead",
  "globalBytesWritten",
  "constantBytesRead",
  "localBytesRead",
  "localBytesWritten",
  "privateBytesRead",
  "privateBytesWritten",
  "branches",
  "divergentBranches",
  "globalRequests",
  "uncoalescedRequests",
  "excessSectors",
  "localRequests",
  "bankConflicts",
  "unmatched",
] as const;

export type CountName = (typeof COUNT_NAMES)[number];
export type Counts = Record<CountName, number>;

export interface LineProfile {
  readonly file: string;
  readonly line: number;
  readonly text: string;
  /** Those that are missing are 0. */
  readonly counts: Partial<Counts>;
}

export interface KernelProfile {
  readonly name: string;
  readonly launches: number;
  readonly workItems: number;
  /** In order of file and line. Launches of one kernel all have the same lines. */
  readonly lines: readonly LineProfile[];
  /** The texts that the lines are in. Only a kernel's first launch has them. */
  readonly sources?: readonly { readonly name: string; readonly text: string }[];
}

export function sumCounts(parts: readonly Partial<Counts>[]): Counts {
  const sums = COUNT_NAMES.map((name) => [name, parts.reduce((sum, part) => sum + (part[name] ?? 0), 0)]);
  return Object.fromEntries(sums);
}

export function totalOf({ lines }: KernelProfile): Counts {
  return sumCounts(lines.map(({ counts }) => counts));
}

/** Adds up the launches of each kernel, from whatever process or program object. The busiest comes first. */
export function mergeProfiles(launches: Iterable<KernelProfile>): KernelProfile[] {
  const merged = new Map<string, KernelProfile>();
  for (const next of launches) {
    const key = JSON.stringify([next.name, next.lines.map(({ file, line, text }) => [file, line, text])]);
    const known = merged.get(key);
    merged.set(key, {
      name: next.name,
      launches: next.launches + (known?.launches ?? 0),
      workItems: next.workItems + (known?.workItems ?? 0),
      lines: next.lines.map((line, i) => ({ ...line, counts: sumCounts([line.counts, known?.lines[i].counts ?? {}]) })),
      sources: known?.sources ?? next.sources,
    });
  }
  return [...merged.values()].sort((a, b) => totalOf(b).operations - totalOf(a).operations);
}
