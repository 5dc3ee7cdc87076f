// A defect that the checker found in a running program, as plain data that can cross processes.

import type { Span } from "./source.ts";

/** Each kind, and whether it is checked unless disabled. */
export const FINDING_KINDS = {
  "out-of-bounds": true,
  misaligned: true,
  "null-pointer": true,
  "use-after-free": true,
  "access-flags": true,
  "mapped-buffer": true,
  "data-race": true,
  uninitialized: true,
  "barrier-divergence": true,
  deadlock: true,
  assertion: true,
  "async-copy": true,
  "image-access": true,
  "integer-division": true,
  "api-misuse": true,
  "host-race": true,
  incomplete: true,
  "signed-overflow": false,
  "unwritten-read": false,
  nan: false,
  "float-conversion": false,
  "overlapping-map": false,
  leak: false,
} as const;

export type FindingKind = keyof typeof FINDING_KINDS;

export interface SourcePlace {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The length of the code to underline, within the line. */
  readonly length: number;
  readonly lineText: string;
  readonly functionName: string;
  /** Present if the text was found under the source root. The fields above, except `lineText`, then describe that file. */
  readonly compiledAs?: Pick<SourcePlace, "file" | "line" | "column">;
}

/** A frame of the host program's stack. A native frame has `file` and `line` only if it has debug information. */
export interface HostFrame {
  readonly functionName?: string;
  readonly file?: string;
  readonly line?: number;
  /** The executable or shared library of a native frame. */
  readonly module?: string;
  /** Set on the innermost frame that is the user's own code, and not a library's. */
  readonly isOwn?: boolean;
}

export interface WorkItem {
  readonly global: readonly [number, number, number];
  readonly local: readonly [number, number, number];
  readonly group: readonly [number, number, number];
}

/** One thing that happened: an access, a barrier, or where an unwritten value came from. */
export interface Occurrence {
  /** What it was, with names, sizes and indices: "writes 4 bytes to out[64], but 'out' has 64 elements". */
  readonly description: string;
  /** The place itself, then the calls that led to it. Empty when there is no kernel line. */
  readonly stack: readonly SourcePlace[];
  readonly workItem?: WorkItem;
  /** The host's stack at the launch, call or allocation, innermost first. */
  readonly host?: readonly HostFrame[];
}

export interface Finding extends Occurrence {
  readonly kind: FindingKind;
  readonly severity: "error" | "warning";
  /** The report's first line. Where Oclgrind knows the kind this is its wording, since scripts search for it. */
  readonly message: string;
  readonly kernel?: string;
  /** The launch's number in its process, from 1, and its scalar arguments as C would print them. */
  readonly launch?: number;
  readonly arguments?: Readonly<Record<string, string>>;
  /** The `.sim` file in which the launch was saved. */
  readonly capture?: string;
  /** Where the rule or comment that silenced it is, as `file:line`, and the comment above a rule. */
  readonly suppressedBy?: { readonly kind: "rule" | "comment"; readonly origin: string; readonly reason?: string };
  /** For a call that failed. */
  readonly call?: { readonly name: string; readonly error: string; readonly reason: string };
  /** The other side of a race, the other barrier, or a value's origin. */
  readonly related: readonly Occurrence[];
  /** How often it happened, of which this describes the first. */
  readonly count: number;
  readonly hint?: string;
  /** If they were counted: the loop back edges that the work-item had taken by then. */
  readonly backEdges?: number;
}

export function placeOf({ file, start, end }: Span, functionName: string): SourcePlace {
  const { fileName, line, column, lineText } = file.position(start);
  const length = Math.max(1, Math.min(end - start, lineText.length - column + 1));
  return { file: fileName, line, column, length, lineText, functionName };
}

export function ownFrame({ host }: Occurrence): HostFrame | undefined {
  return host?.find(({ isOwn }) => isOwn);
}
