// A few lines of macros or includes can ask for endless work. These limits, far above what real
// programs need, turn that into an error.

import type { Span } from "../../diagnostics/source.ts";

export const MAX_INCLUDE_DEPTH = 200;
/** Of macro calls within arguments, and of brackets and operators in `#if`. */
export const MAX_NESTING = 512;
/** In the result, and in any one macro's expansion. */
export const MAX_TOKENS = 8_000_000;
/** A step is a token that a macro takes or gives, a character that it makes, or a few characters of included text. */
export const MAX_STEPS = 40_000_000;

/** An error after which preprocessing cannot usefully go on. */
export class FatalError extends Error {
  readonly span: Span;
  readonly hint: string | undefined;

  constructor(message: string, span: Span, hint?: string) {
    super(message);
    this.span = span;
    this.hint = hint;
  }
}

export class StepCounter {
  private steps = 0;

  spend(steps: number, span: Span): void {
    this.steps += steps;
    if (this.steps > MAX_STEPS) {
      throw new FatalError(`expanding macros and includes takes more than the limit of ${MAX_STEPS} steps`, span);
    }
  }
}

export function checkTokenCount(count: number, span: Span): void {
  if (count > MAX_TOKENS)
    throw new FatalError(`the source expands to more than the limit of ${MAX_TOKENS} tokens`, span);
}
