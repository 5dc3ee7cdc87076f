// The shape of an instruction's result, from the shapes of its operands.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import { I32 } from "../../../ir/core/types.ts";
import { TUNING } from "../../../target/tuning.ts";
import { type Affine, type Shape, type Shapes, trailingZeros, VARYING } from "./shape.ts";

export interface Inference {
  readonly shape: Shape;
  /**
   * For an affine result, what the scalar operation is applied to: the operands' bases, leaving
   * their offsets to the shape, or the one value that each operand has in a vector.
   */
  readonly on: "bases" | "values";
}

const VARIES: Inference = { shape: VARYING, on: "values" };

export function inferShape(inst: Value, operands: readonly Shape[], shapes: Shapes): Inference {
  const runsOnce = OPS[inst.op].effect === "pure" || inst.op === "load";
  if (!runsOnce || !operands.every((shape): shape is Affine => shape.kind === "affine")) return VARIES;
  if (operands.every((shape) => shape.offsets === shapes.noOffsets)) {
    return { shape: scalarResult(inst, operands, shapes), on: "values" };
  }
  const offsets = inst.type === I32 ? distributeOverOffsets(inst, operands) : undefined;
  if (offsets)
    return { shape: shapes.affine(shapes.commonBases(operands), offsets, zeroBits(inst, operands)), on: "bases" };
  if (operands.some((shape) => shapes.stride(shape) !== 0)) return VARIES;
  const rebased = operands.map((shape) => shapes.rebased(shape));
  return { shape: scalarResult(inst, rebased, shapes), on: "values" };
}

/**
 * The stride that a varying result has in most vectors, given its operands' strides. Clamping,
 * wrapping and dividing an index break its pattern only here and there.
 */
export function guessStride(inst: Value, strides: readonly (number | undefined)[]): number | undefined {
  const [a, b] = inst.op === "select" ? strides.slice(1) : strides;
  if (a === undefined || b === undefined) return undefined;
  const by = smallConstant(inst.args[1]);
  const isCoarse = b === 0 && (by === undefined || by >= TUNING.minContiguousRun - 1);
  switch (inst.op) {
    case "add":
      return a + b;
    case "sub":
      return a - b;
    case "mul":
      return by !== undefined ? a * by : a === 0 && b === 0 ? 0 : undefined;
    case "shl":
      return by !== undefined ? a << by : a === 0 && b === 0 ? 0 : undefined;
    case "smin":
    case "smax":
    case "umin":
    case "umax":
    case "select":
    case "or":
    case "xor":
      return a === b || b === 0 ? a : a === 0 ? b : undefined;
    case "and":
    case "urem":
    case "srem":
      return isCoarse ? a : undefined;
    case "udiv":
    case "sdiv":
      return isCoarse && Math.abs(a) <= 1 ? 0 : undefined;
    default:
      return undefined;
  }
}

export function literalShape(literal: Value, shapes: Shapes): Shape {
  const value = smallConstant(literal);
  return shapes.uniform(value === undefined ? 0 : trailingZeros(value));
}

function scalarResult(inst: Value, operands: readonly Affine[], shapes: Shapes): Affine {
  const known = inst.type === I32 ? Math.max(0, Math.min(32, zeroBits(inst, operands))) : 0;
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
  const room = 2 ** Math.min(a.zeroBits, 31);
  if (a.offsets.some((offset) => offset < 0 || offset >= room)) return undefined;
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

function zeroBits(inst: Value, operands: readonly Affine[]): number {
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
