// Merged load and store motion, for if-conversion. Accesses cannot be speculated, but if both sides of a
// diamond make the same sequence of them, each pair can become one access with selected operands. That
// removes the unpredictable branch from loops such as the merge step of a merge sort.

import type { Builder } from "../../ir/core/builder.ts";
import { type Block, sameValue, type Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import type { PlainAccess } from "../memory/aliases.ts";
import { isExtension } from "./fold/patterns.ts";

const MAX_DEPTH = 4;

export interface AccessPair {
  readonly ifTrue: PlainAccess;
  readonly ifFalse: PlainAccess;
}

/** Pairs up the instructions of two blocks that cannot be speculated. Undefined if any has no partner. */
export function pairAccesses(
  sides: readonly Block[],
  canSpeculate: (inst: Value) => boolean,
): AccessPair[] | undefined {
  const [first, second] = sides.map(({ insts }) => insts.filter((inst) => !canSpeculate(inst)));
  if (first.length !== second.length) return undefined;
  const pairs: AccessPair[] = [];
  for (const [index, ifTrue] of first.entries()) {
    const ifFalse = second[index];
    if (!isPlainAccess(ifTrue) || !isPlainAccess(ifFalse) || !canMerge({ ifTrue, ifFalse }, sides)) return undefined;
    pairs.push({ ifTrue, ifFalse });
  }
  return pairs;
}

/** Appends the instructions of both sides, each in its own order, with one access in place of each pair. */
export function mergeSides(build: Builder, condition: Value, sides: readonly Block[], pairs: AccessPair[]): void {
  const rest = sides.map(({ insts }) => [...insts]);
  for (const { ifTrue, ifFalse } of pairs) {
    for (const [side, access] of [ifTrue, ifFalse].entries()) {
      build.block.insts.push(...rest[side].splice(0, rest[side].indexOf(access) + 1).slice(0, -1));
    }
    ifTrue.args = ifTrue.args.map((arg, index) => {
      const other = ifFalse.args[index];
      if (areEquivalent(arg, other)) return arg;
      if (index > 0) return build.select(condition, arg, other);
      const element = build.select(condition, arg.args[1], other.args[1]);
      return build.emit(arg.op, arg.type, [arg.args[0], element], arg.attr);
    });
    ifFalse.forward = ifTrue;
    build.block.insts.push(ifTrue);
  }
  build.block.insts.push(...rest.flat());
}

function isPlainAccess(inst: Value): inst is PlainAccess {
  return (inst.op === "load" || inst.op === "store") && !inst.attr.volatile;
}

/**
 * Selecting between two addresses would turn two contiguous vector accesses into a gather or scatter. So the
 * addresses may differ only in indices that the branch itself advances, which already vary from lane to lane.
 */
function canMerge({ ifTrue: a, ifFalse: b }: AccessPair, sides: readonly Block[]): boolean {
  if (a.op !== b.op || a.type !== b.type || a.args[1]?.type !== b.args[1]?.type || !sameAttribute(a, b)) return false;
  const [first, second] = [a.args[0], b.args[0]];
  if (areEquivalent(first, second)) return true;
  return (
    first.op === "ptradd" &&
    second.op === "ptradd" &&
    sameAttribute(first, second) &&
    areEquivalent(first.args[0], second.args[0]) &&
    advances(sides[0], first.args[1]) &&
    advances(sides[1], second.args[1])
  );
}

function advances({ terminator }: Block, index: Value): boolean {
  const variable = isExtension(index) ? index.args[0] : index;
  return terminator.edges[0].args.some(({ op, args }) => op === "add" && args[0] === variable);
}

/** Whether two values are the same pure expression. Value numbering does not merge those of sibling blocks. */
function areEquivalent(a: Value, b: Value, depth = 0): boolean {
  if (sameValue(a, b)) return true;
  if (a.op !== b.op || a.type !== b.type || a.args.length === 0 || depth === MAX_DEPTH) return false;
  if (OPS[a.op].effect !== "pure" || !sameAttribute(a, b)) return false;
  return a.args.every((arg, index) => areEquivalent(arg, b.args[index], depth + 1));
}

function sameAttribute(a: Value, b: Value): boolean {
  return a.attr === b.attr || JSON.stringify(a.attr) === JSON.stringify(b.attr);
}
