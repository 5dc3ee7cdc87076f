// Findings as a SARIF 2.1.0 log, which code review services show on the lines concerned. GitHub refuses a
// whole log if one result has no location, and shows only those in files of the repository.

import { version } from "../../../package.json";
import { type Occurrence, ownFrame, type SourcePlace } from "../../support/finding.ts";
import { fnv1a } from "../../support/fnv.ts";
import { RULES } from "./rules.ts";
import { isPlacedInHost, type Tallied } from "./tally.ts";
import { describeRanks } from "./text.ts";

export interface SarifRun {
  /** The suppressed ones too. */
  readonly findings: readonly Tallied[];
  /** For a finding with no line in the user's files: the program or its script, relative to the source root. */
  readonly fallbackFile: string;
  /** Absent while the program runs. */
  readonly exitStatus?: number;
  /** Why the run cannot be trusted, other than by a finding. */
  readonly error?: string;
  readonly notes?: readonly string[];
}

export function renderSarif(run: SarifRun): string {
  const { findings, fallbackFile } = run;
  const kinds = [...new Set(findings.map(({ kind }) => kind))];
  const rules = kinds.map((id) => {
    const [summary, help] = RULES[id];
    return { id, shortDescription: { text: summary }, fullDescription: { text: `${summary}.` }, help: { text: help } };
  });
  const fingerprintOf = createFingerprinter();
  const results = findings.map((finding) => ({
    ruleId: finding.kind,
    ruleIndex: kinds.indexOf(finding.kind),
    level: finding.severity,
    message: { text: messageOf(finding) },
    properties: finding.ranks && { ranks: finding.ranks },
    occurrenceCount: finding.count,
    partialFingerprints: { "cleatFinding/v1": fingerprintOf(finding) },
    suppressions: suppressionsOf(finding),
    locations: [locationOf(finding) ?? locationIn(fallbackFile, 1)],
    relatedLocations: finding.related.map((occurrence, id) => ({
      id,
      message: { text: escapeMessage(occurrence.description) },
      ...(locationOf(occurrence) ?? locationOf(finding) ?? locationIn(fallbackFile, 1)),
    })),
    stacks: stacksOf(finding),
  }));
  const tool = { driver: { name: "Cleat", semanticVersion: version, rules } };
  const runs = [{ tool, invocations: [invocationOf(run)], columnKind: "utf16CodeUnits", results }];
  return `${JSON.stringify({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs }, null, 2)}\n`;
}

function invocationOf({ findings, exitStatus, error, notes = [] }: SarifRun): object {
  const isComplete = !findings.some(({ kind, suppressedBy }) => kind === "incomplete" && !suppressedBy);
  const notify = (level: string, text: string): object => ({ level, message: { text: escapeMessage(text) } });
  return {
    executionSuccessful: isComplete && error === undefined,
    exitCode: exitStatus,
    toolExecutionNotifications: [
      ...(error ? [notify("error", error)] : []),
      ...notes.map((note) => notify("note", note)),
    ],
  };
}

function messageOf({ message, description, stack, kernel, ranks, hint }: Tallied): string {
  const place = stack.at(0);
  const source = place && !place.compiledAs ? ` (in kernel '${kernel}', at '${place.lineText.trim()}')` : "";
  return escapeMessage(
    `${message}: ${description}${source}${ranks ? ` (${describeRanks(ranks)})` : ""}${hint ? `. Hint: ${hint}` : ""}`,
  );
}

/** In a SARIF message, `[text](target)` is a link. */
function escapeMessage(text: string): string {
  return text.replace(/\[([^[\]]*)\](?=\()/g, "\\[$1\\]");
}

function suppressionsOf({ suppressedBy }: Tallied): object[] {
  if (!suppressedBy) return [];
  return [{ kind: suppressedBy.kind === "comment" ? "inSource" : "external", justification: suppressedBy.reason }];
}

/** Fingerprints leave out line numbers, so that an edit elsewhere keeps an alert. Equal ones are numbered. */
function createFingerprinter(): (finding: Tallied) => string {
  const counts = new Map<string, number>();
  return (finding) => {
    const place = finding.stack.at(0);
    const frame = isPlacedInHost(finding) ? ownFrame(finding) : undefined;
    const inKernel = [place?.file, place?.functionName, place?.lineText.replace(/\s/g, "")];
    const hash = fnv1a([finding.kind, finding.call?.name, ...inKernel, frame?.file, frame?.functionName].join("\n"));
    counts.set(hash, (counts.get(hash) ?? 0) + 1);
    return `${hash}:${counts.get(hash)}`;
  };
}

/** The innermost line that is in a file under the source root. */
function locationOf(occurrence: Occurrence): object | undefined {
  const place = occurrence.stack.find(({ compiledAs }) => compiledAs);
  if (place) return kernelLocation(place);
  const { file, module, line = 1, functionName } = ownFrame(occurrence) ?? {};
  const path = file ?? module;
  return isUnderRoot(path) ? locationIn(path, line, functionName) : undefined;
}

function stacksOf({ stack, host = [] }: Tallied): object[] {
  const locations = [
    ...stack.filter(({ compiledAs }) => compiledAs).map(kernelLocation),
    ...host.flatMap(({ file, line = 1, functionName }) =>
      isUnderRoot(file) ? [locationIn(file, line, functionName)] : [],
    ),
  ];
  return locations.length > 1 ? [{ frames: locations.map((location) => ({ location })) }] : [];
}

/** Python names the code of a notebook's cell or of `-c` in angle brackets. */
function isUnderRoot(path: string | undefined): path is string {
  return path !== undefined && !/^[/<]/.test(path);
}

function kernelLocation({ file, line, column, length, functionName }: SourcePlace): object {
  return locationIn(file, line, functionName, { startColumn: column, endColumn: column + length });
}

function locationIn(file: string, line: number, functionName?: string, columns: object = {}): object {
  return {
    physicalLocation: {
      artifactLocation: { uri: file.split(/[/\\]/).map(encodeURIComponent).join("/"), uriBaseId: "%SRCROOT%" },
      // `#line 0` is legal, but SARIF counts from 1.
      region: { startLine: Math.max(1, line), ...columns },
    },
    logicalLocations: functionName ? [{ name: functionName, kind: "function" }] : undefined,
  };
}
