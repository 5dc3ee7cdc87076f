// Reads off a launch what the compiler can make use of.

import type { ArgumentFact, LaunchFacts } from "../../compiler/cpu-kernel.ts";
import type { KernelSignature } from "../../ir/kernel.ts";
import type { Launch, LaunchArgument } from "../../runtime/device.ts";
import type { Part } from "./launch-shape.ts";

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
  const starts: number[] = [];
  const ends: number[] = [];
  for (const arg of args) {
    if ((arg.kind !== "buffer" && arg.kind !== "image") || !arg.memory) continue;
    const start = arg.memory.allocation.range.offsetBytes + arg.memory.offsetBytes;
    const end = start + arg.memory.sizeBytes;
    if (starts.some((other, index) => other < end && start < ends[index])) return false;
    starts.push(start);
    ends.push(end);
  }
  return true;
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

/** By position, with gaps for the arguments that are not scalar integers, or whose values are left open. */
export type Integers = readonly (bigint | undefined)[];

export function readIntegers(signature: KernelSignature, { args }: Launch): Integers {
  return args.map((arg, index) => {
    const type = signature.params[index].sourceType;
    if (arg.kind !== "value" || type.kind !== "scalar") return undefined;
    if (type.scalar === "half" || type.scalar === "float" || type.scalar === "double") return undefined;
    return signedValueOf(arg.bytes);
  });
}

function signedValueOf(bytes: Uint8Array): bigint {
  if (bytes.length === 8) return new DataView(bytes.buffer, bytes.byteOffset).getBigInt64(0, true);
  let word = 0;
  for (const byte of bytes) word = (word >>> 8) | (byte << 24);
  return BigInt(word >> (32 - 8 * bytes.length));
}

export function withIntegers(facts: LaunchFacts, integers: Integers): LaunchFacts {
  const args = facts.args.map((fact, index): ArgumentFact => {
    const value = integers[index];
    return value === undefined ? fact : { kind: "constant", value };
  });
  return { ...facts, args };
}
