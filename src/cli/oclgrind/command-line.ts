// What the two stand-ins for Oclgrind share. Its grammar is its own: a value is always the next word,
// nothing is bundled, and each flag only sets a variable.

import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { version } from "../../../package.json";
import { isStream, stderr, stdout } from "../../os/node/output.ts";
import { claimOutput, protectInputs } from "../../os/node/protected-files.ts";
import {
  OCLGRIND_FLAGS,
  type OclgrindFlag,
  type OclgrindSettings,
  oclgrindSettings,
} from "../../platform/oclgrind-options.ts";
import { OptionError } from "../../platform/options.ts";
import { messageOf } from "../../support/message-of.ts";

export interface StandIn {
  readonly name: string;
  /** What follows the options in its usage. */
  readonly operands: string;
  /** If not, the first word that is no option ends them. */
  readonly takesLaterOptions: boolean;
  readonly ownFlags: Readonly<Record<string, OclgrindFlag>>;
  run(operands: readonly string[], settings: OclgrindSettings): Promise<void>;
}

/** What a shell shows when Oclgrind aborts, which it does for a wrong value. */
const EXIT_ABORTED = 134;

/** Any other failure exits with 1, as Oclgrind's do. */
export function runStandIn(standIn: StandIn): void {
  start(standIn, process.argv.slice(2)).catch((error: unknown) => {
    stderr.write(`${messageOf(error)}\n`);
    process.exitCode = error instanceof OptionError ? EXIT_ABORTED : 1;
  });
}

async function start(standIn: StandIn, words: string[]): Promise<void> {
  const flags = Object.entries({ ...OCLGRIND_FLAGS, ...standIn.ownFlags });
  const operands: string[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const flag = flags.find(([long, { short }]) => word === long || word === short)?.[1];
    if (!word.startsWith("-")) operands.push(word, ...(standIn.takesLaterOptions ? [] : words.splice(0)));
    else if (word === "-h" || word === "--help") return stdout.write(usage(standIn, flags));
    else if (word === "-v" || word === "--version")
      return stdout.write(`\nOclgrind 21.10\n\nCleat ${version} stands in for it.\n\n`);
    else if (!flag) throw new Error(`Unrecognised option '${word}'`);
    else if (flag.placeholder && words.length === 0) throw new Error(`Missing argument to ${word}`);
    else process.env[`OCLGRIND_${flag.variable}`] = flag.placeholder ? words.shift() : "1";
  }
  if (operands.length === 0) {
    stdout.write(usage(standIn, flags));
    process.exitCode = 1;
    return;
  }
  for (const [long, { variable, ignored }] of flags) {
    const isSet = (process.env[`OCLGRIND_${variable}`] || "0") !== "0";
    if (ignored && isSet) stderr.write(`${standIn.name}: ${long} has no effect: ${ignored}\n`);
  }
  protectInputs(operands);
  emptyLog();
  return standIn.run(operands, oclgrindSettings(process.env));
}

function emptyLog(): void {
  if (!process.env.OCLGRIND_LOG || isStream(process.env.OCLGRIND_LOG)) return;
  process.env.OCLGRIND_LOG = resolve(process.env.OCLGRIND_LOG);
  try {
    claimOutput(process.env.OCLGRIND_LOG);
  } catch (error) {
    throw new Error(`Oclgrind: Unable to open log file '${process.env.OCLGRIND_LOG}': ${messageOf(error)}`);
  }
  try {
    writeFileSync(process.env.OCLGRIND_LOG, "");
  } catch {
    // Whoever comes to write to it says so, and uses standard error.
  }
}

function usage({ name, operands }: StandIn, flags: readonly [string, OclgrindFlag][]): string {
  const rows = flags.map(
    ([long, { short, placeholder = "", description }]) =>
      `  ${`${short ? `${short}, ` : ""}${long} ${placeholder}`.padEnd(30)}${description}\n`,
  );
  return `Usage: ${name} [OPTIONS] ${operands}\n       ${name} [--help | --version]\n\nOptions:\n${rows.join("")}`;
}
