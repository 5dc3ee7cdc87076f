// Where findings end up: standard error or a log, and the JSON and SARIF files.

import { closeSync, openSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import type { Finding } from "../../diagnostics/finding.ts";
import { messageOf } from "../../diagnostics/message-of.ts";
import { checkOption } from "../../platform/check-options.ts";
import type { OclgrindSettings } from "../../platform/oclgrind-options.ts";
import type { Environment } from "../../platform/options.ts";
import { renderJsonLines } from "../../tools/check/report/json.ts";
import { renderLikeOclgrind } from "../../tools/check/report/oclgrind.ts";
import { renderSarif } from "../../tools/check/report/sarif.ts";
import { renderFinding, renderSummary } from "../../tools/check/report/text.ts";
import { placeKey, type Tallied, Tally } from "../../tools/check/tally.ts";
import { pathForRank } from "../mpi-rank.ts";

export const STDOUT = 1;
export const STDERR = 2;

const OCLGRIND_MAX_ERRORS = 1000;

/** Writes all of it before it returns, even to a full pipe that someone has made non-blocking. */
export function writeNow(descriptor: number, text: string | Uint8Array): void {
  const bytes = typeof text === "string" ? Buffer.from(text) : text;
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(descriptor, bytes, done);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "EPIPE") return;
      if (code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export function readText(path: string): string {
  return explained(`read '${path}'`, () => readFileSync(path, "utf8"));
}

export function writeText(path: string, text: string): void {
  explained(`write '${path}'`, () => writeFileSync(path, text));
}

function explained<T>(action: string, act: () => T): T {
  try {
    return act();
  } catch (error) {
    throw new Error(`cannot ${action}: ${messageOf(error)}`);
  }
}

export class Outputs {
  private readonly environment: Environment;
  private readonly log: number;
  private readonly shown = new Set<string>();

  /** Creates every file at once, so that a wrong path is known before the program runs. */
  constructor(environment: Environment) {
    this.environment = environment;
    const log = this.pathOf("log");
    this.log = log === undefined ? STDERR : explained(`write '${log}'`, () => openSync(log, "w"));
    for (const [path] of this.files()) closeSync(explained(`write '${path}'`, () => openSync(path, "w")));
  }

  /** Reports the findings that are new. An object may yet be released, so leaks wait for the end. */
  show(findings: readonly Tallied[], isFinal = false): void {
    for (const finding of findings) {
      const key = placeKey(finding);
      if (this.shown.has(key) || (finding.kind === "leak" && !isFinal)) continue;
      this.shown.add(key);
      writeNow(this.log, renderFinding(finding));
    }
  }

  save(findings: readonly Tallied[]): void {
    for (const [path, render] of this.files())
      explained(`write '${path}'`, () => writeFileSync(path, render(findings)));
  }

  finish(findings: readonly Tallied[]): void {
    this.show(findings, true);
    writeNow(this.log, renderSummary(findings));
    this.save(findings);
  }

  private pathOf(name: "log" | "json" | "sarif"): string | undefined {
    const path = checkOption(this.environment, name);
    return path && pathForRank(path, this.environment);
  }

  private files(): [string, (findings: readonly Tallied[]) => string][] {
    return (["json", "sarif"] as const).flatMap((name) => {
      const path = this.pathOf(name);
      return path === undefined ? [] : [[path, name === "json" ? renderJsonLines : renderSarif]];
    });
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

export function reportLikeOclgrind({ log, maxErrors }: OclgrindSettings): (finding: Finding) => void {
  const seen = new Set<string>();
  const tally = new Tally();
  let descriptor = STDERR;
  let errors = 0;
  try {
    // Appending lets the processes of one run share a log, which the stand-in has emptied.
    if (log !== undefined) descriptor = openSync(log, "a");
  } catch {
    writeNow(STDERR, `Oclgrind: Unable to open log file '${log}'\n`);
  }
  const cap = maxErrors ?? OCLGRIND_MAX_ERRORS;
  return (finding) => {
    if (finding.call) return writeNow(STDERR, renderLikeOclgrind(finding));
    if (errors > cap) return;
    // `x[i] += 1` is both a read and a write, and a script may search for either wording.
    tally.add(finding);
    const key = `${tally.keyOf(finding)}\n${finding.message.replace(/0x[\da-f]+|\d+/g, "")}`;
    const isNew = !seen.has(key);
    seen.add(key);
    if (isNew && errors < cap) writeNow(descriptor, renderLikeOclgrind(finding));
    // A user's cap counts every access, as in Oclgrind. The default must not let one place hide the rest.
    errors += maxErrors === undefined ? Number(isNew) : finding.count;
    if (errors > cap) writeNow(descriptor, `\nOclgrind: ${cap} errors generated - suppressing further errors\n\n`);
  };
}
