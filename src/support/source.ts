// Source text and places in it. Spans hold offsets; lines are worked out only when one is shown.

/** The effect of a `#line` directive: the line that starts at `offset` is `line` of `name`. */
export interface LineMark {
  readonly offset: number;
  readonly line: number;
  readonly name: string;
}

export interface Position {
  readonly fileName: string;
  /** Lines and columns count from 1. */
  readonly line: number;
  readonly column: number;
  readonly lineText: string;
}

export class SourceFile {
  readonly name: string;
  readonly text: string;
  /** In order of offset. */
  readonly lineMarks: LineMark[] = [];
  private lineStarts: number[] | undefined;

  constructor(name: string, text: string) {
    this.name = name;
    this.text = text;
  }

  position(offset: number): Position {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    const starts = this.lineStarts;
    const index = lastAtOrBefore(starts, offset);
    const mark = this.lineMarks.findLast((candidate) => candidate.offset <= offset);
    return {
      fileName: mark?.name ?? this.name,
      line: mark ? mark.line + index - lastAtOrBefore(starts, mark.offset) : index + 1,
      column: offset - starts[index] + 1,
      lineText: this.text.slice(starts[index], starts[index + 1]).replace(/[\r\n]+$/, ""),
    };
  }
}

export interface Span {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
  /** For a token from a macro's body, where it is written there. Kept only for an editor. */
  readonly spelling?: Span;
}

function lastAtOrBefore(sorted: readonly number[], value: number): number {
  let low = 0;
  let high = sorted.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (sorted[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
