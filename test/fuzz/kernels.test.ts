// Every tier must agree on random kernels. For a long run, which also shrinks what fails:
//
//   CLEAT_FUZZ_SEEDS=1000..5000 npx vitest run test/fuzz

import { expect, test } from "vitest";
import { checkSeed } from "./compare.ts";

const range = process.env.CLEAT_FUZZ_SEEDS;
const [first, end = first + 1] = (range ?? "0..8").split("..").map(Number);

test.each(Array.from({ length: end - first }, (_, index) => first + index))(
  "the tiers agree on kernel %i",
  async (seed) => expect(await checkSeed(seed, range !== undefined)).toBeUndefined(),
  600_000,
);
