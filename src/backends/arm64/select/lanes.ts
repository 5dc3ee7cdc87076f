// Selects the operations that move values between lanes, and between vectors and scalars.

import type { Inst, Value } from "../../../ir/core/module.ts";
import { F32, F64, I32, I64, type Type, withLanes } from "../../../ir/core/types.ts";
import type { VirtualRegister } from "../../machine/function.ts";
import { sizeOf } from "./representation.ts";
import type { Selector } from "./selector.ts";

const WORDS = withLanes(I32, 4);

/** The permutations that are one instruction. Words 0 to 3 are those of its first source, and 4 to 7 of its second. */
const PERMUTATIONS: readonly (readonly [
  words: readonly number[],
  name: string,
  size: number,
  ...immediates: number[],
])[] = [
  [[0, 1, 4, 5], "v.zip1", 8],
  [[2, 3, 6, 7], "v.zip2", 8],
  [[0, 4, 1, 5], "v.zip1", 4],
  [[2, 6, 3, 7], "v.zip2", 4],
  [[0, 2, 4, 6], "v.uzp1", 4],
  [[1, 3, 5, 7], "v.uzp2", 4],
  [[0, 4, 2, 6], "v.trn1", 4],
  [[1, 5, 3, 7], "v.trn2", 4],
  [[1, 2, 3, 4], "v.ext", 4, 4],
  [[2, 3, 4, 5], "v.ext", 4, 8],
  [[3, 4, 5, 6], "v.ext", 4, 12],
];
/** Which of a shuffle's operands are an instruction's two sources. */
// biome-ignore format: a short list
const SOURCE_ORDERS = [[0, 1], [1, 0], [0, 0], [1, 1]];

export function selectExtract(select: Selector, { type, args, attr: lane }: Inst<"extract">): VirtualRegister {
  return select.emit(type.isFloat ? "v.dup.lane" : "v.umov", type, args, lane);
}

/** Looks up the lane's bytes with `tbl`. */
export function selectExtractAt(select: Selector, { type, args: [vector, lane] }: Value): VirtualRegister {
  const [integer, float] = type.bits === 64 ? [I64, F64] : [I32, F32];
  const [step, first] = [BigInt(type.bits / 8) * 0x0101010101010101n, 0x0706050403020100n].map((bytes) =>
    select.constant(integer, [bytes]),
  );
  const indices = select.emit("madd", integer, [select.emit("zext.32", integer, [lane]), step, first]);
  const found = select.emit("v.tbl", float, [vector, select.emit("fmov.in", float, [indices])]);
  return type.isFloat ? found : select.emit("fmov.out", type, [found]);
}

export function selectSplat(select: Selector, type: Type, scalar: Value): VirtualRegister {
  if (type.bits === 1) return select.emit("v.dup", type, [select.emit("neg", I64, [scalar])]);
  if (scalar.op === "extract") return select.emit("v.dup.lane", type, scalar.args, scalar.attr);
  return type.isFloat ? select.emit("v.dup.lane", type, [scalar], 0) : select.emit("v.dup", type, [scalar]);
}

export function buildVector(select: Selector, { type, args }: Value): VirtualRegister {
  let vector = selectSplat(select, type, args[0]);
  for (const [lane, arg] of args.entries()) {
    if (arg !== args[0]) vector = select.emit(type.isFloat ? "v.ins.lane" : "v.ins", type, [vector, arg], lane);
  }
  return vector;
}

/** Works on 32-bit words, which also widens or narrows the lanes of a mask. */
export function selectShuffle(select: Selector, { type, args, attr: picks }: Inst<"shuffle">): VirtualRegister {
  const { lanes } = args[0].type;
  const [resultWords, sourceWords] = [sizeOf(type) / 4, sizeOf(args[0].type) / 4];
  const words = picks.flatMap((pick) => {
    const source = args[0] === args[1] ? 0 : Math.floor(pick / lanes);
    const first = 4 * source + (pick % lanes) * sourceWords;
    return resultWords === 1 ? first : [first, first + sourceWords - 1];
  });
  for (const [pattern, name, size, ...immediates] of PERMUTATIONS) {
    const order = SOURCE_ORDERS.find((sources) =>
      words.every((word, at) => word === 4 * sources[pattern[at] >> 2] + (pattern[at] % 4)),
    );
    if (order) return select.emitSized(name, size, type, [args[order[0]], args[order[1]]], ...immediates);
  }
  // For an index beyond the 16 bytes of its source, `tbl` gives zero and `tbx` keeps what was there.
  const indicesInto = (source: number): VirtualRegister =>
    select.constant(
      WORDS,
      words.map((word) => (word >> 2 === source ? BigInt(0x03020100 + 0x04040404 * (word % 4)) : -1n)),
    );
  const first = words[0] >> 2;
  const result = select.emit("v.tbl", type, [args[first], indicesInto(first)]);
  if (words.every((word) => word >> 2 === first)) return result;
  return select.emit("v.tbx", type, [result, args[1 - first], indicesInto(1 - first)]);
}
