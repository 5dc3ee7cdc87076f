// The rule by which a gang moves through nested control flow, shared by analysis and emission.
//
// When lanes disagree at a branch, some run on and the others are *parked* at a stop: a block that
// is broken out to, the end of a loop's body, or a later side of the branch. Stops nest as the
// constructs do. A gang that leaves for an outer stop must first visit each inner one where lanes
// may be parked; where there is none, it jumps as scalar code would.

export interface Stop {
  /** Larger for a stop that comes sooner. */
  readonly depth: number;
}

/** The stops where lanes may be parked, innermost last. Empty means that the whole gang is here. */
export type Parked<S extends Stop> = readonly S[];

export function withStops<S extends Stop>(parked: Parked<S>, added: Parked<S>): Parked<S> {
  if (added.length === 0) return parked;
  const known = new Set(parked);
  const fresh = added.filter((stop) => !known.has(stop));
  return fresh.length === 0 ? parked : [...parked, ...fresh].sort((a, b) => a.depth - b.depth);
}

/** Whether lanes bound for `target` must wait there while the gang visits another stop. */
export function mustWait<S extends Stop>(target: S, parked: Parked<S>): boolean {
  return parked.length > 0 && parked[parked.length - 1].depth > target.depth;
}

export function outside<S extends Stop>(stop: S, parked: Parked<S>): Parked<S> {
  return parked.filter((other) => other.depth < stop.depth);
}

/** Runs nested work in order without recursion, since a function may nest thousands deep. */
export class Agenda {
  private readonly tasks: (() => void)[] = [];

  /** These run in order, before everything that was planned earlier. */
  next(tasks: readonly (() => void)[]): void {
    for (let i = tasks.length - 1; i >= 0; i--) this.tasks.push(tasks[i]);
  }

  run(): void {
    for (let task = this.tasks.pop(); task; task = this.tasks.pop()) task();
  }
}
