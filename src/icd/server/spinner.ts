// How long the server spins for want of work, and whether it yields meanwhile. Yielding lets a host on
// the same core run. On a crowded machine it gives some other program a whole time slice instead,
// whereas a sleeper is woken at once; so after a yield has made work wait, the server does without.

import type { Addon } from "../addon.ts";

/** Long enough for a host thread that had gone to sleep to wake and call again. */
const SPIN_MICROSECONDS = 200;
/** While kernels run, spinning takes a core from a worker, so it only serves to catch short ones. */
const SPIN_BESIDE_KERNELS_MICROSECONDS = 50;
const CROWDED_SPIN_MICROSECONDS = 20;
const SLOW_YIELD_MICROSECONDS = 500;
const CROWDED_MICROSECONDS = 50_000;

export class Spinner {
  /** In microseconds, as of the latest call. */
  now = 0;
  private readonly addon: Addon;
  private lastActive = 0;
  private wasYieldSlow = false;
  private crowdedUntil = 0;

  constructor(addon: Addon) {
    this.addon = addon;
  }

  /** Gives the time. */
  noteActivity(): number {
    this.now = this.addon.microseconds();
    this.lastActive = this.now;
    if (this.wasYieldSlow) this.crowdedUntil = this.now + CROWDED_MICROSECONDS;
    this.wasYieldSlow = false;
    return this.now;
  }

  /** Passes a moment. False when it is time to sleep instead. */
  spin(kernelsRun: boolean): boolean {
    const before = this.now;
    const isCrowded = before < this.crowdedUntil;
    const yieldingLimit = kernelsRun ? SPIN_BESIDE_KERNELS_MICROSECONDS : SPIN_MICROSECONDS;
    this.wasYieldSlow = false;
    if (before - this.lastActive > (isCrowded ? CROWDED_SPIN_MICROSECONDS : yieldingLimit)) return false;
    this.now = isCrowded ? this.addon.microseconds() : this.addon.yield();
    this.wasYieldSlow = this.now - before > SLOW_YIELD_MICROSECONDS;
    return true;
  }
}
