// Clang's built-ins that count, reverse and rotate bits.

import { constant } from "../../ir/core/module.ts";
import * as folds from "../folds.ts";
import { built, instruction, library } from "../lowering.ts";
import { defineBuiltins, type Fold, type Lowering, type Row } from "../table.ts";
import { integerOfBits } from "../types.ts";

/** The widths that C's suffixes name, as in `clz`, `clzl` and `clzll`. */
export const SUFFIX_BITS: Readonly<Record<string, number>> = { "": 32, l: 64, ll: 128 };
const WITH_SHORT = { ...SUFFIX_BITS, s: 16 };
const EXACT_BITS = { 8: 8, 16: 16, 32: 32, 64: 64 };

/** `__builtin_NAME`, with each of the suffixes. T is unsigned. */
function suffixed(
  name: string,
  suffixes: Readonly<Record<string, number>>,
  form: string,
  lower: Lowering,
  fold: Fold,
): Record<string, Row> {
  return Object.fromEntries(
    Object.entries(suffixes).map(([suffix, bits]) => [
      `__builtin_${name}${suffix}`,
      { over: [integerOfBits(bits, false)], widths: [1], forms: [form], lower, fold },
    ]),
  );
}

const rotateRight = built((build, [x, count]) => build.op("rotl", x, build.op("sub", constant(x.type, 0), count)));

export const clangBitBuiltins = defineBuiltins({
  ...suffixed("clz", WITH_SHORT, "int(T)", library("__leading_zeros"), folds.leadingZeros),
  ...suffixed("ctz", WITH_SHORT, "int(T)", library("__trailing_zeros"), folds.trailingZeros),
  ...suffixed("popcount", WITH_SHORT, "int(T)", library("__count_ones"), folds.popcount),
  ...suffixed("parity", SUFFIX_BITS, "int(T)", library("__parity"), folds.parity),
  ...suffixed("ffs", SUFFIX_BITS, "int(I)", library("__first_set_bit"), folds.firstSetBit),
  ...suffixed("clrsb", SUFFIX_BITS, "int(I)", library("__redundant_sign_bits"), folds.redundantSignBits),
  ...suffixed("abs", { "": 32 }, "I(I)", library("__signed_abs"), folds.abs),
  ...suffixed("labs", { "": 64 }, "I(I)", library("__signed_abs"), folds.abs),
  ...suffixed("llabs", { "": 128 }, "I(I)", library("__signed_abs"), folds.abs),
  ...suffixed("bswap", { 16: 16, 32: 32, 64: 64 }, "T(T)", library("__reverse_bytes"), folds.reverseBytes),
  ...suffixed("bitreverse", EXACT_BITS, "T(T)", library("__reverse_bits"), folds.reverseBits),
  ...suffixed("rotateleft", EXACT_BITS, "T(T, T)", instruction("rotl"), folds.rotateLeft),
  ...suffixed("rotateright", EXACT_BITS, "T(T, T)", rotateRight, folds.rotateRight),
});
