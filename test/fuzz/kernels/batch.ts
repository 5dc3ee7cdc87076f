// Runs a range of seeds in this process, for run.ts, to which it posts each outcome.

import { compareCheckers } from "../checks/compare.ts";
import { generateCheckCase } from "../checks/generate.ts";
import { compare } from "./compare.ts";
import { generateCase } from "./generator/generate.ts";
import { peerRunner } from "./peer.ts";
import { arm64RunnersFor, gpuRunners, quickRunnersFor, runnersFor } from "./runners.ts";

export interface Settings {
  /** Larger kernels, each run as a user's kernel is. */
  readonly isFull: boolean;
  readonly isQuick: boolean;
  readonly shrinks: boolean;
  readonly asksPeer: boolean;
  readonly emulatesArm64: boolean;
  readonly usesGpu: boolean;
}

export interface Outcome {
  readonly seed: number;
  /** What it is counted under in the totals. */
  readonly labels: readonly string[];
  readonly failure?: string;
}

export async function runCheckBatch(first: number, end: number): Promise<void> {
  for (let seed = first; seed < end; seed++) {
    const { failure, labels } = await compareCheckers(generateCheckCase(seed), seed);
    await post({ seed, labels, failure });
  }
}

function post(outcome: Outcome): Promise<unknown> {
  return new Promise((resolve) => process.send(outcome, resolve));
}

export async function runBatch(first: number, end: number, settings: Settings): Promise<void> {
  const { isFull, isQuick, shrinks, asksPeer, emulatesArm64, usesGpu } = settings;
  for (let seed = first; seed < end; seed++) {
    const fuzzCase = generateCase(seed, isFull);
    const own = emulatesArm64 ? arm64RunnersFor(seed) : isQuick ? quickRunnersFor(seed) : runnersFor(seed, isFull);
    const others = asksPeer ? [own[0], peerRunner] : usesGpu && gpuRunners();
    const runners = others ? (fuzzCase.isPortable ? others : []) : own;
    const failure = await compare(fuzzCase, runners, shrinks);
    await post({ seed, labels: runners.map(({ name }) => name), failure });
  }
}
