// How long the server spins for want of work, and whether it yields meanwhile. Yielding lets a host on
// the same core run. On a crowded machine it gives some other program a whole time slice instead,
// whereas a sleeper is woken at once; so after a yield has made work wait, the server does without
// for a while, and for longer if that soon happens again.

import type { Addon } from "../addon.ts";
import { YIELD } from "../protocol.ts";
import type { SharedFile } from "./shared-file.ts";

/** Long enough for a host thread that had gone to sleep to wake and call again. */
const SPIN_MICROSECONDS = 200;
/** While kernels run, spinning takes a core from a worker, so it only serves to catch short ones. */
const SPIN_BESIDE_KERNELS_MICROSECONDS = 50;
/** Waking two sleeping cores can take a millisecond, which matters beside any kernel shorter than this. */
const SPIN_BESIDE_GPU_MICROSECONDS = 100_000;
const SPIN_AFTER_GPU_MICROSECONDS = 10_000;
const CROWDED_SPIN_MICROSECONDS = 20;
const SLOW_YIELD_MICROSECONDS = 500;
const SHORTEST_CROWDED_MICROSECONDS = 250;
const LONGEST_CROWDED_MICROSECONDS = 128_000;

export class Spinner {
  /** In microseconds, as of the latest call. */
  now = 0;
  private readonly addon: Addon;
  private readonly controlAddress: number;
  private lastActive = 0;
  /** When the latest yield began, if it was slow. */
  private slowYieldStart: number | undefined;
  private crowdedPeriod = 0;
  private crowdedUntil = 0;

  constructor(file: SharedFile) {
    this.addon = file.addon;
    this.controlAddress = file.controlAddress;
  }

  /** Gives the time. */
  noteActivity(): number {
    this.now = this.addon.microseconds();
    this.lastActive = this.now;
    if (this.slowYieldStart !== undefined) this.noteSlowYield(this.slowYieldStart);
    return this.now;
  }

  isPatient(kernelsRun: boolean): boolean {
    return this.now - this.lastActive < (kernelsRun ? SPIN_BESIDE_GPU_MICROSECONDS : SPIN_AFTER_GPU_MICROSECONDS);
  }

  /** Passes a moment while a GPU works, and gives the time. */
  spinPatiently(): number {
    this.now = this.addon.spin(this.controlAddress, 0, YIELD.ALWAYS);
    return this.now;
  }

  /**
   * Passes a moment, or with no kernel to look after, waits for a request. That
   * loop is in C, since V8 would take a core to optimise it. False when it is time to sleep instead.
   */
  spin(kernelsRun: boolean): boolean {
    const before = this.now;
    const isCrowded = before < this.crowdedUntil;
    const yieldingLimit = kernelsRun ? SPIN_BESIDE_KERNELS_MICROSECONDS : SPIN_MICROSECONDS;
    this.slowYieldStart = undefined;
    const left = this.lastActive + (isCrowded ? CROWDED_SPIN_MICROSECONDS : yieldingLimit) - before;
    if (left < 0) return false;
    const yields = kernelsRun ? YIELD.ALWAYS : YIELD.TO_HOST;
    this.now = this.addon.spin(this.controlAddress, kernelsRun ? 0 : left + 1, isCrowded ? YIELD.NEVER : yields);
    if (!isCrowded && this.now - before > SLOW_YIELD_MICROSECONDS) this.slowYieldStart = before;
    return true;
  }

  private noteSlowYield(start: number): void {
    const isRepeat = start - this.crowdedUntil <= this.crowdedPeriod;
    const doubled = Math.min(2 * this.crowdedPeriod, LONGEST_CROWDED_MICROSECONDS);
    this.crowdedPeriod = isRepeat ? doubled : SHORTEST_CROWDED_MICROSECONDS;
    this.crowdedUntil = this.now + this.crowdedPeriod;
    this.slowYieldStart = undefined;
  }
}
