// Large kernels take paths of their own through the compiler, which must give the same results.

import { expect, test } from "vitest";
import { compileForCpu } from "../../src/compiler/pipelines/compile-for-cpu.ts";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { generalFacts } from "../../src/devices/jit/launch-facts.ts";
import { countInsts } from "../../src/ir/analysis/cfg.ts";
import { WASM_TARGET } from "../../src/target/cpu.ts";
import { TARGET } from "../support/preprocess-text.ts";
import { runKernel } from "../support/run-kernel.ts";
import { BASELINE, VECTORISED } from "../support/tiers.ts";

const ITEMS = 8;
const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const times = (count: number, make: (index: number) => string) => range(count).map(make).join("\n");
const kernel = (body: string) =>
  `kernel void k(global int *data) { int id = get_global_id(0), x = data[id];\n${body}\ndata[id] = x; }`;

function compile(text: string, request = {}) {
  const { program } = buildProgram({ name: "large.cl", text, options: "" }, TARGET);
  const facts = { ...generalFacts(program.module.kernels[0].signature), localSize: [ITEMS, 1, 1] };
  return compileForCpu(program, { kernelName: "k", facts, strategy: "auto", target: WASM_TARGET, ...request });
}

async function run(source: string, tier) {
  const data = Int32Array.from(range(ITEMS));
  await runKernel(source, { global: ITEMS, local: ITEMS, args: [data], tier });
  return [...data];
}

/** Variables that all live across as many branches, and then across whatever `between` holds. */
function manyLive(count: number, between = "") {
  return {
    source: kernel(`${times(count, (i) => `int v${i} = x * ${i + 2};`)}
      ${times(count, (i) => `if (id == ${i % ITEMS}) data[id] = v${i}++;`)}
      ${between}
      ${times(count, (i) => `x = x * 3 + v${i};`)}`),
    expected: range(ITEMS).map((id) =>
      range(count).reduce((x, i) => (Math.imul(x, 3) + id * (i + 2) + Number(id === i % ITEMS)) | 0, id),
    ),
  };
}

test("only a large kernel that a launch waits for is baseline", () => {
  const steps = (count: number) => kernel(times(count, (i) => `x = (x ^ ${i}) * x;`));
  expect(compile(steps(100), { waitingItems: 10_000 })).toMatchObject({ isBaseline: false, vectorised: true });
  expect(compile(steps(2100), { waitingItems: 10_000 })).toMatchObject({ isBaseline: true, vectorised: false });
  expect(compile(steps(2100))).toMatchObject({ isBaseline: false, vectorised: true });
});

test("a small launch does not wait for much unrolling", () => {
  const unrolled = kernel(`int w[200]; w[0] = x;
    for (int i = 1; i < 200; i++) w[i] = rotate(w[i - 1], 7) * x ^ (w[i / 2] >> 3) + (x & i) * w[i / 3];
    x = w[199];`);
  expect([64, 10_000].map((waitingItems) => compile(unrolled, { waitingItems }).isBaseline)).toEqual([true, false]);
});

test("a jump among hundreds of labels is not vectorised", () => {
  const { remark } = compile(kernel(`switch (x) { ${times(300, (i) => `case ${i}: data[${i}] = x;`)} }`));
  expect(remark).toBe("it jumps among 300 labels, and the limit is 256");
});

test.each([BASELINE, VECTORISED])("values are restored far from a barrier on $name", async (tier) => {
  const { source, expected } = manyLive(160, "barrier(CLK_GLOBAL_MEM_FENCE); if (id > 99) data[id] = 0;");
  const late = source.replace("x = x * 3 + v0;", `${times(500, (i) => `if (id > ${100 + i}) data[id] = ${i};`)}\n$&`);
  expect(await run(late, tier)).toEqual(expected);
});

test("more live variables than can be promoted, or be WebAssembly's locals, keep their values", async () => {
  const { source, expected } = manyLive(1200);
  expect(await run(source, BASELINE)).toEqual(expected);
});

test("code does not grow with the product of live values and barriers", () => {
  const size = (count: number) =>
    countInsts(compile(manyLive(count, "barrier(0);".repeat(count)).source, { strategy: "baseline" }).entry);
  expect(size(200) / size(50)).toBeLessThan(6);
});

test.each([
  ["values", (i: number) => `v${i} = v${i + 1} + 1;`, (id: number) => id + 60],
  ["branches", (i: number) => `if (v${i + 1} == 3) { v${i} = 3; data[id] = 0; }`, (id: number) => (id === 3 ? 3 : 0)],
])("what varies reaches the end of a long line of %s in a loop", async (_, step, result) => {
  const source = kernel(`${times(61, (i) => `int v${i} = 0;`)}
    for (int trip = 0; trip < get_global_size(0) + 100; trip++) { ${times(60, step)} v60 = x; }
    x = v0;`);
  expect(await run(source, VECTORISED)).toEqual(range(ITEMS).map(result));
});
