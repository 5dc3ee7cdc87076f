// Holds every row of the table that has a limit to it, with and without fma.
//
// With MATH_SAMPLES set to a count, it tries that many random arguments and prints the worst errors.

import { afterAll, describe, expect, test } from "vitest";
import { real } from "../../../scripts/math/real.ts";
import { mathBuiltins } from "../../../src/builtins/math/index.ts";
import { FLOAT, FORMATS, type Format, HALF, round, ulpError } from "./formats.ts";
import { REFERENCES, type Truth } from "./references.ts";
import { runBuiltin, signatureOf } from "./run-builtin.ts";
import { sampleArguments } from "./samples.ts";

const SAMPLES = Number(process.env.MATH_SAMPLES ?? 60);

/** The specification sets no limit for these. */
const OWN_LIMITS = { lgamma: 16, lgamma_r: 16 };

const isSubnormalFloat = (x: number) => x !== 0 && Math.abs(x) < 2 ** FLOAT.minExponent;

/** Whether the specification leaves the result open. */
function isExempt(name: string, args: number[], truth: Truth) {
  // JavaScript cannot see the sign of a NaN.
  if (name === "copysign") return Number.isNaN(args[1]);
  if (!name.startsWith("half_")) return false;
  return [...args, round(FLOAT, truth)].some(isSubnormalFloat);
}

function errorOf(name: string, format: Format, limit: number, args: number[], result: number, truth: Truth) {
  if (limit === 0) return ulpError(format, result, round(format, truth));
  // Below 0, lgamma has zeros that no float hits, so its error there is measured against a size of 16.
  if (name in OWN_LIMITS && args[0] < 0 && typeof truth !== "number" && truth.magnitude < 4) {
    return Math.abs(real(result).minus(truth).toNumber()) * 2 ** (format.digits - 5);
  }
  return ulpError(format, result, truth);
}

const report: string[] = [];

afterAll(() => {
  if (process.env.MATH_SAMPLES) process.stdout.write(`| Function | half | float | double |\n${report.join("\n")}\n`);
});

describe.each(mathBuiltins.names().filter((name) => !name.startsWith("__")))("%s", (name) => {
  const [row] = mathBuiltins.rows(name);
  const ulp = row.ulp ?? OWN_LIMITS[name];
  if (ulp === undefined) {
    test("is one that the specification gives no limit in ulp", () => {
      expect(name).toMatch(/^(native_\w+|mad|mix|smoothstep|cross|dot|(fast_)?(distance|length|normalize))$/);
    });
    return;
  }

  const cells = { half: "", float: "", double: "" };
  afterAll(() => {
    if (ulp !== 0) report.push(`| \`${name}\` | ${Object.values(cells).join(" | ")} |`);
  });

  test.each(FORMATS.filter((format) => row.over?.includes(format.name)))("$name", async (format) => {
    const limit = typeof ulp === "number" ? ulp : ulp[format.name];
    const signature = signatureOf(row.forms[0], format);
    const types = signature.inputs.map((type) => type.scalar);
    const calls = sampleArguments(name, format, types, SAMPLES);
    const truths = calls.map((args) => [REFERENCES[name.replace("half_", "")].apply(format, args)].flat());

    let worst = { error: 0, where: "" };
    // A half is a rounded float, whose last bits make no difference.
    for (const forbidFma of format === HALF ? [false] : [false, true]) {
      const results = await runBuiltin(name, signature, calls, { forbidFma });
      for (const [at, args] of calls.entries()) {
        for (const [output, truth] of truths[at].entries()) {
          if (isExempt(name, args, truth)) continue;
          const result = results[at][output];
          const error =
            signature.outputs[output].scalar === "int"
              ? Math.abs(result - Number(truth)) * 1e9
              : errorOf(name, format, limit, args, result, truth);
          if (error <= worst.error) continue;
          const where = `${name}(${args}) gave ${result}, not ${round(format, truth)}${forbidFma ? ", without fma" : ""}`;
          worst = { error: Number.isNaN(error) ? Number.POSITIVE_INFINITY : error, where };
        }
      }
    }
    expect(worst.error, worst.where).toBeLessThanOrEqual(limit);
    cells[format.name] = `${worst.error.toFixed(2)} (${row.ulp === undefined ? "none" : limit})`;
  });
});
