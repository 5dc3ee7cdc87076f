// A kernel test is worth something only if the runner can fail it.

import { expect, test } from "vitest";
import { runKernelTest } from "./run-kernel-file.ts";
import { fromHalf, toHalf } from "./scalars.ts";
import { SCALAR } from "./tiers.ts";

const KERNEL = "kernel void k(global float *out, float x) { out[get_global_id(0)] = x; }";
const run = (header: string) => runKernelTest("k.cl", `${header.replace(/^/gm, "// ")}\n${KERNEL}`, SCALAR);

test.each([
  ["x=1.5", "out == [1.5, 0]"],
  ["x=0x1.8p-1", "out == (i ? 0 : x)"],
  ["x=nan", "out == [nan,\n  _]"],
  ["x=1.0000001", "out[0] == 1 within 1 ulp"],
  ["x=1.01", "out[0..1] == [1] within 0.02"],
])("passes %s with %j", (argument, expectation) => run(`run: out=float[2] ${argument}\nexpect: ${expectation}`));

test.each([
  ["x=1.5", "out == [1.5, 1]", "out[1] is 0, not 1"],
  ["x=-0", "out == [0, 0]", "out[0] is -0, not 0"],
  ["x=nan", "out[0] == 1 within 9", "out[0] is NaN"],
  ["x=1.0000003", "out[0] == 1 within 2 ulp", "1 wrong"],
  ["x=1", "out == [1]", "gives 1 values"],
  ["x=1", "other == [1]", "names no buffer"],
  ["x=1", 'output == "hello"', "hello"],
  ["x=1", "fails", "instead of rejecting"],
  ["x=1 global=3", "out == [1, 1]", "wrote outside 'out'"],
  ["y=1", "out == [1, 1]", "no parameter 'y'"],
])("fails %s with %j", (argument, expectation, message) =>
  expect(run(`run: out=float[2] ${argument}\nexpect: ${expectation}`)).rejects.toThrow(message),
);

test("fails a file that checks nothing, or whose errors differ", async () => {
  await expect(run("a comment")).rejects.toThrow("has no run");
  await expect(run("run: out=float[2] x=1")).rejects.toThrow("expects nothing");
  await expect(run("error: imaginary")).rejects.toThrow("line 1 has no error 'imaginary'");
  await expect(runKernelTest("k.cl", "#error a // error: a\n#error b", SCALAR)).rejects.toThrow("unexpected errors");
});

test("halves convert both ways, rounding ties to even", () => {
  for (let bits = 0; bits <= 0x7c00; bits++) if (toHalf(fromHalf(bits)) !== bits) expect.fail(`at ${bits}`);
  expect([1, -2, 2049, 2051, 65519, 65520, 2 ** -25].map(toHalf)).toEqual([
    0x3c00, 0xc000, 0x6800, 0x6802, 0x7bff, 0x7c00, 0,
  ]);
});
