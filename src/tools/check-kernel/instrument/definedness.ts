// Shadow propagation, as in MemorySanitizer. Bitwise operations, shifts, carries and comparisons are exact to the
// bit. In any other operation, one undefined bit poisons the whole lane.

import { constant, integerValue, type Value } from "../../../ir/core/module.ts";
import type { PlainOp } from "../../../ir/core/ops.ts";
import { I1, I64, PTR, type Type, withLanes } from "../../../ir/core/types.ts";
import { isGroupOwned } from "../analysis/objects.ts";
import { type CheckPlan, NEEDS } from "../check-plan.ts";
import { type Emitter, type Shadow, shadowType, word } from "./emitter.ts";

/** Finds, by forward dataflow, the values that may have undefined bits. No other value needs a shadow. */
export function findMaybeUndefined({ analysis, kinds, needs }: CheckPlan): Set<Value> {
  const maybeUndefined = new Set<Value>();
  if (!kinds.has("uninitialized")) return maybeUndefined;
  const mayBeUndefined = (value: Value): boolean => value.op === "undef" || maybeUndefined.has(value);
  const readsUndefined = (pointer: Value): boolean => {
    const object = analysis.objectOf(pointer);
    if (!object || isGroupOwned(object.space)) return true;
    return object.kind === "argument" && (needs[object.position] & NEEDS.bits) !== 0;
  };
  const reads = (inst: Value): boolean =>
    inst.op === "load" || inst.op === "atomic" || (inst.op === "call" && inst.attr.role?.kind === "imageRead");

  for (let count = -1; count !== maybeUndefined.size; ) {
    count = maybeUndefined.size;
    for (const { insts, terminator } of analysis.fn.blocks) {
      for (const inst of insts) {
        if (reads(inst) ? readsUndefined(inst.args[0]) : inst.args.some(mayBeUndefined)) maybeUndefined.add(inst);
      }
      for (const { to, args } of terminator.edges) {
        for (const [index, arg] of args.entries()) if (mayBeUndefined(arg)) maybeUndefined.add(to.params[index]);
      }
    }
  }
  return maybeUndefined;
}

/** The shadow of an operation's result. */
export function propagate(emitter: Emitter, inst: Value): Shadow {
  const shadows = inst.args.map((arg) => emitter.shadow(arg));
  const bits = shadows.map((shadow) => shadow.bits);
  return {
    bits: exactBits(emitter, inst, bits) ?? poisoned(emitter, bits, inst.type),
    origin: firstOrigin(emitter, shadows),
  };
}

export function firstOrigin(emitter: Emitter, shadows: readonly Shadow[]): Value {
  const candidates = shadows.filter(({ bits }) => integerValue(bits) !== 0n);
  const last = candidates.pop()?.origin ?? word(0);
  return candidates.reduceRight(
    (rest, { bits, origin }) => emitter.build.select(emitter.isAnySet(bits), origin, rest),
    last,
  );
}

/** All ones in each lane of `type` where any operand has a bit set. An operand of another width counts in every lane. */
export function poisoned(emitter: Emitter, operands: readonly Value[], type: Type): Value {
  const { build } = emitter;
  let isPoisoned = constant(withLanes(I1, type.lanes), 0);
  for (const bits of operands) {
    const isLanewise = bits.type.lanes === type.lanes && bits.type.bits > 1;
    const own = isLanewise
      ? build.op("ne", bits, 0)
      : bits.type === isPoisoned.type
        ? bits
        : build.splat(emitter.isAnySet(bits), type.lanes);
    isPoisoned = build.op("or", isPoisoned, own);
  }
  return build.convert("sext", isPoisoned, shadowType(type));
}

/** The shadow of `a & b`: a defined 0 on either side defines the bit. For `|`, pass the values inverted. */
export function bitsOfAnd({ build }: Emitter, a: Value, aBits: Value, b: Value, bBits: Value): Value {
  return build.op("or", build.op("and", aBits, build.op("or", b, bBits)), build.op("and", a, bBits));
}

