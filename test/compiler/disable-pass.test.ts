import { expect, test } from "vitest";
import { compileForCpu } from "../../src/compiler/pipelines/compile-for-cpu.ts";
import { OPTIONAL_PASSES } from "../../src/compiler/pipelines/pass-names.ts";
import { typicalLaunch } from "../../src/compiler/pipelines/typical-launch.ts";
import { printFunc } from "../../src/ir/text/print.ts";
import { optionsFromEnvironment } from "../../src/platform/options.ts";
import { WASM_TARGET } from "../../src/target/cpu.ts";
import { buildKernels, runKernel } from "../support/run-kernel.ts";
import { VECTORISED } from "../support/tiers.ts";

const SOURCE = `__attribute__((noinline)) int third(int x) { return x / 3; }
kernel void k(global int *data, int count) {
  local int tile[4];
  size_t id = get_global_id(0);
  int sum = 0;
  for (int i = 0; i < 4; i++) sum += i;
  for (int i = 0; i < count; i++) sum += data[id] > 1 ? third(data[id] * i) : 1;
  tile[id] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  data[id] = tile[3 - id];
}`;

function compile(program, options) {
  const facts = typicalLaunch(program.signature());
  return compileForCpu(program.compiled, { kernelName: "k", facts, strategy: "auto", target: WASM_TARGET, ...options });
}

test.each(OPTIONAL_PASSES)("a kernel is right without %s", async (name) => {
  const data = Int32Array.of(0, 1, 3, 6);
  const tier = { ...VECTORISED, device: { ...VECTORISED.device, threads: 1, disabledPasses: [name] } };
  await runKernel(SOURCE, { global: 4, local: 4, args: [data, 3], tier });
  expect([...data]).toEqual([12, 9, 9, 9]);
});

test("a disabled pass does not run, nor is a callee reused that had it", () => {
  const program = buildKernels(SOURCE);
  const divides = (options) => compile(program, options).functions.some((fn) => printFunc(fn).includes("sdiv"));
  expect([{}, { disabledPasses: ["divide-by-constants"] }, {}].map(divides)).toEqual([false, true, false]);
});

test("watching the passes does not stop callees from being reused", () => {
  const program = buildKernels(SOURCE);
  const [first, watched] = [compile(program, {}), compile(program, { afterPass() {} })];
  expect(watched.functions[1]).toBe(first.functions[1]);
});

test.each([
  ["simplify", "the pass 'simplify' is required; those that can be disabled are "],
  ["convert-ifs,toString", "there is no pass 'toString'"],
])("%s cannot be disabled", (list, message) => {
  expect(() => optionsFromEnvironment({ CLEAT_DISABLE_PASS: list })).toThrow(message);
});
