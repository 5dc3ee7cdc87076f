// Turns a kernel into a coroutine that suspends before each line, and at each barrier and sub-group operation.
// Its variables live in a frame in the debugger's memory, so nothing runs while the user inspects them, and
// any work-item can be the next to move.

import { someInst } from "../../../ir/analysis/cfg.ts";
import { Builder } from "../../../ir/core/builder.ts";
import type { Location } from "../../../ir/core/debug.ts";
import type { KernelParam } from "../../../ir/core/kernel.ts";
import { alignUp, IMAGE_DESCRIPTOR_BYTES, MAX_ALIGN_BYTES } from "../../../ir/core/launch-block.ts";
import {
  addParam,
  createBlock,
  type Func,
  isSubGroupOperation,
  type Kernel,
  type Value,
  type Variable,
} from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { rewriteInsts } from "../../../ir/core/rewrite.ts";
import { I32, I64, PTR, VOID } from "../../../ir/core/types.ts";
import { Area } from "../../../ir/workgroup/scratch-layout.ts";
import { makeReducible } from "../../../passes/loops/make-reducible.ts";
import { exchangeThroughMemory } from "../../../passes/workgroup/lower-sub-groups.ts";
import { splitCoroutine } from "../../../passes/workgroup/split-coroutine.ts";
import type { Span } from "../../../support/source.ts";
import type { InstrumentedProgram } from "../../instrument/instrumented-program.ts";
import { inLockstep } from "../../instrument/lockstep.ts";
import { FRAME, LOCALS_OFFSET, STATE } from "../runtime/layout.ts";
import { addressOfVariable, HEADER_ACCESS, loadId, type PlacedVariable, pointsInto } from "./frame-access.ts";
import { isBackEdgeMark, isLineMark, markAndInline } from "./mark-lines.ts";

export interface Site {
  readonly location: Location | undefined;
  /** The `STATE` that a work-item takes on arriving here. */
  readonly state: number;
}

export interface Resumable {
  /** It takes the kernel's arguments, with buffers for the local ones, then a frame and a site. It gives the next site. */
  readonly fn: Func;
  /** The first is where a work-item starts, and the last where it has finished. */
  readonly sites: readonly Site[];
  readonly variables: readonly PlacedVariable[];
  readonly parameters: ReadonlySet<Span>;
  readonly frameBytes: number;
  /** Where in a frame the operands of its sub-group arrive, or 0 if the kernel has no sub-group operation. */
  readonly receivedOffset: number;
  /** Where in a group's memory its local variables end. */
  readonly localsEnd: number;
}

/** Throws, with the reason, if the kernel cannot be debugged. */
export function makeResumable(program: InstrumentedProgram, kernel: Kernel): Resumable {
  const parameters = new Set<Span>();
  const fn = inLockstep(kernel, markAndInline(kernel.fn, parameters));
  makeReducible(fn);
  const insts = fn.blocks.flatMap((block) => block.insts);
  const deepest = insts.filter(isLineMark).reduce((most, { location }) => Math.max(most, depthOf(location)), 0);
  const frame = new Area(FRAME.bytes + 4 * (deepest + 2));
  const locals = new Area(LOCALS_OFFSET);
  const variables = placeVariables(program, insts, frame, locals);
  const [frameAddress, state] = addEntry(fn, kernel.signature.params, frame);
  const receivedOffset = lowerSubGroups(fn, frameAddress, frame, program.targetOf(kernel).subGroupSize);

  rewriteInsts(fn, (inst, build) => {
    if (inst.op === "declare") return undefined;
    if (inst.op === "workItem") return loadId(build, frameAddress, inst.attr);
    if (inst.op === "inSpace") return pointsInto(build, frameAddress, inst.args[0], inst.attr);
    if (isBackEdgeMark(inst)) {
      const counter = build.offset(frameAddress, FRAME.at.back_edges);
      return void build.store(counter, build.op("add", build.load(I32, counter, HEADER_ACCESS), 1), HEADER_ACCESS);
    }
    const placed = inst.op === "address" ? variables.get(inst.attr) : undefined;
    return placed ? addressOfVariable(build, frameAddress, placed) : inst;
  });
  fn.variables = [];
  const rankOf = (inst: Value): number | undefined => (stateAt(inst) === undefined ? undefined : 0);
  const suspensions = splitCoroutine({ fn, state, frameAddress, frame, rankOf });
  return {
    fn: { ...fn, linkage: "internal", name: `${fn.name}.resume` },
    sites: [
      { location: undefined, state: STATE.READY },
      ...suspensions.map((inst) => ({ location: inst.location, state: stateAt(inst) ?? STATE.READY })),
      { location: undefined, state: STATE.DONE },
    ],
    variables: [...variables.values()],
    parameters,
    frameBytes: alignUp(frame.strideBytes, 16),
    receivedOffset,
    localsEnd: alignUp(locals.sizeBytes, MAX_ALIGN_BYTES),
  };
}

