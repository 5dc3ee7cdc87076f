// Marks the 32-bit indices that cannot be near the limits of an `i32`, because they step within an object of under
// 2 GiB. It is the knowledge that `inbounds` gives LLVM. With it, an index that is affine across a gang gives an affine
// 64-bit address, and a constant can be moved out of the index into the addressing mode.
//
// Local and private objects are always small, so the whole offset of such an access is computed in 32 bits, as one index.
// Needs: variables placed, and pointers not yet lowered. For the flat address model.
// Gives: `sext [inbounds]` as the index of those pointer steps. A generic access that provably goes to local or private
//   memory is given that space.
// Keeps: the control-flow graph.

import type { Builder } from "../../ir/core/builder.ts";
import { constant, type Func, type Inst, integerValue, isLiteral, type Value } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, I64, isThreadOwned, PTR } from "../../ir/core/types.ts";
import { fitsSigned, Ranges } from "../scalar/fold/ranges.ts";

/** A longer chain of pointer steps is cut, which keeps the pass linear. */
const MAX_STEPS = 16;

/** `smallBuffers` says that every global object is small too. */
export function markInboundsIndices(fn: Func, smallBuffers: boolean): void {
  const ranges = new Ranges();
  rewriteInsts(fn, (inst, build) => {
    if (inst.op === "load" || inst.op === "store" || inst.op === "atomic") narrowScratchAccess(inst, build);
    if (inst.op !== "ptradd" || !smallBuffers) return inst;
    const [pointer, index] = inst.args;
    if (!isLiteral(index) && fitsSigned(ranges.of(index), 32)) {
      inst.args = [pointer, build.emit("sext", I64, [build.convert("trunc", index, I32)], "inbounds")];
    }
    return inst;
  });
}

function narrowScratchAccess(access: Inst<"load"> | Inst<"store"> | Inst<"atomic">, build: Builder): void {
  const steps: Inst<"ptradd">[] = [];
  let [root] = access.args;
  let { space } = access.attr;
  for (; (root.op === "ptradd" || root.op === "spaceCast") && steps.length < MAX_STEPS; root = root.args[0]) {
    if (root.op === "ptradd") steps.unshift(root);
    else if (space === "generic") space = root.attr.from;
  }
  if (!isThreadOwned(space)) return;
  Object.assign(access, { attr: { ...access.attr, space } });
  if (steps.every(({ args }) => isLiteral(args[1]))) return;
  // Leaving the elements' size out of the index lets the addressing mode apply it. Constant steps have no say in that
  // size, so that all the components or members of one element get the same index, and can be grouped.
  const variable = steps.filter(({ args }) => args[1].op !== "const");
  const scaleBytes = [8, 4, 2].find((scale) => variable.every(({ attr }) => attr.scaleBytes % scale === 0)) ?? 1;
  const addStep = (sum: Value, { args, attr }: Inst<"ptradd">): Value =>
    build.op("add", sum, build.op("mul", build.convert("trunc", args[1], I32), (attr.scaleBytes / scaleBytes) | 0));
  const constantBytes = steps.reduce(
    (sum, { args, attr }) => sum + (integerValue(args[1]) ?? 0n) * BigInt(attr.scaleBytes),
    0n,
  );
  const [elements, restBytes] = [constantBytes / BigInt(scaleBytes), constantBytes % BigInt(scaleBytes)];
  const index = build.emit("sext", I64, [variable.reduce(addStep, constant(I32, elements))], "inbounds");
  const element = build.emit("ptradd", PTR, [root, index], { scaleBytes });
  access.args[0] = restBytes === 0n ? element : build.offset(element, Number(restBytes));
}
