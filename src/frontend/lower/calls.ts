// Lowers calls. A struct goes in as a pointer to private bytes that the callee copies, and comes
// back through a pointer that is passed first.

import type { BuiltinCall } from "../../builtins/overload.ts";
import { undef, type Value } from "../../ir/core/module.ts";
import { VOID } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import type { Expr, ExprOf } from "../tree.ts";
import { toBuiltinType } from "../types/builtin-types.ts";
import { alignOf } from "../types/layout.ts";
import { spaceOf } from "../types/type.ts";
import type { FunctionLowering } from "./context.ts";
import { lowerValue } from "./expressions.ts";
import { copyPlace, lowerPlace, type Place, temporaryPlace } from "./places.ts";

export function lowerCall(fx: FunctionLowering, expr: ExprOf<"call">, result?: Place): Value {
  const args = expr.args.map((arg) => (arg.type.kind === "record" ? passRecord(fx, arg) : lowerValue(fx, arg)));
  return fx.at(expr.span).call(fx.unit.calleeFor(expr.callee), result ? [result.pointer, ...args] : args);
}

function passRecord(fx: FunctionLowering, arg: Expr): Value {
  const source = lowerPlace(fx, arg);
  if (spaceOf(source.type) === "private" && source.alignBytes >= alignOf(arg.type)) return source.pointer;
  const copy = temporaryPlace(fx, arg.type, arg.span);
  copyPlace(fx, copy, source);
  return copy.pointer;
}

export function lowerBuiltinCall(fx: FunctionLowering, expr: ExprOf<"builtinCall">): Value {
  const { context } = fx.unit;
  const args = expr.args.map((arg) => lowerValue(fx, arg));
  const build = fx.at(expr.span);
  const call: BuiltinCall = {
    build,
    target: context.target,
    relaxedMath: context.relaxedMath,
    args,
    argTypes: expr.args.map(({ type }) => toBuiltinType(type)),
    library: (name, libraryArgs, bindings = {}) =>
      build.call(context.libraryFunction(name, bindings), [...libraryArgs]),
  };
  const result = expr.overload.lower(call);
  return expr.type.kind === "void" ? undef(VOID) : defined(result, "the result of a built-in");
}
