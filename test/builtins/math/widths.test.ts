// The lane-by-lane functions give, on vectors, the bits that they give on scalars.

import { expect, test } from "vitest";
import { mathBuiltins } from "../../../src/builtins/math/index.ts";
import { SCALAR } from "../../support/tiers.ts";
import { FORMATS } from "./formats.ts";
import { runBuiltin, signatureOf } from "./run-builtin.ts";
import { randomValue, seededRandom } from "./samples.ts";

const WIDTHS = [2, 3, 4, 16, 2, 3, 8];

const isLoweredAlike = (a, b) => a.lower === b.lower && a.forms.join() === b.forms.join();

// One row stands for all that are lowered alike, and each of its forms takes the next width and type in turn.
const cases = mathBuiltins
  .names()
  .filter((name) => !/^(half|native)_(?!divide|exp$)/.test(name))
  .flatMap((name) => mathBuiltins.rows(name).map((row) => ({ name, row })))
  .filter(({ row }) => row.over && !row.widths)
  .filter(({ row }, index, all) => index === all.findIndex((other) => isLoweredAlike(other.row, row)))
  .flatMap(({ name, row }) => row.forms.map((form) => ({ name, form, over: row.over })))
  .map(({ name, form, over }, index) => {
    const formats = FORMATS.filter((format) => over.includes(format.name));
    const format = formats[index % formats.length];
    return { name, form, format, type: format.name, lanes: WIDTHS[index % WIDTHS.length] };
  });

test.each(cases)("$name as $form at $lanes of $type", async ({ name, form, format, lanes }) => {
  const random = seededRandom(2);
  const value = (type) => (type.scalar === format.name ? randomValue(format, random) : Math.floor(9 * random()));
  const signature = signatureOf(form, format, lanes);
  const calls = Array.from({ length: 8 }, () =>
    signature.inputs.map((type) => (type.lanes === 1 ? value(type) : Array.from({ length: lanes }, () => value(type)))),
  );
  const byLane = (lists) =>
    lists.flatMap((list) => Array.from({ length: lanes }, (_, lane) => list.map((item) => item[lane] ?? item)));

  const fromVectors = await runBuiltin(name, signature, calls, { tier: SCALAR });
  expect(byLane(fromVectors)).toEqual(await runBuiltin(name, signatureOf(form, format), byLane(calls)));
});
