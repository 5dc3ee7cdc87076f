// Times large programs from source to first result under several OpenCL implementations in turn. The
// first one also builds each at a tenth of the size, which shows how its time grows.

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { SHAPES } from "./build-shapes.ts";
import { CONTENDERS_HELP, type Contender, geometricMean, parseContenders, printRow } from "./contenders.ts";
import type { BuildMeasurement } from "./measure-build.ts";

/** The exit status with which `timeout` says that it stopped a program. */
const TIMED_OUT = 124;

const command = new Command("npm run bench:build --")
  .argument("[contenders...]", CONTENDERS_HELP)
  .option("--only <names>", "shapes, separated by commas")
  .option("--lines <count>", "the size of each program", "20000")
  .option("--timeout <seconds>", "stop a build after so long, and count it as having taken that", "20")
  .parse();
const options = command.opts<{ only?: string; lines: string; timeout: string }>();
const contenders = parseContenders(command.args);
const [first, ...peers] = contenders;

/** There is no output if it failed or was stopped. */
type Outcome = Pick<BuildMeasurement, "milliseconds"> & Partial<BuildMeasurement>;

function measure({ name, prefix }: Contender, shape: string, lines: number): Outcome {
  const host = fileURLToPath(new URL("measure-build.js", import.meta.url));
  const words = [options.timeout, "env", ...prefix, process.execPath, host, shape, String(lines)];
  const { status, signal, stdout } = spawnSync("timeout", words, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (status === 0) return JSON.parse(stdout);
  if (status === TIMED_OUT) return { milliseconds: 1000 * Number(options.timeout) };
  console.error(`${shape} failed under ${name}: ${signal ?? `status ${status}`}`);
  process.exitCode = 1;
  return { milliseconds: Number.NaN };
}

function spell(figure: number, digits: number, { output }: Outcome): string {
  return Number.isNaN(figure) ? "failed" : `${output ? "" : ">"}${figure.toFixed(digits)}`;
}

printRow("shape", [
  "a tenth, ms",
  ...contenders.map(({ name }) => `${name} ms`),
  ...peers.map(({ name }) => `vs ${name}`),
]);
const allRatios: number[][] = [];
for (const shape of options.only?.split(",") ?? Object.keys(SHAPES)) {
  const tenth = measure(first, shape, Math.ceil(Number(options.lines) / 10));
  const [own, ...others] = contenders.map((contender) => measure(contender, shape, Number(options.lines)));
  const ratios = others.map(({ milliseconds }) => milliseconds / own.milliseconds);
  allRatios.push(ratios);
  printRow(shape, [
    ...[tenth, own, ...others].map((outcome) => spell(outcome.milliseconds, 0, outcome)),
    ...ratios.map((ratio, i) => spell(ratio, 2, others[i])),
  ]);
  for (const [i, { output }] of others.entries()) {
    if (!output || !own.output || output.join() === own.output.join()) continue;
    console.error(`${shape}: the output differs from that of ${peers[i].name}`);
    process.exitCode = 1;
  }
}
const geomeans = peers.map((_, i) => geometricMean(allRatios.map((row) => row[i])).toFixed(2));
printRow("geomean", ["", ...contenders.map(() => ""), ...geomeans]);
