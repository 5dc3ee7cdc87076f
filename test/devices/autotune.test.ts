// Trials of scalar code against vector code.

import { expect, test, vi } from "vitest";
import { Trial } from "../../src/devices/jit/autotune.ts";
import { createRig } from "./rig.ts";

function verdicts(ratios, nanoseconds = 2e6) {
  const trial = new Trial();
  return ratios.map((ratio) =>
    trial.record({ currentNanoseconds: nanoseconds, rivalNanoseconds: ratio * nanoseconds }),
  );
}

test.each([
  ["a far slower rival is dropped at once", [3], "lost"],
  ["a far faster one must be so in both places", [0.3, 0.3], "won"],
  ["one that only had the easier groups gains nothing", [0.5, 1.5, 0.5, 1.5, 0.5, 1.5], "lost"],
  ["a small gain takes every round", [0.8, 0.8, 0.8, 0.8, 0.8, 0.8], "won"],
])("%s", (_, ratios, verdict) => {
  expect(verdicts(ratios)).toEqual([...ratios.slice(1).map(() => undefined), verdict]);
});

test("short launches add up to a round", () => {
  expect(verdicts([4, 4, 4, 4], 6e4)).toEqual([undefined, undefined, undefined, "lost"]);
});

test.each([
  [4096, 64],
  [4128, 1],
  [3000, 40],
])("every work-item runs once in each launch of a trial: %i in groups of %i", async (global, local) => {
  const record = vi.spyOn(Trial.prototype, "record").mockReturnValue(undefined);
  const body = `int steps[8] = {0};
    for (int at = i; at % 13 != 0; at += data[8192 + at % 64] + 1) steps[at % 8]++;
    for (int k = 0; k < 8; k++) data[i] += steps[k];
    data[i]++;`;
  const { data, launch } = createRig(body, { repayNanoseconds: 0 });
  const launches = 8;
  for (let count = 0; count < launches; count++) expect((await launch({ global, local })).failure).toBeUndefined();
  expect(data.slice(0, global)).toEqual(
    Int32Array.from({ length: global }, (_, i) => launches * (1 + ((13 - (i % 13)) % 13))),
  );
  expect(record.mock.calls.some(([times]) => times.rivalNanoseconds > 0)).toBe(true);
  record.mockRestore();
});
