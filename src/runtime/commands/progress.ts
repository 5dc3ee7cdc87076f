// Counts the commands that are active: they have started, and will complete whatever the host does. Also counts
// deferred work: what the runtime has yet to do before a launch may be replayed, or a wait for one may return.

let activeCount = 0;
let deferredCount = 0;
let waiters: (() => void)[] = [];

export function hasActiveCommands(): boolean {
  return activeCount > 0;
}

export function countActiveCommand(change: 1 | -1): void {
  activeCount += change;
}

export function hasDeferredWork(): boolean {
  return deferredCount > 0;
}

export function countDeferredWork(change: 1 | -1): void {
  deferredCount += change;
}

/** Calls back once when some command has advanced. Gives false, and never calls back, if no command is active. */
export function afterProgress(call: () => void): boolean {
  if (activeCount > 0) waiters.push(call);
  return activeCount > 0;
}

export function announceProgress(): void {
  if (waiters.length === 0) return;
  const due = waiters;
  waiters = [];
  for (const waiter of due) waiter();
}