function exactBits(emitter: Emitter, inst: Value, bits: readonly Value[]): Value | undefined {
  const { build } = emitter;
  const type = shadowType(inst.type);
  const [a, b] = inst.args.map((arg) => emitter.value(arg));
  const [aBits, bBits] = bits;
  const upwards = (low: Value): Value => build.op("or", low, build.op("sub", constant(type, 0), low));
  const lowestBit = (value: Value): Value => build.op("and", value, build.op("sub", constant(type, 0), value));

  if ((inst.op === "xor" || inst.op === "sub") && inst.args[0] === inst.args[1]) return constant(type, 0);
  switch (inst.op) {
    case "and":
      return bitsOfAnd(emitter, a, aBits, b, bBits);
    case "or":
      return bitsOfAnd(emitter, build.not(a), aBits, build.not(b), bBits);
    case "xor":
      return bitsOfBitSelect(emitter, inst) ?? build.op("or", aBits, bBits);
    case "add":
    case "sub":
    case "ptradd":
      return upwards(build.op("or", aBits, bBits));
    case "mul": {
      const fromA = build.op("mul", upwards(aBits), lowestBit(build.op("or", b, bBits)));
      return build.op("or", fromA, build.op("mul", upwards(bBits), lowestBit(build.op("or", a, aBits))));
    }
    case "udiv":
    case "urem": {
      const divisor = integerValue(bBits) === 0n ? (integerValue(b) ?? 0n) : 0n;
      return divisor > 0n && (divisor & (divisor - 1n)) === 0n ? build.op(inst.op, aBits, b) : undefined;
    }
    case "shl":
    case "lshr":
    case "ashr":
    case "rotl": {
      const ofCount = poisoned(emitter, [build.op("and", bBits, type.bits - 1)], type);
      return build.op("or", build.op(inst.op, aBits, b), ofCount);
    }
    case "eq":
    case "ne":
      return bitsOfEquality(emitter, a, b, build.op("or", aBits, bBits));
    case "slt":
    case "sle":
    case "ult":
    case "ule":
      return a.type === PTR || a.type.bits === 1 ? undefined : bitsOfOrder(emitter, inst.op, a, aBits, b, bBits);
    case "fabs":
      return build.op("and", aBits, (1n << BigInt(type.bits - 1)) - 1n);
    case "sext":
    case "zext":
    case "trunc":
    case "bitcast":
      return build.convert(inst.op as PlainOp, aBits, type);
    case "ptrtoint":
    case "inttoptr":
    case "spaceCast":
    case "fneg":
      return aBits;
    case "select":
      return build.op("or", build.select(a, bBits, bits[2]), poisoned(emitter, [aBits], type));
    case "splat":
    case "vector":
    case "extract":
    case "insert":
    case "shuffle":
      return build.emit(inst.op, type, [...bits], inst.attr);
    case "subGroupShuffle":
      return build.op("or", build.emit(inst.op, type, [aBits, b], undefined), poisoned(emitter, [bBits], type));
    default:
      return undefined;
  }
}

/** An equality test is defined if the values differ in some defined bit. */
function bitsOfEquality({ build }: Emitter, a: Value, b: Value, either: Value): Value {
  if (a.type.bits === 1) return either;
  const [left, right] = [a, b].map((value) => (value.type === PTR ? build.convert("ptrtoint", value, I64) : value));
  const known = build.op("and", build.op("xor", left, right), build.not(either));
  return build.op("and", build.op("ne", either, 0), build.op("eq", known, 0));
}

/** A comparison is defined if it gives the same result at both ends of the operands' possible ranges. */
function bitsOfOrder(
  { build }: Emitter,
  op: "slt" | "sle" | "ult" | "ule",
  a: Value,
  aBits: Value,
  b: Value,
  bBits: Value,
): Value {
  const sign = op.startsWith("s") ? 1n << BigInt(a.type.bits - 1) : 0n;
  const rangeOf = (value: Value, bits: Value): Value[] => {
    const known = build.op("and", value, build.not(bits));
    const least = build.op("or", known, build.op("and", bits, sign));
    return [least, build.op("xor", least, bits)];
  };
  const [[aLeast, aMost], [bLeast, bMost]] = [rangeOf(a, aBits), rangeOf(b, bBits)];
  return build.op("xor", build.op(op, aLeast, bMost), build.op(op, aMost, bLeast));
}

/** `a ^ ((a ^ b) & mask)` takes each bit from one side only. */
function bitsOfBitSelect(emitter: Emitter, { args: [a, masked] }: Value): Value | undefined {
  if (masked.op !== "and") return undefined;
  const [difference, mask] = masked.args;
  if (difference.op !== "xor" || difference.args[0] !== a) return undefined;
  const { build } = emitter;
  const ofA = build.op("and", emitter.shadow(a).bits, build.not(emitter.value(mask)));
  const ofB = build.op("and", emitter.shadow(difference.args[1]).bits, emitter.value(mask));
  return build.op("or", build.op("or", ofA, ofB), emitter.shadow(mask).bits);
}
