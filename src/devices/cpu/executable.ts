// A compiled kernel in a form that can be sent to any thread, and how a thread runs it.

export interface Executable {
  /** Above 0. */
  readonly id: number;
  readonly module: WebAssembly.Module;
}

/** Runs some groups of a launch, and says why if that failed. */
export type Runner = (launchBlock: number, scratch: number, firstGroup: number, groups: number) => string | undefined;

/** Workers get this function as text, so it refers to nothing outside itself. */
export function createRunner(executable: Executable, memory: WebAssembly.Memory): Runner {
  const MAX_GROUPS_PER_CALL = 2 ** 30;
  type Entry = (launchBlock: number, scratch: number, first: bigint, count: number) => void;
  let entry: Entry | undefined;

  function explain(error: unknown): string {
    const message = error instanceof Error ? error.message : String(error);
    if (/unreachable/i.test(message)) return "it reached a trap, or code that cannot be reached";
    if (/out of bounds/i.test(message)) return "it accessed memory outside every buffer";
    return /unaligned/i.test(message) ? "it used an atomic operation on a misaligned address" : message;
  }

  return (launchBlock, scratch, firstGroup, groups) => {
    try {
      entry ??= new WebAssembly.Instance(executable.module, { env: { memory } }).exports.run as Entry;
      for (let done = 0; done < groups; done += MAX_GROUPS_PER_CALL) {
        entry(launchBlock, scratch, BigInt(firstGroup + done), Math.min(groups - done, MAX_GROUPS_PER_CALL));
      }
      return undefined;
    } catch (error) {
      return explain(error);
    }
  };
}
