// Runs each workload under several OpenCL implementations in turn, and prints how the first one's
// speed compares with the others'. Its output must agree with theirs.

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { Command, Option } from "commander";
import { CONTENDERS_HELP, geometricMean, parseContenders, printRow } from "./contenders.ts";
import type { Measurement } from "./measure.ts";
import { WORKLOADS } from "./workloads.ts";

/** Rounding may differ, and can tip a comparison, so a few elements may be quite unlike. */
const TOLERANCE = 1e-3;
const MAX_UNLIKE = 0.01;

const command = new Command("npm run bench --")
  .argument("[contenders...]", CONTENDERS_HELP)
  .option("--only <names>", "workloads, separated by commas")
  .addOption(
    new Option("--device <type>", "what to run on, and size the work for").choices(["cpu", "gpu"]).default("cpu"),
  )
  .option("--rounds <count>", "times to run each, keeping the median", "1")
  .parse();
const options = command.opts<{ only?: string; rounds: string; device: string }>();
const contenders = parseContenders(command.args);

function measure(prefix: readonly string[], workload: string): Measurement {
  const host = fileURLToPath(new URL("measure.js", import.meta.url));
  const words = [...prefix, process.execPath, host, "bench/kernels", workload, options.device];
  const { status, signal, stdout } = spawnSync("env", words, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (status === 0) return JSON.parse(stdout);
  console.error(`${workload} failed under '${prefix.join(" ")}': ${signal ?? `status ${status}`}`);
  process.exitCode = 1;
  return { milliseconds: Number.NaN, sample: [] };
}

function agree(a: readonly number[], b: readonly number[]): boolean {
  const unlike = a.filter((value, i) => {
    const allowed = Number.isInteger(value) && Number.isInteger(b[i]) ? 0 : TOLERANCE * Math.max(1, Math.abs(value));
    return !(Math.abs(value - b[i]) <= allowed);
  });
  return unlike.length <= MAX_UNLIKE * a.length;
}

const peers = contenders.slice(1);
printRow("workload", [...contenders.map(({ name }) => `${name} ms`), ...peers.map(({ name }) => `vs ${name}`)]);
const allRatios: number[][] = [];
for (const workload of options.only?.split(",") ?? Object.keys(WORKLOADS)) {
  const rounds = Array.from({ length: Number(options.rounds) }, () =>
    contenders.map(({ prefix }) => measure(prefix, workload)),
  );
  const times = contenders.map(
    (_, i) => rounds.map((round) => round[i].milliseconds).sort((a, b) => a - b)[rounds.length >> 1],
  );
  const ratios = times.slice(1).map((time) => time / times[0]);
  allRatios.push(ratios);
  printRow(
    workload,
    [...times, ...ratios].map((figure) => figure.toFixed(2)),
  );
  for (const [i, { name }] of peers.entries()) {
    if (Number.isNaN(ratios[i]) || agree(rounds[0][0].sample, rounds[0][i + 1].sample)) continue;
    console.error(`${workload}: the output differs from that of ${name}`);
    process.exitCode = 1;
  }
}
const geomeans = peers.map((_, i) => geometricMean(allRatios.map((row) => row[i])));
printRow("geomean", [...contenders.map(() => ""), ...geomeans.map((mean) => mean.toFixed(2))]);
