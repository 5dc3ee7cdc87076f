// Hands launches to the device in order, a few at a time.

import { Fifo } from "../../../devices/shared/fifo.ts";

/** Each launch holds its state in device memory until it ends. */
const MAX_IN_FLIGHT = 16;

interface Entry {
  readonly start: (done: () => void) => void;
  readonly runsAlone: boolean;
  /** What is to be done once it and all earlier launches have ended. */
  readonly cleanUps: (() => void)[];
}

export class LaunchQueue {
  private readonly waiting = new Fifo<Entry>();
  /** Oldest first. */
  private readonly inFlight: Entry[] = [];
  private isHolding = false;
  private isStarting = false;

  /** A launch that `runsAlone` has the race shadows to itself until it calls `done`. */
  add(runsAlone: boolean, start: Entry["start"]): void {
    this.waiting.push({ start, runsAlone, cleanUps: [] });
    this.startAllThatCan();
  }

  /** Starts no more launches until those in flight have ended. */
  hold(): void {
    this.isHolding = true;
  }

  /** For freeing memory that the launches in flight may use. */
  afterThoseInFlight(cleanUp: () => void): void {
    const latest = this.inFlight.at(-1);
    if (latest) latest.cleanUps.push(cleanUp);
    else cleanUp();
  }

  private startAllThatCan(): void {
    if (this.isStarting) return;
    this.isStarting = true;
    try {
      for (let next = this.waiting.first; next && this.mayStart(next); next = this.waiting.first) {
        const entry = next;
        this.waiting.shift();
        this.inFlight.push(entry);
        this.isHolding = entry.runsAlone;
        entry.start(() => this.end(entry));
      }
    } finally {
      this.isStarting = false;
    }
  }

  /** A launch that fails to start ends before earlier ones. */
  private end(entry: Entry): void {
    const position = this.inFlight.indexOf(entry);
    this.inFlight.splice(position, 1);
    if (position > 0) this.inFlight[position - 1].cleanUps.push(...entry.cleanUps);
    else for (const cleanUp of entry.cleanUps) cleanUp();
    this.startAllThatCan();
  }

  private mayStart({ runsAlone }: Entry): boolean {
    const { length } = this.inFlight;
    return length === 0 || (!runsAlone && !this.isHolding && length < MAX_IN_FLIGHT);
  }
}
