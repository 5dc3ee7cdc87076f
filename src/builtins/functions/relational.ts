// The relational functions. True is 1 from a scalar test, and all ones from a vector test.

import type { Builder } from "../../ir/core/builder.ts";
import type { ScalarName } from "../../ir/core/debug.ts";
import { constant, type Value } from "../../ir/core/module.ts";
import { I32 } from "../../ir/core/types.ts";
import * as folds from "../folds.ts";
import { built, halfToFloat, integerBits } from "../lowering.ts";
import { type Call, defineBuiltins, type Fold, type Lowering, type Row } from "../table.ts";
import { asNumber, floats, irType, numbers, signedIntegers } from "../types.ts";

type Test = (build: Builder, args: readonly Value[], scalar: ScalarName) => Value;

function truth(call: Call, condition: Value): Value {
  const { scalar, lanes } = asNumber(call.result);
  return call.build.convert(lanes === 1 ? "zext" : "sext", condition, irType(scalar, lanes));
}

/** The test sees halves as floats. */
function floatTest(form: string, test: Test): Row {
  const lower: Lowering = (call) => {
    const args = call.scalar === "half" ? call.args.map((arg) => halfToFloat(call, arg)) : call.args;
    return truth(call, test(call.build, args, call.scalar));
  };
  return { over: floats, forms: [form], lower };
}

const comparison = (test: Test): Row => floatTest("R(T, T)", test);
const classification = (test: Test, fold: Fold): Row => ({ ...floatTest("R(T)", test), fold });

const smallestNormal = (scalar: ScalarName): number =>
  2 ** (scalar === "half" ? -14 : scalar === "float" ? -126 : -1022);
const foldIsNormal: Fold = ([x], scalar) => BigInt(Number.isFinite(x) && Math.abs(Number(x)) >= smallestNormal(scalar));

const isNormal: Test = (build, [x], scalar) => {
  const magnitude = build.op("fabs", x);
  return build.op(
    "and",
    build.op("fle", constant(x.type, smallestNormal(scalar)), magnitude),
    build.op("flt", magnitude, Infinity),
  );
};

function topBitAcrossLanes(op: "and" | "or"): Row {
  const lower = built((build, [x]) => {
    let combined = build.extract(x, 0);
    for (let lane = 1; lane < x.type.lanes; lane++) combined = build.op(op, combined, build.extract(x, lane));
    return build.convert("zext", build.op("slt", combined, 0), I32);
  });
  return { over: signedIntegers, forms: ["int(T)"], dependsOnWidth: true, lower };
}

const bitselect = built((build, args) => {
  const [a, b, mask] = args.map((arg) => integerBits(build, arg));
  return build.convert("bitcast", build.op("xor", a, build.op("and", build.op("xor", a, b), mask)), args[0].type);
});

const select = built((build, [a, b, mask], { lanes }) =>
  build.select(build.op(lanes === 1 ? "ne" : "slt", mask, 0), b, a),
);

export const relationalBuiltins = defineBuiltins({
  isequal: comparison((build, [x, y]) => build.op("feq", x, y)),
  isnotequal: comparison((build, [x, y]) => build.op("fne", x, y)),
  isgreater: comparison((build, [x, y]) => build.op("flt", y, x)),
  isgreaterequal: comparison((build, [x, y]) => build.op("fle", y, x)),
  isless: comparison((build, [x, y]) => build.op("flt", x, y)),
  islessequal: comparison((build, [x, y]) => build.op("fle", x, y)),
  islessgreater: comparison((build, [x, y]) => build.op("or", build.op("flt", x, y), build.op("flt", y, x))),
  isordered: comparison((build, [x, y]) => build.op("and", build.op("feq", x, x), build.op("feq", y, y))),
  isunordered: comparison((build, [x, y]) => build.op("or", build.op("fne", x, x), build.op("fne", y, y))),
  isfinite: classification(
    (build, [x]) => build.op("flt", build.op("fabs", x), Infinity),
    folds.onFloat(Number.isFinite),
  ),
  isinf: classification(
    (build, [x]) => build.op("feq", build.op("fabs", x), Infinity),
    folds.onFloat((x) => Math.abs(x) === Infinity),
  ),
  isnan: classification((build, [x]) => build.op("fne", x, x), folds.onFloat(Number.isNaN)),
  isnormal: { ...classification(isNormal, foldIsNormal), dependsOnWidth: true },
  signbit: {
    over: floats,
    forms: ["R(T)"],
    lower: built((build, [x], call) => truth(call, build.op("slt", integerBits(build, x), 0))),
    fold: folds.signbit,
  },
  any: topBitAcrossLanes("or"),
  all: topBitAcrossLanes("and"),
  bitselect: { over: numbers, forms: ["T(T, T, T)"], dependsOnWidth: true, lower: bitselect },
  select: { over: numbers, forms: ["T(T, T, I)", "T(T, T, U)"], lower: select },
});
