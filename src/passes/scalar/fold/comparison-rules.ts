// Peephole rules for comparisons: those that value ranges decide, and those that test an extended
// `i1`.

import { constant, integerValue, type Value } from "../../../ir/core/module.ts";
import type { PlainOp } from "../../../ir/core/ops.ts";
import { exactlyAsFloat } from "./float-rules.ts";
import type { Folder } from "./folder.ts";
import { constantOperand, extendedBoolean, isZero } from "./patterns.ts";
import type { Range } from "./ranges.ts";

export interface Comparison {
  readonly op: PlainOp;
  readonly left: Value;
  readonly right: Value;
}

/** The logical negation of a comparison. Because of NaN, `flt` and `fle` have none among the IR's operations. */
export function invertComparison({ op, args: [left, right] }: Value): Comparison | undefined {
  switch (op) {
    case "eq":
      return { op: "ne", left, right };
    case "ne":
      return { op: "eq", left, right };
    case "feq":
      return { op: "fne", left, right };
    case "fne":
      return { op: "feq", left, right };
    case "slt":
      return { op: "sle", left: right, right: left };
    case "sle":
      return { op: "slt", left: right, right: left };
    case "ult":
      return { op: "ule", left: right, right: left };
    case "ule":
      return { op: "ult", left: right, right: left };
    default:
      return undefined;
  }
}

export function foldComparison(inst: Value, build: Folder): Value | undefined {
  const op = inst.op as PlainOp;
  const [a, b] = inst.args;
  if (a.type.isFloat) {
    const left = exactlyAsFloat(a);
    const right = left && exactlyAsFloat(b);
    return left && right && build.op(op, left, right);
  }
  if (a === b) return constant(inst.type, op === "eq" || op === "sle" || op === "ule" ? 1 : 0);
  if (!a.type.isInteger || a.type.bits === 1) return undefined;

  const choice = foldIntoSelect(inst, 0, build) ?? foldIntoSelect(inst, 1, build);
  if (choice) return choice;
  const outcome = decide(op, build.ranges.of(a), build.ranges.of(b));
  if (outcome !== undefined) return constant(inst.type, outcome ? 1 : 0);
  if (op === "eq" || op === "ne") return foldEquality(op, a, b, build);
  if (op === "ult" && isZero(b)) return constant(inst.type, 0);
  return op === "ule" && isZero(a) ? constant(inst.type, 1) : undefined;
}

/** Pushes a comparison with a constant into both arms of a select, or an extended `i1`, that yields constants. */
function foldIntoSelect(inst: Value, side: number, build: Folder): Value | undefined {
  const operand = inst.args[side];
  const other = inst.args[1 - side];
  if (other.op !== "const") return undefined;
  const compare = (value: Value): Value =>
    side === 0 ? build.op(inst.op as PlainOp, value, other) : build.op(inst.op as PlainOp, other, value);

  const condition = extendedBoolean(operand);
  if (condition) {
    const ifTrue = constant(operand.type, operand.op === "zext" ? 1 : -1);
    return build.select(condition, compare(ifTrue), compare(constant(operand.type, 0)));
  }
  if (operand.op !== "select" || operand.args[1].op !== "const" || operand.args[2].op !== "const") return undefined;
  return build.select(operand.args[0], compare(operand.args[1]), compare(operand.args[2]));
}

function decide(op: PlainOp, a: Range, b: Range): boolean | undefined {
  if (op === "eq" || op === "ne") {
    if (a.max < b.min || b.max < a.min) return op === "ne";
    return a.min === a.max && b.min === b.max ? op === "eq" : undefined;
  }
  if ((op === "ult" || op === "ule") && (a.min < 0 || b.min < 0)) return undefined;
  const isStrict = op === "slt" || op === "ult";
  if (isStrict ? a.max < b.min : a.max <= b.min) return true;
  return (isStrict ? a.min >= b.max : a.min > b.max) ? false : undefined;
}

function foldEquality(op: "eq" | "ne", a: Value, b: Value, build: Folder): Value | undefined {
  const left = extendedBoolean(a);
  const right = extendedBoolean(b);
  if (left && right && a.op === b.op) {
    const differ = build.op("xor", left, right);
    return op === "ne" ? differ : build.not(differ);
  }
  const expected = integerValue(b);
  if (expected === undefined) return undefined;
  if (expected === 0n && (a.op === "sub" || a.op === "xor")) return build.op(op, a.args[0], a.args[1]);
  // x % 2^k == 0 depends only on the low bits of x, whatever its sign.
  const divisor = constantOperand(a, "srem");
  if (expected === 0n && divisor !== undefined && divisor > 0n && (divisor & (divisor - 1n)) === 0n) {
    return build.op(op, build.op("and", a.args[0], divisor - 1n), b);
  }
  return undefined;
}
