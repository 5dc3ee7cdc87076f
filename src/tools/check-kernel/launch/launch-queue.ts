// Hands launches to the device in order, a few at a time.

import { Fifo } from "../../../devices/shared/fifo.ts";

/** A launch under the scalar checker holds its state in device memory until it ends. Others hold none. */
const MAX_IN_FLIGHT = { withState: 16, without: 256 } as const;

/** A launch's place in the queue. */
export class Turn {
  /** Whether it or an earlier launch in flight is speculative, and so may be rolled back and run again. */
  isSpeculative = false;
  hasState = true;
  readonly start: (turn: Turn) => void;
  readonly runsAlone: boolean;
  /** What is to be done once it and all earlier launches have ended. */
  readonly cleanUps: (() => void)[] = [];
  /** What is to be done once all earlier launches have ended. */
  resume: (() => void) | undefined;

  constructor(start: (turn: Turn) => void, runsAlone: boolean) {
    this.start = start;
    this.runsAlone = runsAlone;
  }
}

export class LaunchQueue {
  private readonly waiting = new Fifo<Turn>();
  /** Oldest first. */
  private readonly inFlight: Turn[] = [];
  private isHolding = false;
  private isStarting = false;

  /** A launch that `runsAlone` has the race shadows to itself until it is given to `end`. */
  add(runsAlone: boolean, start: Turn["start"]): void {
    this.waiting.push(new Turn(start, runsAlone));
    this.startAllThatCan();
  }

  /** Starts no more launches until those in flight have ended. */
  hold(): void {
    this.isHolding = true;
  }

  /** Whether an earlier launch may yet be rolled back. If so, this one must not run unless that one succeeds. */
  followsSpeculation(turn: Turn): boolean {
    const { inFlight } = this;
    return inFlight[0] !== turn && inFlight[inFlight.lastIndexOf(turn) - 1].isSpeculative;
  }

  /** Holds the queue, and calls `resume` once all earlier launches have ended. */
  whenOldest(turn: Turn, resume: () => void): void {
    this.hold();
    turn.resume = resume;
    this.resumeOldest();
  }

  /** For freeing memory that the launches in flight may use. */
  afterThoseInFlight(cleanUp: () => void): void {
    const latest = this.inFlight.at(-1);
    if (latest) latest.cleanUps.push(cleanUp);
    else cleanUp();
  }

  private resumeOldest(): void {
    const oldest = this.inFlight.at(0);
    const resume = oldest?.resume;
    if (oldest) oldest.resume = undefined;
    resume?.();
  }

  private startAllThatCan(): void {
    if (this.isStarting) return;
    this.isStarting = true;
    try {
      for (let next = this.waiting.first; next && this.mayStart(next); next = this.waiting.first) {
        const turn = next;
        this.waiting.shift();
        this.inFlight.push(turn);
        this.isHolding = turn.runsAlone;
        turn.start(turn);
      }
    } finally {
      this.isStarting = false;
    }
  }

  /** A launch that fails to start ends before earlier ones. */
  end(turn: Turn): void {
    const position = this.inFlight.indexOf(turn);
    this.inFlight.splice(position, 1);
    if (position > 0) this.inFlight[position - 1].cleanUps.push(...turn.cleanUps);
    else for (const cleanUp of turn.cleanUps) cleanUp();
    if (position === 0) this.resumeOldest();
    this.startAllThatCan();
  }

  private mayStart({ runsAlone }: Turn): boolean {
    const { length } = this.inFlight;
    if (length === 0) return true;
    const limit = this.inFlight[length - 1].hasState ? MAX_IN_FLIGHT.withState : MAX_IN_FLIGHT.without;
    return !runsAlone && !this.isHolding && length < limit;
  }
}
