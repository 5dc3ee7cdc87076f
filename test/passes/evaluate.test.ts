// The constant folder against the definitions that the back ends are tested with.

import fc from "fast-check";
import { expect, test } from "vitest";
import { Builder } from "../../src/ir/core/builder.ts";
import { createFunc, normaliseConstant } from "../../src/ir/core/module.ts";
import { OPS } from "../../src/ir/core/ops.ts";
import { F32, F64, I1, I8, I16, I32, I64 } from "../../src/ir/core/types.ts";
import { divideByConstants } from "../../src/passes/scalar/divide-by-constants.ts";
import { evaluate } from "../../src/passes/scalar/fold/evaluate.ts";
import { DEFINITIONS, edgeValues } from "../backends/definitions.ts";
import { interpret } from "./interpret.ts";

const INTEGERS = [I8, I16, I32, I64];
const FLOATS = [F32, F64];
const pairs = (froms, tos) => froms.flatMap((from) => tos.map((to) => [from, to]));

/** The types of the operands and of the result. */
function signatures(op) {
  if (op === "sext" || op === "zext") return pairs([I1, I8, I16, I32], [I64]);
  if (op === "trunc") return pairs([I64], [I8, I16, I32]);
  if (op.endsWith("tofp")) return pairs([I32, I64], FLOATS);
  if (op.startsWith("fpto")) return pairs(FLOATS, [I32, I64]);
  if (op === "fconvert") return pairs(FLOATS, FLOATS);
  const types = OPS[op].form === "float" || op.startsWith("f") ? FLOATS : INTEGERS;
  return types.map((type) => [type, OPS[op].form === "compare" ? I1 : type]);
}

function valuesOf(type) {
  const any = type.isFloat ? fc.oneof(fc.float(), fc.double()) : fc.bigInt(-(2n ** 63n), 2n ** 63n);
  return fc.oneof(fc.constantFrom(...edgeValues(type)), any).map((value) => normaliseConstant(type, value));
}

function expectDefinedResult(op, from, type, args) {
  const folded = evaluate(op, type, from, args);
  const mayDecline = (op === "fma" && from === F64) || ((op === "fneg" || op === "fabs") && Number.isNaN(args[0]));
  if (folded === undefined && mayDecline) return;
  expect(normaliseConstant(type, folded)).toBe(normaliseConstant(type, DEFINITIONS[op](from.bits, type.bits, ...args)));
}

test.each(Object.keys(DEFINITIONS))("%s folds as it is defined", (op) => {
  for (const [from, type] of signatures(op)) {
    const operands = fc.array(valuesOf(from), { minLength: OPS[op].arity, maxLength: OPS[op].arity });
    fc.assert(
      fc.property(operands, (args) => expectDefinedResult(op, from, type, args)),
      { seed: 1, numRuns: 150 },
    );
  }
});

test("fma is rounded once where rounding to a double first would land on a tie", () => {
  for (const tiny of [2 ** -80, -(2 ** -80)]) {
    for (const sign of [1, -1]) expectDefinedResult("fma", F32, F32, [sign * (1 + 2 ** -12), 1 + 2 ** -12, tiny]);
  }
});

test.each(["sdiv", "udiv", "srem", "urem"])("%s by a constant gives what dividing does", (op) => {
  for (const type of [I32, I64]) {
    const holds = (divisor, quotient) => {
      const build = Builder.define(createFunc("f", "internal", [type], type));
      build.return(build.op(op, build.block.params[0], divisor));
      divideByConstants(build.fn);
      const nearMultiples = [-1n, 0n, 1n].map((rest) =>
        normaliseConstant(type, (quotient / (divisor || 1n)) * divisor + rest),
      );
      for (const x of [...edgeValues(type), ...nearMultiples]) {
        expect(interpret(build.fn, [[x]])[0]).toBe(
          normaliseConstant(type, DEFINITIONS[op](type.bits, type.bits, x, divisor)),
        );
      }
    };
    fc.assert(fc.property(fc.oneof(valuesOf(type), fc.bigInt(-50n, 1000n)), valuesOf(type), holds), { seed: 1 });
  }
});
