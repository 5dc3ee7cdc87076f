// Chooses the thread for a compilation.
//
// A compiler thread takes about 70 ms of a core to start, and then runs the passes cold, in the JavaScript engine's
// interpreter. Where kernels need every core, that costs them more than a brief pause of the main thread does, whose
// passes are already warm. So on a small machine, a thread is used only once there is enough work to pay for it.

/** With this many compiler threads allowed, the machine can spare a core. */
const MANY_THREADS = 3;
/** Compared with the kernel's first, cold compilation. Compiling it again takes about half as long. */
const MAX_BRIEF_NANOSECONDS = 150e6;
/** A program that has kept the main thread compiling for this long will have more. */
const BUSY_NANOSECONDS = 400e6;

/** `launch` means that a launch waits for the code. */
export type Priority = "launch" | "recompile" | "prefetch";

export interface CompilerState {
  readonly maxThreads: number;
  readonly hasIdleThread: boolean;
  /** Whether any thread has compiled something. */
  readonly hasWarmThread: boolean;
  /** How long the main thread has spent compiling. */
  readonly mainNanoseconds: number;
}

export function areThreadsWorthwhile({ maxThreads, hasWarmThread, mainNanoseconds }: CompilerState): boolean {
  return hasWarmThread || mainNanoseconds >= (maxThreads >= MANY_THREADS ? 1 : BUSY_NANOSECONDS);
}

/** `expectedNanoseconds` is for a recompile. */
export function runsOnThread(priority: Priority, expectedNanoseconds: number, state: CompilerState): boolean {
  switch (priority) {
    case "prefetch":
      return true;
    case "recompile":
      return (
        state.maxThreads >= MANY_THREADS || expectedNanoseconds > MAX_BRIEF_NANOSECONDS || areThreadsWorthwhile(state)
      );
    // It does not wait for a thread to start, or to finish other work, since the main thread is free. On a small
    // machine, little is gained by compiling two kernels at once, and a cold thread takes twice as long.
    case "launch":
      return (
        state.hasIdleThread &&
        (state.hasWarmThread || (state.maxThreads >= MANY_THREADS && areThreadsWorthwhile(state)))
      );
  }
}
