// Merges findings, so that each place is reported once, with a count.

import { type Finding, ownFrame } from "../../support/finding.ts";

export interface Tallied extends Finding {
  /** The MPI ranks that it happened in, if the program has any. */
  readonly ranks?: readonly number[];
}

/** The identity of a finding. Programs built from strings share a file name, so the line's text is part of it. */
export function placeKey(finding: Finding): string {
  const { kind, stack, message, description, suppressedBy } = finding;
  const place = stack.at(0);
  const where = place
    ? [place.file, place.line, place.column, place.lineText]
    : // Handles, sizes and offsets differ between repeats of one mistake in the host's code.
      [message, description.replace(/(?<!argument |\w)(0x[\da-f]+|\d+)/g, "")];
  const frame = isPlacedInHost(finding) ? ownFrame(finding) : undefined;
  return [kind, ...where, frame?.file, frame?.line, suppressedBy?.origin].join("\n");
}

/** Whether the line to fix is the host's: there is no kernel line, or a library made and launched the kernel. */
export function isPlacedInHost(finding: Finding): boolean {
  const { stack, host } = finding;
  if (stack.length === 0) return true;
  // In SYCL a library launches the kernel, but it is written in the host's own file.
  return !stack[0].compiledAs && host?.[0]?.isOwn !== true && stack[0].file !== ownFrame(finding)?.file;
}

/** Of a race: the key that it would have if its other access had come second. */
function mirroredKey(finding: Finding): string | undefined {
  const { kind, related } = finding;
  return kind === "data-race" && related.length > 0 ? placeKey({ ...finding, stack: related[0].stack }) : undefined;
}

export class Tally {
  private readonly byPlace = new Map<string, Tallied>();

  /** Says whether its place is new. A negative count retracts repeats. */
  add(finding: Tallied): boolean {
    const key = this.keyOf(finding);
    const first = this.byPlace.get(key);
    const ranks = finding.ranks && [...new Set([...(first?.ranks ?? []), ...finding.ranks])].sort((a, b) => a - b);
    this.byPlace.set(key, first ? { ...first, count: first.count + finding.count, ranks } : finding);
    return !first;
  }

  /** A race between two places belongs to the one that reported it first. */
  keyOf(finding: Finding): string {
    const key = placeKey(finding);
    const mirrored = mirroredKey(finding);
    if (mirrored === undefined || this.byPlace.has(key)) return key;
    const other = this.byPlace.get(mirrored);
    return other && mirroredKey(other) === key ? mirrored : key;
  }

  /** In the order in which they were first seen. */
  get findings(): Tallied[] {
    return [...this.byPlace.values()].filter(({ count }) => count > 0);
  }
}
