// The transfer functions of the divergence analysis: an instruction's shape, from the shapes of its operands.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import { I32, I64 } from "../../../ir/core/types.ts";
import { constantFactor, MAX_INDEX_DISPLACEMENT } from "../../lower/address-terms.ts";
import { isIndexExtension } from "../../scalar/fold/patterns.ts";
import { type Affine, isCarryFree, type Shape, type Shapes, trailingZeros, VARYING } from "./shape.ts";

export interface Inference {
  readonly shape: Shape;
  /**
   * For an affine result, what the scalar operation is applied to: the operands' bases, leaving
   * their offsets to the shape, or the one value that each operand has in a vector.
   */
  readonly on: "bases" | "values";
}

const VARIES: Inference = { shape: VARYING, on: "values" };

/** The offsets of an `i64` stay below this, so that the difference of two fits an `i32`. */
const MAX_WIDE_OFFSET = 2 ** 29;

export function inferShape(inst: Value, operands: readonly Shape[], shapes: Shapes): Inference {
  const runsOnce = OPS[inst.op].effect === "pure" || inst.op === "load";
  if (!runsOnce || !operands.every((shape): shape is Affine => shape.kind === "affine")) return VARIES;
  if (operands.every((shape) => shape.offsets === shapes.noOffsets)) {
    return { shape: scalarResult(inst, operands, shapes), on: "values" };
  }
  const offsets = inst.type === I32 ? distributeOverOffsets(inst, operands) : distributeOverWideOffsets(inst, operands);
  if (offsets)
    return { shape: shapes.affine(shapes.commonBases(operands), offsets, zeroBits(inst, operands)), on: "bases" };
  if (operands.some((shape) => shapes.stride(shape) !== 0)) return VARIES;
  const rebased = operands.map((shape) => shapes.rebased(shape));
  return { shape: scalarResult(inst, rebased, shapes), on: "values" };
}

export function literalShape(literal: Value, shapes: Shapes): Shape {
  const value = smallConstant(literal);
  return shapes.uniform(value === undefined ? 0 : trailingZeros(value));
}

function scalarResult(inst: Value, operands: readonly Affine[], shapes: Shapes): Affine {
  const known = Math.max(0, Math.min(32, zeroBits(inst, operands)));
  return { kind: "affine", bases: shapes.commonBases(operands), offsets: shapes.noOffsets, zeroBits: known };
}

function smallConstant(value: Value | undefined): number | undefined {
  const integer = value?.type === I32 ? integerValue(value) : undefined;
  return integer === undefined ? undefined : Number(integer);
}

/** The offsets for which `op(base + offset) = op(base) + result` in every lane, if there are any. */
function distributeOverOffsets(inst: Value, operands: readonly Affine[]): readonly number[] | undefined {
  const [a, b, c] = operands;
  if (inst.op === "add") return a.offsets.map((offset, i) => (offset + b.offsets[i]) | 0);
  if (inst.op === "sub") return a.offsets.map((offset, i) => (offset - b.offsets[i]) | 0);
  if (inst.op === "select") return b.offsets === c.offsets ? b.offsets : undefined;

  const by = smallConstant(inst.args[1]);
  if (by === undefined) return undefined;
  if (inst.op === "mul") return a.offsets.map((offset) => Math.imul(offset, by));
  if (inst.op === "shl") return a.offsets.map((offset) => offset << by);

  // Bitwise operations distribute when the offsets lie wholly in the base's zero bits.
  if (!isCarryFree(a)) return undefined;
  switch (inst.op) {
    case "and":
      return a.offsets.map((offset) => offset & by);
    case "or":
      return a.offsets.map((offset) => ((offset | by) - by) | 0);
    case "xor":
      return a.offsets.map((offset) => ((offset ^ by) - by) | 0);
    case "lshr":
    case "ashr":
      return a.offsets.map((offset) => offset >> by);
    default:
      return undefined;
  }
}

/** The same for an `i64`, whose offsets are exact. */
function distributeOverWideOffsets(inst: Value, [a, b, c]: readonly Affine[]): readonly number[] | undefined {
  if (inst.type !== I64) return undefined;
  if (isIndexExtension(inst)) {
    const isNear = a.offsets.every((offset) => Math.abs(offset) <= MAX_INDEX_DISPLACEMENT);
    return isNear && (inst.attr || isCarryFree(a)) ? a.offsets : undefined;
  }
  if (inst.op === "select") return b.offsets === c.offsets ? b.offsets : undefined;
  const sign = inst.op === "add" ? 1 : inst.op === "sub" ? -1 : undefined;
  const factor = constantFactor(inst);
  if (sign === undefined && factor === undefined) return undefined;
  const offsets = a.offsets.map((offset, i) => (sign ? offset + sign * b.offsets[i] : offset * Number(factor)));
  return offsets.every((offset) => Math.abs(offset) < MAX_WIDE_OFFSET)
    ? offsets.map((offset) => offset | 0)
    : undefined;
}

function zeroBits(inst: Value, operands: readonly Affine[]): number {
  if (inst.type !== I32) return 0;
  const [a, b, c] = operands;
  const by = smallConstant(inst.args[1]);
  switch (inst.op) {
    case "add":
    case "sub":
    case "or":
    case "xor":
      return Math.min(a.zeroBits, b.zeroBits);
    case "select":
      return Math.min(b.zeroBits, c.zeroBits);
    case "mul":
      return a.zeroBits + b.zeroBits;
    case "and":
      return by !== undefined && by >= 0 && by < 2 ** a.zeroBits ? 32 : Math.max(a.zeroBits, b.zeroBits);
    case "shl":
      return a.zeroBits + ((by ?? 0) & 31);
    case "lshr":
    case "ashr":
      if (a.zeroBits === 32) return 32;
      return by === undefined ? 0 : a.zeroBits - (by & 31);
    default:
      return 0;
  }
}
