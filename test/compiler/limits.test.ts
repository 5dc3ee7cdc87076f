// The limits of docs/reference/limits.md that take a whole program to reach. The front end's and the passes'
// own tests have the rest.

import { execFileSync } from "node:child_process";
import { describe, expect, onTestFinished, test } from "vitest";
import { emitWasm } from "../../src/backends/wasm/emit.ts";
import { compileForCpu } from "../../src/compiler/pipelines/compile-for-cpu.ts";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { generalFacts } from "../../src/devices/jit/launch-facts.ts";
import { countInsts } from "../../src/ir/analysis/cfg.ts";
import { Builder } from "../../src/ir/core/builder.ts";
import { createFunc } from "../../src/ir/core/module.ts";
import { I64, withLanes } from "../../src/ir/core/types.ts";
import { openDevice } from "../../src/library/index.ts";
import { WASM_TARGET } from "../../src/target/cpu.ts";
import { messages } from "../frontend/support.ts";
import { TARGET } from "../support/preprocess-text.ts";

const SLOW = 120_000;
const times = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index)).join("\n");
const kernel = (body: string) =>
  `kernel void k(global int *data) { int x = data[get_global_id(0)]; ${body} *data = x; }`;

function taskOf(text: string) {
  const { program } = buildProgram({ name: "limit.cl", text, options: "" }, TARGET);
  return { program, kernelName: "k", facts: generalFacts(program.module.kernels[0].signature) };
}

function compile(text: string, strategy = "baseline") {
  const { program, ...request } = taskOf(text);
  return compileForCpu(program, { ...request, strategy, target: WASM_TARGET });
}

describe("a source", { timeout: SLOW }, () => {
  test.each([
    ["67108864 characters", () => " ".repeat(2 ** 26 + 1)],
    ["4000000 tokens", () => `#define S "${"s".repeat(100_000)}"\nconstant char s[] = ${"S ".repeat(41)};`],
    ["1000000 tokens", () => kernel(";".repeat(1_000_000))],
    ["268435456 bytes", () => times(3, (i) => `constant char a${i}[] = {[100000000] = 1};`)],
    ["1048576 elements", () => times(3, (i) => `void f${i}(int x) { int a[] = {[0 ... 400000] = x}; }`)],
    [
      "2048 overloads",
      () => times(2049, (i) => `struct s${i}; void __attribute__((overloadable)) f(struct s${i} *p);`),
    ],
  ])("meets the limit of %s", (limit, make) => {
    expect(messages(make())).toEqual([expect.stringContaining(`limit of ${limit}`)]);
  });

  test.each([
    ["struct s { char a[1u << 31], b[1u << 31]; };", "the limit is 4294967295 bytes"],
    ["constant int a __attribute__((aligned(1 << 17))) = 1;", "65536"],
  ])("%s names its limit", (source, limit) => {
    expect(messages(source)).toEqual([expect.stringContaining(limit)]);
  });

  test("with thousands of mistakes shows the first few", () => {
    expect(messages(kernel("x = y;".repeat(5000)))).toHaveLength(21);
    expect(messages("#warning w\n".repeat(5000))).toHaveLength(101);
  });

  // A worker's stack in some browsers is half of Node's.
  test.each([
    ["brackets", kernel(`x = ${"(".repeat(505)}x${")".repeat(505)};`)],
    ["calls", kernel(`x = ${"abs(".repeat(254)}x${")".repeat(254)};`)],
    ["statement expressions", kernel(`x = ${"({".repeat(168)}x${";})".repeat(168)};`)],
    ["structs", `${"struct {".repeat(254)}int x;${"};".repeat(254)} ${kernel("")}`],
    ["blocks", kernel(`${"if (data[x++])".repeat(505)};`)],
    ["macro calls", `#define F(a) a\n${kernel(`x = ${"F(".repeat(255)}x${")".repeat(255)};`)}`],
    ["conditions", `#if ${"(".repeat(255)}1${")".repeat(255)}\n${kernel("")}\n#endif`],
    ["members", `struct n { global struct n *n; }; ${kernel(`x = !((global struct n *)data)${"->n".repeat(330)};`)}`],
    ["types", `typedef int t0; ${times(505, (i) => `typedef t${i} t${i + 1}[1];`)} ${kernel("t505 a = {x};")}`],
  ])("with %s nested to the limit needs under half a megabyte of stack", (_, input) => {
    const args = ["--stack-size=490", "dist/cli.js", "build", "--verbose", "-"];
    expect(execFileSync(process.execPath, args, { input, encoding: "utf8" })).toMatch(/^k: /);
  });
});

