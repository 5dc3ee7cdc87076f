// The lifetimes of private variables, from lexical scopes. OpenCL C has no recursion, so in inlined code a
// variable is alive just where its scope encloses the instruction or one of the calls that lead to it.

import type { Location, Scope } from "../../ir/core/debug.ts";
import type { Variable } from "../../ir/core/module.ts";

/** False for temporaries and for code without a location. */
export function isOutOfScope(variable: Variable, at: Location | undefined): boolean {
  const { space, name, outlivesScope, location: declared } = variable;
  if (space !== "private" || outlivesScope || !name || !declared || !at) return false;
  for (let call: Location | undefined = at; call; call = call.inlinedAt) {
    for (let scope: Scope | undefined = call.scope; scope; scope = scope.parent) {
      if (scope === declared.scope) return false;
    }
  }
  return true;
}
