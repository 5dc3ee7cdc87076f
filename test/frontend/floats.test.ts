import { expect, test } from "vitest";
import { halfFromBits, halfToBits, roundDecimal, roundScaled, roundTo } from "../../src/frontend/evaluate/floats.ts";

test("every half has its bits, and the point midway to the next goes to the even one", () => {
  const wrong = [];
  for (let bits = 0; bits < 0x7c00; bits++) {
    const value = halfFromBits(bits);
    const midway = (value + (bits === 0x7bff ? 65536 : halfFromBits(bits + 1))) / 2;
    const rounded = [-value, midway * (1 - 1e-15), midway, midway * (1 + 1e-15)].map((x) =>
      halfToBits(roundTo("half", x)),
    );
    if (rounded.join() !== [bits | 0x8000, bits, bits + (bits & 1), bits + 1].join()) wrong.push(bits);
  }
  expect(wrong).toEqual([]);
});

test("literals and wide integers are rounded once", () => {
  expect(roundDecimal("float", "167772170000000000000001", -16)).toBe(16777218);
  expect(roundDecimal("float", "16777217", 0)).toBe(16777216);
  expect(roundScaled("float", (1n << 62n) + (1n << 38n) + 1n, 0)).toBe(2 ** 62 + 2 ** 39);
  expect(roundScaled("double", 3n, -1075)).toBe(2 * Number.MIN_VALUE);
  expect(roundScaled("double", 1n, -1075)).toBe(0);
  expect(roundScaled("float", 1n, 128)).toBe(Infinity);
});
