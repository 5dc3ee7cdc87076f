import { expect, test } from "vitest";
import { emitWasm } from "../../src/backends/wasm/emit.ts";
import { compileForCpu } from "../../src/compiler/pipelines/compile-for-cpu.ts";
import { generalFacts } from "../../src/devices/jit/launch-facts.ts";
import { WASM_TARGET } from "../../src/target/cpu.ts";
import { buildKernels } from "../support/run-kernel.ts";

const SOURCE = `#define CALLED __attribute__((noinline))
CALLED int leaf(int a) { return a * 3; }
CALLED int pure(int a) { return leaf(a) + 1; }
CALLED int with_array(int a) { int row[4] = { 1, 2, 3, leaf(a) }; row[a & 1] = 0; return row[a & 3]; }
CALLED int above_array(int a) { return with_array(a) + 100; }
kernel void first(global int *out) { *out = pure(*out) + above_array(*out); }
kernel void second(global int *out) {
  local volatile int tile[4];
  for (int i = 0; i < 4; i++) tile[i] = 1000;
  *out = above_array(*out) + pure(*out) + leaf(1) + tile[*out & 3];
}`;

function compile(program, kernelName: string, strategy = "auto") {
  const facts = generalFacts(program.signature(kernelName));
  const request = { kernelName, facts, strategy, target: WASM_TARGET, offsetOf: () => 0, verify: true };
  return compileForCpu(program.compiled, request);
}

test("kernels share the callees that reach no variable", () => {
  const program = buildKernels(SOURCE);
  const [first, second] = [compile(program, "first"), compile(program, "second")];
  const shared = second.functions.filter((fn) => first.functions.includes(fn));
  expect(shared.map(({ name }) => name).sort()).toEqual(["leaf", "pure"]);
  expect(second.functions).toHaveLength(5);
});

test("a kernel's code does not depend on what was compiled before it", () => {
  const [warm, cold] = [buildKernels(SOURCE), buildKernels(SOURCE)];
  compile(warm, "first", "baseline");
  compile(warm, "first");
  const [reused, fresh] = [compile(warm, "second"), compile(cold, "second")];
  expect(emitWasm(reused.functions, reused.entry, {})).toEqual(emitWasm(fresh.functions, fresh.entry, {}));
});

test("shared callees give the right results", async () => {
  const program = buildKernels(SOURCE);
  const [first, second] = [Int32Array.of(3), Int32Array.of(3)];
  await program.run({ kernel: "first", args: [first] });
  await program.run({ kernel: "second", args: [second] });
  expect([first[0], second[0]]).toEqual([119, 1122]);
});
