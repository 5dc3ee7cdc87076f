// Findings as the records that `--json` and the library give. These fields are a stable interface; see docs/tools/reports.md.

import type { Occurrence, SourcePlace, WorkItem } from "../../support/finding.ts";
import type { Tallied } from "./tally.ts";

interface Frame {
  readonly function: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

interface HostFrameRecord {
  readonly function: string | null;
  readonly file: string | null;
  readonly line: number | null;
}

interface OccurrenceRecord {
  readonly description: string;
  readonly file: string | null;
  readonly line: number | null;
  readonly column: number | null;
  readonly source: string | null;
  readonly stack: readonly Frame[];
  readonly workItem: WorkItem | null;
  readonly host: readonly HostFrameRecord[];
}

export interface FindingRecord extends OccurrenceRecord, Pick<Tallied, "kind" | "severity" | "message" | "count"> {
  readonly kernel: string | null;
  readonly launch: number | null;
  readonly arguments: Readonly<Record<string, string>>;
  readonly capture: string | null;
  readonly call: { readonly name: string; readonly error: string } | null;
  readonly hint: string | null;
  readonly ranks: readonly number[];
  readonly related: readonly OccurrenceRecord[];
}

export function recordOf(finding: Tallied): FindingRecord {
  const { kind, severity, message, count, kernel = null, hint = null, ranks = [], call, related } = finding;
  return {
    kind,
    severity,
    message,
    ...occurrenceRecord(finding),
    kernel,
    launch: finding.launch ?? null,
    arguments: finding.arguments ?? {},
    capture: finding.capture ?? null,
    call: call ? { name: call.name, error: call.error } : null,
    count,
    hint,
    ranks,
    related: related.map(occurrenceRecord),
  };
}

export function renderJsonLines(findings: readonly Tallied[]): string {
  return findings.map((finding) => `${JSON.stringify(recordOf(finding))}\n`).join("");
}

function occurrenceRecord({ description, stack, workItem, host = [] }: Occurrence): OccurrenceRecord {
  const place: SourcePlace | undefined = stack[0];
  return {
    description,
    file: place?.file ?? null,
    line: place?.line ?? null,
    column: place?.column ?? null,
    source: place?.lineText ?? null,
    stack: stack.map(({ functionName, file, line, column }) => ({ function: functionName, file, line, column })),
    workItem: workItem ?? null,
    host: host.map(({ functionName = null, file = null, line = null }) => ({ function: functionName, file, line })),
  };
}
