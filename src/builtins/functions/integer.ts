// The integer functions.

import { constant } from "../../ir/core/module.ts";
import { integerType } from "../../ir/core/types.ts";
import * as folds from "../folds.ts";
import { built, instruction, library, perLane, rangeBindings } from "../lowering.ts";
import { defineBuiltins, type Lowering, type Row, recent } from "../table.ts";
import { bitsOf, integers, isSigned } from "../types.ts";

const fromLibrary: Lowering = (call) => perLane(`__integer_${call.name}`, rangeBindings(call.scalar))(call);

const clamp = built((build, [x, lowest, highest], { scalar }) => {
  const [min, max] = isSigned(scalar) ? (["smin", "smax"] as const) : (["umin", "umax"] as const);
  return build.op(min, build.op(max, x, lowest), highest);
});

const abs = built((build, [x], { scalar }) =>
  isSigned(scalar) ? build.op("smax", x, build.op("sub", constant(x.type, 0), x)) : x,
);

const upsample = built((build, [high, low], { scalar, lanes }) => {
  const wide = integerType(2 * bitsOf(scalar), lanes);
  return build.op(
    "or",
    build.op("shl", build.convert("zext", high, wide), bitsOf(scalar)),
    build.convert("zext", low, wide),
  );
});

const dependsOnWidth = true;

export const integerBuiltins = defineBuiltins({
  abs: { over: integers, forms: ["U(T)"], lower: abs, fold: folds.abs },
  abs_diff: { over: integers, forms: ["U(T, T)"], lower: fromLibrary },
  add_sat: { over: integers, forms: ["T(T, T)"], dependsOnWidth, lower: fromLibrary },
  sub_sat: { over: integers, forms: ["T(T, T)"], dependsOnWidth, lower: fromLibrary },
  mad_sat: { over: integers, forms: ["T(T, T, T)"], dependsOnWidth, lower: fromLibrary },
  hadd: { over: integers, forms: ["T(T, T)"], lower: fromLibrary },
  rhadd: { over: integers, forms: ["T(T, T)"], lower: fromLibrary },
  min: { over: integers, forms: ["T(T, T)", "T(T, S)"], lower: instruction("smin", "umin"), fold: folds.min },
  max: { over: integers, forms: ["T(T, T)", "T(T, S)"], lower: instruction("smax", "umax"), fold: folds.max },
  clamp: { over: integers, forms: ["T(T, T, T)", "T(T, S, S)"], since: 110, lower: clamp },
  clz: { over: integers, forms: ["T(T)"], dependsOnWidth, lower: instruction("clz"), fold: folds.leadingZeros },
  ctz: {
    over: integers,
    forms: ["T(T)"],
    since: 200,
    dependsOnWidth,
    lower: instruction("ctz"),
    fold: folds.trailingZeros,
  },
  popcount: {
    over: integers,
    forms: ["T(T)"],
    since: 120,
    dependsOnWidth,
    lower: instruction("popcount"),
    fold: folds.popcount,
  },
  rotate: { over: integers, forms: ["T(T, T)"], dependsOnWidth, lower: instruction("rotl"), fold: folds.rotateLeft },
  mul_hi: { over: integers, forms: ["T(T, T)"], dependsOnWidth, lower: instruction("smulhi", "umulhi") },
  mad_hi: { over: integers, forms: ["T(T, T, T)"], dependsOnWidth, lower: fromLibrary },
  upsample: {
    over: integers.filter((scalar) => bitsOf(scalar) < 64),
    forms: ["W(T, U)"],
    dependsOnWidth,
    lower: upsample,
  },
  // Past 24 bits the result is implementation-defined, and a full multiplication is the cheapest.
  mul24: { over: ["int", "uint"], forms: ["T(T, T)"], lower: instruction("mul") },
  mad24: {
    over: ["int", "uint"],
    forms: ["T(T, T, T)"],
    lower: built((build, [x, y, z]) => build.op("add", build.op("mul", x, y), z)),
  },
});

/** cl_khr_extended_bit_ops. */
export const bitFieldBuiltins = recent(
  defineBuiltins({
    bitfield_insert: { over: integers, forms: ["T(T, T, uint, uint)"], dependsOnWidth, lower: fromLibrary },
    bitfield_extract_signed: { over: integers, forms: ["I(T, uint, uint)"], dependsOnWidth, lower: fromLibrary },
    bitfield_extract_unsigned: { over: integers, forms: ["U(T, uint, uint)"], dependsOnWidth, lower: fromLibrary },
    bit_reverse: {
      over: integers,
      forms: ["T(T)"],
      dependsOnWidth,
      lower: perLane("__reverse_bits"),
      fold: folds.reverseBits,
    },
  }),
);

const dotRows: Record<string, Row[]> = { dot: [], dot_acc_sat: [] };
for (const signs of ["uu", "ss", "us", "su"]) {
  const [A, B] = Array.from(signs, (sign) => (sign === "u" ? "uchar4" : "char4"));
  const result = signs === "uu" ? "uint" : "int";
  const row = (name: string, params: string): Row => ({
    over: [result],
    widths: [1],
    forms: [`T(${params})`],
    lower(call) {
      const [a, b] = call.args.slice(0, 2).map((arg) => call.build.convert("bitcast", arg, integerType(8, 4)));
      return library(name, { A, B })({ ...call, args: [a, b, ...call.args.slice(2)] });
    },
  });
  dotRows.dot.push(row("__byte_dot", `${A}, ${B}`));
  dotRows.dot_acc_sat.push(row("__byte_dot_acc_sat", `${A}, ${B}, T`));
  dotRows[`dot_4x8packed_${signs}_${result}`] = [row("__byte_dot", "uint, uint")];
  dotRows[`dot_acc_sat_4x8packed_${signs}_${result}`] = [row("__byte_dot_acc_sat", "uint, uint, T")];
}

/** cl_khr_integer_dot_product. A packed operand holds its first byte lowest. */
export const dotProductBuiltins = recent(defineBuiltins(dotRows));