export function depthOf(location: Location | undefined): number {
  return location?.inlinedAt ? 1 + depthOf(location.inlinedAt) : 0;
}

function stateAt(inst: Value): number | undefined {
  if (isLineMark(inst)) return STATE.READY;
  return inst.op === "barrier" ? STATE.WAITING : inst.op === "subGroupBarrier" ? STATE.EXCHANGING : undefined;
}

/** The library's constant tables are left out, since each program that is loaded has its own. */
function placeVariables(
  program: InstrumentedProgram,
  insts: readonly Value[],
  frame: Area,
  locals: Area,
): Map<Variable, PlacedVariable> {
  const placed = new Map<Variable, PlacedVariable>();
  for (const variable of program.variables) {
    if (variable.linkage !== "library") placed.set(variable, { variable, position: program.addressOf(variable) });
  }
  for (const inst of insts) {
    if ((inst.op !== "declare" && inst.op !== "address") || placed.has(inst.attr)) continue;
    const variable = inst.attr;
    if (variable.space !== "private" && variable.space !== "local") continue;
    const offset = (variable.space === "local" ? locals : frame).reserve(variable.sizeBytes, variable.alignBytes);
    placed.set(variable, { variable, position: BigInt(offset), inlinedAt: inst.location?.inlinedAt });
  }
  return placed;
}

/** Adds an entry block that prepares the kernel's arguments. Gives its two new parameters. */
function addEntry(fn: Func, params: readonly KernelParam[], frame: Area): [frameAddress: Value, state: Value] {
  const build = new Builder(fn, createBlock(fn.paramTypes));
  const [frameAddress, state] = [addParam(build.block, PTR), addParam(build.block, I32)];
  fn.paramTypes.push(PTR, I32);
  const args = params.map(({ kind }, index) => {
    const value = build.block.params[index];
    if (kind !== "image") return value;
    // An image is a pointer to its descriptor, which lasts for only one launch of the scheduler.
    const copy = build.offset(frameAddress, frame.reserve(IMAGE_DESCRIPTOR_BYTES, 8));
    const [to, from]: Access[] = [
      { space: "private", alignBytes: 8 },
      { space: "constant", alignBytes: 4 },
    ];
    build.emit("copy", VOID, [copy, value], { sizeBytes: IMAGE_DESCRIPTOR_BYTES, to, from });
    return copy;
  });
  build.jump(fn.blocks[0], args);
  fn.blocks.unshift(build.block);
  return [frameAddress, state];
}

function lowerSubGroups(fn: Func, frameAddress: Value, frame: Area, subGroupSize: number): number {
  if (!someInst(fn, isSubGroupOperation)) return 0;
  const receivedOffset = frame.reserve(4 * subGroupSize, 4);
  exchangeThroughMemory(fn, subGroupSize, {
    posted: (build) => build.offset(frameAddress, FRAME.at.posted),
    received(build, lane) {
      const operands = [build.offset(frameAddress, receivedOffset), build.convert("zext", lane, I64)];
      return build.emit("ptradd", PTR, operands, { scaleBytes: 4 });
    },
  });
  return receivedOffset;
}
