// Bounds that keep any input from exhausting the stack or the memory. Real programs stay far below them.

import type { Diagnostic } from "../support/diagnostic.ts";
import type { Span } from "../support/source.ts";

/**
 * The depth of brackets, statements, unary operators and declarators. Chains such as `a + b + c` and `else if` are
 * flat.
 */
export const MAX_NESTING = 512;
/** The depth of the checked tree, in which one level of the source can become several. */
export const MAX_TREE_DEPTH = 2 * MAX_NESTING;
export const MAX_FUNCTION_TOKENS = 1_000_000;
/** The IR values in a unit before optimisation. Some built-ins and initialisers lower to many for each token. */
export const MAX_LOWERED_VALUES = 4_000_000;
export const MAX_OBJECT_BYTES = 2 ** 32 - 1;
/** The total size of initialised objects, whose bytes the compiler keeps in memory. */
export const MAX_INITIALISED_BYTES = 2 ** 28;
export const MAX_ALIGN_BYTES = 2 ** 16;
/** The elements that range designators such as `[0 ... 9]` may fill, in all. */
export const MAX_RANGE_ELEMENTS = 2 ** 20;
/** The overloads of one name. Each call and each declaration is compared with all of them. */
export const MAX_OVERLOADS = 2048;
export const MAX_ERRORS = 20;

/** Aborts the translation with this diagnostic. */
export class FatalError extends Error {
  readonly diagnostic: Diagnostic;

  constructor(message: string, span?: Span, hint?: string) {
    super(message);
    this.diagnostic = { severity: "error", message, span, hint };
  }
}

export function nestedTooDeeply(span: Span): FatalError {
  const hint = "split this up with variables, typedefs or functions";
  return new FatalError(`nesting exceeds the limit of ${MAX_NESTING} levels`, span, hint);
}

export function tooLarge(what: string, limit: string, span: Span): FatalError {
  return new FatalError(`${what} exceeds the limit of ${limit}`, span);
}
