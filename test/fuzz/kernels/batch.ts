// Runs a range of seeds in this process, for run.ts, to which it posts each outcome.

import { compare } from "./compare.ts";
import { generateCase } from "./generator/generate.ts";
import { peerRunner } from "./peer.ts";
import { arm64RunnersFor, runnersFor } from "./runners.ts";

export interface Settings {
  /** Larger kernels, each run as a user's kernel is. */
  readonly isFull: boolean;
  readonly shrinks: boolean;
  readonly asksPeer: boolean;
  readonly emulatesArm64: boolean;
}

export interface Outcome {
  readonly seed: number;
  readonly runners: readonly string[];
  readonly failure?: string;
}

export async function runBatch(first: number, end: number, settings: Settings): Promise<void> {
  const { isFull, shrinks, asksPeer, emulatesArm64 } = settings;
  for (let seed = first; seed < end; seed++) {
    const fuzzCase = generateCase(seed, isFull);
    const own = emulatesArm64 ? arm64RunnersFor(seed) : runnersFor(seed, isFull);
    const runners = asksPeer ? (fuzzCase.isPortable ? [own[0], peerRunner] : []) : own;
    const failure = await compare(fuzzCase, runners, shrinks);
    const outcome: Outcome = { seed, runners: runners.map(({ name }) => name), failure };
    await new Promise((resolve) => process.send(outcome, resolve));
  }
}
