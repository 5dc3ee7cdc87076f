// Lowers binary operators, and contracts `a * b + c` into `fma`.
//
// A product that may be contracted is kept as its two factors until it is used. An addition or subtraction fuses them
// into an `fma`; any other use multiplies them first. As in Clang, if both operands are products, the left one is
// fused.

import { constant, type Value } from "../../ir/core/module.ts";
import type { PlainOp } from "../../ir/core/ops.ts";
import { I64, PTR } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import type { Span } from "../../support/source.ts";
import { type ArithmeticOperator, type ComparisonOperator, type Expr, type ExprOf, isComparison } from "../tree.ts";
import { sizeOf } from "../types/layout.ts";
import { type CType, isLongLong, SCALARS } from "../types/type.ts";
import type { FunctionLowering } from "./context.ts";
import { floatToHalf, halfToFloat } from "./conversions.ts";
import { lowerValue } from "./expressions.ts";
import { calculateInt128, compareInt128 } from "./int128.ts";
import { asNumber, irType } from "./ir-types.ts";

interface Product {
  readonly op: "product";
  readonly factors: readonly [Value, Value];
  readonly span: Span;
}

type Operand = Value | Product;
type Binary = ExprOf<"binary">;

/** For signed, unsigned and floating-point operands. */
type Choices = readonly [PlainOp, PlainOp, PlainOp?];

const OPERATIONS: Readonly<Record<ArithmeticOperator | ComparisonOperator, Choices>> = {
  "+": ["add", "add", "fadd"],
  "-": ["sub", "sub", "fsub"],
  "*": ["mul", "mul", "fmul"],
  "/": ["sdiv", "udiv", "fdiv"],
  "%": ["srem", "urem"],
  "&": ["and", "and"],
  "|": ["or", "or"],
  "^": ["xor", "xor"],
  "<<": ["shl", "shl"],
  ">>": ["ashr", "lshr"],
  "==": ["eq", "eq", "feq"],
  "!=": ["ne", "ne", "fne"],
  "<": ["slt", "ult", "flt"],
  "<=": ["sle", "ule", "fle"],
  ">": ["slt", "ult", "flt"],
  ">=": ["sle", "ule", "fle"],
};

export function lowerBinary(fx: FunctionLowering, expr: Binary): Value {
  return multiplied(fx, lowerChain(fx, expr));
}

/** Returns an `i1` for each lane. */
export function lowerComparison(fx: FunctionLowering, expr: Binary): Value {
  return compare(fx, expr, lowerValue(fx, expr.left), lowerValue(fx, expr.right));
}

/** True is 1 in a scalar, and every bit in a vector. */
export function widenTruth(fx: FunctionLowering, truth: Value, type: CType): Value {
  return fx.build.convert(truth.type.lanes > 1 ? "sext" : "zext", truth, irType(type));
}

export function negate(fx: FunctionLowering, value: Value, type: CType): Value {
  const { scalar } = asNumber(type);
  if (isLongLong(type)) return calculateInt128(fx, "-", constant(value.type, 0), value, true);
  if (scalar === "half") return fx.build.op("xor", value, 0x8000);
  if (value.type.isFloat) return fx.build.op("fneg", value);
  return fx.build.emit(
    "sub",
    value.type,
    [constant(value.type, 0), value],
    SCALARS[scalar].isSigned ? "signed" : undefined,
  );
}

/** Walks down the left side of `a + b + c + ...` with a loop. */
function lowerChain(fx: FunctionLowering, last: Expr): Operand {
  if (last.kind !== "binary") return lowerValue(fx, last);
  fx.descend(last.span);
  const links: Binary[] = [];
  let first: Expr = last;
  for (; first.kind === "binary"; first = first.left) links.push(first);
  // In `x += f()` the call comes before `x` is read, which is what other compilers do.
  let result: Operand | undefined = readsUpdatedPlace(first) ? undefined : lowerValue(fx, first);
  for (const link of links.reverse()) {
    const right = lowerChain(fx, link.right);
    result = combine(fx, link, result ?? lowerValue(fx, first), right);
  }
  fx.ascend();
  return defined(result);
}

