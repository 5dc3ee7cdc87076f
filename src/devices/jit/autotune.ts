// Whether vector code beats scalar code can depend on the data: on how far the lanes' loops diverge,
// and on where their gathers lead. So a kernel that is in doubt tries both. In each chunk of a launch,
// a worker times a few groups with each code, side by side. Both give the same results.

import type { Probes, ProbeTimes } from "../wasm/job-ring.ts";

const PROBE_NANOSECONDS = 100_000;
/** Less than this is too little to judge by, and is carried over to the next launch. */
const ROUND_NANOSECONDS = 1e6;
const MAX_ROUNDS = 6;
/** Of the rival's time to the current's. In its first round the rival is cold, and groups may differ in their work. */
const RATIO = { hopeless: 2.5, worse: 1.2, better: 0.96, farBetter: 0.7 };

export type Verdict = "won" | "lost";

export class Trial {
  private currentNanoseconds = 0;
  private rivalNanoseconds = 0;
  private roundNanoseconds = 0;
  private rounds = 0;
  private launches = 0;

  /** The codes change places from launch to launch, so that each gets the same groups. */
  nextProbes(codeId: number, unitNanoseconds: number): Probes {
    const units = Math.ceil(PROBE_NANOSECONDS / Math.max(1, unitNanoseconds));
    return { codeId, units, rivalGoesFirst: this.launches++ % 2 === 1 };
  }

  /** Gives the rival's fate, once that is clear. */
  record({ currentNanoseconds, rivalNanoseconds }: ProbeTimes): Verdict | undefined {
    this.currentNanoseconds += currentNanoseconds;
    this.rivalNanoseconds += rivalNanoseconds;
    this.roundNanoseconds += currentNanoseconds + rivalNanoseconds;
    if (this.roundNanoseconds < ROUND_NANOSECONDS) return undefined;
    this.roundNanoseconds = 0;
    this.rounds++;
    const ratio = this.rivalNanoseconds / this.currentNanoseconds;
    if (this.rounds === MAX_ROUNDS) return ratio < RATIO.better ? "won" : "lost";
    if (this.rounds % 2 === 1) return ratio > RATIO.hopeless ? "lost" : undefined;
    return ratio < RATIO.farBetter ? "won" : ratio > RATIO.worse ? "lost" : undefined;
  }
}
