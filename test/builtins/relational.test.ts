import { expect, test } from "vitest";
import { bitsOf, floats, integerOfBits } from "../../src/builtins/types.ts";
import { mismatches, tuples } from "./evaluate.ts";

const SMALLEST_NORMAL = { half: 2 ** -14, float: 2 ** -126, double: 2 ** -1022 };

const TYPES_AND_WIDTHS = floats.flatMap((scalar) => [1, 2].map((lanes) => [scalar, lanes]));

test.each(TYPES_AND_WIDTHS)("the tests on %s give the right truth at width %i", async (scalar, lanes) => {
  const normal = SMALLEST_NORMAL[scalar];
  const values = [NaN, ...[0, normal / 2, normal, 1.5, Infinity].flatMap((value) => [value, -value])];
  const tests = {
    "isequal(a, b)": (a, b) => a === b,
    "isnotequal(a, b)": (a, b) => a !== b,
    "isgreater(a, b)": (a, b) => a > b,
    "isgreaterequal(a, b)": (a, b) => a >= b,
    "isless(a, b)": (a, b) => a < b,
    "islessequal(a, b)": (a, b) => a <= b,
    "islessgreater(a, b)": (a, b) => a < b || a > b,
    "isordered(a, b)": (a, b) => !Number.isNaN(a) && !Number.isNaN(b),
    "isunordered(a, b)": (a, b) => Number.isNaN(a) || Number.isNaN(b),
    "isfinite(a)": Number.isFinite,
    "isinf(a)": (a) => Math.abs(a) === Infinity,
    "isnan(a)": Number.isNaN,
    "isnormal(a)": (a) => Number.isFinite(a) && Math.abs(a) >= normal,
    "signbit(a)": (a) => a < 0 || Object.is(a, -0),
  };
  const type = lanes === 1 ? "int" : integerOfBits(bitsOf(scalar), true);
  const truth = lanes === 1 ? 1n : -1n;
  const checks = Object.entries(tests).map(([text, holds]) => ({
    type,
    text,
    expected: (a, b) => (holds(a, b) ? truth : 0n),
  }));
  expect(await mismatches({ scalar, lanes, cases: tuples(values, 2), checks })).toEqual([]);
});
