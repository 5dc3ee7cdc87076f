// How long the server spins for want of work before it goes to sleep. It yields only when another of the program's
// threads may need its core: on a loaded machine, a yield gives some other program a whole time slice.

import { environment } from "../../os/node/environment.ts";
import { LAYOUT, SPIN } from "../protocol.ts";
import type { SharedFile } from "./shared-file.ts";

/** Long enough for a host thread that had gone to sleep to wake and call again. */
const SPIN_MICROSECONDS = 100;
/** While kernels run, spinning takes a core from a worker, so it only serves to catch short ones. */
const SPIN_BESIDE_KERNELS_MICROSECONDS = 50;
/** Waking two sleeping cores can take a millisecond, which matters beside any GPU kernel shorter than this. */
const SPIN_BESIDE_GPU_MICROSECONDS = 100_000;
const SPIN_AFTER_GPU_MICROSECONDS = 10_000;

const MODE = LAYOUT.SPIN_MODE_OFFSET / 4;

export class Spinner {
  /** In microseconds, as of the latest call. */
  now = 0;
  private readonly file: SharedFile;
  private readonly hasOneCore = environment.countCores() === 1;
  private lastActive = 0;

  constructor(file: SharedFile) {
    this.file = file;
  }

  /** Gives the time. */
  noteActivity(): number {
    this.now = this.file.addon.microseconds();
    this.lastActive = this.now;
    return this.now;
  }

  /** Tells the host's threads how to spin. Gives the microseconds for which the server may go on doing so. */
  chooseMode(kernelsRun: boolean, usesGpu: boolean): number {
    const idle = this.now - this.lastActive;
    const leftForGpu = (kernelsRun ? SPIN_BESIDE_GPU_MICROSECONDS : SPIN_AFTER_GPU_MICROSECONDS) - idle;
    const yields = kernelsRun || this.hasOneCore;
    const mode = usesGpu && leftForGpu > 0 ? SPIN.UNTIL_ANSWERED : yields ? SPIN.YIELDING : SPIN.BUSY;
    if (this.file.control[MODE] !== mode) this.file.control[MODE] = mode;
    if (mode === SPIN.UNTIL_ANSWERED) return leftForGpu;
    return (kernelsRun ? SPIN_BESIDE_KERNELS_MICROSECONDS : SPIN_MICROSECONDS) - idle;
  }

  /** Waits for a request, for a moment at least. That loop is in C, since V8 would take a core to optimise it. */
  spin(microseconds: number): void {
    this.now = this.file.addon.spin(this.file.controlAddress, Math.min(microseconds, SPIN_MICROSECONDS));
  }
}
