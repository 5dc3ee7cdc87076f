// The order in which a gang runs divergent control flow. The divergence analysis and the lineariser share it.
//
// It is a GPU's reconvergence stack, resolved at compile time. When the lanes disagree at a branch, some run on, and
// the others become inactive until the gang reaches their *reconvergence point*: a merge node, the end of a loop's
// body, or a later side of the same branch. The points nest as the structured control flow does. A point is *pending*
// if inactive lanes may be waiting there. The gang visits every pending point, innermost first; when none is in the
// way, it jumps as scalar code would.

export interface ReconvergencePoint {
  /** Its nesting depth. The gang reaches a deeper point first. */
  readonly depth: number;
}

/** The points at which inactive lanes may be waiting, innermost last. It is empty if every lane is active. */
export type Pending<S extends ReconvergencePoint> = readonly S[];

export function withPoints<S extends ReconvergencePoint>(pending: Pending<S>, added: Pending<S>): Pending<S> {
  if (added.length === 0) return pending;
  const known = new Set(pending);
  const fresh = added.filter((point) => !known.has(point));
  return fresh.length === 0 ? pending : [...pending, ...fresh].sort((a, b) => a.depth - b.depth);
}

/** Whether lanes bound for `target` must become inactive, because a deeper point is pending. */
export function mustWait<S extends ReconvergencePoint>(target: S, pending: Pending<S>): boolean {
  return pending.length > 0 && pending[pending.length - 1].depth > target.depth;
}

/** The pending points that enclose `point`. */
export function outside<S extends ReconvergencePoint>(point: S, pending: Pending<S>): Pending<S> {
  return pending.filter((other) => other.depth < point.depth);
}

/** Runs a depth-first traversal without recursion, since control flow may nest thousands deep. */
export class Worklist {
  private readonly tasks: (() => void)[] = [];

  /** These run in order, before everything that was added earlier. */
  next(tasks: readonly (() => void)[]): void {
    for (let i = tasks.length - 1; i >= 0; i--) this.tasks.push(tasks[i]);
  }

  run(): void {
    for (let task = this.tasks.pop(); task; task = this.tasks.pop()) task();
  }
}
