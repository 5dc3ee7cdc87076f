// Where findings end up: standard error or a log, and the JSON, SARIF and suppressions files.

import { type Output, stderr } from "../../os/node/output.ts";
import { checkOption } from "../../platform/check-options.ts";
import type { Environment } from "../../platform/options.ts";
import { renderJsonLines } from "../../tools/report/json.ts";
import { renderSarif, type SarifRun } from "../../tools/report/sarif.ts";
import { renderSuppressions } from "../../tools/report/suppressions.ts";
import { type Tallied, Tally } from "../../tools/report/tally.ts";
import { renderFinding, renderSummary } from "../../tools/report/text.ts";
import { openForRank } from "./mpi-rank.ts";

/** Rewriting the files for every finding takes quadratic time, so beyond this many it is done in steps of 1/16. */
const MAX_EAGER_FINDINGS = 256;

export type Verdict = Pick<SarifRun, "exitStatus" | "error" | "notes">;

export class Outputs {
  readonly log: Output;
  private readonly files: readonly (readonly [Output | undefined, (verdict: Verdict) => string])[];
  private readonly tally = new Tally();
  private newCount = 0;
  private savedCount = 0;

  /** Creates every file at once, so that a wrong path is known before the program runs. */
  constructor(environment: Environment, fallbackFile: string) {
    const paths = (["log", "json", "sarif", "gen-suppressions"] as const).map((name) => checkOption(environment, name));
    const [log = stderr, json, sarif, rules] = openForRank(paths, environment);
    this.log = log;
    this.files = [
      [json, () => renderJsonLines(this.findings)],
      [sarif, (verdict) => renderSarif({ findings: this.tally.findings, fallbackFile, ...verdict })],
      [rules, () => renderSuppressions(this.findings)],
    ];
  }

  /** Those that are not suppressed. */
  get findings(): Tallied[] {
    return this.tally.findings.filter(({ suppressedBy }) => !suppressedBy);
  }

  /** A new finding is in every output when this returns. An object may yet be released, so leaks wait for the end. */
  add(finding: Tallied): void {
    if (!this.tally.add(finding) || !isImmediate(finding)) return;
    this.log.write(renderFinding(finding));
    if (++this.newCount > MAX_EAGER_FINDINGS && this.newCount < this.savedCount * (17 / 16)) return;
    this.savedCount = this.newCount;
    this.save();
  }

  /** A pipe is written only once, at the end. */
  save(): void {
    for (const [file, render] of this.files) if (file?.isRewritable) file.save(render({}));
  }

  finish(verdict: Verdict): void {
    const { findings } = this;
    for (const finding of findings) if (finding.kind === "leak") this.log.write(renderFinding(finding));
    this.log.write(renderSummary(findings));
    for (const [file, render] of this.files) file?.save(render(verdict));
  }
}

/** Whether it is reported, and fails a test, at the moment when it is found. */
export function isImmediate({ kind, suppressedBy }: Tallied): boolean {
  return kind !== "leak" && !suppressedBy;
}
