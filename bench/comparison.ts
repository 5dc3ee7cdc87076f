// Runs each workload under several OpenCL implementations in turn, and prints how the first one's speed compares with
// the others'. Its output must agree with theirs.

import { spawnSync } from "node:child_process";
import { Command } from "commander";
import { CONTENDERS_HELP, type Contender, geometricMean, parseContenders, printRow } from "./contenders.ts";

export interface Measurement {
  readonly milliseconds: number;
  readonly sample: readonly number[];
}

/** Rounding may differ, and can tip a comparison, so a few elements may be quite unlike. */
const TOLERANCE = 1e-3;
const MAX_UNLIKE = 0.01;

export function comparisonCommand(name: string): Command {
  return new Command(name)
    .argument("[contenders...]", CONTENDERS_HELP)
    .option("--only <names>", "workloads, separated by commas")
    .option("--rounds <count>", "times to run each, keeping the median", "1");
}

/** Runs `env` with these words, for a host program that prints its measurement as JSON. Undefined if it fails. */
export function runHost(words: readonly string[]): Measurement | undefined {
  const { status, signal, stdout } = spawnSync("env", words, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (status === 0) return JSON.parse(stdout);
  console.error(`'${words.join(" ")}' failed: ${signal ?? `status ${status}`}`);
  process.exitCode = 1;
  return undefined;
}

/** `command` is from `comparisonCommand`, and has parsed its arguments. */
export function compare(
  command: Command,
  workloads: readonly string[],
  measure: (contender: Contender, workload: string) => Measurement | undefined,
): void {
  const { only, rounds: roundCount } = command.opts<{ only?: string; rounds: string }>();
  const chosen = only?.split(",") ?? workloads;
  const unknown = chosen.find((workload) => !workloads.includes(workload));
  if (unknown !== undefined) command.error(`there is no workload '${unknown}'; choose from ${workloads.join(", ")}`);
  const contenders = parseContenders(command.args);
  const peers = contenders.slice(1);

  printRow("workload", [...contenders.map(({ name }) => `${name} ms`), ...peers.map(({ name }) => `vs ${name}`)]);
  const allRatios = chosen.map((workload) => {
    const rounds = Array.from({ length: Number(roundCount) }, () => contenders.map((each) => measure(each, workload)));
    const times = contenders.map((_, i) => median(rounds.map((round) => round[i]?.milliseconds ?? Number.NaN)));
    const ratios = times.slice(1).map((time) => time / times[0]);
    printRow(
      workload,
      [...times, ...ratios].map((figure) => figure.toFixed(2)),
    );
    const [own, ...others] = rounds[0];
    for (const [i, other] of others.entries()) {
      if (!own || !other || agree(own.sample, other.sample)) continue;
      console.error(`${workload}: the output differs from that of ${peers[i].name}`);
      process.exitCode = 1;
    }
    return ratios;
  });
  const geomeans = peers.map((_, i) => geometricMean(allRatios.map((row) => row[i])));
  printRow("geomean", [...contenders.map(() => ""), ...geomeans.map((mean) => mean.toFixed(2))]);
}

/** NaN if any run failed. */
function median(times: readonly number[]): number {
  return times.some(Number.isNaN) ? Number.NaN : times.toSorted((a, b) => a - b)[times.length >> 1];
}

function agree(a: readonly number[], b: readonly number[]): boolean {
  const unlike = a.filter((value, i) => {
    const allowed = Number.isInteger(value) && Number.isInteger(b[i]) ? 0 : TOLERANCE * Math.max(1, Math.abs(value));
    return !(Math.abs(value - b[i]) <= allowed);
  });
  return unlike.length <= MAX_UNLIKE * a.length;
}
