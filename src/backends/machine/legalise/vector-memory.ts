// Expansions of masked and indexed accesses that the hardware lacks. None touches a page that only an inactive
// lane, or no lane, would reach.

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, type Inst, isAllOnes, type Value } from "../../../ir/core/module.ts";
import { I32, I64, scalarOf, VOID, withLanes } from "../../../ir/core/types.ts";
import { branchBetween, EXPANDED, intrinsic, laneNumbers } from "./expand.ts";

/** The intrinsic (vector, i32 lane), for a lane that is not a constant. */
export const EXTRACT_AT = "extractAt";

export function scatterByLanes({ args: [base, indices, values, mask], attr }: Inst<"scatter">, build: Builder): Value {
  const words = asWords(values, build);
  const store = (lane: Value): void => {
    const address = laneAddress(base, laneOf(indices, lane, build), attr.scaleBytes, build);
    build.store(address, build.convert("trunc", laneOf(words, lane, build), scalarOf(values.type)), attr);
  };
  const storeAll = (): Value => {
    for (const lane of laneNumbers(mask.type.lanes)) store(constant(I32, lane));
    return EXPANDED;
  };
  if (isAllOnes(mask)) return storeAll();
  return branchBetween(build, allLanes(mask, build), storeAll, () => forEachActiveLane(mask, build, store));
}

/** An inactive lane loads from the address `spare` instead, and then gives zero. */
export function gatherByLanes(
  { type, args: [base, indices, mask], attr }: Inst<"gather">,
  build: Builder,
  spare: Value,
): Value {
  const active = isAllOnes(mask) ? undefined : build.emit("laneBits", I32, [mask], undefined);
  const lanes = laneNumbers(type.lanes).map((lane) => {
    let address = laneAddress(base, build.extract(indices, lane), attr.scaleBytes, build);
    if (active) address = build.select(build.op("ne", build.op("and", active, 1 << lane), 0), address, spare);
    const loaded = build.load(scalarOf(type), address, attr);
    return type.bits < 32 ? build.convert("zext", loaded, I32) : loaded;
  });
  const gathered = build.vector(lanes);
  return build.convert("trunc", active ? build.select(mask, gathered, constant(gathered.type, 0)) : gathered, type);
}

/** Gathers bytes or 16-bit values as the aligned 32-bit words that hold them, which never reach into another page. */
export function gatherThroughWords({ type, args: [base, indices, mask], attr }: Inst<"gather">, build: Builder): Value {
  const words = withLanes(I32, type.lanes);
  let offsets = build.splat(build.op("and", build.convert("trunc", base, I32), 3), type.lanes);
  let wordIndices = indices;
  if (attr.scaleBytes < 4) {
    // The index is divided before anything is added to it, since it may be at either end of its range.
    const shift = Math.log2(attr.scaleBytes);
    const lowBytes = build.op("and", build.op("shl", build.convert("trunc", indices, words), shift), 3);
    const sums = build.op("add", offsets, lowBytes);
    const carries = build.convert("zext", build.op("lshr", sums, 2), indices.type);
    wordIndices = build.op("add", build.op("ashr", indices, 2 - shift), carries);
    offsets = build.op("and", sums, 3);
  }
  const aligned = build.op("and", base, -4);
  const gather = (start: Value, active: Value): Value =>
    build.emit("gather", words, [start, wordIndices, active], { ...attr, scaleBytes: Math.max(4, attr.scaleBytes) });
  const values = build.op("lshr", gather(aligned, mask), build.op("shl", offsets, 3));
  if (type.bits === 8) return build.convert("trunc", values, type);

  const straddles = build.op("and", mask, build.op("eq", offsets, 3));
  const withHighBytes = (): Value =>
    build.op("or", values, build.op("shl", gather(build.op("add", aligned, 4), straddles), 8));
  const isMisaligned = build.emit("anyLane", scalarOf(mask.type), [straddles], undefined);
  return build.convert(
    "trunc",
    branchBetween(build, isMisaligned, withHighBytes, () => values),
    type,
  );
}

