// Reads the findings that `cleat check --json` wrote, and finds their lines in a text that may have
// been edited since.

import type { SourceFile, Span } from "../../support/source.ts";

/** The fields of a record that an editor shows. docs/tools/reports.md describes them. */
export interface RecordedPlace {
  readonly description: string;
  readonly file: string;
  readonly line: number;
  readonly column: number | null;
  readonly source: string | null;
}

export interface RecordedFinding extends RecordedPlace {
  readonly kind: string;
  readonly severity: "error" | "warning";
  readonly count: number;
  readonly hint: string | null;
  readonly workItem: { readonly global: readonly number[] } | null;
  readonly related: readonly RecordedPlace[];
}

/** Leaves out the findings that have no source line, and any line that is not a record, since a check may be writing it. */
export function parseFindings(jsonLines: string): RecordedFinding[] {
  return jsonLines.split("\n").flatMap((line) => {
    try {
      const record: RecordedFinding = JSON.parse(line);
      return hasPlace(record) ? [{ ...record, related: record.related.filter(hasPlace) }] : [];
    } catch {
      return [];
    }
  });
}

export function findingText({ kind, description, workItem, count, hint }: RecordedFinding): string {
  const subject = workItem ? `work-item (${workItem.global.join(", ")}) ` : "";
  return `${kind}: ${subject}${description}${count > 1 ? ` (${count} times)` : ""}${hint ? `\nhint: ${hint}` : ""}`;
}

/** Finds the nearest line that still has the recorded text. Returns undefined once that line has been changed. */
export function locate({ line, column, source }: RecordedPlace, file: SourceFile): Span | undefined {
  const wanted = source?.trim();
  let [best, bestDistance, number]: [Span | undefined, number, number] = [undefined, Number.POSITIVE_INFINITY, 0];
  for (const { 1: text, index } of file.text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    const distance = Math.abs(++number - line);
    if (distance >= bestDistance) break;
    if (wanted === undefined ? distance > 0 : text.trim() !== wanted) continue;
    const end = index + text.trimEnd().length;
    const intoCode = Math.max(0, (column ?? 1) - 1 - indentOf(source ?? text));
    best = { file, start: Math.min(index + indentOf(text) + intoCode, end), end };
    bestDistance = distance;
  }
  return best;
}

function hasPlace({ file, line, source }: RecordedPlace): boolean {
  return typeof file === "string" && typeof line === "number" && (source === null || typeof source === "string");
}

function indentOf(text: string): number {
  return text.length - text.trimStart().length;
}
