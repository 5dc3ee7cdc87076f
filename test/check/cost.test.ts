// What checking costs in code and in device memory.

import { expect, test } from "vitest";
import { countInsts } from "../../src/ir/analysis/cfg.ts";
import { PointsToAnalysis } from "../../src/tools/check-kernel/analysis/points-to.ts";
import { boundWork } from "../../src/tools/check-kernel/analysis/work-bound.ts";
import { NEEDS } from "../../src/tools/check-kernel/check-plan.ts";
import { instrument } from "../../src/tools/check-kernel/instrument/instrument.ts";
import { createKernelChecker } from "../../src/tools/check-kernel/kernel-checker.ts";
import { flatten } from "../../src/tools/instrument/flatten.ts";
import { checkOptions, deviceFor, TestProgram, tryBuild } from "../support/run-kernel.ts";

function analysisOf(body) {
  const { fn, signature } = tryBuild(`kernel void k(global int *data, int n) { ${body} }`).program.module.kernels[0];
  return new PointsToAnalysis(flatten(fn), signature);
}

test("past a point, more accesses add no blocks and no functions", () => {
  const [small, large] = [200, 400].map((lines) => {
    const analysis = analysisOf(Array.from({ length: lines }, (_, i) => `data[n + ${i + 1}] += ${i + 1};`).join("\n"));
    const plan = { analysis, kinds: checkOptions([]).kinds, quick: false, needs: [NEEDS.bits | NEEDS.raceShadow, 0] };
    const { fn } = instrument(plan, deviceFor().info.target);
    const calls = fn.blocks.flatMap(({ insts }) => insts.filter(({ op }) => op === "call"));
    const shape = { blocks: fn.blocks.length, functions: new Set(calls.map(({ attr }) => attr)).size };
    return { shape, growth: countInsts(fn) / countInsts(analysis.fn) };
  });
  expect(large.shape).toEqual(small.shape);
  expect(large.growth).toBeLessThan(4);
});

test.each([
  ["if (n) data[n] = sin((float)n);", true],
  ["while (data[n]) n++;", false],
  ["if (n) goto b; a: n++; b: if (data[n]) goto a;", false],
])("the work of %j has a bound: %s", (body, isBounded) => {
  expect(Number.isFinite(boundWork(analysisOf(body)))).toBe(isBounded);
});

test("shadows are made only for a launch that needs them, and launches and findings leave nothing behind", async () => {
  const device = deviceFor();
  let heldBytes = 0;
  const counted = (name) => (sizeBytes) => {
    const allocation = device.toolMemory[name](sizeBytes);
    heldBytes += sizeBytes;
    const free = () => {
      heldBytes -= sizeBytes;
      allocation.free();
    };
    return { ...allocation, free };
  };
  const makers = ["allocate", "allocateZeros", "reserve"].map((name) => [name, counted(name)]);
  const toolMemory = { ...device.toolMemory, ...Object.fromEntries(makers) };
  const found = [];
  const checked = createKernelChecker(checkOptions(found)).wrap({ ...device, toolMemory });
  const unused = checked.memory.allocate(2 ** 20);
  expect(heldBytes).toBe(0);
  unused.free();

  const program = new TestProgram(tryBuild("kernel void k(global int *data) { data[-1] = 1; }").program, checked);
  const data = new Int32Array(2 ** 16);
  await program.run({ args: [data] });
  const between = heldBytes;
  for (let launch = 0; launch < 20; launch++) await program.run({ args: [data] });
  program.release();
  expect([found.length, heldBytes]).toEqual([21, between]);
});