function readsUpdatedPlace(expr: Expr): boolean {
  return expr.kind === "bound" || (expr.kind === "convert" && expr.operand.kind === "bound");
}

function multiplied(fx: FunctionLowering, operand: Operand): Value {
  return operand.op === "product" ? fx.at(operand.span).op("fmul", ...operand.factors) : operand;
}

function combine(fx: FunctionLowering, expr: Binary, left: Operand, right: Operand): Operand {
  const { operator, operatorSpan, type } = expr;
  if (operator === "+" || operator === "-") {
    if (left.op === "product") return fuse(fx, expr, left, multiplied(fx, right), false);
    if (right.op === "product") return fuse(fx, expr, right, left, true);
  }
  const a = multiplied(fx, left);
  const b = multiplied(fx, right);
  const build = fx.at(operatorSpan);
  if (isComparison(operator)) return widenTruth(fx, compare(fx, expr, a, b), type);
  if (expr.left.type.kind === "pointer") return stepPointer(fx, expr, sizeOf(expr.left.type.pointee), a, b);
  if (operator === "*" && a.type.isFloat && expr.contracts && fx.unit.context.target.hasFma) {
    return { op: "product", factors: [a, b], span: operatorSpan };
  }

  const { scalar } = asNumber(type);
  if (isLongLong(type)) return calculateInt128(fx, operator, a, b, SCALARS[scalar].isSigned);
  const op = chooseOperation(expr);
  if (scalar === "half") return floatToHalf(fx, build.op(op, halfToFloat(fx, a), halfToFloat(fx, b)));
  const canOverflow = SCALARS[scalar].isSigned && (op === "add" || op === "sub" || op === "mul");
  return canOverflow ? build.emit(op, a.type, [a, b], "signed") : build.op(op, a, b);
}

function fuse(fx: FunctionLowering, expr: Binary, product: Product, addend: Value, productIsRight: boolean): Value {
  const build = fx.at(expr.operatorSpan);
  const [a, b] = product.factors;
  if (expr.operator === "+") return build.op("fma", a, b, addend);
  return productIsRight
    ? build.op("fma", build.op("fneg", a), b, addend)
    : build.op("fma", a, b, build.op("fneg", addend));
}

function chooseOperation({ operator, left: { type } }: Binary): PlainOp {
  const [signed, unsigned, float] = OPERATIONS[operator];
  if (type.kind !== "number") return unsigned;
  const { isFloat, isSigned } = SCALARS[type.scalar];
  return isFloat ? defined(float) : isSigned ? signed : unsigned;
}

function compare(fx: FunctionLowering, expr: Binary, left: Value, right: Value): Value {
  const build = fx.at(expr.operatorSpan);
  const { type } = expr.left;
  if (isLongLong(type) && isComparison(expr.operator)) {
    return compareInt128(build, expr.operator, left, right, SCALARS[asNumber(type).scalar].isSigned);
  }
  const isHalf = type.kind === "number" && type.scalar === "half";
  const [a, b] = isHalf ? [halfToFloat(fx, left), halfToFloat(fx, right)] : [left, right];
  const op = chooseOperation(expr);
  return expr.operator === ">" || expr.operator === ">=" ? build.op(op, b, a) : build.op(op, a, b);
}

function stepPointer(fx: FunctionLowering, expr: Binary, scaleBytes: number, pointer: Value, other: Value): Value {
  const { build } = fx;
  if (other.type === PTR) {
    const distance = build.op("sub", build.convert("ptrtoint", pointer, I64), build.convert("ptrtoint", other, I64));
    return scaleBytes > 1 ? build.op("sdiv", distance, scaleBytes) : distance;
  }
  const index = expr.operator === "-" ? build.op("sub", constant(I64, 0), other) : other;
  return build.emit("ptradd", PTR, [pointer, index], { scaleBytes });
}
