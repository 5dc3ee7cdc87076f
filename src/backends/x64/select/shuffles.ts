// Selects the operations that move values between lanes: `shuffle`, `splat`, `vector` and `extract`.
// A shuffle is treated as one of 32-bit words, and gets the cheapest instruction whose pattern it fits.

import type { Inst, Value } from "../../../ir/core/module.ts";
import { F32, integerType, scalarOf, type Type, withLanes } from "../../../ir/core/types.ts";
import { NONE, type VirtualRegister } from "../../machine/function.ts";
import { laneNumbers } from "../../machine/legalise/expand.ts";
import { constantLanes } from "../../machine/select/constants.ts";
import type { Address } from "../instruction.ts";
import { bytesOf } from "./representation.ts";
import type { Selector } from "./selector.ts";

type Vector = Value | VirtualRegister;

/** With this many lanes to extract, one store of the vector and a load of each lane costs less than shuffles. */
const MIN_EXTRACTS_THROUGH_MEMORY = 3;

const wordsType = (count: number): Type => integerType(32, count);
const isRun = (picks: readonly number[]): boolean => picks.every((pick, index) => pick === picks[0] + index);
const matches = (picks: readonly number[], pattern: readonly number[]): boolean =>
  picks.every((pick, index) => pick === pattern[index]);
const selectorByte = (picks: readonly number[]): number =>
  picks.reduce((byte, pick, index) => byte | ((pick & 3) << (2 * index)), 0);

export function selectShuffle(select: Selector, { type, args, attr }: Inst<"shuffle">): VirtualRegister {
  const [a, b] = args;
  const picks = type.bits === 64 ? attr.flatMap((pick) => [2 * pick, 2 * pick + 1]) : attr;
  const sourceWords = bytesOf(a.type) / 4;
  if (isRun(picks) && picks.length === 2 * sourceWords) return join(select, a, b, picks.length);
  if (isRun(picks) && picks.length < sourceWords && picks[0] % picks.length === 0) {
    return subvector(
      select,
      args[Math.floor(picks[0] / sourceWords)],
      sourceWords,
      picks[0] % sourceWords,
      picks.length,
    );
  }
  const count = Math.max(sourceWords, picks.length);
  const padded = laneNumbers(count).map((index) => picks[index % picks.length]);
  const inWideSources = padded.map((pick) =>
    pick < sourceWords || a === b ? pick % sourceWords : pick - sourceWords + count,
  );
  return permuteWords(
    select,
    count > sourceWords ? select.register(a) : a,
    count > sourceWords ? select.register(b) : b,
    inWideSources,
  );
}

/** `picks` indexes the words of `a` and then of `b`, which are each as long as it is. */
export function permuteWords(select: Selector, a: Vector, b: Vector, picks: readonly number[]): VirtualRegister {
  const count = picks.length;
  const [type, size] = [wordsType(count), 4 * count];
  const indices = (values: readonly number[]): VirtualRegister => select.constant(type, values.map(BigInt));
  if (picks.every((pick) => pick >= count))
    return permuteWords(
      select,
      b,
      b,
      picks.map((pick) => pick - count),
    );
  const within = withinQuads(picks);
  if (picks.every((pick) => pick < count)) {
    if (isRun(picks)) return select.register(a);
    if (within) return select.emit("vpshufd", type, size, [a], { immediate: selectorByte(within) });
    return select.emit("vpermd", type, size, [indices(picks), a]);
  }

  if (within) {
    if (matches(within, [0, 4, 1, 5])) return select.emit("vunpcklps", type, size, [a, b]);
    if (matches(within, [2, 6, 3, 7])) return select.emit("vunpckhps", type, size, [a, b]);
    if (within.every((pick, index) => pick >> 2 === index >> 1)) {
      return select.emit("vshufps", type, size, [a, b], { immediate: selectorByte(within) });
    }
  }
  if (select.features.avx512) return select.emit("vpermt2d", type, size, [select.register(a), indices(picks), b]);

  const [first, second] = [select.register(a), select.register(b)];
  if (count === 8 && picks.every((pick, index) => pick === picks[0] + 2 * index)) {
    const paired = select.emit("vshufps", type, size, [first, second], { immediate: picks[0] === 0 ? 0x88 : 0xdd });
    return select.emit("vpermq", type, size, [paired], { immediate: selectorByte([0, 2, 1, 3]) });
  }
  const sides = [first, second].map((source, side) => {
    const own = picks.map((pick, index) => (Math.floor(pick / count) === side ? pick % count : index));
    return permuteWords(select, source, source, own);
  });
  const immediate = picks.reduce((bits, pick, index) => bits | (Number(pick >= count) << index), 0);
  return select.emit("vpblendd", type, size, sides, { immediate });
}

