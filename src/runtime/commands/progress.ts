// Counts the commands that have started, and that will complete whatever the host does.

let activeCount = 0;
let waiters: (() => void)[] = [];

export function hasActiveCommands(): boolean {
  return activeCount > 0;
}

export function hasOneActiveCommand(): boolean {
  return activeCount === 1;
}

export function countActiveCommand(change: 1 | -1): void {
  activeCount += change;
}

/** Calls back once when some command has moved on. Says false instead if only the host could make that happen. */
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
