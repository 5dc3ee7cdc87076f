// What `cleat check` and `cleat sim` have in common: the options, the outputs, and the verdict at the end.

import { accessSync, constants, mkdirSync, statSync } from "node:fs";
import { basename } from "node:path";
import { isatty } from "node:tty";
import { Outputs } from "../../icd/reports/outputs.ts";
import { SourceRoot } from "../../icd/sources/source-root.ts";
import { type Ending, statusOf } from "../../launcher/host-program.ts";
import { EXIT_FAILURE, stderr } from "../../os/node/output.ts";
import { readSourceFile } from "../../os/node/source-files.ts";
import {
  checkOption,
  checkSettingsFromEnvironment,
  type ExitPolicy,
  exitPolicyFromEnvironment,
} from "../../platform/check-options.ts";
import { defined } from "../../support/assert.ts";
import { messageOf } from "../../support/message-of.ts";
import { printable } from "../../support/render.ts";
import { COUNTER, type Counters } from "../../tools/check/coverage.ts";
import type { CheckSettings } from "../../tools/check/settings.ts";
import type { Tallied } from "../../tools/report/tally.ts";
import { describeCoverage } from "./status-line.ts";

export class CheckRun {
  readonly settings: CheckSettings;
  readonly policy: ExitPolicy;
  readonly root: SourceRoot;
  /** The text of the suppressions file. */
  readonly rules: string;
  private readonly outputs: Outputs;
  private readonly usedRules = new Set<string | undefined>();

  /** Throws if an option is wrong, before it touches any output. `words` are the program or the `.sim` file. */
  constructor(words: readonly string[]) {
    const { env } = process;
    const path = checkOption(env, "suppressions");
    this.rules = path === undefined ? "" : readSourceFile(path);
    this.settings = checkSettingsFromEnvironment(env, () => this.rules);
    this.policy = exitPolicyFromEnvironment(env);
    const folder = defined(checkOption(env, "source-root"));
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`--source-root '${folder}' is not a folder`);
    this.root = new SourceRoot(folder);
    const captures = checkOption(env, "capture");
    if (captures !== undefined) prepareCaptureFolder(captures);
    const files = words.filter(isFile).flatMap((word) => this.root.relativePathOf(word) ?? []);
    this.outputs = new Outputs(env, files[0] ?? basename(words[0]));
  }

  readonly add = (finding: Tallied): void => {
    this.usedRules.add(finding.suppressedBy?.origin);
    this.outputs.add(finding);
  };

  /** Writes the summary and the files. Gives how the command is to end, from how the program did. */
  finish(ending: Ending, counters: Counters): Ending {
    const hasFindings = this.outputs.findings.length > 0;
    const emptyReason = this.whyNothingWasChecked(counters);
    const error = emptyReason && `nothing was checked: ${emptyReason}`;
    const verdict = hasFindings ? this.policy.exitStatus : error ? EXIT_FAILURE : 0;
    const result = ending === 0 ? verdict : ending;
    const unused = (this.settings.suppressions ?? []).filter(
      ({ origin, isBuiltIn }) => !isBuiltIn && !this.usedRules.has(origin),
    );
    const notes = unused.map(({ origin }) => `${origin}: this suppression matched nothing`);
    this.outputs.finish({ exitStatus: statusOf(result), error, notes });

    const { log } = this.outputs;
    const line = (text: string): string => `cleat: ${printable(text)}\n`;
    if (error) for (const output of new Set([log, stderr])) output.write(line(error));
    // A clean run stays silent, except to a person.
    if (hasFindings) log.write(notes.map(line).join(""));
    else if (isatty(2)) stderr.write(notes.map(line).join(""));
    if (isatty(2) && !error) stderr.write(line(`${describeCoverage(counters)}${hasFindings ? "" : "; no findings"}`));
    return result;
  }

  private whyNothingWasChecked(counters: Counters): string | undefined {
    if (counters[COUNTER.CONTEXTS] === 0) return "no process used Cleat";
    if (counters[COUNTER.CHECKED] + counters[COUNTER.RUNNING] > 0) return undefined;
    const launches = counters[COUNTER.LAUNCHES];
    if (launches === 0 && counters[COUNTER.FAILED_BUILDS] > 0) return "a build failed, and no kernel was launched";
    const filters = (["kernel", "launch"] as const).flatMap((name) => {
      const value = checkOption(process.env, name);
      return value === undefined ? [] : [`--${name} ${value}`];
    });
    return filters.length > 0 ? `${filters.join(" ")} matched no launch, out of ${launches}` : undefined;
  }
}

function prepareCaptureFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
    accessSync(path, constants.W_OK);
  } catch (error) {
    throw new Error(`cannot write captures in '${path}': ${messageOf(error)}`);
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
