// Runs a range of seeds in this process, for run.ts, to which it posts each outcome.

import { render } from "./code.ts";
import { compare } from "./compare.ts";
import { generateCase } from "./generate.ts";
import { peerRunner } from "./peer.ts";
import { runnersFor } from "./runners.ts";

export interface Settings {
  /** Larger kernels, each run as a user's kernel is. */
  readonly isFull: boolean;
  readonly shrinks: boolean;
  readonly asksPeer: boolean;
}

export interface Outcome {
  readonly seed: number;
  readonly runners: readonly string[];
  readonly failure?: string;
}

const SEEDS_PER_ROUND = 32;

export async function runBatch(first: number, end: number, { isFull, shrinks, asksPeer }: Settings): Promise<void> {
  for (let start = first; start < end; start += SEEDS_PER_ROUND) {
    const round = Array.from({ length: Math.min(SEEDS_PER_ROUND, end - start) }, (_, index) => {
      const seed = start + index;
      const fuzzCase = generateCase(seed, isFull);
      const own = runnersFor(seed, isFull);
      return { seed, fuzzCase, runners: asksPeer ? (fuzzCase.isPortable ? [own[0], peerRunner] : []) : own };
    });
    // A crash in a rehearsal is laid to the round's first seed. The process that follows finds the right one.
    for (const { fuzzCase, runners } of start === first ? [] : round) {
      for (const runner of runners) await runner.expect?.(render(fuzzCase.program), fuzzCase);
    }
    for (const { seed, fuzzCase, runners } of round) {
      const failure = await compare(fuzzCase, runners, shrinks);
      const outcome: Outcome = { seed, runners: runners.map(({ name }) => name), failure };
      await new Promise((resolve) => process.send(outcome, resolve));
    }
  }
}
