// Lowers boolean expressions: to short-circuit branches in a condition, and to an `i1` where a value is needed.

import { type Block, createBlock, FALSE, TRUE, type Value } from "../../ir/core/module.ts";
import { I1, VOID } from "../../ir/core/types.ts";
import { isTrue } from "../evaluate/scalars.ts";
import { type Expr, type ExprOf, isComparison } from "../tree.ts";
import { isVector } from "../types/type.ts";
import { lowerComparison } from "./arithmetic.ts";
import type { FunctionLowering } from "./context.ts";
import { isNonZero } from "./conversions.ts";
import { lowerValue } from "./expressions.ts";
import { irType } from "./ir-types.ts";

type Logical = ExprOf<"logical">;

/** Ends the current block. */
export function branchOn(fx: FunctionLowering, condition: Expr, ifTrue: Block, ifFalse: Block): void {
  fx.descend(condition.span);
  if (condition.kind === "constant") fx.at(condition.span).jump(isTrue(condition.lanes[0]) ? ifTrue : ifFalse);
  else if (condition.kind === "unary" && condition.operator === "!") branchOn(fx, condition.operand, ifFalse, ifTrue);
  else if (condition.kind === "logical") {
    const operands = operandsOf(condition);
    const [last] = operands.splice(-1);
    for (const operand of operands) {
      const next = createBlock();
      if (condition.operator === "&&") branchOn(fx, operand, next, ifFalse);
      else branchOn(fx, operand, ifTrue, next);
      fx.startBlock(next);
    }
    branchOn(fx, last, ifTrue, ifFalse);
  } else {
    const truth = lowerTruth(fx, condition);
    fx.at(condition.span).branch(truth, ifTrue, ifFalse);
  }
  fx.ascend();
}

/** Whether each lane is other than zero. */
export function lowerTruth(fx: FunctionLowering, expr: Expr): Value {
  fx.descend(expr.span);
  let truth: Value;
  if (expr.kind === "binary" && isComparison(expr.operator)) truth = lowerComparison(fx, expr);
  else if (expr.kind === "logical") truth = isVector(expr.type) ? combineLanes(fx, expr) : shortCircuit(fx, expr);
  else if (expr.kind === "unary" && expr.operator === "!") {
    const operand = lowerTruth(fx, expr.operand);
    truth = fx.at(expr.span).not(operand);
  } else {
    const value = lowerValue(fx, expr);
    fx.at(expr.span);
    truth = isNonZero(fx, value, expr.type);
  }
  fx.ascend();
  return truth;
}

/** The `a`, `b` and `c` of `a && b && c`. */
function operandsOf(last: Logical): Expr[] {
  const operands: Expr[] = [];
  let first: Expr = last;
  while (first.kind === "logical" && first.operator === last.operator) {
    operands.push(first.right);
    first = first.left;
  }
  operands.push(first);
  return operands.reverse();
}

function combineLanes(fx: FunctionLowering, expr: Logical): Value {
  const truths = operandsOf(expr).map((operand) => lowerTruth(fx, operand));
  return truths.reduce((left, right) => fx.at(expr.span).op(expr.operator === "&&" ? "and" : "or", left, right));
}

function shortCircuit(fx: FunctionLowering, expr: Logical): Value {
  const end = createBlock([I1]);
  const operands = operandsOf(expr);
  const [last] = operands.splice(-1);
  for (const operand of operands) {
    const next = createBlock();
    const truth = lowerTruth(fx, operand);
    if (expr.operator === "&&") fx.at(operand.span).branch(truth, next, { to: end, args: [FALSE] });
    else fx.at(operand.span).branch(truth, { to: end, args: [TRUE] }, next);
    fx.startBlock(next);
  }
  const truth = lowerTruth(fx, last);
  fx.at(last.span).jump(end, [truth]);
  fx.startBlock(end);
  return end.params[0];
}

/** Follows `a ? b : c ? d : e` with a loop. */
export function lowerConditional(fx: FunctionLowering, first: ExprOf<"conditional">): Value {
  if (isVector(first.condition.type)) return selectLanes(fx, first);
  const type = irType(first.type);
  const end = createBlock(type === VOID ? [] : [type]);
  const finishArm = (arm: Expr): Value => {
    const value = lowerValue(fx, arm);
    fx.at(arm.span).jump(end, type === VOID ? [] : [value]);
    return value;
  };
  let expr: Expr = first;
  for (; expr.kind === "conditional" && !isVector(expr.condition.type); expr = expr.ifFalse) {
    const [taken, next] = [createBlock(), createBlock()];
    branchOn(fx, expr.condition, taken, next);
    fx.startBlock(taken);
    finishArm(expr.ifTrue);
    fx.startBlock(next);
  }
  const last = finishArm(expr);
  fx.startBlock(end);
  return end.params[0] ?? last;
}

function selectLanes(fx: FunctionLowering, expr: ExprOf<"conditional">): Value {
  const mask = lowerValue(fx, expr.condition);
  const ifTrue = lowerValue(fx, expr.ifTrue);
  const ifFalse = lowerValue(fx, expr.ifFalse);
  const build = fx.at(expr.span);
  return build.select(build.op("slt", mask, 0), ifTrue, ifFalse);
}
