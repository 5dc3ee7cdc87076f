// Reads off a launch what the compiler can make use of.

import type { ArgumentFact, LaunchFacts } from "../../compiler/pipelines/cpu-kernel.ts";
import type { KernelSignature } from "../../ir/core/kernel.ts";
import type { Launch, LaunchArgument, MemoryRange } from "../../runtime/device.ts";
import type { Part } from "../shared/launch-shape.ts";

const UNKNOWN: ArgumentFact = { kind: "unknown" };

/** Facts that hold for every launch. */
export function generalFacts(signature: KernelSignature): LaunchFacts {
  const args = signature.params.map(() => UNKNOWN);
  return { groupRun: 1, uniformGroups: false, smallIds: false, noOffset: false, distinctBuffers: false, args };
}

/** All but the values of integer arguments. The edges of a launch are too small to compile for their sizes. */
export function observeFacts(launch: Launch, part: Part, isEdge: boolean): LaunchFacts {
  const { globalSize, globalOffset, localSize } = launch;
  return {
    localSize: isEdge ? undefined : part.localSize,
    groupRun: part.groupRun,
    uniformGroups: globalSize.every((size, axis) => size % localSize[axis] === 0),
    smallIds: globalSize.every((size, axis) => size + Number(globalOffset[axis]) < 2 ** 31),
    noOffset: globalOffset.every((offset) => offset === 0n),
    distinctBuffers: !launch.reachesSharedMemory && areDistinct(launch.args),
    args: launch.args.map(factOf),
  };
}

function factOf(arg: LaunchArgument): ArgumentFact {
  if (arg.kind === "sampler") return { kind: "constant", value: BigInt(arg.bits) };
  if (arg.kind !== "image") return UNKNOWN;
  return { kind: "image", channelOrder: arg.layout.channelOrder, channelDataType: arg.layout.channelDataType };
}

function areDistinct(args: readonly LaunchArgument[]): boolean {
  const ranges = args.flatMap((arg) => ((arg.kind === "buffer" || arg.kind === "image") && arg.memory) || []);
  const overlap = (a: MemoryRange, b: MemoryRange): boolean =>
    a.allocation === b.allocation &&
    a.offsetBytes < b.offsetBytes + b.sizeBytes &&
    b.offsetBytes < a.offsetBytes + a.sizeBytes;
  return ranges.every(
    (range, index) => ranges.findIndex((other) => other === range || overlap(range, other)) === index,
  );
}

export function areSameFacts(a: LaunchFacts, b: LaunchFacts): boolean {
  return (
    a.localSize?.[0] === b.localSize?.[0] &&
    a.localSize?.[1] === b.localSize?.[1] &&
    a.localSize?.[2] === b.localSize?.[2] &&
    a.groupRun === b.groupRun &&
    a.uniformGroups === b.uniformGroups &&
    a.smallIds === b.smallIds &&
    a.noOffset === b.noOffset &&
    a.distinctBuffers === b.distinctBuffers &&
    a.args.every((fact, index) => isSameFact(fact, b.args[index]))
  );
}

function isSameFact(a: ArgumentFact, b: ArgumentFact): boolean {
  if (a.kind === "unknown") return b.kind === "unknown";
  if (a.kind === "constant") return b.kind === "constant" && a.value === b.value;
  return b.kind === "image" && a.channelOrder === b.channelOrder && a.channelDataType === b.channelDataType;
}

/** The values of a kernel's scalar integer arguments, in order. One that is left open is undefined. */
export type Integers = readonly (number | undefined)[];

export function integerParams({ params }: KernelSignature): number[] {
  return params.flatMap(({ kind, sourceType: type }, index) =>
    kind === "value" && type.kind === "scalar" && !["half", "float", "double"].includes(type.scalar) ? [index] : [],
  );
}

export function readIntegers(params: readonly number[], { args }: Launch): Integers {
  const integers: (number | undefined)[] = [];
  for (let index = 0; index < params.length; index++) {
    const arg = args[params[index]];
    integers.push(arg.kind === "value" ? signedValueOf(arg.bytes) : undefined);
  }
  return integers;
}

/** What is too large for a `number` is no size or count, and so not worth compiling for. */
function signedValueOf(bytes: Uint8Array): number | undefined {
  let value = (bytes[bytes.length - 1] << 24) >> 24;
  for (let index = bytes.length - 2; index >= 0; index--) value = value * 256 + bytes[index];
  return Math.abs(value) < 2 ** 52 ? value : undefined;
}

export function withIntegers(facts: LaunchFacts, params: readonly number[], integers: Integers): LaunchFacts {
  const args = [...facts.args];
  for (const [index, value] of integers.entries()) {
    if (value !== undefined) args[params[index]] = { kind: "constant", value: BigInt(value) };
  }
  return { ...facts, args };
}

/** Whether every value that is assumed is the actual one. */
export function agree(assumed: Integers, actual: Integers): boolean {
  for (let index = 0; index < assumed.length; index++) {
    if (assumed[index] !== undefined && assumed[index] !== actual[index]) return false;
  }
  return true;
}
