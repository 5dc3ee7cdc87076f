// Findings as a person reads them. Only a report's first line has the wording that scripts count.

import type { Occurrence, SourcePlace, WorkItem } from "../../support/finding.ts";
import { printable, renderExcerpt } from "../../support/render.ts";
import type { Tallied } from "./tally.ts";

/** Ends with an empty line. */
export function renderFinding(finding: Tallied): string {
  const { message, kind, kernel, related, count, hint, ranks } = finding;
  const context = [
    kernel !== undefined && `kernel '${kernel}'`,
    ranks && describeRanks(ranks),
    count > 1 && `${count} times`,
  ].filter(Boolean);
  const lines = [
    message,
    ...renderOccurrence(finding, `${finding.severity}: `, ` [${kind}]`),
    ...related.flatMap((occurrence) => renderOccurrence(occurrence, "note: ", "")),
    ...(context.length > 0 ? [`  in ${context.join(", ")}`.replace(/^ {2}in (?=\d)/, "  ")] : []),
    ...(hint ? [`  hint: ${hint}`] : []),
  ];
  return `${lines.map(printable).join("\n")}\n\n`;
}

/** Empty when there are no findings. */
export function renderSummary(findings: readonly Tallied[]): string {
  if (findings.length === 0) return "";
  const kinds = [...new Set(findings.map(({ kind }) => kind))];
  const byKind = kinds.map((kind) => `${findings.filter((finding) => finding.kind === kind).length} ${kind}`);
  const rows = findings.map(({ kind, stack, call, kernel, count, ranks }) => {
    const place = stack[0]
      ? describePlace(stack[0])
      : call
        ? `${call.name} (${call.error})`
        : kernel
          ? `kernel '${kernel}'`
          : "host";
    return `  ${place}: ${kind}, ${count === 1 ? "once" : `${count} times`}${ranks ? `, ${describeRanks(ranks)}` : ""}`;
  });
  const heading = `cleat: ${findings.length} ${findings.length === 1 ? "finding" : "findings"}: ${byKind.join(", ")}`;
  return `${[heading, ...rows].map(printable).join("\n")}\n`;
}

export function describeWorkItem({ global, local, group }: WorkItem): string {
  return `Global(${global}) Local(${local}) Group(${group})`;
}

function renderOccurrence({ description, stack, workItem }: Occurrence, label: string, suffix: string): string[] {
  const [place, ...callers] = stack;
  return [
    `${place ? `${describePlace(place)}: ` : ""}${label}${description}${suffix}`,
    ...(place ? renderExcerpt(place, place.length) : []),
    ...(callers.length > 0 ? [`  in '${place.functionName}'`] : []),
    ...callers.map((caller) => `  called from '${caller.functionName}' at ${describePlace(caller)}`),
    ...(workItem ? [`  work-item ${describeWorkItem(workItem)}`] : []),
  ];
}

function describePlace({ file, line, column }: SourcePlace): string {
  return `${file}:${line}:${column}`;
}

export function describeRanks(ranks: readonly number[]): string {
  return `${ranks.length === 1 ? "rank" : "ranks"} ${ranks.join(", ")}`;
}
