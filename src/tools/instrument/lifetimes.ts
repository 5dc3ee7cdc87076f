// The lifetimes of private variables, from lexical scopes. OpenCL C has no recursion, so in inlined code a
// variable is alive just where its scope encloses the instruction or one of the calls that lead to it.

import type { Location, Scope } from "../../ir/core/debug.ts";
import type { Variable } from "../../ir/core/module.ts";

/** False for temporaries, and for the variables of debug information. */
export function hasLexicalLifetime({ space, name, outlivesScope, location }: Variable): boolean {
  return space === "private" && !outlivesScope && name !== "" && location !== undefined;
}

/** `takenAt` is where the variable's address was taken, which tells one call of its function from another. */
export function isOutOfScope(variable: Variable, at: Location | undefined, takenAt?: Location): boolean {
  if (!hasLexicalLifetime(variable) || !at) return false;
  for (let call: Location | undefined = at; call; call = call.inlinedAt) {
    for (let scope: Scope | undefined = call.scope; scope; scope = scope.parent) {
      if (scope === variable.location?.scope) return takenAt !== undefined && takenAt.inlinedAt !== call.inlinedAt;
    }
  }
  return true;
}