export function maskedLoadByGather({ type, args: [address, mask], attr }: Inst<"maskedLoad">, build: Builder): Value {
  const indices = build.vector(laneNumbers(type.lanes).map((lane) => constant(I32, lane)));
  const gather = (): Value =>
    build.emit("gather", type, [address, indices, mask], { ...attr, scaleBytes: type.bits / 8 });
  const words = branchBetween(
    build,
    allLanes(mask, build),
    () => asWords(build.load(type, address, attr), build),
    () => asWords(gather(), build),
  );
  return build.convert("trunc", words, type);
}

/** For memory that only one thread can see, with slack around it: the inactive lanes are written back as they were. */
export function maskedStoreByBlend(
  { args: [address, values, mask], attr }: Inst<"maskedStore">,
  build: Builder,
): Value {
  build.when(build.emit("anyLane", scalarOf(mask.type), [mask], undefined), () => {
    const old = asWords(build.load(values.type, address, attr), build);
    build.store(address, build.convert("trunc", build.select(mask, asWords(values, build), old), values.type), attr);
  });
  return EXPANDED;
}

/** Uses a plain store if every lane is active, and `storeSome` otherwise. */
export function maskedStoreIfPartial(
  { args, attr }: Inst<"maskedStore">,
  build: Builder,
  storeSome: () => Value,
): Value {
  const [address, values, mask] = args;
  return branchBetween(
    build,
    allLanes(mask, build),
    () => build.emit("store", VOID, [address, values], attr),
    storeSome,
  );
}

export function maskedStoreByLanes(
  { args: [address, values, mask], attr }: Inst<"maskedStore">,
  build: Builder,
): Value {
  const words = asWords(values, build);
  return forEachActiveLane(mask, build, (lane) => {
    const value = build.convert("trunc", laneOf(words, lane, build), scalarOf(values.type));
    build.store(laneAddress(address, lane, values.type.bits / 8, build), value, attr);
  });
}

/** Emits a loop over the mask's set bits, lowest first. */
function forEachActiveLane(mask: Value, build: Builder, body: (lane: Value) => void): Value {
  const [loop, done] = [build.newBlock([I32]), build.newBlock()];
  const continueWith = (bits: Value): void => build.branch(build.op("ne", bits, 0), { to: loop, args: [bits] }, done);
  continueWith(build.emit("laneBits", I32, [mask], undefined));
  build.block = loop;
  const [remaining] = loop.params;
  body(build.op("ctz", remaining));
  continueWith(build.op("and", remaining, build.op("add", remaining, -1)));
  build.block = done;
  return EXPANDED;
}

function laneOf(vector: Value, lane: Value, build: Builder): Value {
  const type = scalarOf(vector.type);
  if (vector.op === "const") return constant(type, vector.attr);
  if (vector.op === "splat") return vector.args[0];
  return lane.op === "const"
    ? build.extract(vector, Number(lane.attr))
    : intrinsic(build, EXTRACT_AT, type, vector, lane);
}

function laneAddress(base: Value, index: Value, scaleBytes: number, build: Builder): Value {
  const offset = widened(index, build);
  return build.op("add", base, scaleBytes === 1 ? offset : build.op("shl", offset, Math.log2(scaleBytes)));
}

function widened(indices: Value, build: Builder): Value {
  return build.convert("sext", indices, withLanes(I64, indices.type.lanes));
}

/** Small integers in 32-bit lanes, whose upper bits may be anything. */
function asWords(values: Value, build: Builder): Value {
  if (values.type.bits >= 32) return values;
  const words = withLanes(I32, values.type.lanes);
  return values.op === "trunc" && values.args[0].type === words ? values.args[0] : build.convert("zext", values, words);
}

function allLanes(mask: Value, build: Builder): Value {
  return build.emit("allLanes", scalarOf(mask.type), [mask], undefined);
}
