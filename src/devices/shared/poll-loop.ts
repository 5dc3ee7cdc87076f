// The loop by which an executor follows its threads.

export interface Polled {
  /** Reports one launch that has ended, or starts one. Says whether it did. */
  advance(): boolean;
  /** Asks the threads for a report. */
  watch(): void;
  hasOutcome(): boolean;
}

/** Reporting a launch may submit another, which polls too. Such an inner call leaves the work to the outer one. */
export function pollLoop({ advance, watch, hasOutcome }: Polled): () => void {
  let isRunning = false;
  return () => {
    if (isRunning) return;
    isRunning = true;
    try {
      // A job that completes just before `watch` sends no report, hence the last look.
      do {
        while (advance());
        watch();
      } while (hasOutcome());
    } finally {
      isRunning = false;
    }
  };
}
