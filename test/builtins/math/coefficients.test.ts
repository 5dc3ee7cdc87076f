import { expect, test } from "vitest";
import { generateCoefficients } from "../../../scripts/math/coefficients.ts";
import * as exact from "../../../scripts/math/functions.ts";
import { real } from "../../../scripts/math/real.ts";
import committed from "../../../src/builtins/math/coefficients.cl?raw";

test("coefficients.cl is what `npm run math:coefficients` writes", () => {
  expect(committed).toBe(generateCoefficients());
});

// The fits and the accuracy tests share these functions, so they need a witness of their own.
test.each(Object.entries(exact).filter(([name]) => name in Math && /^[a-z]/.test(name)))(
  "%s agrees with Math",
  (name, f) => {
    for (const x of [1e-30, 0.01, 0.3, 0.99]) {
      expect(f(real(x)).toNumber() / Math[name](x)).toBeCloseTo(1, 14);
    }
  },
);

test("gamma and erf meet identities to 100 bits", () => {
  expect(exact.gamma(real(11)).over(3628800).minus(1).magnitude).toBeLessThan(-100);
  expect(exact.gamma(real(-0.5)).over(exact.PI.sqrt()).plus(2).magnitude).toBeLessThan(-100);
  // The series and the continued fraction meet at 5.
  const justBelow = real(5).minus(2 ** -200);
  expect(
    exact
      .erfc(justBelow)
      .over(exact.erfc(real(5)))
      .minus(1).magnitude,
  ).toBeLessThan(-100);
});
