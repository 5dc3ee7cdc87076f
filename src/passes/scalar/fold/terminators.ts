// Constant folding of branches and switches.

import { createTerminator, type Edge, sameValue, type Terminator, type Value } from "../../../ir/core/module.ts";

/** The edge that a branch or switch takes on a value, if the value is a literal. */
export function edgeTaken({ kind, edges, cases }: Terminator, tested: Value): Edge | undefined {
  if (tested.op === "undef") return edges.at(-1);
  if (tested.op !== "const") return undefined;
  if (kind === "branch") return edges[tested.attr === 1n ? 0 : 1];
  const index = cases.findIndex((label) => BigInt.asIntN(tested.type.bits, label) === tested.attr);
  return edges.at(index);
}

export function isConditional({ kind }: Terminator): boolean {
  return kind === "branch" || kind === "switch";
}

function sameEdge(a: Edge, b: Edge): boolean {
  return a.to === b.to && a.args.every((arg, index) => sameValue(arg, b.args[index]));
}

/** A jump, if the terminator can only go one way. */
export function foldTerminator(terminator: Terminator): Terminator {
  if (!isConditional(terminator)) return terminator;
  const { edges, args, location } = terminator;
  const only = edges.every((edge) => sameEdge(edge, edges[0])) ? edges[0] : edgeTaken(terminator, args[0]);
  return only ? createTerminator("jump", [], [only], location) : terminator;
}
