// The typing rule of each operation in ops.ts, for the verifier.

import { unreachable } from "../../support/assert.ts";
import { normaliseConstant, type Value } from "../core/module.ts";
import { type IndexedAccess, OPS, type Op } from "../core/ops.ts";
import { I1, I32, I64, PTR, scalarOf, sizeBytes, type Type, typeOf, VOID, withLanes } from "../core/types.ts";

const isWideInteger = (type: Type) => type.isInteger && type.bits >= 32;
const isNumber = (type: Type) => type.isFloat || (type.isInteger && type.bits > 1);
const isStorable = (type: Type) => isNumber(type) || type.element === "ptr";
const isAddress = (type: Type) => type.lanes === 1 && ["ptr", "i32", "i64"].includes(type.element);
const isLaneOf = (lane: number, lanes: number) => Number.isInteger(lane) && lane >= 0 && lane < lanes;

/** Whether an instruction or literal has the operands, attribute and type that its operation asks for. */
export function isWellTyped(inst: Value): boolean {
  const { form, arity } = OPS[inst.op];
  const { op, type } = inst;
  const args = inst.args.map((arg) => arg.type);
  if ((arity >= 0 && args.length !== arity) || args.includes(VOID)) return false;
  switch (form) {
    case "integer": {
      const takesBits = op === "and" || op === "or" || op === "xor";
      return type.isInteger && (takesBits || type.bits > 1) && args.every((arg) => arg === type);
    }
    case "float":
      return type.isFloat && args.every((arg) => arg === type);
    case "compare":
      return args[0] === args[1] && type === typeOf("i1", args[0].lanes) && compares(op, args[0]);
    case "convert":
      return type.lanes === args[0].lanes && converts(op, args[0], type);
    case "special":
      return fitsSpecialRule(inst, args);
    default:
      return unreachable(form);
  }
}

function compares(op: Op, operand: Type): boolean {
  if (op.startsWith("f")) return operand.isFloat;
  if (op === "eq" || op === "ne") return !operand.isFloat;
  return operand.element === "ptr" ? op.startsWith("u") : operand.isInteger && operand.bits > 1;
}

function converts(op: Op, from: Type, to: Type): boolean {
  switch (op) {
    case "sext":
    case "zext":
      return from.isInteger && to.isInteger && to.bits > from.bits;
    case "trunc":
      return from.isInteger && to.isInteger && to.bits < from.bits && to.bits > 1;
    case "sitofp":
    case "uitofp":
      return isWideInteger(from) && to.isFloat;
    case "fptosi":
    case "fptoui":
      return from.isFloat && isWideInteger(to);
    case "fconvert":
      return from.isFloat && to.isFloat && from !== to;
    case "ptrtoint":
      return from.element === "ptr" && to.element === "i64";
    case "inttoptr":
      return from.element === "i64" && to.element === "ptr";
    default:
      return false;
  }
}

function isIndexed(base: Type, indices: Type, { scaleBytes }: IndexedAccess, data: Type): boolean {
  const hasIndexPerLane = isWideInteger(indices) && indices.lanes === data.lanes && data.lanes > 1;
  return isAddress(base) && hasIndexPerLane && isStorable(data) && [1, 2, 4, 8].includes(scaleBytes);
}

function fitsSpecialRule(inst: Value, args: readonly Type[]): boolean {
  const { type } = inst;
  const [first, second, third] = args;
  const isVector = type.lanes > 1;
  switch (inst.op) {
    case "const":
      return (
        typeof inst.attr === (type.isFloat ? "number" : "bigint") &&
        Object.is(inst.attr, normaliseConstant(type, inst.attr))
      );
    case "undef":
    case "param":
      return type !== VOID;
    case "bitcast":
      return isNumber(first) && isNumber(type) && sizeBytes(first) === sizeBytes(type);
    case "select":
      return (first === I1 || first === typeOf("i1", type.lanes)) && second === type && third === type;
    case "splat":
      return isVector && first === scalarOf(type);
    case "vector":
      return isVector && args.length === type.lanes && args.every((arg) => arg === scalarOf(type));
    case "extract":
      return first.lanes > 1 && type === scalarOf(first) && isLaneOf(inst.attr, first.lanes);
    case "insert":
      return isVector && first === type && second === scalarOf(type) && isLaneOf(inst.attr, type.lanes);
    case "shuffle":
      return (
        first === second &&
        type === withLanes(first, inst.attr.length) &&
        inst.attr.every((lane) => isLaneOf(lane, 2 * first.lanes))
      );
    case "permute":
      return isVector && type.bits === 32 && first === type && second === withLanes(I32, type.lanes);
    case "intrinsic":
      return type !== VOID;
    case "unlikely":
      return first === I1 && type === I1;
    case "anyLane":
    case "allLanes":
      return first.element === "i1" && type === I1;
    case "laneBits":
      return first.element === "i1" && first.lanes <= 32 && type === I32;
    case "address":
    case "printfBuffer":
      return type === PTR;
    case "ptradd":
      return type.element === "ptr" && first === type && second === withLanes(I64, type.lanes);
    case "spaceCast":
      return type.element === "ptr" && first === type;
    case "inSpace":
      return first.element === "ptr" && type === withLanes(I1, first.lanes);
    case "declare":
      return type === VOID && inst.attr.space === "private";
    case "load":
      return isAddress(first) && isStorable(type);
    case "store":
      return type === VOID && isAddress(first) && isStorable(second);
    case "copy":
    case "clear":
      return type === VOID && args.every((arg) => isAddress(arg));
    case "atomic": {
      const { operation } = inst.attr;
      const stored = operation === "store" ? second : type;
      return (
        args.length === (operation === "load" ? 1 : operation === "compareExchange" ? 3 : 2) &&
        (operation !== "store" || type === VOID) &&
        (stored === I32 || stored === I64) &&
        args.every((arg, index) => (index === 0 ? isAddress(arg) : arg === stored))
      );
    }
    case "prefetch":
      return first === I64 && type === VOID;
    case "assert":
      return type === VOID && inst.args[0].type === I1;
    case "fence":
    case "yield":
      return type === VOID;
    case "gather":
      return isIndexed(first, second, inst.attr, type) && third === withLanes(I1, type.lanes);
    case "scatter":
      return type === VOID && isIndexed(first, second, inst.attr, third) && args[3] === withLanes(I1, third.lanes);
    case "maskedLoad":
      return isVector && isAddress(first) && isStorable(type) && second === withLanes(I1, type.lanes);
    case "maskedStore":
      return type === VOID && isAddress(first) && isStorable(second) && third === withLanes(I1, second.lanes);
    case "workItem":
      return (
        type === I64 && isLaneOf(inst.attr.dimension, ["workDim", "maxSubGroupSize"].includes(inst.attr.query) ? 1 : 3)
      );
    case "imageInfo":
      return first === PTR && type === (inst.attr === "data" ? PTR : I32);
    case "barrier":
      return type === VOID && first === I32;
    case "subGroupBarrier":
      return type === VOID && (sameTypes(args, [I32]) || sameTypes(args, [I32, I32]));
    case "subGroupShuffle":
      return type === I32 && (sameTypes(args, [I32, I32]) || sameTypes(args, [I32, I32, I32]));
    case "subGroupBallot":
      return type === I32 && (sameTypes(args, [I1]) || sameTypes(args, [I1, I32]));
    case "call":
      return type === inst.attr.resultType && sameTypes(args, inst.attr.paramTypes);
    default:
      return false;
  }
}

export function sameTypes(a: readonly Type[], b: readonly Type[]): boolean {
  return a.length === b.length && a.every((type, index) => type === b[index]);
}
