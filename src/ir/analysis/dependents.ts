// Forward slicing over def-use chains. It follows data dependences only, not control dependences.

import type { Func, Value } from "../core/module.ts";

/** The sources, and every instruction and block parameter that transitively uses one of them. */
export function dependentsOf(fn: Pick<Func, "blocks">, sources: Iterable<Value>): Set<Value> {
  const users = new Map<Value, Value[]>();
  const addUse = (from: Value, to: Value): void => void (users.get(from)?.push(to) ?? users.set(from, [to]));
  for (const { insts, terminator } of fn.blocks) {
    for (const inst of insts) for (const arg of inst.args) addUse(arg, inst);
    for (const { to, args } of terminator.edges) for (const [i, arg] of args.entries()) addUse(arg, to.params[i]);
  }
  const reached = new Set(sources);
  for (const value of reached) for (const user of users.get(value) ?? []) reached.add(user);
  return reached;
}
