// Block coarsening: each thread block runs several consecutive work-groups along x, in a loop. For a
// short kernel, scheduling a block costs as much as running it, and the multiprocessor is underused
// meanwhile.
// Needs: a kernel body with 32-bit ids that uses no local memory, barrier or sub-group operation.
// Gives: a loop around the body. The launch must divide the grid's width by `groupsPerBlock`.

import { forEachOperandList } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import { LAUNCH } from "../../ir/core/launch-block.ts";
import { addParam, type Func, type Value } from "../../ir/core/module.ts";
import { I32 } from "../../ir/core/types.ts";
import { inputParam } from "../../ir/workgroup/kernel-body.ts";
import { intrinsic } from "./intrinsics.ts";

export function runSeveralGroups(fn: Func, groupsPerBlock: number): void {
  const field = (offsetBytes: number): Value => inputParam(fn, { kind: "launchField", offsetBytes, type: I32 });
  const groupId = inputParam(fn, { kind: "groupId", dimension: 0, type: I32 });
  const [firstGroup, groupCount] = [field(LAUNCH.firstGroup), field(LAUNCH.partGroupCount)];
  const [entry, ...rest] = fn.blocks;
  const build = new Builder(fn, entry);
  const [header, latch, exit] = [build.newBlock(), build.newBlock(), build.newBlock()];
  [header.insts, header.terminator, entry.insts] = [entry.insts, entry.terminator, []];
  const current = addParam(header, I32);
  for (const block of [header, ...rest]) {
    forEachOperandList(block, (operands) => {
      for (const [i, operand] of operands.entries()) if (operand === groupId) operands[i] = current;
    });
    if (block.terminator.kind === "return") new Builder(fn, block).jump(latch);
  }

  const start = build.op("mul", intrinsic(build, "block.x", I32), groupsPerBlock);
  const end = build.op("add", firstGroup, build.op("umin", build.op("add", start, groupsPerBlock), groupCount));
  build.jump(header, [build.op("add", firstGroup, start)]);
  build.block = latch;
  const next = build.op("add", current, 1);
  build.branch(build.op("ult", next, end), { to: header, args: [next] }, exit);
  build.block = exit;
  build.return();
}
