// Findings as a person reads them. Only a report's first line has the wording that scripts count.

import { type Occurrence, ownFrame, type SourcePlace, type WorkItem } from "../../support/finding.ts";
import { printable, renderExcerpt } from "../../support/render.ts";
import { isPlacedInHost, type Tallied } from "./tally.ts";

/** Ends with an empty line. */
export function renderFinding(finding: Tallied): string {
  const { message, kind, kernel, related, count, hint, ranks, capture } = finding;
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
    ...renderLaunch(finding),
    ...(capture ? [`  saved as ${capture}`] : []),
    ...(hint ? [`  hint: ${hint}`] : []),
  ];
  return `${lines.map(printable).join("\n")}\n\n`;
}

/** Empty when there are no findings. */
export function renderSummary(findings: readonly Tallied[]): string {
  if (findings.length === 0) return "";
  const kinds = [...new Set(findings.map(({ kind }) => kind))];
  const byKind = kinds.map((kind) => `${findings.filter((finding) => finding.kind === kind).length} ${kind}`);
  const rows = findings.map((finding) => {
    const { kind, count, ranks } = finding;
    const place = summarisePlace(finding);
    return `  ${place}: ${kind}, ${count === 1 ? "once" : `${count} times`}${ranks ? `, ${describeRanks(ranks)}` : ""}`;
  });
  const heading = `cleat: ${findings.length} ${findings.length === 1 ? "finding" : "findings"}: ${byKind.join(", ")}`;
  return `${[heading, ...rows].map(printable).join("\n")}\n`;
}

function summarisePlace(finding: Tallied): string {
  const { stack, call, kernel } = finding;
  const subject = call ? `${call.name} (${call.error})` : kernel && `kernel '${kernel}'`;
  const hostLine = isPlacedInHost(finding) && describeHostLine(finding);
  if (hostLine) return subject ? `${hostLine}, ${subject}` : hostLine;
  return stack[0] ? describePlace(stack[0]) : (subject ?? "host");
}

function renderLaunch(finding: Tallied): string[] {
  if (finding.launch === undefined) return [];
  const values = Object.entries(finding.arguments ?? {}).map(([name, value]) => `${name} = ${value}`);
  const frame = ownFrame(finding);
  const caller = frame?.functionName ? ` '${frame.functionName}'` : "";
  const line = describeHostLine(finding);
  const place = line ? `at ${line}` : `${caller && "in "}${frame?.module}`;
  const origin = frame ? `, from${caller} ${place}` : "";
  return [`  launch ${finding.launch}${values.length > 0 ? ` (${values.join(", ")})` : ""}${origin}`];
}

function describeHostLine(occurrence: Occurrence): string | undefined {
  const frame = ownFrame(occurrence);
  return frame?.file && `${frame.file}:${frame.line}`;
}

export function describeWorkItem({ global, local, group }: WorkItem): string {
  return `Global(${global}) Local(${local}) Group(${group})`;
}

function renderOccurrence(occurrence: Occurrence, label: string, suffix: string): string[] {
  const { description, stack, workItem } = occurrence;
  const [place, ...callers] = stack;
  const where = place ? describePlace(place) : describeHostLine(occurrence);
  return [
    `${where ? `${where}: ` : ""}${label}${description}${suffix}`,
    ...(place?.lineText ? renderExcerpt({ ...place, column: (place.compiledAs ?? place).column }, place.length) : []),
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
