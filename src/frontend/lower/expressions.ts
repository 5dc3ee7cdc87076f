// Lowers an expression to the value that it gives.

import { undef, type Value } from "../../ir/core/module.ts";
import { VOID } from "../../ir/core/types.ts";
import { defined, InternalError, unreachable } from "../../support/assert.ts";
import type { Expr, ExprOf } from "../tree.ts";
import { isAggregate, isLongLong, numberType } from "../types/type.ts";
import { lowerBinary, negate, widenTruth } from "./arithmetic.ts";
import { lowerBuiltinCall, lowerCall } from "./calls.ts";
import { lowerConditional, lowerTruth } from "./conditions.ts";
import type { FunctionLowering } from "./context.ts";
import { convertValue, pickLanes, reinterpretValue } from "./conversions.ts";
import { int128Constant } from "./int128.ts";
import { asNumber, irConstant } from "./ir-types.ts";
import { loadPlace, lowerPlace, storePlace } from "./places.ts";
import { lowerStatements } from "./statements.ts";

/** For any type but a struct or union. A `void` expression gives a value that must not be used. */
export function lowerValue(fx: FunctionLowering, expr: Expr): Value {
  fx.descend(expr.span);
  const value = compute(fx, expr);
  fx.ascend();
  return value;
}

export function lowerEffects(fx: FunctionLowering, expr: Expr): void {
  if (isAggregate(expr.type)) lowerPlace(fx, expr);
  // `(void)x` only marks a variable as used, and must not look like a read of it.
  else if (expr.kind !== "load" || expr.place.kind !== "variable" || expr.place.type.isVolatile) lowerValue(fx, expr);
}

function compute(fx: FunctionLowering, expr: Expr): Value {
  switch (expr.kind) {
    case "constant":
      return lowerConstant(fx, expr);
    case "load":
      return load(fx, expr.place);
    case "member":
    case "element":
      return load(fx, expr);
    case "addressOf":
      return lowerPlace(fx, expr.place).pointer;
    case "swizzle":
    case "convert":
    case "reinterpret":
      return lowerReshaping(fx, expr);
    case "vector":
      return lowerVector(fx, expr);
    case "unary":
      return lowerUnary(fx, expr);
    case "binary":
      return lowerBinary(fx, expr);
    case "logical":
      return widenTruth(fx, lowerTruth(fx, expr), expr.type);
    case "conditional":
      return lowerConditional(fx, expr);
    case "assign":
      return lowerAssignment(fx, expr);
    case "update":
      return lowerUpdate(fx, expr);
    case "bind": {
      const value = lowerValue(fx, expr.value);
      fx.bound.set(expr.name, () => value);
      return lowerValue(fx, expr.body);
    }
    case "bound":
      return defined(fx.bound.get(expr), "a bound value")();
    case "comma":
      for (const part of expr.discarded) lowerEffects(fx, part);
      return lowerValue(fx, expr.result);
    case "call":
      return lowerCall(fx, expr);
    case "builtinCall":
      return lowerBuiltinCall(fx, expr);
    case "statements":
      return fx.inScope(() => {
        lowerStatements(fx, expr.body);
        return expr.result ? lowerValue(fx, expr.result) : undef(VOID);
      });
    case "trap":
      fx.at(expr.span).trap();
      fx.startUnreachable();
      return undef(VOID);
    case "variable":
    case "string":
    case "compoundLiteral":
    case "dereference":
    case "function":
    case "error":
      throw new InternalError(`a '${expr.kind}' expression is not a value`);
    default:
      return unreachable(expr);
  }
}

function lowerConstant(fx: FunctionLowering, { type, lanes, span }: ExprOf<"constant">): Value {
  if (isLongLong(type)) return int128Constant(fx.at(span), BigInt(lanes[0]));
  if (lanes.every((lane) => Object.is(lane, lanes[0]))) return irConstant(type, lanes[0]);
  const element = numberType(asNumber(type).scalar);
  return fx.at(span).vector(lanes.map((lane) => irConstant(element, lane)));
}

function load(fx: FunctionLowering, expr: Expr): Value {
  const place = lowerPlace(fx, expr);
  fx.at(expr.span);
  return loadPlace(fx, place);
}

function lowerReshaping(
  fx: FunctionLowering,
  expr: ExprOf<"swizzle"> | ExprOf<"convert"> | ExprOf<"reinterpret">,
): Value {
  const operand = expr.kind === "swizzle" ? expr.base : expr.operand;
  if (expr.type.kind === "void") {
    lowerEffects(fx, operand);
    return undef(VOID);
  }
  if (expr.type.kind === "number" && expr.type.scalar === "bool") return lowerTruth(fx, operand);
  const value = lowerValue(fx, operand);
  fx.at(expr.span);
  if (expr.kind === "swizzle") return pickLanes(fx, value, expr.lanes);
  return expr.kind === "convert"
    ? convertValue(fx, value, operand.type, expr.type)
    : reinterpretValue(fx, value, expr.type);
}

function lowerVector(fx: FunctionLowering, { parts, span }: ExprOf<"vector">): Value {
  const values = parts.map((part) => lowerValue(fx, part));
  const build = fx.at(span);
  return build.vector(
    values.flatMap((value) => Array.from({ length: value.type.lanes }, (_, lane) => build.extract(value, lane))),
  );
}

function lowerUnary(fx: FunctionLowering, expr: ExprOf<"unary">): Value {
  if (expr.operator === "!") return widenTruth(fx, lowerTruth(fx, expr), expr.type);
  const value = lowerValue(fx, expr.operand);
  const build = fx.at(expr.span);
  return expr.operator === "~" ? build.not(value) : negate(fx, value, expr.type);
}

function lowerAssignment(fx: FunctionLowering, expr: ExprOf<"assign">): Value {
  const value = lowerValue(fx, expr.value);
  const place = lowerPlace(fx, expr.place);
  fx.at(expr.span);
  storePlace(fx, place, value);
  return value;
}

function lowerUpdate(fx: FunctionLowering, expr: ExprOf<"update">): Value {
  const place = lowerPlace(fx, expr.place);
  let previous: Value | undefined;
  fx.bound.set(expr.previous, () => {
    fx.at(expr.place.span);
    previous = loadPlace(fx, place);
    return previous;
  });
  const value = lowerValue(fx, expr.value);
  fx.at(expr.span);
  storePlace(fx, place, value);
  return expr.givesPrevious ? defined(previous) : value;
}
