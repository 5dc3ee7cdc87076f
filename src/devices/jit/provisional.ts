// When a kernel runs on provisional code: baseline code that is used only because optimising may never pay. It compiles
// in about a fifth of the time and runs 3 to 20 times slower, and most kernels of a test suite or a library have
// finished their work before the optimiser would have.
//
// Giving it up is the ski-rental problem: wait for optimised code once the provisional code has run for as long as
// that takes. A kernel that is launched again after the program has waited for results is most likely in the program's
// main loop, so each such step lowers the threshold, and a few of them remove it.

import { volume } from "../../ir/core/kernel.ts";
import type { Launch } from "../../runtime/device.ts";
import type { Integers } from "./launch-facts.ts";

/** With more work-items, even a kernel of a few instructions repays optimising. */
const MAX_ITEMS = 2 ** 22;
/** For a launch that cannot move to better code: bytes of a buffer, or iterations of a loop over all work-items. */
const MAX_UNSLICED_WORK = 2 ** 26;
/** The time of optimising, as a multiple of the baseline tier's. */
const OPTIMISING_COST = 5;
/** By the count of steps. Past the last, the threshold is at its minimum. */
const THRESHOLD_DIVISORS = [1, 2, 4, 32, 256];
/** A kernel's first slices fault in its buffers' pages, and so say little about the time of the rest. */
const MIN_EVIDENCE_NANOSECONDS = 10e6;
const MIN_THRESHOLD_NANOSECONDS = 1e6;

/** See `CpuRequest.maxProvisionalTrips`. Undefined if the launch may be too long for provisional code. */
export function maxProvisionalTrips(launch: Launch, integers: Integers, canBeSliced: boolean): number | undefined {
  const items = volume(launch.globalSize);
  if (items > MAX_ITEMS) return undefined;
  if (canBeSliced) return Infinity;
  const trips = MAX_UNSLICED_WORK / items;
  const hasLargeBuffer = launch.args.some((arg) => "memory" in arg && (arg.memory?.sizeBytes ?? 0) > MAX_UNSLICED_WORK);
  return hasLargeBuffer || integers.some((value = Infinity) => value > trips) ? undefined : trips;
}

/** What a kernel has done on provisional code. */
export class ProvisionalProfile {
  compileNanoseconds = 0;
  spentNanoseconds = 0;
  /** The launches that came after a wait. */
  steps = 0;
  private latestWaits: number | undefined;
  private readonly countWaits: () => number;

  constructor(countWaits: () => number) {
    this.countWaits = countWaits;
  }

  noteLaunch(): void {
    const waits = this.countWaits();
    if (waits !== (this.latestWaits ?? waits)) this.steps++;
    this.latestWaits = waits;
  }

  /** Whether optimising is due, given the expected time of the work at hand. */
  isOver(aheadNanoseconds: number): boolean {
    const { spentNanoseconds: spent } = this;
    const threshold = (this.compileNanoseconds * OPTIMISING_COST) / (THRESHOLD_DIVISORS[this.steps] ?? Infinity);
    return (
      spent + (spent < MIN_EVIDENCE_NANOSECONDS ? 0 : aheadNanoseconds) >=
      Math.max(MIN_THRESHOLD_NANOSECONDS, threshold)
    );
  }
}
