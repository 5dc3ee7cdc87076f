// Where findings end up: standard error or a log, and the JSON and SARIF files.

import { type Output, stderr } from "../../os/node/output.ts";
import { type CheckOptionName, checkOption } from "../../platform/check-options.ts";
import type { Environment } from "../../platform/options.ts";
import { renderJsonLines } from "../../tools/report/json.ts";
import { renderSarif } from "../../tools/report/sarif.ts";
import { placeKey, type Tallied, Tally } from "../../tools/report/tally.ts";
import { renderFinding, renderSummary } from "../../tools/report/text.ts";
import { openForRank } from "./mpi-rank.ts";

export class Outputs {
  private readonly log: Output;
  private readonly json: Output | undefined;
  private readonly sarif: Output | undefined;
  private readonly shown = new Set<string>();

  /** Creates every file at once, so that a wrong path is known before the program runs. */
  constructor(environment: Environment) {
    const open = (name: CheckOptionName): Output | undefined =>
      openForRank(checkOption(environment, name), environment);
    this.log = open("log") ?? stderr;
    this.json = open("json");
    this.sarif = open("sarif");
  }

  /** Reports the findings that are new. An object may yet be released, so leaks wait for the end. */
  show(findings: readonly Tallied[], isFinal = false): void {
    for (const finding of findings) {
      const key = placeKey(finding);
      if (this.shown.has(key) || (finding.kind === "leak" && !isFinal)) continue;
      this.shown.add(key);
      this.log.write(renderFinding(finding));
    }
  }

  save(findings: readonly Tallied[]): void {
    this.json?.save(renderJsonLines(findings));
    this.sarif?.save(renderSarif(findings));
  }

  finish(findings: readonly Tallied[]): void {
    this.show(findings, true);
    this.log.write(renderSummary(findings));
    this.save(findings);
  }
}

/** For a program that loads the ICD directly. Nothing runs at its end, so the files are kept up to date. */
export function reportDirectly(environment: Environment): (finding: Tallied) => void {
  const outputs = new Outputs(environment);
  const tally = new Tally();
  outputs.save([]);
  return (finding) => {
    if (tally.add(finding)) outputs.show([finding]);
    outputs.save(tally.findings);
  };
}
