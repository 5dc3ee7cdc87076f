// A segregated-fit allocator of ranges of offsets. Its metadata is outside the heap, where no kernel can overwrite it.
//
// Free ranges are merged with their neighbours, and binned by the logarithm of their size. A
// request takes from the smallest bin that can serve it, so memory that was used before, whose
// pages are warm, is reused before untouched memory.

export interface Range {
  readonly start: number;
  readonly end: number;
}

const BINS = 33;

/** The ranges of a bin that are tried before a larger bin is. */
const PROBES = 8;

export class Heap {
  private readonly bins = Array.from({ length: BINS }, () => new Set<Range>());
  private readonly byStart = new Map<number, Range>();
  private readonly byEnd = new Map<number, Range>();

  constructor(whole: Range) {
    this.add(whole);
  }

  /** The start of `size` free units, if that many are contiguous. */
  allocate(size: number): number | undefined {
    const range = this.find(size, PROBES) ?? this.find(size, Infinity);
    if (!range) return undefined;
    this.remove(range);
    if (range.start + size < range.end) this.add({ start: range.start + size, end: range.end });
    return range.start;
  }

  free(start: number, size: number): void {
    const before = this.byEnd.get(start);
    const after = this.byStart.get(start + size);
    if (before) this.remove(before);
    if (after) this.remove(after);
    this.add({ start: before?.start ?? start, end: after?.end ?? start + size });
  }

  freeRanges(): Iterable<Range> {
    return this.byStart.values();
  }

  private find(size: number, probes: number): Range | undefined {
    for (let bin = binOf(size); bin < BINS; bin++) {
      let tried = 0;
      for (const range of this.bins[bin]) {
        if (range.end - range.start >= size) return range;
        if (++tried === probes) break;
      }
    }
    return undefined;
  }

  private add(range: Range): void {
    this.bins[binOf(range.end - range.start)].add(range);
    this.byStart.set(range.start, range);
    this.byEnd.set(range.end, range);
  }

  private remove(range: Range): void {
    this.bins[binOf(range.end - range.start)].delete(range);
    this.byStart.delete(range.start);
    this.byEnd.delete(range.end);
  }
}

function binOf(size: number): number {
  return Math.floor(Math.log2(size));
}
