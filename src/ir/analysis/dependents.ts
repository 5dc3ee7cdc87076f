// Follows values forwards, to all that are computed from them.

import type { Func, Value } from "../core/module.ts";

/** The sources, and every instruction and parameter that one of them flows into. */
export function dependentsOf(fn: Func, sources: Iterable<Value>): Set<Value> {
  const users = new Map<Value, Value[]>();
  const flows = (from: Value, to: Value): void => void (users.get(from)?.push(to) ?? users.set(from, [to]));
  for (const { insts, terminator } of fn.blocks) {
    for (const inst of insts) for (const arg of inst.args) flows(arg, inst);
    for (const { to, args } of terminator.edges) for (const [i, arg] of args.entries()) flows(arg, to.params[i]);
  }
  const reached = new Set(sources);
  for (const value of reached) for (const user of users.get(value) ?? []) reached.add(user);
  return reached;
}
