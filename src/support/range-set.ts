// A set of byte offsets, stored as sorted, disjoint intervals.

export type Range = readonly [start: number, end: number];

export class RangeSet {
  private ranges: Range[] = [];

  get isEmpty(): boolean {
    return this.ranges.length === 0;
  }

  get count(): number {
    return this.ranges.length;
  }

  add(added: Range): void {
    const { ranges } = this;
    for (let i = 0; i < ranges.length; i++) if (ranges[i][0] <= added[0] && added[1] <= ranges[i][1]) return;
    const touching = this.ranges.filter(([start, end]) => start <= added[1] && added[0] <= end);
    const merged: Range = [
      Math.min(added[0], touching[0]?.[0] ?? added[0]),
      Math.max(added[1], touching.at(-1)?.[1] ?? 0),
    ];
    this.ranges = [
      ...this.ranges.filter(([, end]) => end < added[0]),
      merged,
      ...this.ranges.filter(([start]) => start > added[1]),
    ];
  }

  /** The part of the set that lies in a range. */
  within([from, to]: Range): Range[] {
    return this.ranges.map(([start, end]): Range => [Math.max(start, from), Math.min(end, to)]).filter(isNotEmpty);
  }

  /** Removes that part, and returns it. */
  take([from, to]: Range): Range[] {
    const taken = this.within([from, to]);
    if (taken.length === 0) return taken;
    const around = ([start, end]: Range): Range[] => [
      [start, Math.min(end, from)],
      [Math.max(start, to), end],
    ];
    this.ranges = this.ranges.flatMap(around).filter(isNotEmpty);
    return taken;
  }
}

function isNotEmpty([start, end]: Range): boolean {
  return start < end;
}
