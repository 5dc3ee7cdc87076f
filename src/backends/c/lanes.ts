// Spells the operations that move lanes about: shuffles, masks and selects.

import type { Value } from "../../ir/core/module.ts";
import type { Type } from "../../ir/core/types.ts";
import { complemented, isZeroBits, matchMinMax } from "../patterns.ts";
import { range } from "./c-types.ts";
import type { FunctionWriter } from "./function-writer.ts";

export function spellInsert(writer: FunctionWriter, { type, args }: Value, lane: number): string[] {
  const count = writer.lanesPerPart(type);
  const parts = writer.parts(args[0]).map((part) => writer.keep(writer.typeOf(type), part));
  const scalar = `${type.bits === 1 ? "-" : ""}${writer.whole(args[1])}`;
  writer.statement(`${parts[Math.floor(lane / count)]}[${lane % count}] = ${scalar};`);
  return parts;
}

export function spellShuffle(writer: FunctionWriter, { type, args }: Value, picks: readonly number[]): string[] {
  const sourceLanes = args[0].type.lanes;
  const [a, b] = args.map((arg) => writer.whole(arg));
  if (type.bits < 64 && type.lanes === writer.lanes && sourceLanes === writer.lanes) {
    return [`(${writer.typeOf(type)})${shuffleWords(a, b, picks)}`];
  }
  const isRun = picks.every((pick, index) => pick === picks[0] + index);
  if (isRun && type.lanes === writer.lanes && sourceLanes === writer.lanes / 2) return [`join(${a}, ${b})`];
  if (isRun && sourceLanes === writer.lanes && type.lanes === writer.lanes / 2 && picks[0] % type.lanes === 0) {
    return [`${picks[0] % sourceLanes === 0 ? "low" : "high"}(${picks[0] < sourceLanes ? a : b})`];
  }
  const lanes = picks.map((pick) => writer.lane(args[Math.floor(pick / sourceLanes)], pick % sourceLanes));
  return writer.assemble(type, lanes);
}

/** x86 has more shuffles of two vectors for floats than for integers. */
function shuffleWords(a: string, b: string, picks: readonly number[]): string {
  return `(vi32)shuffle(vi32, (vf32)${a}, (vf32)${b}, ${picks.join(",")})`;
}

/** The low halves of the 64-bit lanes of two parts. */
export function packLowHalves(writer: FunctionWriter, [low, high]: readonly string[]): string {
  const evens = range(writer.lanes).map((lane) => 2 * lane);
  return shuffleWords(low, high, evens);
}

/** Applies a macro that widens half a vector to each half of `words`. */
export function widenHalves(macro: string, words: string): string[] {
  return ["low", "high"].map((half) => `${macro}(${half}((vi32)${words}))`);
}

/** A mask for each part of a vector of `type`. */
export function masksFor(writer: FunctionWriter, mask: Value, type: Type): readonly string[] {
  if (type.bits < 64) return writer.parts(mask);
  return (
    writer.wideMasks.get(mask) ?? widenHalves("widen_s", writer.whole(mask)).map((part) => writer.keep("vi64", part))
  );
}

/** On parts of the C type `type`. */
export function blend(type: string, mask: string, ifSet: string, ifClear: string): string {
  const float = `f${type.slice(-2)}`;
  return `(${type})blend_${float}(${mask}, (v${float})${ifSet}, (v${float})${ifClear})`;
}

export function spellSelect(writer: FunctionWriter, inst: Value): string[] {
  const extreme = inst.args[0].type.lanes > 1 ? matchMinMax(inst) : undefined;
  if (extreme) {
    const [a, b] = [writer.parts(extreme.a), writer.parts(extreme.b)];
    return a.map((part, index) => `${extreme.kind}_${inst.type.element}(${part}, ${b[index]})`);
  }
  const negated = complemented(inst.args[0]);
  const [condition, ifTrue, ifFalse] = negated ? [negated, inst.args[2], inst.args[1]] : inst.args;
  const [a, b] = [writer.parts(ifTrue), writer.parts(ifFalse)];
  if (condition.type.lanes === 1) return a.map((part, index) => `${writer.whole(condition)} ? ${part} : ${b[index]}`);
  const type = writer.typeOf(inst.type);
  const bits = `vi${type.slice(-2)}`;
  return masksFor(writer, condition, inst.type).map((mask, index) => {
    if (isZeroBits(ifFalse)) return `(${type})(${mask} & (${bits})${a[index]})`;
    return isZeroBits(ifTrue) ? `(${type})(~${mask} & (${bits})${b[index]})` : blend(type, mask, a[index], b[index]);
  });
}
