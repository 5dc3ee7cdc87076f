// Where findings end up: standard error or a log, and the JSON and SARIF files.

import type { Finding } from "../../diagnostics/finding.ts";
import { Output, stderr } from "../../host/output.ts";
import { type CheckOptionName, checkOption } from "../../platform/check-options.ts";
import type { OclgrindSettings } from "../../platform/oclgrind-options.ts";
import type { Environment } from "../../platform/options.ts";
import { renderJsonLines } from "../../tools/check/report/json.ts";
import { renderLikeOclgrind } from "../../tools/check/report/oclgrind.ts";
import { renderSarif } from "../../tools/check/report/sarif.ts";
import { renderFinding, renderSummary } from "../../tools/check/report/text.ts";
import { placeKey, type Tallied, Tally } from "../../tools/check/tally.ts";
import { openForRank } from "../mpi-rank.ts";

const OCLGRIND_MAX_ERRORS = 1000;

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

/** `print` writes to the standard output of the program that is checked. */
export function reportLikeOclgrind(
  { log, maxErrors }: OclgrindSettings,
  print: (text: string) => void,
): (finding: Finding) => void {
  const seen = new Set<string>();
  const tally = new Tally();
  const output = openOclgrindLog(log, print);
  let errors = 0;
  const cap = maxErrors ?? OCLGRIND_MAX_ERRORS;
  return (finding) => {
    if (finding.call) return stderr.write(renderLikeOclgrind(finding));
    if (errors > cap) return;
    // `x[i] += 1` is both a read and a write, and a script may search for either wording.
    tally.add(finding);
    const key = `${tally.keyOf(finding)}\n${finding.message.replace(/0x[\da-f]+|\d+/g, "")}`;
    const isNew = !seen.has(key);
    seen.add(key);
    if (isNew && errors < cap) output.write(renderLikeOclgrind(finding));
    // A user's cap counts every access, as in Oclgrind. The default must not let one place hide the rest.
    errors += maxErrors === undefined ? Number(isNew) : finding.count;
    if (errors > cap) output.write(`\nOclgrind: ${cap} errors generated - suppressing further errors\n\n`);
  };
}

function openOclgrindLog(path: string | undefined, print: (text: string) => void): { write(text: string): void } {
  if (path === "/dev/stdout") return { write: print };
  try {
    // Appending lets the processes of one run share a log, which the stand-in has emptied.
    return path === undefined ? stderr : Output.open(path, "a");
  } catch {
    stderr.write(`Oclgrind: Unable to open log file '${path}'\n`);
    return stderr;
  }
}
