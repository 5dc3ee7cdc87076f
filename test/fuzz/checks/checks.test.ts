// The scalar checker and the one with proofs and speculation must agree. docs/internals/testing.md says how to try more kernels.

import { expect, test } from "vitest";
import { compareCheckers } from "./compare.ts";
import { generateCheckCase } from "./generate.ts";

test("the two checkers agree on random kernels, which take every way through them", async () => {
  const seen = new Set<string>();
  for (let seed = 0; seed < 40; seed++) {
    const { failure, labels } = await compareCheckers(generateCheckCase(seed), seed);
    expect(failure).toBeUndefined();
    for (const label of labels) seen.add(label);
  }
  const wanted = ["proved", "speculated", "rolled back", "data-race", "out-of-bounds", "uninitialized"];
  expect([...seen]).toEqual(expect.arrayContaining(wanted));
}, 120_000);
