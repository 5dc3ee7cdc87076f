// The checks for integer division by zero, and for signed overflow.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { I64 } from "../../../ir/core/types.ts";
import type { Problem } from "../problems.ts";
import type { Emitter } from "./emitter.ts";

const OPERATORS: Readonly<Record<string, string>> = {
  add: "+",
  sub: "-",
  mul: "*",
  sdiv: "/",
  udiv: "/",
  srem: "%",
  urem: "%",
};

/** Comes after the instruction itself. */
export function checkArithmetic(emitter: Emitter, inst: Value): void {
  if (!(inst.op in OPERATORS)) return;
  const { kinds } = emitter.plan;
  const [a, b] = inst.args.map((arg) => emitter.value(arg));
  if (inst.op === "add" || inst.op === "sub" || inst.op === "mul") {
    if (inst.attr && kinds.has("signed-overflow"))
      reportLanes(emitter, inst, "OVERFLOW", overflows(emitter, inst, a, b));
  } else if (kinds.has("integer-division")) {
    const { build } = emitter;
    const isZero = build.op("eq", b, 0);
    const wraps = build.op("and", build.op("eq", a, 1n << BigInt(a.type.bits - 1)), build.op("eq", b, -1));
    reportLanes(emitter, inst, "BAD_DIVISION", inst.op.startsWith("s") ? build.op("or", isZero, wraps) : isZero);
  }
}

function overflows(emitter: Emitter, inst: Value, a: Value, b: Value): Value {
  const { build } = emitter;
  const result = emitter.value(inst);
  if (inst.op === "mul") return build.op("ne", build.op("smulhi", a, b), build.op("ashr", result, a.type.bits - 1));
  const signsDiffer = build.op("xor", a, b);
  const canOverflow = inst.op === "add" ? build.not(signsDiffer) : signsDiffer;
  return build.op("slt", build.op("and", canOverflow, build.op("xor", a, result)), 0);
}

function reportLanes(emitter: Emitter, inst: Value, problem: Problem, isWrong: Value): void {
  const { build } = emitter;
  if (integerValue(isWrong) === 0n) return;
  const { op, type, location } = inst;
  const isSigned = !op.startsWith("u");
  emitter.when(emitter.isAnySet(isWrong), () => {
    const site = emitter.site({ kind: "arithmetic", location, operator: OPERATORS[op], bits: type.bits, isSigned });
    const [a, b] = inst.args.map((arg) =>
      build.resize(emitter.firstLaneWhere(isWrong, emitter.value(arg)), I64, isSigned),
    );
    emitter.report(site, problem, a, b);
  });
}
