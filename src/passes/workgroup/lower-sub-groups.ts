// Sub-group operations for scalar code, where lanes take turns instead of running in lockstep.
//
// A work-item posts its operand in its frame and waits. The scheduler takes the items that wait at
// the earliest point, copies their operands to the workspace (zero for the others), and resumes
// them. Waiting at the end of each loop that holds such an operation keeps their iterations in
// step, so that the same items take part as in a vectorised gang.
// Needs: machine form, with sub-group operations.
// Gives: only `subGroupBarrier` of them, and the offset in the frame of the posted operand.

import { canonicaliseLoops } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { constant, type Func, isSubGroupOperation, type Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, VOID } from "../../ir/core/types.ts";
import type { KernelBody } from "./kernel-body.ts";
import type { Area } from "./scratch-layout.ts";

export const EXCHANGE_ACCESS: Access = { space: "private", alignBytes: 4, volatile: true };

/** The addresses of a work-item's posted `i32`, and of the one that it receives from a lane. */
export interface Exchange {
  posted(build: Builder): Value;
  received(build: Builder, lane: Value): Value;
}

export function lowerSubGroups(body: KernelBody, frame: Area, subGroupSize: number): number {
  const postedOffset = frame.reserve(4, 4);
  const workspace = body.input({ kind: "scratch" });
  exchangeThroughMemory(body.fn, subGroupSize, {
    posted: (build) => build.op("add", body.input({ kind: "frame" }), postedOffset),
    received: (build, lane) => build.advance(workspace, build.op("shl", lane, 2)),
  });
  return postedOffset;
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
