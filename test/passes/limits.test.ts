// Deep and large inputs end in a result or a named limit, never in a stack overflow.

import { expect, test } from "vitest";
import { prepareKernel } from "../../src/compiler/pipelines/optimise.ts";
import { passRunner } from "../../src/compiler/pipelines/pass-runner.ts";
import { countInsts } from "../../src/ir/analysis/cfg.ts";
import { Builder } from "../../src/ir/core/builder.ts";
import { createFunc } from "../../src/ir/core/module.ts";
import { I32, I64 } from "../../src/ir/core/types.ts";
import { narrowIntegers } from "../../src/passes/scalar/narrow-integers.ts";
import { LimitError } from "../../src/support/limit-error.ts";
import { interpret } from "./interpret.ts";

const OPTIONS = { optimise: true, distinctBuffers: false, specialise() {}, run: passRunner({}) };

function define(name: string, body) {
  const build = Builder.define(createFunc(name, "internal", [I64], I64));
  build.return(body(build, build.block.params[0]));
  return build.fn;
}

/** Each level calls the one below twice. */
function doubling(levels: number, leaf) {
  let fn = define("leaf", leaf);
  for (let level = 0; level < levels; level++) {
    const callee = fn;
    fn = define(`level${level}`, (build, x) => build.call(callee, [build.call(callee, [x])]));
  }
  return fn;
}

test("a long chain of operations is folded and narrowed", () => {
  const fn = define("f", (build, x) => {
    let value = x;
    for (let step = 0; step < 10_000; step++) value = build.op("add", build.op("xor", value, x), 1);
    return build.convert("zext", build.convert("trunc", value, I32), I64);
  });
  const [kernel] = prepareKernel(fn, OPTIONS);
  narrowIntegers(kernel);
  expect(kernel.blocks[0].insts.filter((inst) => inst.type === I64)).toHaveLength(1);
  expect(interpret(kernel, [[77n]])).toEqual(interpret(fn, [[77n]]));
});

test("a deep chain of calls is inlined", () => {
  let fn = define("leaf", (build, x) => build.op("clz", x));
  for (let level = 0; level < 12_000; level++) {
    const callee = fn;
    fn = define(`level${level}`, (build, x) => build.call(callee, [x]));
  }
  expect(prepareKernel(fn, OPTIONS).map(countInsts)).toEqual([2]);
});

test("calls that would multiply without end stay calls", () => {
  const functions = prepareKernel(
    doubling(40, (build, x) => build.op("clz", x)),
    OPTIONS,
  );
  expect(functions.length).toBeGreaterThan(1);
  expect(functions.reduce((total, fn) => total + countInsts(fn), 0)).toBeLessThan(50_000);
});

test("inlining that cannot be avoided names its limit", () => {
  const fn = doubling(40, (build) => build.emit("workItem", I64, [], { query: "globalId", dimension: 0 }));
  expect(() => prepareKernel(fn, OPTIONS)).toThrow(
    new LimitError("inlining into 'level39' exceeds the limit of 1000000 instructions"),
  );
});

test("recursion is reported", () => {
  const fn = define("again", (build, x) => build.call(build.fn, [x]));
  expect(() => prepareKernel(fn, OPTIONS)).toThrow("'again' calls itself");
});
