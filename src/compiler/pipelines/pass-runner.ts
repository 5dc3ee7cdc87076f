// Runs the passes of a pipeline. It skips those that are disabled, and shows or verifies the IR after each on request.

import type { Func } from "../../ir/core/module.ts";
import { verifyFunc } from "../../ir/verify/verify.ts";
import { OPTIMISING_PASSES, type PassName, type RequiredPass } from "./pass-names.ts";

export interface PassOptions {
  /** Runs the verifier after each pass, and names the pass at fault. */
  readonly verify?: boolean;
  /** Sees a function after each pass. It has no effect on which passes run. */
  readonly afterPass?: (pass: PassName, fn: Func) => void;
  /** Optional passes to leave out. */
  readonly disabledPasses?: readonly string[];
}

export interface Run {
  /** Returns the pass's result, or undefined if it is disabled. */
  <Result>(name: RequiredPass, fn: Func, pass: (fn: Func) => Result): Result;
  <Result>(name: PassName, fn: Func, pass: (fn: Func) => Result): Result | undefined;
  /** For a pass that changes signatures, so that calls agree again only once every function has had it. */
  together(name: RequiredPass, functions: readonly Func[], pass: (fn: Func) => void): void;
  readonly disabled: ReadonlySet<string>;
}

/** `optimise` is false under `-cl-opt-disable`. */
export function passRunner({ verify, afterPass, disabledPasses = [] }: PassOptions, optimise = true): Run {
  const disabled = new Set([...disabledPasses, ...(optimise ? [] : OPTIMISING_PASSES)]);
  const observe = (name: PassName, fn: Func): void => {
    afterPass?.(name, fn);
    if (!verify) return;
    try {
      verifyFunc(fn);
    } catch (error) {
      if (error instanceof Error) error.message = `after ${name}: ${error.message}`;
      throw error;
    }
  };
  const run = <Result>(name: PassName, fn: Func, pass: (fn: Func) => Result): Result | undefined => {
    if (disabled.has(name)) return undefined;
    const result = pass(fn);
    observe(name, fn);
    return result;
  };
  const together: Run["together"] = (name, functions, pass) => {
    for (const fn of functions) pass(fn);
    for (const fn of functions) observe(name, fn);
  };
  return Object.assign(run, { together, disabled });
}