describe("a kernel", { timeout: SLOW }, () => {
  test("meets the limit on instructions before its vectors are split", () => {
    const source = kernel(`int16 v = x; x = (v${" * v".repeat(32_000)}).s0;`);
    expect(() => compile(source)).toThrow("'k' has more than the limit of 500000 instructions");
  });

  test("meets the limit on the depth of calls", () => {
    const chain = times(4097, (i) => `__attribute__((noinline)) void f${i + 1}(void) { f${i}(); }`);
    const source = `void f0(void) {} ${chain} ${kernel("f4097();")}`;
    expect(() => compile(source)).toThrow("calls from 'k' are nested deeper than the limit of 4096");
  });

  test("meets WebAssembly's limit on the size of a function", () => {
    const type = withLanes(I64, 4);
    const build = Builder.define(createFunc("f", "linked", [type], type));
    let [value] = build.block.params;
    for (let step = 0; step < 30_000; step++) value = build.op("smulhi", value, value);
    build.return(value);
    expect(() => emitWasm([build.fn], build.fn, {})).toThrow("limit of 7654321 bytes");
  });

  test("inlines a function with more parameters than WebAssembly can pass", () => {
    const list = (make: (index: number) => string) => Array.from({ length: 1001 }, (_, i) => make(i)).join();
    const callee = `__attribute__((noinline)) int f(${list((i) => `int a${i}`)}) { return a1000; }`;
    expect(compile(`${callee} ${kernel(`x = f(${list(() => "x")});`)}`).functions).toHaveLength(1);
  });

  test("copies many structs with loops", () => {
    const source = `typedef struct { int a[128]; } S; ${kernel(times(500, (i) => `((global S *)data)[${i}] = ((global S *)data)[x];`))}`;
    expect(countInsts(compile(source).entry)).toBeLessThan(500 * 50);
  });

  test("that is very large is not vectorised", () => {
    const source = kernel(`int16 v = vload16(0, data); ${"v = v * v ^ x;".repeat(1300)} vstore16(v, 1, data);`);
    expect(compile(source, "auto").remark).toMatch(/instructions, and the limit is 40000/);
  });
});

describe("memory", () => {
  async function run(source: string) {
    const device = await openDevice();
    onTestFinished(() => device.dispose());
    const program = await device.compile(source, { buildOptions: "-cl-std=CL3.0" });
    await program.run("k", { data: new Int32Array(64) }, { globalSize: 64, localSize: 64 });
  }

  test("that is local has a limit", async () => {
    await run(kernel("local int a[1 << 17]; a[x] = 1; x = a[0];"));
    await expect(run(kernel("local int a[(1 << 17) + 1]; a[x] = 1; x = a[0];"))).rejects.toThrow("524288");
  });

  test("that is private has a limit", async () => {
    const using = (bytes: string) => kernel(`char a[${bytes}]; a[x] = 1; barrier(0); x = a[data[1]];`);
    await run(using("1 << 20"));
    await expect(run(using("1 << 30"))).rejects.toThrow("private and local memory exceeds the limit of 2 GiB");
  });

  test("at program scope must fit the device", async () => {
    const source = `global char a[3u << 30], b[3u << 30]; ${kernel("x = a[x] + b[x];")}`;
    await expect(run(source)).rejects.toThrow("variables need 6442450944 bytes, more than the limit of 4 GiB");
  });
});
