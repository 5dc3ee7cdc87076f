// The bindings that make one OpenCL C function generic over float and double. They add to the ones that every library
// function gets: T, I, U, AS_T, AS_I, AS_U and BITS.

import type { ScalarName } from "../../ir/core/debug.ts";
import { defined } from "../../support/assert.ts";
import type { Bindings } from "../overload.ts";

const FORMATS: Partial<Record<ScalarName, Bindings>> = {
  half: { SIGN_BIT: "0x8000" },
  float: {
    T2: "float2",
    SIGN_BIT: "0x80000000U",
    FRACTION_BITS: "23",
    BIAS: "127",
    MIN_NORMAL: "0x1p-126f",
    BELOW_ONE: "0x1.fffffep-1f",
    // Adding this to a number of modest size rounds it to an integer, found in the sum's low bits.
    ROUNDER: "0x1.8p23f",
    // ROUNDER + 2 * BIAS.
    EXP_ROUNDER: "0x1.8001fcp23f",
    // 2 to this power overflows, and its inverse rounds to 0.
    EXP2_LIMIT: "160",
  },
  double: {
    T2: "double2",
    SIGN_BIT: "0x8000000000000000UL",
    FRACTION_BITS: "52",
    BIAS: "1023",
    MIN_NORMAL: "0x1p-1022",
    BELOW_ONE: "0x1.fffffffffffffp-1",
    ROUNDER: "0x1.8p52",
    EXP_ROUNDER: "0x1.80000000007fep52",
    EXP2_LIMIT: "1088",
  },
};

export function formatBindings(scalar: ScalarName): Bindings {
  return defined(FORMATS[scalar], `the format of ${scalar}`);
}
