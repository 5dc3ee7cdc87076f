// A few lines of macros or includes can ask for endless work. These limits, far above what real
// programs need, turn that into an error.

import type { SourceFile, Span } from "../../support/source.ts";
import { FatalError } from "../limits.ts";

/** The length of one file. */
const MAX_SOURCE_CHARACTERS = 2 ** 26;
export const MAX_INCLUDE_DEPTH = 200;
/** The depth of macro calls within arguments, and of brackets and operators in `#if`. */
export const MAX_MACRO_NESTING = 256;
/** The tokens in the output and in macro definitions together, and also in any one line, argument or expansion. */
const MAX_TOKENS = 4_000_000;
/** A step is a token that a macro takes or gives, a character that it makes, or a few characters of included text. */
const MAX_STEPS = 20_000_000;

/** What one translation unit has used up. */
export class Budget {
  private steps = 0;
  private tokens = 0;

  /** Counts tokens that stay in memory to the end. */
  keep(count: number, span: Span): void {
    this.tokens += count;
    checkTokenCount(this.tokens, span);
  }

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

export function checkSourceSize({ name, text }: SourceFile, span?: Span): void {
  if (text.length > MAX_SOURCE_CHARACTERS) {
    throw new FatalError(`'${name}' is longer than the limit of ${MAX_SOURCE_CHARACTERS} characters`, span);
  }
}
