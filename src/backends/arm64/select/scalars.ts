// Selects operations whose result is a scalar. Most rows in encodings.ts have the name of their IR operation.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import { F32, F64, I32, withLanes } from "../../../ir/core/types.ts";
import type { VirtualRegister } from "../../machine/function.ts";
import { matchExtendedProduct, shiftCount } from "../../patterns.ts";
import { fitsImm12 } from "../encode/assembler.ts";
import { matchSum } from "./addresses.ts";
import { bitmaskOf, compareToFlags, selectCondition } from "./conditions.ts";
import type { Selector } from "./selector.ts";
import { matchNegatedProduct, selectBitwise } from "./vectors.ts";

const MAX_EXTENDED_SHIFT = 4;

export function selectScalar(select: Selector, inst: Value): VirtualRegister {
  const { op, type, args } = inst;
  const condition = compareToFlags(select, inst);
  if (condition !== undefined) return select.emit("cset", type, [], condition);
  const [a, b] = OPS[op].commutes && args[0].op === "const" ? [args[1], args[0]] : args;
  switch (op) {
    case "add":
    case "sub":
      return selectSum(select, inst, a, b);
    case "mul": {
      const product = matchExtendedProduct(inst);
      return product
        ? select.emit(product.signed ? "smull" : "umull", type, product.factors)
        : select.emit(op, type, args);
    }
    case "and":
    case "or":
    case "xor": {
      const bitmask = bitmaskOf(b);
      if (bitmask !== undefined) return select.emit(`${op}.imm`, type, [a], bitmask);
      return selectBitwise(select, inst, "");
    }
    case "shl":
    case "lshr":
    case "ashr":
      return b.op === "const" ? select.emit(`${op}.imm`, type, [a], shiftCount(b, 1n)) : select.emit(op, type, args);
    case "rotl":
      if (b.op === "const") return select.emit("extr", type, [a, a], shiftCount(b, -1n));
      return select.emit("ror", type, [a, select.emit("neg", type, [b])]);
    case "popcount": {
      const counts = select.emit("v.cnt", F64, [select.emit("fmov.in", type.bits === 64 ? F64 : F32, [a])]);
      return select.emit("fmov.out", I32, [select.emit("v.addv.8", F32, [counts])]);
    }
    case "fma": {
      const { factors, isNegated } = matchNegatedProduct(a, b);
      return select.emit(isNegated ? "fmsub" : "fmadd", type, [...factors, args[2]]);
    }
    case "select":
      return select.emit(type.isFloat ? "fcsel" : "csel", type, args.slice(1), selectCondition(select, a));
    case "sext":
    case "zext":
    case "sitofp":
    case "uitofp":
    case "fptosi":
    case "fptoui":
      return select.emit(a.type.bits === 1 ? "neg" : `${op}.${a.type.bits}`, type, args);
    case "bitcast":
      return select.emit(type.isFloat ? "fmov.in" : "fmov.out", type, args);
    case "laneBits": {
      const bits = select.emit("v.and", a.type, [a, select.constant(withLanes(I32, 4), [1n, 2n, 4n, 8n])]);
      return select.emit("fmov.out", I32, [select.emit("v.addv", F32, [bits])]);
    }
    default:
      return select.emit(op, type, args);
  }
}

function selectSum(select: Selector, inst: Value, a: Value, b: Value): VirtualRegister {
  const { op, type } = inst;
  const isAdd = op === "add";
  const addend = Number(integerValue(b)) * (isAdd ? 1 : -1);
  if (fitsImm12(Math.abs(addend))) return select.emit(addend < 0 ? "sub.imm" : "add.imm", type, [a], Math.abs(addend));
  const isProduct = (term: Value): boolean => term.op === "mul" && select.isAbsorbable(term);
  if (isProduct(b)) return select.emit(isAdd ? "madd" : "msub", type, [...b.args, a]);
  if (!isAdd) return integerValue(a) === 0n ? select.emit("neg", type, [b]) : select.emit("sub", type, [a, b]);
  if (isProduct(a)) return select.emit("madd", type, [...a.args, b]);
  const { mode, terms, immediate } = matchSum(select, inst, (shift) => shift <= MAX_EXTENDED_SHIFT);
  return mode === ".lsl" && immediate === 0
    ? select.emit("add", type, terms)
    : select.emit(`add${mode}`, type, terms, immediate);
}
