// Hands launches to the device in order, a few at a time, and numbers their work-items.

/** Each launch holds its state in device memory until it ends. */
const MAX_IN_FLIGHT = 16;
export const MAX_SERIALS = 2 ** 32 - 2;

export interface Serials {
  /** Increases when the serial numbers wrap around. */
  readonly generation: number;
  readonly first: number;
}

interface Waiting {
  readonly start: (serials: Serials, done: () => void) => void;
  readonly serials: Serials;
  readonly runsAlone: boolean;
  next: Waiting | undefined;
}

export class LaunchQueue {
  private serials: Serials = { generation: 0, first: 1 };
  private firstWaiting: Waiting | undefined;
  private lastWaiting: Waiting | undefined;
  private inFlight = 0;
  private isOneAlone = false;
  private isStarting = false;

  /** A launch that `runsAlone` has the race shadows to itself until it calls `done`. */
  add(items: number, runsAlone: boolean, start: Waiting["start"]): void {
    const wraps = this.serials.first + items > MAX_SERIALS + 1;
    const serials = wraps ? { generation: this.serials.generation + 1, first: 1 } : this.serials;
    this.serials = { generation: serials.generation, first: serials.first + items };
    const waiting = { start, serials, runsAlone: runsAlone || wraps, next: undefined };
    if (this.firstWaiting && this.lastWaiting) this.lastWaiting.next = waiting;
    else this.firstWaiting = waiting;
    this.lastWaiting = waiting;
    this.startAllThatCan();
  }

  private startAllThatCan(): void {
    if (this.isStarting) return;
    this.isStarting = true;
    try {
      for (let next = this.firstWaiting; next && this.mayStart(next); next = this.firstWaiting) {
        this.firstWaiting = next.next;
        this.inFlight++;
        this.isOneAlone = next.runsAlone;
        next.start(next.serials, () => {
          this.inFlight--;
          this.startAllThatCan();
        });
      }
    } finally {
      this.isStarting = false;
    }
  }

  private mayStart({ runsAlone }: Waiting): boolean {
    return this.inFlight === 0 || (!runsAlone && !this.isOneAlone && this.inFlight < MAX_IN_FLIGHT);
  }
}
