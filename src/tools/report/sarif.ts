// Findings as a SARIF 2.1.0 log, which code review services show on the lines concerned.

import { version } from "../../../package.json";
import type { SourcePlace } from "../../support/finding.ts";
import type { Tallied } from "./tally.ts";
import { describeRanks } from "./text.ts";

export function renderSarif(findings: readonly Tallied[]): string {
  const rules = [...new Set(findings.map(({ kind }) => kind))];
  const results = findings.map((finding) => ({
    ruleId: finding.kind,
    ruleIndex: rules.indexOf(finding.kind),
    level: finding.severity,
    message: {
      text: `${finding.message}: ${finding.description}${finding.ranks ? ` (${describeRanks(finding.ranks)})` : ""}`,
    },
    properties: finding.ranks && { ranks: finding.ranks },
    occurrenceCount: finding.count,
    locations: finding.stack.slice(0, 1).map(locationOf),
    relatedLocations: finding.related.map(({ description, stack: [place] }, id) => ({
      id,
      message: { text: description },
      ...(place && locationOf(place)),
    })),
    stacks:
      finding.stack.length > 1 ? [{ frames: finding.stack.map((place) => ({ location: locationOf(place) })) }] : [],
  }));
  const driver = { name: "Cleat", semanticVersion: version, rules: rules.map((id) => ({ id })) };
  const runs = [{ tool: { driver }, columnKind: "utf16CodeUnits", results }];
  return `${JSON.stringify({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs }, null, 2)}\n`;
}

function locationOf({ file, line, column, length, lineText, functionName }: SourcePlace): object {
  const path = file.split(/[/\\]/).map(encodeURIComponent).join("/");
  // `#line 0` is legal, but SARIF counts from 1.
  const startLine = Math.max(1, line);
  return {
    physicalLocation: {
      artifactLocation: { uri: path.startsWith("/") ? `file://${path}` : path },
      region: { startLine, startColumn: column, endColumn: column + length },
      contextRegion: { startLine, snippet: { text: lineText } },
    },
    logicalLocations: [{ name: functionName, kind: "function" }],
  };
}
