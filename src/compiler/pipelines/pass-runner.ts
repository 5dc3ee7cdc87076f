// Runs the passes of a pipeline, showing and verifying the IR after each if that was asked for.

import type { Func } from "../../ir/core/module.ts";
import { verifyFunc } from "../../ir/verify/verify.ts";

export interface PassOptions {
  /** Runs the verifier after each pass, and names the pass at fault. */
  readonly verify?: boolean;
  /** Sees a function after each pass. */
  readonly afterPass?: (pass: string, fn: Func) => void;
}

/** Gives what the pass gives. */
export type Run = <Result>(name: string, fn: Func, pass: (fn: Func) => Result) => Result;

export function passRunner(options: PassOptions): { run: Run; afterPass: (pass: string, fn: Func) => void } {
  const afterPass = (pass: string, fn: Func): void => {
    options.afterPass?.(pass, fn);
    if (!options.verify) return;
    try {
      verifyFunc(fn);
    } catch (error) {
      if (error instanceof Error) error.message = `after ${pass}: ${error.message}`;
      throw error;
    }
  };
  const run: Run = (name, fn, pass) => {
    const result = pass(fn);
    afterPass(name, fn);
    return result;
  };
  return { run, afterPass };
}
