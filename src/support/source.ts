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
  /** Whether it is a header of a compiler or of its libraries, which tools look past to the user's own code. */
  readonly isSystem: boolean = false;
  /** In order of offset. */
  readonly lineMarks: LineMark[] = [];
  private readonly givenText: string;
  private knownLineStarts: number[] | undefined;

  constructor(name: string, text: string) {
    this.name = name;
    this.givenText = text;
  }

  get text(): string {
    return this.givenText;
  }

  position(offset: number): Position {
    const line = this.physicalLine(offset);
    const mark = this.lineMarks.findLast((candidate) => candidate.offset <= offset);
    return {
      fileName: mark?.name ?? this.name,
      line: mark ? mark.line + line - this.physicalLine(mark.offset) : line,
      column: offset - this.lineStarts[line - 1] + 1,
      lineText: this.lineText(line),
    };
  }

  /** The line in the text itself, whatever `#line` says. */
  physicalLine(offset: number): number {
    return lastAtOrBefore(this.lineStarts, offset) + 1;
  }

  protected lineText(line: number): string {
    const starts = this.lineStarts;
    return line > starts.length ? "" : this.text.slice(starts[line - 1], starts[line]).replace(/[\r\n]+$/, "");
  }

  private get lineStarts(): number[] {
    this.knownLineStarts ??= [0, ...Array.from(this.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    return this.knownLineStarts;
  }
}

const COLUMNS_PER_LINE = 2 ** 12;

/**
 * A file that debug information names. It may be one of hundreds of headers, or missing, so it is read only when its
 * text is shown, and an offset in it encodes a line and a column.
 */
export class ExternalSourceFile extends SourceFile {
  override readonly isSystem: boolean;
  private readonly read: (path: string) => string | undefined;
  private loadedText: string | undefined;

  constructor(path: string, isSystem: boolean, read: (path: string) => string | undefined) {
    super(path, "");
    this.isSystem = isSystem;
    this.read = read;
  }

  override get text(): string {
    this.loadedText ??= this.read(this.name) ?? "";
    return this.loadedText;
  }

  /** Column 0 means that it is not known. */
  spanAt(line: number, column: number): Span {
    const start = line * COLUMNS_PER_LINE + Math.min(column, COLUMNS_PER_LINE - 1);
    return { file: this, start, end: start + 1 };
  }

  override position(offset: number): Position {
    const line = this.physicalLine(offset);
    const lineText = this.lineText(line);
    const column = offset % COLUMNS_PER_LINE || Math.max(0, lineText.search(/\S/)) + 1;
    return { fileName: this.name, line, column, lineText };
  }

  override physicalLine(offset: number): number {
    return Math.floor(offset / COLUMNS_PER_LINE);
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
