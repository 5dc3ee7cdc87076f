// Calls a compiled kernel on the current thread, and turns a trap into words.

import { messageOf } from "../../support/message-of.ts";

const MAX_GROUPS_PER_CALL = 2 ** 30;

/** Runs some groups of a launch, and says why if that failed. */
export type Runner = (launchBlock: number, scratch: number, firstGroup: number, groups: number) => string | undefined;

type Entry = (launchBlock: number, scratch: number, first: bigint, count: number) => void;

export function createRunner(module: WebAssembly.Module, memory: WebAssembly.Memory): Runner {
  let entry: Entry | undefined;
  return (launchBlock, scratch, firstGroup, groups) => {
    try {
      entry ??= new WebAssembly.Instance(module, { env: { memory } }).exports.run as Entry;
      for (let done = 0; done < groups; done += MAX_GROUPS_PER_CALL) {
        entry(launchBlock, scratch, BigInt(firstGroup + done), Math.min(groups - done, MAX_GROUPS_PER_CALL));
      }
      return undefined;
    } catch (error) {
      return explainTrap(messageOf(error));
    }
  };
}

function explainTrap(message: string): string {
  if (/unreachable/i.test(message)) return "it reached a trap, or code that cannot be reached";
  if (/out of bounds/i.test(message)) return "it accessed memory outside every buffer";
  return /unaligned/i.test(message) ? "it used an atomic operation on a misaligned address" : message;
}
