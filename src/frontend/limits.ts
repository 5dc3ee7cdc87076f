// Bounds that keep any input from exhausting the stack or the memory. Real programs stay far below them.

import type { Diagnostic } from "../support/diagnostic.ts";
import type { Span } from "../support/source.ts";

/** Of brackets, statements, unary operators and declarators. Chains such as `a + b + c` and `else if` are flat. */
export const MAX_NESTING = 512;
/** Of the checked tree, where one level of the source can become several. */
export const MAX_TREE_DEPTH = 2 * MAX_NESTING;
export const MAX_FUNCTION_TOKENS = 1_000_000;
/** Of a whole unit as it is first lowered, constants included. A few built-ins and initialisers give many for a token. */
export const MAX_LOWERED_VALUES = 4_000_000;
export const MAX_OBJECT_BYTES = 2 ** 32 - 1;
/** Of all the objects with initialisers, whose bytes the compiler holds. */
export const MAX_INITIALISED_BYTES = 2 ** 28;
export const MAX_ALIGN_BYTES = 2 ** 16;
/** The elements that range designators such as `[0 ... 9]` may fill, in all. */
export const MAX_RANGE_ELEMENTS = 2 ** 20;
/** Of one name. Each call, and each declaration, is compared with them all. */
export const MAX_OVERLOADS = 2048;
export const MAX_ERRORS = 20;

/** Ends the translation, with one last message. */
export class FatalError extends Error {
  readonly diagnostic: Diagnostic;

  constructor(diagnostic: Diagnostic) {
    super(diagnostic.message);
    this.diagnostic = diagnostic;
  }
}

export function nestedTooDeeply(span: Span): FatalError {
  return new FatalError({
    severity: "error",
    message: `nesting exceeds the limit of ${MAX_NESTING} levels`,
    span,
    hint: "split this up with variables, typedefs or functions",
  });
}

export function tooLarge(what: string, limit: string, span: Span): FatalError {
  return new FatalError({ severity: "error", message: `${what} exceeds the limit of ${limit}`, span });
}
