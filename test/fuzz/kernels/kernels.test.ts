// Every tier must agree on random kernels. docs/internals/testing.md says how to run more of them.

import { expect, test } from "vitest";
import { compare } from "./compare.ts";
import { render } from "./generator/code.ts";
import { generateCase } from "./generator/generate.ts";
import { type Runner, runnersFor } from "./runners.ts";

test.each(Array.from({ length: 12 }, (_, seed) => seed))("the tiers agree on kernel %i", async (seed) => {
  expect(await compare(generateCase(seed), runnersFor(seed), false)).toBeUndefined();
});

test("a miscompile is noticed, and shrinks to a small kernel", async () => {
  const [reference] = runnersFor(1);
  const faulty: Runner = {
    name: "faulty",
    run: (source, ...rest) => reference.run(source.replaceAll(" ^= ", " |= "), ...rest),
  };
  const cases = Array.from({ length: 30 }, (_, seed) => generateCase(seed));
  const fuzzCase = cases.find(({ program }) => /^(own|columns)\[.* \^= /m.test(render(program)));
  const before = render(fuzzCase.program);
  expect(await compare(fuzzCase, [reference, faulty], true)).toMatch(/^faulty: \w+\[\d+\] is \d+, not \d+/);
  const after = render(fuzzCase.program);
  expect(after.match(/ \^= /g)).toHaveLength(1);
  expect(after.length).toBeLessThan(before.length / 2);
});
