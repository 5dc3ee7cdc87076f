// Selects the operations that work lane by lane on vectors, masks included.

import type { Value } from "../../../ir/core/module.ts";
import type { Op } from "../../../ir/core/ops.ts";
import { I1 } from "../../../ir/core/types.ts";
import type { VirtualRegister } from "../../machine/function.ts";
import { complemented, isZeroBits, shiftCount } from "../../patterns.ts";
import type { Selector } from "./selector.ts";

/** Each takes the IR's operands in reverse, as NEON compares only for "greater". */
const COMPARISONS: Partial<Record<Op, string>> = {
  eq: "v.cmeq",
  slt: "v.cmgt",
  sle: "v.cmge",
  ult: "v.cmhi",
  ule: "v.cmhs",
  feq: "v.fcmeq",
  flt: "v.fcmgt",
  fle: "v.fcmge",
};

export function selectVector(select: Selector, inst: Value): VirtualRegister {
  const { op, type, args } = inst;
  const [a, b] = args;
  const comparison = COMPARISONS[op];
  if (comparison) return select.emit(comparison, type, [b, a]);
  switch (op) {
    case "and":
    case "or":
    case "xor":
      return selectBitwise(select, inst, "v.");
    case "shl":
    case "lshr":
    case "ashr":
      return selectShift(select, inst);
    case "popcount": {
      let sums = select.emit("v.cnt", type, args);
      for (let bits = 8; bits < type.bits; bits *= 2) sums = select.emit(`v.uaddlp.${bits}`, type, [sums]);
      return sums;
    }
    case "fma": {
      const { factors, isNegated } = matchNegatedProduct(a, b);
      return select.emit(isNegated ? "v.fmls" : "v.fmla", type, [args[2], ...factors]);
    }
    case "select":
      return selectBlend(select, inst);
    case "sext":
    case "zext": {
      const spareBits = 32 - a.type.bits;
      if (spareBits === 0) return select.emit(`v.${op}`, type, args);
      const raised = select.emit("v.shl.imm", type, args, spareBits);
      return select.emit(op === "sext" ? "v.ashr.imm" : "v.lshr.imm", type, [raised], spareBits);
    }
    default:
      return select.emit(`v.${op}`, type, args);
  }
}

/** `bank` starts the names of the rows, and so picks general or vector registers. */
export function selectBitwise(select: Selector, inst: Value, bank: "" | "v."): VirtualRegister {
  const { op, type, args } = inst;
  // A scalar `i1` is complemented in its lowest bit alone.
  const complementOf = (value: Value): Value | undefined => (type === I1 ? undefined : complemented(value));
  const negated = complementOf(inst);
  if (negated) return select.emit(`${bank}not`, type, [negated]);
  for (const index of op === "and" ? [0, 1] : []) {
    const cleared = complementOf(args[index]);
    if (cleared) return select.emit(`${bank}bic`, type, [args[1 - index], cleared]);
  }
  return select.emit(bank + op, type, args);
}

/** Absorbs negations of the factors of an `fma`. */
export function matchNegatedProduct(a: Value, b: Value): { factors: Value[]; isNegated: boolean } {
  const factors = [a, b].map((factor) => (factor.op === "fneg" ? factor.args[0] : factor));
  return { factors, isNegated: (a.op === "fneg") !== (b.op === "fneg") };
}

/** A shift by a register goes left, or right for a negative count. */
function selectShift(select: Selector, { op, type, args: [value, count] }: Value): VirtualRegister {
  if (count.op === "const") {
    const known = shiftCount(count, 1n);
    return known === 0 ? select.register(value) : select.emit(`v.${op}.imm`, type, [value], known);
  }
  const signed = op === "shl" ? count : select.emit("v.neg", type, [count]);
  return select.emit(op === "ashr" ? "v.sshl" : "v.ushl", type, [value, signed]);
}

function selectBlend(select: Selector, { type, args }: Value): VirtualRegister {
  const negated = complemented(args[0]);
  const [mask, ifTrue, ifFalse] = negated ? [negated, args[2], args[1]] : args;
  if (isZeroBits(ifFalse)) return select.emit("v.and", type, [ifTrue, mask]);
  if (isZeroBits(ifTrue)) return select.emit("v.bic", type, [ifFalse, mask]);
  return select.emitForm("blend", type, [mask, ifTrue, ifFalse]);
}
