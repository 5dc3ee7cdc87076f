// `npm run fuzz`: runs any range of random kernels, and prints each failure and the totals.
// They run in a child process, so that a kernel that hangs or crashes is one more failure.

import { fork } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { describeCase } from "../checks/compare.ts";
import { generateCheckCase } from "../checks/generate.ts";
import { type Outcome, runBatch, runCheckBatch } from "./batch.ts";
import { render } from "./generator/code.ts";
import { generateCase } from "./generator/generate.ts";

const USAGE =
  "usage: npm run fuzz -- SEED | FIRST..END [--quick | --full] [--shrink] [--peer] [--checks] [--arm64] [--gpu] [--print]";
const PATIENCE_SECONDS = 300;
const PROGRESS_EVERY = 256;

const flag = { type: "boolean" } as const;
const { values, positionals } = parseArgs({
  options: { quick: flag, full: flag, shrink: flag, peer: flag, checks: flag, arm64: flag, gpu: flag, print: flag },
  allowPositionals: true,
});
const [first, end = first + 1] = (positionals[0] ?? "?").split("..").map(Number);
const totals: Record<string, number> = {};
let next = first;
let failures = 0;

function record({ seed, labels, failure }: Outcome): void {
  next = seed + 1;
  for (const name of labels) totals[name] = (totals[name] ?? 0) + 1;
  if (failure !== undefined) {
    failures++;
    console.log(`seed ${seed}, ${failure}`);
  }
  if (next % PROGRESS_EVERY === 0 && next < end) console.log(`${first}..${next}: ${failures} failed`);
}

async function supervise(): Promise<void> {
  let isStopping = false;
  while (next < end && !isStopping) {
    const flags = Object.keys(values).map((name) => `--${name}`);
    // The compiler makes much short-lived garbage.
    const child = fork(process.argv[1], [`${next}..${end}`, ...flags], {
      execArgv: ["--min-semi-space-size=64", "--max-semi-space-size=64"],
    });
    const stop = (): void => {
      isStopping = true;
      child.kill();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
    // Ticks and not the clock, so that suspending the job is not taken for a hang.
    let idleSeconds = 0;
    const watch = setInterval(() => ++idleSeconds > PATIENCE_SECONDS && !values.shrink && child.kill(), 1000);
    child.on("message", (outcome: Outcome) => {
      idleSeconds = 0;
      record(outcome);
    });
    const [status, signal] = await once(child, "close");
    clearInterval(watch);
    const failure = idleSeconds > PATIENCE_SECONDS ? "it hung" : `it ended with ${signal ?? status}`;
    if (next < end && !isStopping) record({ seed: next, labels: [], failure });
  }
  console.log(`${first}..${next}: ${failures} failed, ${JSON.stringify(totals)}`);
  process.exitCode = failures > 0 ? 1 : 0;
}

if (!Number.isInteger(first) || !Number.isInteger(end)) {
  console.error(USAGE);
  process.exitCode = 2;
} else if (values.print && values.checks) {
  console.log(describeCase(generateCheckCase(first)));
} else if (values.print) {
  const { program, ...launch } = generateCase(first, values.full);
  console.log(`// ${JSON.stringify(launch)}\n${render(program)}`);
} else if (process.send) {
  if (values.checks) await runCheckBatch(first, end);
  else
    await runBatch(first, end, {
      isFull: values.full,
      isQuick: values.quick,
      shrinks: values.shrink,
      asksPeer: values.peer,
      emulatesArm64: values.arm64,
      usesGpu: values.gpu,
    });
  process.exit();
} else {
  await supervise();
}
