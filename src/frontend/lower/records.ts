// Lowers expressions whose value is a struct or union. Such a value is never in a register: it is
// the place that holds it, which its user copies from at once.

import { createBlock } from "../../ir/core/module.ts";
import { defined, InternalError } from "../../support/assert.ts";
import type { Expr, ExprOf } from "../tree.ts";
import { lowerCall } from "./calls.ts";
import { branchOn } from "./conditions.ts";
import type { FunctionLowering } from "./context.ts";
import { lowerEffects } from "./expressions.ts";
import { copyPlace, lowerPlace, type Place, temporaryPlace } from "./places.ts";
import { lowerStatements } from "./statements.ts";

/** For a struct-valued expression that is not itself a place. */
export function lowerRecord(fx: FunctionLowering, expr: Expr): Place {
  switch (expr.kind) {
    case "load":
      return lowerPlace(fx, expr.place);
    case "convert":
      return lowerPlace(fx, expr.operand);
    case "assign": {
      const from = lowerPlace(fx, expr.value);
      const to = lowerPlace(fx, expr.place);
      fx.at(expr.span);
      copyPlace(fx, to, from);
      return to;
    }
    case "call": {
      const result = temporaryPlace(fx, expr.type, expr.span);
      lowerCall(fx, expr, result);
      return result;
    }
    case "conditional":
      return lowerConditionalRecord(fx, expr);
    case "comma":
      for (const part of expr.discarded) lowerEffects(fx, part);
      return lowerPlace(fx, expr.result);
    case "statements": {
      const result = temporaryPlace(fx, expr.type, expr.span);
      fx.inScope(() => {
        lowerStatements(fx, expr.body);
        lowerInto(fx, result, defined(expr.result));
      });
      return result;
    }
    default:
      throw new InternalError(`a '${expr.kind}' expression cannot give a struct`);
  }
}

export function lowerInto(fx: FunctionLowering, to: Place, expr: Expr): void {
  const from = lowerPlace(fx, expr);
  fx.at(expr.span);
  copyPlace(fx, to, from);
}

function lowerConditionalRecord(fx: FunctionLowering, first: ExprOf<"conditional">): Place {
  const result = temporaryPlace(fx, first.type, first.span);
  const end = createBlock();
  let expr: Expr = first;
  for (; expr.kind === "conditional"; expr = expr.ifFalse) {
    const [taken, next] = [createBlock(), createBlock()];
    branchOn(fx, expr.condition, taken, next);
    fx.startBlock(taken);
    lowerInto(fx, result, expr.ifTrue);
    fx.build.jump(end);
    fx.startBlock(next);
  }
  lowerInto(fx, result, expr);
  fx.fallInto(end);
  return result;
}
