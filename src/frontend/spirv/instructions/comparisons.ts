// Comparisons, tests of floats, and logical instructions.

import type { Builder } from "../../../ir/core/builder.ts";
import type { Value } from "../../../ir/core/module.ts";
import type { PlainOp } from "../../../ir/core/ops.ts";
import type { Handler, Handlers } from "../function.ts";
import { malformed } from "../read/errors.ts";
import { asNumber } from "../types.ts";
import { callBuiltin, widenHalf } from "./call-builtin.ts";

type Test = (build: Builder, a: Value, b: Value) => Value;

const direct =
  (op: PlainOp): Test =>
  (build, a, b) =>
    build.op(op, a, b);
const swapped =
  (op: PlainOp): Test =>
  (build, a, b) =>
    build.op(op, b, a);
/** An unordered comparison is the negation of the opposite ordered one. */
const negated =
  (test: Test): Test =>
  (build, a, b) =>
    build.not(test(build, a, b));
const lessOrGreater: Test = (build, a, b) => build.op("or", build.op("flt", a, b), build.op("flt", b, a));
const ordered: Test = (build, a, b) => build.op("and", build.op("feq", a, a), build.op("feq", b, b));

const bitwise =
  (test: Test): Handler =>
  (fx, inst) =>
    test(fx.build, fx.value(inst.at(0)), fx.value(inst.at(1)));
const signed =
  (test: Test): Handler =>
  (fx, inst) =>
    test(fx.build, fx.signed(inst.at(0)), fx.signed(inst.at(1)));

function float(test: Test): Handler {
  return (fx, inst) => test(fx.build, widenHalf(fx, fx.typed(inst.at(0))), widenHalf(fx, fx.typed(inst.at(1))));
}

function classification(name: string): Handler {
  return (fx, inst) => fx.build.op("ne", callBuiltin(fx, name, [fx.typed(inst.at(0))]), 0);
}

function acrossLanes(op: "and" | "or"): Handler {
  return (fx, inst) => {
    const { value, type } = fx.typed(inst.at(0));
    const lanes = Array.from({ length: asNumber(type, "bool").lanes }, (_, lane) => fx.build.extract(value, lane));
    return lanes.reduce((combined, lane) => fx.build.op(op, combined, lane));
  };
}

const select: Handler = (fx, inst) => {
  const [condition, ifTrue, ifFalse] = [0, 1, 2].map((index) => fx.value(inst.at(index)));
  if (fx.unit.types.of(inst.at(1)).sizeBytes !== fx.unit.types.of(inst.at(2)).sizeBytes) {
    malformed("the operands have different types");
  }
  const result = fx.build.select(condition, ifTrue, ifFalse);
  if (fx.builtInPointers.has(ifTrue)) fx.builtInPointers.add(result);
  return result;
};

export const comparisonHandlers: Handlers = {
  IEqual: bitwise(direct("eq")),
  INotEqual: bitwise(direct("ne")),
  PtrEqual: bitwise(direct("eq")),
  PtrNotEqual: bitwise(direct("ne")),
  ULessThan: bitwise(direct("ult")),
  ULessThanEqual: bitwise(direct("ule")),
  UGreaterThan: bitwise(swapped("ult")),
  UGreaterThanEqual: bitwise(swapped("ule")),
  SLessThan: signed(direct("slt")),
  SLessThanEqual: signed(direct("sle")),
  SGreaterThan: signed(swapped("slt")),
  SGreaterThanEqual: signed(swapped("sle")),

  FOrdEqual: float(direct("feq")),
  FOrdNotEqual: float(lessOrGreater),
  FOrdLessThan: float(direct("flt")),
  FOrdLessThanEqual: float(direct("fle")),
  FOrdGreaterThan: float(swapped("flt")),
  FOrdGreaterThanEqual: float(swapped("fle")),
  FUnordEqual: float(negated(lessOrGreater)),
  FUnordNotEqual: float(direct("fne")),
  FUnordLessThan: float(negated(swapped("fle"))),
  FUnordLessThanEqual: float(negated(swapped("flt"))),
  FUnordGreaterThan: float(negated(direct("fle"))),
  FUnordGreaterThanEqual: float(negated(direct("flt"))),
  LessOrGreater: float(lessOrGreater),
  Ordered: float(ordered),
  Unordered: float(negated(ordered)),
  IsNan: classification("isnan"),
  IsInf: classification("isinf"),
  IsFinite: classification("isfinite"),
  IsNormal: classification("isnormal"),
  SignBitSet: classification("signbit"),

  LogicalAnd: bitwise(direct("and")),
  LogicalOr: bitwise(direct("or")),
  LogicalNotEqual: bitwise(direct("xor")),
  LogicalEqual: bitwise(negated(direct("xor"))),
  LogicalNot: (fx, inst) => fx.build.not(fx.value(inst.at(0))),
  Any: acrossLanes("or"),
  All: acrossLanes("and"),
  Select: select,
};
