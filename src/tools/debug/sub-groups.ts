// Sub-group operations under the debugger, by the rule of scalar code (passes/cpu/lower-sub-groups.ts).
// A work-item posts its operand in its frame and waits. When none can run, those of each sub-group that
// wait at the earliest place get each other's operands, and go on.

import { someInst } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops } from "../../ir/analysis/loops.ts";
import { structure } from "../../ir/analysis/structure.ts";
import { Builder } from "../../ir/core/builder.ts";
import { constant, type Func, isSubGroupOperation, type Value } from "../../ir/core/module.ts";
import { I32, I64, PTR, VOID } from "../../ir/core/types.ts";
import { makeReducible } from "../../passes/loops/make-reducible.ts";
import { CPU_SUB_GROUP_SIZE } from "../../target/cpu.ts";
import { FRAME, loadWord, STATE, WORD } from "./layout.ts";

/** Adds a wait at the end of each loop that holds such an operation, and numbers them all, earliest first. */
export function orderSubGroupWaits(fn: Func): Map<Value, number> {
  if (!someInst(fn, isSubGroupOperation)) return new Map();
  makeReducible(fn);
  for (const loop of canonicaliseLoops(fn).loops) {
    const held = loop.blocks.flatMap(({ insts }) => insts).findLast(isSubGroupOperation);
    if (!held) continue;
    const build = new Builder(fn, loop.backEdges[0].from);
    build.location = held.location;
    build.emit("subGroupBarrier", VOID, [constant(I32, 0)], undefined);
  }
  const insts = structure(fn).flatMap((step) => (step.kind === "code" ? step.block.insts : []));
  return new Map(insts.filter(isSubGroupOperation).map((inst, order) => [inst, order]));
}

/** `wait` ends the block, and leaves the builder where the work-item goes on. Gives the operation's result. */
export function emitExchange(build: Builder, frame: Value, inst: Value, wait: () => void): Value | undefined {
  if (inst.op === "subGroupBarrier") return void wait();
  build.store(build.offset(frame, 8 * FRAME.POSTED), build.resize(inst.args[0], I64, false), WORD);
  wait();
  if (inst.op === "subGroupShuffle") {
    const lane = build.resize(build.op("and", inst.args[1], CPU_SUB_GROUP_SIZE - 1), I64, false);
    const shifted = build.emit("ptradd", PTR, [frame, lane], { scaleBytes: 8 });
    return build.resize(loadWord(build, shifted, FRAME.RECEIVED), I32, false);
  }
  const votes = Array.from({ length: CPU_SUB_GROUP_SIZE }, (_, lane) =>
    build.op("shl", loadWord(build, frame, FRAME.RECEIVED + lane), lane),
  );
  return build.resize(
    votes.reduce((a, b) => build.op("or", a, b)),
    I32,
    false,
  );
}

/** `frames` are those of a whole group, in order. */
export function releaseSubGroups(frames: readonly BigUint64Array[]): void {
  for (let first = 0; first < frames.length; first += CPU_SUB_GROUP_SIZE) {
    const lanes = frames.slice(first, first + CPU_SUB_GROUP_SIZE);
    const waiting = lanes.filter((frame) => Number(frame[FRAME.STATE]) === STATE.EXCHANGING);
    const earliest = Math.min(...waiting.map((frame) => Number(frame[FRAME.ORDER])));
    const present = waiting.filter((frame) => Number(frame[FRAME.ORDER]) === earliest);
    const operands = new BigUint64Array(CPU_SUB_GROUP_SIZE);
    for (const frame of present) operands[lanes.indexOf(frame)] = frame[FRAME.POSTED];
    for (const frame of present) {
      frame.set(operands, FRAME.RECEIVED);
      frame[FRAME.STATE] = BigInt(STATE.READY);
    }
  }
}
