// Selects operations whose result is in a general register.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import { I32 } from "../../../ir/core/types.ts";
import { InternalError } from "../../../support/assert.ts";
import type { VirtualRegister } from "../../machine/function.ts";
import { complemented, shiftCount } from "../../patterns.ts";
import { RAX_AND_RDX } from "../instruction.ts";
import { matchSum, scaleOf } from "./addresses.ts";
import { materialiseCondition, selectCondition } from "./conditions.ts";
import { bytesOf } from "./representation.ts";
import type { Selector } from "./selector.ts";

const SHIFTS = { shl: "shl", lshr: "shr", ashr: "sar" } as const;
const BIT_COUNTS = { clz: "lzcnt", ctz: "tzcnt", popcount: "popcnt" } as const;

export function selectScalarInteger(select: Selector, inst: Value): VirtualRegister {
  const { op, type, args } = inst;
  const [a, b] = OPS[op].commutes && args[0].op === "const" ? [args[1], args[0]] : args;
  const size = bytesOf(type);
  if (OPS[op].form === "compare") return materialiseCondition(select, inst);
  switch (op) {
    case "anyLane":
    case "allLanes":
      return materialiseCondition(select, inst);
    case "add":
      if (b.op !== "const" && args.some((arg) => scaleOf(select, arg) > 1 && select.isAbsorbable(arg))) {
        return select.emit("lea", type, size, [matchSum(select, inst, 0)]);
      }
      return withImmediate(select, "add", inst, a, b);
    case "sub": {
      const subtrahend = select.immediate(b);
      if (subtrahend !== undefined && subtrahend > -(2 ** 31))
        return select.emit("add.imm", type, size, [a], { immediate: -subtrahend });
      return integerValue(a) === 0n ? select.emit("neg", type, size, [b]) : select.emit("sub", type, size, args);
    }
    case "mul":
      return withImmediate(select, "imul", inst, a, b);
    case "and":
      return selectAnd(select, inst, a, b);
    case "or":
    case "xor":
      return withImmediate(select, op, inst, a, b);
    case "shl":
    case "lshr":
    case "ashr":
      if (b.op !== "const") return select.emit(`${SHIFTS[op]}x`, type, size, args);
      return select.emit(`${SHIFTS[op]}.imm`, type, size, [a], { immediate: shiftCount(b, 1n) });
    case "rotl":
      return select.emit("rorx", type, size, [a], { immediate: shiftCount(b, -1n) });
    case "clz":
    case "ctz":
    case "popcount":
      return select.emit(BIT_COUNTS[op], type, size, args);
    case "smulhi":
    case "umulhi":
      return select.emit(op === "umulhi" ? "mul" : "imul.wide", type, size, args, {
        form: "highProduct",
        clobbers: RAX_AND_RDX,
      });
    case "select": {
      const [ifTrue, ifFalse] = [select.register(b), select.register(args[2])];
      return select.emit(`cmov${selectCondition(select, a)}`, type, size, [ifFalse, ifTrue]);
    }
    case "sext":
      if (a.type.bits === 1) return select.emit("neg", type, size, [a]);
      return select.emit(a.type.bits === 32 ? "movsxd" : `movsx.${a.type.bits}`, type, size, args);
    case "zext":
      return select.emit(a.type.bits === 8 || a.type.bits === 16 ? `movzx.${a.type.bits}` : "mov", type, 4, args);
    case "bitcast":
      if (select.foldableLoad(a)) return select.emit("mov", type, size, args);
      return select.emit(size === 4 ? "vmovd.out" : "vmovq.out", type, 16, args);
    case "laneBits":
      if (select.features.avx512) return select.emit(a.type.lanes === 16 ? "kmovw.out" : "kmovb.out", I32, 2, args);
      return select.emit("vmovmskps", I32, 32, args);
    case "intrinsic":
      if (!/^[su](div|rem)$/.test(inst.attr)) return select.emit(inst.attr, type, size, args);
      return select.emit(inst.attr[0] === "s" ? "idiv" : "div", type, size, args, {
        form: inst.attr.endsWith("div") ? "quotient" : "remainder",
        clobbers: RAX_AND_RDX,
      });
    default:
      throw new InternalError(`cannot select '${op}' on ${type.name}`);
  }
}

function withImmediate(select: Selector, name: string, { type }: Value, a: Value, b: Value): VirtualRegister {
  const immediate = select.immediate(b);
  if (immediate === undefined) return select.emit(name, type, bytesOf(type), [a, b]);
  return select.emit(`${name}.imm`, type, bytesOf(type), [a], { immediate });
}

function selectAnd(select: Selector, inst: Value, a: Value, b: Value): VirtualRegister {
  const { type } = inst;
  const known = integerValue(b);
  if (known === 0xffn || known === 0xffffn) return select.emit(known === 0xffn ? "movzx.8" : "movzx.16", type, 4, [a]);
  if (known === 0xffffffffn) return select.emit("mov", type, 4, [a]);
  const [negated, other] = complemented(a) ? [complemented(a), b] : [complemented(b), a];
  if (negated && other.op !== "const") return select.emit("andn", type, bytesOf(type), [negated, other]);
  return withImmediate(select, "and", inst, a, b);
}
