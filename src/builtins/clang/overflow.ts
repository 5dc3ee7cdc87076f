// Clang's checked arithmetic: `__builtin_add_overflow`, its typed forms such as `__builtin_uaddl_overflow`,
// and `__builtin_addc`. Each computes the exact result, stores it wrapped, and says whether it changed.

import type { Value } from "../../ir/core/module.ts";
import { built } from "../lowering.ts";
import { defineBuiltins, type Lowering, type Row } from "../table.ts";
import { accessThrough, asNumber, asPointer, bitsOf, integerOfBits, isSigned } from "../types.ts";
import { SUFFIX_BITS } from "./bits.ts";

function checked(operation: string): Lowering {
  return (call) => {
    const [a, b, result] = call.args;
    const [first, second, pointer] = call.argTypes;
    const [A, B, R] = [first, second, asPointer(pointer).pointee].map((type) => asNumber(type).scalar);
    const bits = Math.max(32, ...[A, B, R].map(bitsOf));
    const isUnsigned = bits === 128 || (operation === "mul" && !isSigned(A) && !isSigned(B));
    const bindings = {
      A,
      B,
      R,
      WIDE: integerOfBits(Math.min(2 * bits, 128), !isUnsigned),
      IS_PRODUCT: operation === "mul" ? "1" : "0",
      IS_DIFFERENCE: operation === "sub" ? "1" : "0",
    };
    call.build.store(result, call.library("__wrapped_result", [a, b], bindings), accessThrough(pointer));
    return call.library(bits === 128 ? "__overflows_128" : "__overflows", [a, b], bindings);
  };
}

function withCarry(op: "add" | "sub"): Lowering {
  return built((build, [a, b, carryIn, carryOut], { argTypes }) => {
    const step = (x: Value, y: Value): [result: Value, carries: Value] => {
      const result = build.op(op, x, y);
      return [result, op === "add" ? build.op("ult", result, x) : build.op("ult", x, y)];
    };
    const [partial, first] = step(a, b);
    const [result, second] = step(partial, carryIn);
    build.store(carryOut, build.convert("zext", build.op("or", first, second), a.type), accessThrough(argTypes[3]));
    return result;
  });
}

const rows: Record<string, Row> = {};
for (const operation of ["add", "sub", "mul"]) {
  const lower = checked(operation);
  // The three types are free, which no form can say. The front end checks the arguments.
  rows[`__builtin_${operation}_overflow`] = { forms: ["bool(...)"], lower };
  for (const [suffix, bits] of Object.entries(SUFFIX_BITS)) {
    for (const sign of ["s", "u"]) {
      const over = [integerOfBits(bits, sign === "s")];
      rows[`__builtin_${sign}${operation}${suffix}_overflow`] = { over, widths: [1], forms: ["bool(T, T, T*)"], lower };
    }
  }
}
for (const op of ["add", "sub"] as const) {
  for (const [suffix, bits] of Object.entries({ b: 8, s: 16, "": 32, l: 64 })) {
    const over = [integerOfBits(bits, false)];
    rows[`__builtin_${op}c${suffix}`] = { over, widths: [1], forms: ["T(T, T, T, T*)"], lower: withCarry(op) };
  }
}

export const clangOverflowBuiltins = defineBuiltins(rows);
