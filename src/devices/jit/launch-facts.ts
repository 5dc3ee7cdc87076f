// The facts about a launch that code can be specialised for, and the lattice that they form.

import type { ArgumentFact, LaunchFacts } from "../../compiler/pipelines/cpu-kernel.ts";
import type { KernelSignature } from "../../ir/core/kernel.ts";
import { SMALL_BUFFER_BYTES } from "../../ir/core/launch-block.ts";
import type { Launch, LaunchArgument, MemoryRange } from "../../runtime/device.ts";
import type { Part } from "../shared/launch-shape.ts";
import { isSameTriple } from "./compare-launches.ts";

const UNKNOWN: ArgumentFact = { kind: "unknown" };
/** The facts that are either assumed or not. */
const FLAGS = ["uniformGroups", "smallIds", "noOffset", "distinctBuffers", "smallBuffers"] as const;

/** Facts that hold for every launch. */
export function generalFacts(signature: KernelSignature): LaunchFacts {
  const args = signature.params.map(() => UNKNOWN);
  return { groupRun: 1, uniformGroups: false, smallIds: false, noOffset: false, distinctBuffers: false, args };
}

/** What most launches have in common, for compiling before there is one. */
export function likelyFacts(signature: KernelSignature): LaunchFacts {
  const flags = Object.fromEntries(FLAGS.map((flag) => [flag, true]));
  return { ...generalFacts(signature), ...flags, localSize: signature.requiredWorkGroupSize };
}

/** All but the values of integer arguments. The edges of a launch are too small to compile for their sizes. */
export function observeFacts(launch: Launch, part: Part, isEdge: boolean): LaunchFacts {
  const { globalSize, globalOffset, localSize } = launch;
  const ranges = launch.args.flatMap((arg) => ((arg.kind === "buffer" || arg.kind === "image") && arg.memory) || []);
  const staysInBounds =
    (!launch.reachesSharedMemory || launch.isSharedMemorySmall === true) &&
    !launch.args.some((arg) => arg.kind === "buffer" && arg.address !== undefined);
  return {
    localSize: isEdge ? undefined : part.localSize,
    groupRun: part.groupRun,
    uniformGroups: globalSize.every((size, axis) => size % localSize[axis] === 0),
    smallIds: globalSize.every((size, axis) => size + Number(globalOffset[axis]) < 2 ** 31),
    noOffset: globalOffset.every((offset) => offset === 0n),
    distinctBuffers: staysInBounds && areDistinct(launch.reachesSharedMemory ? ranges.map(wholeAllocation) : ranges),
    smallBuffers: staysInBounds && ranges.every((range) => range.offsetBytes + range.sizeBytes <= SMALL_BUFFER_BYTES),
    args: launch.args.map(factOf),
  };
}

function factOf(arg: LaunchArgument): ArgumentFact {
  if (arg.kind === "sampler") return { kind: "constant", value: BigInt(arg.bits) };
  if (arg.kind !== "image") return UNKNOWN;
  return { kind: "image", channelOrder: arg.layout.channelOrder, channelDataType: arg.layout.channelDataType };
}

/** A kernel may go back from a pointer into the middle of an allocation. */
function wholeAllocation({ allocation, offsetBytes, sizeBytes }: MemoryRange): MemoryRange {
  return { allocation, offsetBytes: 0, sizeBytes: offsetBytes + sizeBytes };
}

function areDistinct(ranges: readonly MemoryRange[]): boolean {
  return ranges.every(
    (range, index) => ranges.findIndex((other) => other === range || overlap(range, other)) === index,
  );
}

/** Two allocations overlap if a program has made both from the same memory of its own. A GPU's never do. */
function overlap(a: MemoryRange, b: MemoryRange): boolean {
  const isSame = a.allocation === b.allocation;
  if (!isSame && (a.allocation.remote || b.allocation.remote)) return false;
  const distance = (isSame ? 0 : Number(b.allocation.address - a.allocation.address)) + b.offsetBytes - a.offsetBytes;
  return distance < a.sizeBytes && -distance < b.sizeBytes;
}

/** Whether code that assumes `assumed` is right wherever `known` holds. */
export function implies(known: LaunchFacts, assumed: LaunchFacts): boolean {
  return (
    (!assumed.localSize || haveSameLocalSize(known, assumed)) &&
    known.groupRun % assumed.groupRun === 0 &&
    FLAGS.every((flag) => known[flag] || !assumed[flag]) &&
    assumed.args.every((fact, index) => fact.kind === "unknown" || isSameFact(fact, known.args[index]))
  );
}

/** The join: what both imply, but with the image formats and samplers of `a`. */
export function commonFacts(a: LaunchFacts, b: LaunchFacts): LaunchFacts {
  const isSameSize = haveSameLocalSize(a, b);
  return {
    ...a,
    ...Object.fromEntries(FLAGS.map((flag) => [flag, a[flag] && b[flag]])),
    localSize: isSameSize ? a.localSize : undefined,
    groupRun: isSameSize ? Math.min(a.groupRun, b.groupRun) : 1,
  };
}

export function withoutFormats(facts: LaunchFacts): LaunchFacts {
  return { ...facts, args: facts.args.map(() => UNKNOWN) };
}

/** A measure of how specific facts are: it is never less than that of any facts that they imply. */
export function countAssumptions(facts: LaunchFacts): number {
  const flags = FLAGS.filter((flag) => facts[flag]);
  const args = facts.args.filter(({ kind }) => kind !== "unknown");
  return (facts.localSize ? FLAGS.length : 0) + Math.log2(facts.groupRun) + flags.length + args.length;
}

function haveSameLocalSize(a: LaunchFacts, b: LaunchFacts): boolean {
  return a.localSize !== undefined && b.localSize !== undefined && isSameTriple(a.localSize, b.localSize);
}

function isSameFact(a: ArgumentFact, b: ArgumentFact): boolean {
  if (a.kind === "unknown") return b.kind === "unknown";
  if (a.kind === "constant") return b.kind === "constant" && a.value === b.value;
  return b.kind === "image" && a.channelOrder === b.channelOrder && a.channelDataType === b.channelDataType;
}

/** The values of a kernel's scalar integer arguments, in order. One that is not assumed is undefined. */
export type Integers = readonly (number | undefined)[];

export function integerParams({ params }: KernelSignature): number[] {
  return params.flatMap(({ kind, sourceType: type }, index) =>
    kind === "value" &&
    type.kind === "scalar" &&
    type.sizeBytes <= 8 &&
    !["half", "float", "double"].includes(type.scalar)
      ? [index]
      : [],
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

/** Undefined for a value too large for a `number`, which is not a size or a count, and not worth specialising for. */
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
