// A compiled kernel in a form that can be sent to any thread, and how a thread runs it.

import type { NativeCall, NativeCaller, NativeEntry } from "../../os/environment.ts";

/** The id is above 0. */
export type Executable = { readonly id: number } & (
  | { readonly kind: "wasm"; readonly module: WebAssembly.Module }
  | { readonly kind: "native"; readonly entry: NativeEntry }
);

/** Runs some groups of a launch, and says why if that failed. */
export type Runner = (launchBlock: number, scratch: number, firstGroup: number, groups: number) => string | undefined;

/** Workers get this function as text, so it refers to nothing outside itself. */
export function createRunner(executable: Executable, memory: WebAssembly.Memory, caller: NativeCaller): Runner {
  const MAX_GROUPS_PER_CALL = 2 ** 30;
  let call: NativeCall | undefined;

  function bind(): NativeCall {
    if (executable.kind === "native") return caller.bindNative(executable.entry, memory);
    type Entry = (launchBlock: number, scratch: number, first: bigint, count: number) => void;
    const run = new WebAssembly.Instance(executable.module, { env: { memory } }).exports.run as Entry;
    return (launchBlock, scratch, first, count) => run(launchBlock, scratch, BigInt(first), count);
  }

  function explain(error: unknown): string {
    const message = error instanceof Error ? error.message : String(error);
    if (/unreachable/i.test(message)) return "it reached a trap, or code that cannot be reached";
    if (/out of bounds/i.test(message)) return "it accessed memory outside every buffer";
    return /unaligned/i.test(message) ? "it used an atomic operation on a misaligned address" : message;
  }

  return (launchBlock, scratch, firstGroup, groups) => {
    try {
      call ??= bind();
      for (let done = 0; done < groups; done += MAX_GROUPS_PER_CALL) {
        call(launchBlock, scratch, firstGroup + done, Math.min(groups - done, MAX_GROUPS_PER_CALL));
      }
      return undefined;
    } catch (error) {
      return explain(error);
    }
  };
}
