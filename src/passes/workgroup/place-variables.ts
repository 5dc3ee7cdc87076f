// Gives every variable its address on the CPU, where all address spaces are one memory.
// Needs: no recursion; only the body has local variables or can wait at a barrier.
// Gives: no `address` or `inSpace`. Each called function takes the thread's scratch
//   address as a last parameter, and keeps its variables at a fixed place there.
// Keeps: the control-flow graph.

import type { Builder } from "../../ir/core/builder.ts";
import { alignUp, LAUNCH } from "../../ir/core/launch-block.ts";
import { addParam, type Func, type Value, type Variable } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { type AddressSpace, I32, I64, PTR } from "../../ir/core/types.ts";
import { interleavePrivateArrays } from "./interleave-private-arrays.ts";
import type { KernelBody } from "./kernel-body.ts";
import { HEADER_ACCESS, SCRATCH_HEADER, type ScratchLayout } from "./scratch-layout.ts";

/** Accesses to an arena ignore a pointer's upper half, so in scratch memory it names the space. No host address has these. */
const SPACE_TAGS = { local: 0x7fff0001n, private: 0x7fff0002n } as const;

export interface Placement {
  readonly body: KernelBody;
  readonly gangItems: number;
  readonly layout: ScratchLayout;
  readonly offsetOf: (variable: Variable) => number;
}

export function scratchPointer(build: Builder, address: Value, space: "local" | "private"): Value {
  if (address.type === I64) return build.convert("inttoptr", address, PTR);
  return build.convert("inttoptr", build.op("or", build.convert("zext", address, I64), SPACE_TAGS[space] << 32n), PTR);
}

/** Gives the pass, which must run on all the callees and then on the kernel body. */
export function placeVariables({ body, gangItems, layout, offsetOf }: Placement): (fn: Func) => void {
  const sharedOffsets = new Map<Variable, number>();
  const inScratch = (variable: Variable, scratch: Value, build: Builder): Value => {
    if (variable.space === "global" || variable.space === "constant") {
      const base =
        build.fn === body.fn
          ? body.input({ kind: "launchField", offsetBytes: LAUNCH.programVariables, type: I64 })
          : build.load(I64, build.op("add", scratch, SCRATCH_HEADER.programVariables), HEADER_ACCESS);
      return build.convert("inttoptr", build.op("add", base, offsetOf(variable)), PTR);
    }
    const offset = sharedOffsets.get(variable) ?? layout.shared.reserve(variable.sizeBytes, variable.alignBytes);
    sharedOffsets.set(variable, offset);
    return scratchPointer(build, build.op("add", scratch, offset), variable.space);
  };

  const interleaved = interleavePrivateArrays(body.fn, gangItems);
  const frameOffsets = new Map<Variable, number>();
  const inFrame = (variable: Variable, build: Builder): Value => {
    const copyBytes = alignUp(variable.sizeBytes, variable.alignBytes);
    const alignBytes = Math.max(variable.alignBytes, Math.min(4 * gangItems, 64));
    const offset = frameOffsets.get(variable) ?? layout.frame.reserve(copyBytes * gangItems, alignBytes);
    frameOffsets.set(variable, offset);
    const laneOffset = build.op("mul", body.input({ kind: "lane" }), interleaved.get(variable) ?? copyBytes);
    const start = build.op("add", body.input({ kind: "frame" }), offset);
    return scratchPointer(build, build.advance(start, laneOffset), "private");
  };

  return (fn) => {
    const isKernel = fn === body.fn;
    if (isKernel) layout.startLocals();
    if (!isKernel) fn.paramTypes = [...fn.paramTypes, body.scratchType];
    const scratch = isKernel ? body.input({ kind: "scratch" }) : addParam(fn.blocks[0], body.scratchType);
    place(fn, scratch, (variable, build) =>
      isKernel && variable.space === "private" ? inFrame(variable, build) : inScratch(variable, scratch, build),
    );
  };
}

function place(fn: Func, scratch: Value, addressOf: (variable: Variable, build: Builder) => Value): void {
  rewriteInsts(fn, (inst, build) => {
    if (inst.op === "address") return addressOf(inst.attr, build);
    if (inst.op === "inSpace") return pointsInto(inst.attr, inst.args[0], scratch, build);
    if (inst.op === "call") inst.args.push(scratch);
    return inst;
  });
  fn.variables = [];
}

function pointsInto(space: AddressSpace, pointer: Value, scratch: Value, build: Builder): Value {
  const address = build.convert("ptrtoint", pointer, I64);
  const tests = scratch.type === I64 ? testRanges(address, scratch, build) : testTags(address, build);
  return space === "local" || space === "private"
    ? tests[space]
    : build.not(build.op("or", tests.local, tests.private));
}

function testTags(address: Value, build: Builder): Record<"local" | "private", Value> {
  const tag = build.convert("trunc", build.op("lshr", address, 32), I32);
  return { local: build.op("eq", tag, SPACE_TAGS.local), private: build.op("eq", tag, SPACE_TAGS.private) };
}

/** A flat address has no tag. Local memory is one range of the thread's scratch memory, and the rest of that is private. */
function testRanges(address: Value, scratch: Value, build: Builder): Record<"local" | "private", Value> {
  const [localStart, localEnd, end] = [SCRATCH_HEADER.localStart, SCRATCH_HEADER.localEnd, SCRATCH_HEADER.end].map(
    (offset) => build.load(I64, build.op("add", scratch, offset), HEADER_ACCESS),
  );
  const isWithin = (first: Value, last: Value): Value =>
    build.op("ule", build.op("sub", address, first), build.op("sub", last, first));
  const local = isWithin(localStart, localEnd);
  return { local, private: build.op("and", isWithin(scratch, end), build.not(local)) };
}
