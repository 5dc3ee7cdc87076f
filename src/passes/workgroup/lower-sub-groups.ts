// Lowers sub-group operations for scalar code, whose work-items take turns, to an exchange through memory.
//
// A work-item stores its operand in its frame and suspends. The scheduler takes the work-items that are suspended at the
// earliest point, copies their operands to the workspace (zero for the others), and resumes them. A loop with such an
// operation also suspends at the end of each iteration. That keeps the iterations in step, so that the same work-items
// take part as in a vectorised gang.
// Needs: a kernel body in machine form, with sub-group operations.
// Gives: no sub-group operation but `subGroupBarrier`.

import { canonicaliseLoops } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { constant, type Func, isSubGroupOperation, type Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, VOID } from "../../ir/core/types.ts";
import { inputParam, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";

export const EXCHANGE_ACCESS: Access = { space: "private", alignBytes: 4, volatile: true };

/** The addresses of the `i32` operand that a work-item posts, and of the one that it receives from a lane. */
export interface Exchange {
  posted(build: Builder): Value;
  received(build: Builder, lane: Value): Value;
}

export function lowerSubGroups(fn: Func, subGroupSize: number): void {
  const body = kernelBodyOf(fn);
  const operandOffset = body.layout.frame.reserve(4, 4);
  body.operandOffset = operandOffset;
  const workspace = inputParam(fn, { kind: "scratch" });
  exchangeThroughMemory(fn, subGroupSize, {
    posted: (build) => build.op("add", inputParam(fn, { kind: "frame" }), operandOffset),
    received: (build, lane) => build.advance(workspace, build.op("shl", lane, 2)),
  });
}

/** The lowering itself, for any scheduler. The debugger has its own. */
export function exchangeThroughMemory(fn: Func, subGroupSize: number, exchange: Exchange): void {
  const wait = (build: Builder): Value => build.emit("subGroupBarrier", VOID, [constant(I32, 0)], undefined);
  for (const loop of canonicaliseLoops(fn).loops) {
    const last = loop.blocks.flatMap(({ insts }) => insts).findLast(isSubGroupOperation);
    if (last) wait(new Builder(fn, loop.backEdges[0].from)).location = last.location;
  }
  rewriteInsts(fn, (inst, build) => {
    if (inst.op !== "subGroupShuffle" && inst.op !== "subGroupBallot") return inst;
    build.store(exchange.posted(build), build.resize(inst.args[0], I32, false), EXCHANGE_ACCESS);
    wait(build);
    const fromLane = (lane: Value): Value => build.load(I32, exchange.received(build, lane), EXCHANGE_ACCESS);
    if (inst.op === "subGroupShuffle") return fromLane(build.op("and", inst.args[1], subGroupSize - 1));
    const votes = Array.from({ length: subGroupSize }, (_, lane) =>
      build.op("shl", fromLane(constant(I32, lane)), lane),
    );
    return votes.reduce((a, b) => build.op("or", a, b));
  });
}
