// Assigns every variable its address on the CPU, where all address spaces are one memory. Local and private variables go
// in the thread's scratch memory (see scratch-layout.ts). There is no recursion and a callee cannot suspend, so a callee's
// variables have fixed offsets there too, and need no stack.
// Needs: a kernel body, which alone has local variables.
// Gives: no `address` or `inSpace`. Each callee takes the address of scratch memory as its last parameter.
// Keeps: the control-flow graph.

import type { Builder } from "../../ir/core/builder.ts";
import { alignUp, LAUNCH } from "../../ir/core/launch-block.ts";
import { addParam, type Func, type Value, type Variable } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { type AddressSpace, I32, I64, PTR } from "../../ir/core/types.ts";
import { inputParam, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { HEADER_ACCESS, SCRATCH_HEADER } from "../../ir/workgroup/scratch-layout.ts";

/** An access to an arena ignores a pointer's upper half, which can therefore hold a tag. No host address has these. */
const SPACE_TAGS = { local: 0x7fff0001n, private: 0x7fff0002n } as const;
/** Arrays start at a cache line, so that a whole vector of them does not straddle two. */
const LINE_BYTES = 64;

export function scratchPointer(build: Builder, address: Value, space: "local" | "private"): Value {
  if (address.type === I64) return build.convert("inttoptr", address, PTR);
  return build.convert("inttoptr", build.op("or", build.convert("zext", address, I64), SPACE_TAGS[space] << 32n), PTR);
}

/** Returns the pass, which must run on all the callees and then on the kernel body. */
export function placeVariables(kernel: Func, offsetOf: (variable: Variable) => number): (fn: Func) => void {
  const { layout, tiling } = kernelBodyOf(kernel);
  const gangItems = tiling.items;
  const sharedOffsets = new Map<Variable, number>();
  const inScratch = (variable: Variable, scratch: Value, build: Builder): Value => {
    if (variable.space === "global" || variable.space === "constant") {
      const base =
        build.fn === kernel
          ? inputParam(kernel, { kind: "launchField", offsetBytes: LAUNCH.programVariables, type: I64 })
          : build.load(I64, build.op("add", scratch, SCRATCH_HEADER.programVariables), HEADER_ACCESS);
      return build.convert("inttoptr", build.op("add", base, offsetOf(variable)), PTR);
    }
    const alignBytes = Math.max(variable.alignBytes, variable.sizeBytes < LINE_BYTES ? 1 : LINE_BYTES);
    const offset = sharedOffsets.get(variable) ?? layout.shared.reserve(variable.sizeBytes, alignBytes);
    sharedOffsets.set(variable, offset);
    return scratchPointer(build, build.op("add", scratch, offset), variable.space);
  };

  const frameOffsets = new Map<Variable, number>();
  const inFrame = (variable: Variable, build: Builder): Value => {
    const copyBytes = alignUp(variable.sizeBytes, variable.alignBytes);
    const alignBytes = Math.max(variable.alignBytes, Math.min(4 * gangItems, LINE_BYTES));
    const offset = frameOffsets.get(variable) ?? layout.frame.reserve(copyBytes * gangItems, alignBytes);
    frameOffsets.set(variable, offset);
    const start = build.op("add", inputParam(kernel, { kind: "frame" }), offset);
    // A base plus a constant folds into each access. Otherwise the address of every variable would stay live.
    if (gangItems === 1) return scratchPointer(build, start, "private");
    const laneOffset = build.op("mul", inputParam(kernel, { kind: "lane" }), variable.interleavedBytes ?? copyBytes);
    return scratchPointer(build, build.advance(start, laneOffset), "private");
  };

  return (fn) => {
    const isKernel = fn === kernel;
    if (isKernel) layout.startLocals();
    if (!isKernel) fn.paramTypes = [...fn.paramTypes, layout.addressType];
    const scratch = isKernel ? inputParam(kernel, { kind: "scratch" }) : addParam(fn.blocks[0], layout.addressType);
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
