// How long the server spins for want of work before it goes to sleep.

import { LAYOUT } from "../protocol.ts";
import type { SharedFile } from "./host/shared-file.ts";

/** Long enough for a host thread that had gone to sleep to wake and call again. */
const SPIN_MICROSECONDS = 200;
/** While kernels run, spinning takes a core from a worker, so it only serves to catch short ones. */
const SPIN_BESIDE_KERNELS_MICROSECONDS = 50;
/** Waking two sleeping cores can take a millisecond, which matters beside any GPU kernel shorter than this. */
const SPIN_BESIDE_GPU_MICROSECONDS = 100_000;
const SPIN_AFTER_GPU_MICROSECONDS = 10_000;

const KEEP_SPINNING = LAYOUT.KEEP_SPINNING_OFFSET / 4;
const SERVER_CORE = LAYOUT.SERVER_CORE_OFFSET / 4;

export class Spinner {
  /** In microseconds, as of the latest call. */
  now = 0;
  private readonly file: SharedFile;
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

  /**
   * Passes a moment or, with no kernel to look after, waits for a request. That loop is in C, since V8 would take a
   * core to optimise it. False when it is time to sleep instead.
   */
  spin(kernelsRun: boolean, usesGpu: boolean): boolean {
    const { addon, control, controlAddress } = this.file;
    const idle = this.now - this.lastActive;
    const isForGpu = usesGpu && idle < (kernelsRun ? SPIN_BESIDE_GPU_MICROSECONDS : SPIN_AFTER_GPU_MICROSECONDS);
    if (control[KEEP_SPINNING] !== Number(isForGpu)) control[KEEP_SPINNING] = Number(isForGpu);
    const left = (kernelsRun ? SPIN_BESIDE_KERNELS_MICROSECONDS : SPIN_MICROSECONDS) - idle;
    if (!isForGpu && left <= 0) {
      control[SERVER_CORE] = 0;
      return false;
    }
    this.now =
      kernelsRun || isForGpu ? addon.spin(controlAddress, 0, usesGpu ? 0 : 1) : addon.spin(controlAddress, left, 0);
    return true;
  }
}
