// Ends the launches that run for too long. A device can only be stopped as a whole, so it is given
// one launch at a time: the clock then measures that launch alone, and stopping harms no other.
// The tools wrap this device, so the time that a debugger spends at a stop does not count.

import { Fifo } from "../devices/shared/fifo.ts";
import { nowNanoseconds } from "../os/clock.ts";
import { type Device, type DeviceKernel, failureOf, type LaunchResult } from "../runtime/device.ts";
import { defined } from "../support/assert.ts";

type Done = (result: LaunchResult) => void;

interface Waiting {
  readonly start: (done: Done) => void;
  readonly done: Done;
}

/** `timedOut` is called for each launch that is aborted. */
export function withTimeout(device: Device, seconds: number, timedOut?: () => void): Device {
  const timer = new LaunchTimer(device, seconds, timedOut);
  const watchKernel = (kernel: DeviceKernel): DeviceKernel => ({
    localMemoryBytes: kernel.localMemoryBytes,
    privateMemoryBytes: kernel.privateMemoryBytes,
    preferredGroupMultiple: kernel.preferredGroupMultiple,
    chooseLocalSize: (globalSize) => kernel.chooseLocalSize(globalSize),
    launch: (launch, done, interest) => timer.add((ended) => kernel.launch(launch, ended, interest), done),
  });
  const watch = (shown: Device): Device => ({
    ...shown,
    load(program) {
      const loaded = shown.load(program);
      return loaded && { ...loaded, kernel: (name) => watchKernel(loaded.kernel(name)) };
    },
    partition: (computeUnits) => watch(shown.partition(computeUnits)),
    poll: () => shown.poll() || timer.isBusy,
  });
  return watch(device);
}

class LaunchTimer {
  isBusy = false;
  private readonly device: Device;
  private readonly seconds: number;
  private readonly timedOut: (() => void) | undefined;
  private readonly queue = new Fifo<Waiting>();
  private isAdvancing = false;

  constructor(device: Device, seconds: number, timedOut: (() => void) | undefined) {
    this.device = device;
    this.seconds = seconds;
    this.timedOut = timedOut;
  }

  add(start: Waiting["start"], done: Done): void {
    this.queue.push({ start, done });
    this.advance();
  }

  /** A launch may call `done` synchronously, so this iterates instead of recursing through it. */
  private advance(): void {
    if (this.isAdvancing) return;
    this.isAdvancing = true;
    try {
      while (this.queue.first && !this.isBusy) this.run(defined(this.queue.shift()));
    } finally {
      this.isAdvancing = false;
    }
  }

  private run({ start, done }: Waiting): void {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let hasEnded = false;
    let stopping: Promise<void> | undefined;
    const failure = `it was still running after ${this.seconds} ${this.seconds === 1 ? "second" : "seconds"} (--timeout)`;
    const conclude: Done = (result) => {
      this.isBusy = false;
      done(result);
      this.advance();
    };
    const ended: Done = (result) => {
      hasEnded = true;
      clearTimeout(timer);
      if (stopping) void stopping.then(() => conclude({ ...result, failure }));
      else conclude(result);
    };
    const expire = (): void => {
      // This thread may have been busy, so first collect a launch that ended in time.
      this.device.poll();
      if (hasEnded) return;
      this.timedOut?.();
      stopping = this.device.abort("a kernel ran past the timeout");
    };

    this.isBusy = true;
    try {
      start(ended);
    } catch (error) {
      if (hasEnded) throw error;
      // The caller that queued the launch has returned, so the error goes into the result.
      ended({ failure: failureOf(error), startNanoseconds: nowNanoseconds(), endNanoseconds: nowNanoseconds() });
    }
    // The kernel has been compiled by now, so that does not count.
    if (!hasEnded) timer = setTimeout(expire, this.seconds * 1000);
  }
}
