// The opt-in checks on floating point: operations that make a NaN or an infinity, and conversions to an
// integer type that cannot hold the value. An operation that only passes a NaN on is not reported.

import { integerRange } from "../../../builtins/types.ts";
import type { ScalarName } from "../../../ir/core/debug.ts";
import { constant, isLiteral, type Value } from "../../../ir/core/module.ts";
import { F64, I16, I64 } from "../../../ir/core/types.ts";
import { builtinName } from "../../instrument/builtin-calls.ts";
import type { Problem } from "../problems.ts";
import type { Emitter } from "./emitter.ts";

const OPERATIONS: Readonly<Record<string, string>> = {
  fadd: "+",
  fsub: "-",
  fmul: "*",
  fdiv: "/",
  fma: "fma",
  sqrt: "sqrt",
  fconvert: "(float)",
};
const HALF_INFINITY = 0x7c00;
/** What a violation has room for. */
const MAX_OPERANDS = 3;

/** Comes after the instruction itself, which may be a call of a pure built-in function. */
export function checkFloatingPoint(emitter: Emitter, inst: Value): void {
  const { kinds } = emitter.plan;
  if (inst.op === "fptosi" || inst.op === "fptoui") {
    if (inst.attr && kinds.has("float-conversion")) checkConversion(emitter, inst, inst.attr);
    return;
  }
  // With constant operands, as in `1.0f / 0.0f`, the result is intended.
  if (!kinds.has("nan") || !inst.args.some(({ type }) => type.isFloat) || inst.args.every(isLiteral)) return;
  // The IR keeps a half in an `i16`, and only conversions to half make one from a float.
  if (inst.op === "call" && inst.type === I16) checkResult(emitter, inst, "(half)");
  else if (inst.op === "call" && inst.type.isFloat) checkResult(emitter, inst, builtinName(inst.attr));
  else if (inst.op in OPERATIONS) checkResult(emitter, inst, OPERATIONS[inst.op]);
}

function checkResult(emitter: Emitter, inst: Value, operator: string): void {
  const { build } = emitter;
  const result = emitter.value(inst);
  const isFiniteValue = (value: Value): Value => build.op("flt", build.op("fabs", value), Number.POSITIVE_INFINITY);
  const halfBits = inst.type.isFloat ? undefined : build.op("and", result, 0x7fff);
  const isSpecial = halfBits ? build.not(build.op("ult", halfBits, HALF_INFINITY)) : build.not(isFiniteValue(result));
  emitter.when(emitter.isAnySet(isSpecial), () => {
    const operands = inst.args.map((arg) => emitter.value(arg));
    // Each lane of a geometric function's result depends on every lane of its operands.
    const isLanewise = inst.op !== "call" || operands.every(({ type }) => type.lanes === 1);
    const allOperands = (test: (operand: Value) => Value): Value =>
      operands
        .filter(({ type }) => type.isFloat)
        .map((operand) =>
          isLanewise
            ? test(operand)
            : build.splat(build.not(emitter.isAnySet(build.not(test(operand)))), result.type.lanes),
        )
        .reduce((a, b) => build.op("and", a, b));
    const areFinite = allOperands(isFiniteValue);
    const areNumbers = allOperands((operand) => build.op("feq", operand, operand));
    const isNan = halfBits ? build.not(build.op("ule", halfBits, HALF_INFINITY)) : build.op("fne", result, result);
    const shown = isLanewise ? operands.filter(({ type }) => type.isFloat || type.bits === 32) : [];
    const report = reporter(emitter, inst, operator, shown.slice(0, MAX_OPERANDS));
    report("MAKES_NAN", build.op("and", isNan, areFinite));
    report("MAKES_INFINITY", build.op("and", build.op("xor", isSpecial, isNan), areFinite));
    report("MAKES_NAN_OF_INFINITY", build.op("and", isNan, build.op("xor", areNumbers, areFinite)));
  });
}

function checkConversion(emitter: Emitter, inst: Value, to: ScalarName): void {
  const { build } = emitter;
  const value = emitter.value(inst.args[0]);
  const { lowest, highest } = integerRange(to);
  // Both bounds are zero or a power of two, so every float type holds them exactly.
  const whole = build.op("ftrunc", value);
  const isAtLeast = build.op("fle", constant(value.type, Number(lowest)), whole);
  const fits = build.op("and", isAtLeast, build.op("flt", whole, Number(highest + 1n)));
  reporter(emitter, inst, to, [value])("BAD_CONVERSION", build.not(fits));
}

/** The function that it gives reports a problem with the operands of the first lane that has it. */
function reporter(emitter: Emitter, { location }: Value, operator: string, operands: readonly Value[]) {
  const { build } = emitter;
  const operandBits = operands.map(({ type }) => (type.isFloat ? type.bits : 64));
  const site = emitter.site({ kind: "float", location, operator, operandBits });
  return (problem: Problem, isWrong: Value): void =>
    emitter.when(emitter.isAnySet(isWrong), () => {
      const details = operands.map((operand) => {
        const chosen = emitter.firstLaneWhere(isWrong, operand);
        return build.convert("bitcast", build.convert(chosen.type.isFloat ? "fconvert" : "sitofp", chosen, F64), I64);
      });
      emitter.report(site, problem, ...details);
    });
}
