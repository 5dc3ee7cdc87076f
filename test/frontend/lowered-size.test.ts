// The real limit on a unit's operations takes seconds to reach, so this lowers it.

import { expect, test, vi } from "vitest";
import { messages } from "./support.ts";

vi.mock("../../src/frontend/limits.ts", async (original) => ({ ...(await original()), MAX_LOWERED_VALUES: 5000 }));

test("statements that each give many operations meet a limit", () => {
  const swizzles = (count: number) => `void f(char16 v) { ${"v.sfedcba9876543210 = v;".repeat(count)} }`;
  expect(messages(swizzles(20))).toEqual([]);
  expect(messages(swizzles(200))).toEqual(["error: the program's code exceeds the limit of 5000 operations"]);
});