/** The pattern, over 0 to 7, that every 128 bits of the result take from the same 128 bits of the two sources. */
function withinQuads(picks: readonly number[]): number[] | undefined {
  const count = picks.length;
  const pattern = picks
    .slice(0, 4)
    .map((pick) => (pick % count < 4 ? (pick % count) + (pick < count ? 0 : 4) : Number.NaN));
  const repeats = picks.every((pick, index) => pick === picks[index % 4] + (index & -4));
  return repeats && !pattern.includes(Number.NaN) ? pattern : undefined;
}

function join(select: Selector, low: Vector, high: Vector, words: number): VirtualRegister {
  return select.emit(words === 8 ? "vinserti128" : "vinserti64x4", wordsType(words), 4 * words, [low, high], {
    immediate: 1,
  });
}

function subvector(select: Selector, whole: Value, wholeWords: number, first: number, words: number): VirtualRegister {
  if (first === 0) return select.register(whole);
  return select.emit(words === 4 ? "vextracti128" : "vextracti64x4", wordsType(words), 4 * wholeWords, [whole], {
    immediate: first / words,
  });
}

export function selectSplat(select: Selector, { type, args: [scalar] }: Value): VirtualRegister {
  const name = type.bits === 64 ? "vpbroadcastq" : "vpbroadcastd";
  const size = bytesOf(type);
  if (type.isFloat || select.foldableLoad(scalar)) return select.emit(name, type, size, [scalar]);
  if (select.features.avx512) return select.emit(`${name}.general`, type, size, [scalar]);
  return select.emit(name, type, size, [toVectorRegister(select, scalar)]);
}

/** Inserts the lanes of each 128 bits one by one, and joins those. */
export function buildVector(select: Selector, lanes: readonly Value[]): VirtualRegister {
  const type = withLanes(lanes[0].type, lanes.length);
  if (bytesOf(type) > 16) {
    const half = lanes.length / 2;
    return join(
      select,
      buildVector(select, lanes.slice(0, half)),
      buildVector(select, lanes.slice(half)),
      bytesOf(type) / 4,
    );
  }
  let vector = toVectorRegister(select, lanes[0]);
  for (let index = 1; index < lanes.length; index++) {
    const inputs = [vector, lanes[index]];
    if (!type.isFloat)
      vector = select.emit(type.bits === 64 ? "vpinsrq" : "vpinsrd", type, 16, inputs, { immediate: index });
    else if (type.bits === 32) vector = select.emit("vinsertps", type, 16, inputs, { immediate: index << 4 });
    else vector = select.emit("vunpcklpd", type, 16, inputs);
  }
  return vector;
}

function toVectorRegister(select: Selector, scalar: Value): VirtualRegister {
  if (scalar.type.isFloat) return select.register(scalar);
  return select.emit(scalar.type.bits === 64 ? "vmovq" : "vmovd", withLanes(F32, 4), 16, [scalar]);
}

export function selectExtract(
  select: Selector,
  { type, args: [vector], attr: lane }: Inst<"extract">,
): VirtualRegister {
  const known = constantLanes(vector);
  if (known) return select.constant(type, [known[lane % known.length]]);
  const laneBytes = type.bits / 8;
  if (lane > 0 && select.extractCount(vector) >= MIN_EXTRACTS_THROUGH_MEMORY)
    return loadLane(select, vector, NONE, lane * laneBytes);

  const word = (lane * laneBytes) / 4;
  const quad = subvector(select, vector, bytesOf(vector.type) / 4, word & -4, 4);
  if (type.isFloat)
    return word % 4 === 0
      ? quad
      : select.emit("vpshufd", type, 16, [quad], { immediate: selectorByte([word, word + 1]) });
  const suffix = laneBytes === 8 ? "q" : "d";
  if (word % 4 === 0) return select.emit(`vmov${suffix}.out`, type, 16, [quad]);
  return select.emit(`vpextr${suffix}`, type, 16, [quad], { immediate: lane % (16 / laneBytes) });
}

/** Reads a lane from the vector's stack slot. `index` is a lane number to add, or NONE. */
export function loadLane(
  select: Selector,
  vector: Value,
  index: VirtualRegister,
  displacement: number,
): VirtualRegister {
  const type = scalarOf(vector.type);
  const scale = type.bits / 8;
  const register = select.register(vector);
  // A constant has no slot, and an address in the constant pool cannot have an index.
  const base = select.registers[register].constant
    ? select.emit("vmovups", vector.type, bytesOf(vector.type), [register])
    : register;
  const address: Address = { base, index, scale, displacement, area: "slot" };
  return select.emit(type.isFloat ? (scale === 8 ? "vmovsd" : "vmovss") : "mov", type, scale, [address]);
}
