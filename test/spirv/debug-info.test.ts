// What tools learn from debug information: files, lines, inlined frames, and the names and types of variables.

import { expect, test } from "vitest";
import { compileExpression } from "../../src/tools/debug/compile/expression.ts";
import { deviceFor, findings, LaunchFailure } from "../support/run-kernel.ts";
import { CHECKED, NATIVE } from "../support/tiers.ts";
import { buildIl, compileToSpirv, kernelModule } from "./tools.ts";

const MAIN = `static int fetch(global int *values, int at) {
  return element(values, at);
}
kernel void shift(global int *values, global int *out) {
  int i = get_global_id(0);
  out[i] = fetch(values, i + 1);
}`;
const SOURCE = `#line 1 "/opt/compiler/include/sycl/library.h"
static int element(global int *values, int at) { return values[at]; }
#line 1 "/project/main.cl"
${MAIN}`;

async function findingOf(program, setup) {
  findings.length = 0;
  await program.run(setup);
  program.release();
  expect(findings).toHaveLength(1);
  return findings[0];
}

const placesOf = ({ stack }) => stack.map(({ file, line, functionName }) => `${functionName} ${file}:${line}`);

test.each([
  ["-O0 -g", "legacy"],
  ["-O0 -g", "ocl-100"],
  ["-O2 -g", "ocl-100"],
])("a finding is placed in the user's frames, with %s and %s", async (level, dialect) => {
  const il = compileToSpirv(SOURCE, level, dialect === "legacy" ? "" : "--spirv-debug-info-version=ocl-100");
  const program = buildIl(il, { tier: CHECKED, readFile: (path) => (path === "/project/main.cl" ? MAIN : undefined) });
  const finding = await findingOf(program, { global: 4, args: [new Int32Array(4), new Int32Array(4)] });
  expect(placesOf(finding)).toEqual(["fetch /project/main.cl:2", "shift /project/main.cl:6"]);
  expect(finding.stack[0].lineText).toBe("  return element(values, at);");
  expect(finding.description).toContain("values[4]");
});

test("OpLine alone gives lines, even if the file is gone", async () => {
  const il = kernelModule({
    modes: '%file = OpString "gone.cpp"\nOpName %k "_Z1kPl"',
    code: "%x = OpLoad %long %out0\nOpLine %file 12 5\nOpStore %out1 %x",
  });
  const finding = await findingOf(buildIl(il, { tier: CHECKED }), { args: [new BigInt64Array(1)] });
  expect(placesOf(finding)).toEqual(["k(long*) gone.cpp:12"]);
});

test("the shader dialect gives lines, inlined calls and parameters", async () => {
  // spirv-as takes the instructions of a non-semantic set that it does not know by their numbers.
  const il = kernelModule({
    imports: '%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.200"',
    modes: ["app.cpp", "outer", "inner", "_arg_totals", "long"]
      .map((text, at) => `%s${at} = OpString "${text}"`)
      .join("\n"),
    globals: `%c64 = OpConstant %int 64
      %source = OpExtInst %void %debug 35 %s0
      %basic = OpExtInst %void %debug 2 %s4 %c64 %c4 %c0
      %pointer = OpExtInst %void %debug 3 %basic %c5 %c0
      %outer = OpExtInst %void %debug 20 %s1 %c0 %source %c1 %c0 %c0 %s1 %c0 %c1
      %inner = OpExtInst %void %debug 20 %s2 %c0 %source %c2 %c0 %c0 %s2 %c0 %c2
      %totals = OpExtInst %void %debug 26 %s3 %pointer %source %c1 %c0 %outer %c0 %c1
      %call = OpExtInst %void %debug 25 %c9 %c3 %outer`,
    code: `%d0 = OpExtInst %void %debug 101 %outer %k
      %d1 = OpExtInst %void %debug 23 %inner %call
      %d2 = OpExtInst %void %debug 103 %s0 %c4 %c4 %c7 %c8
      %x = OpLoad %long %out1`,
  });
  const finding = await findingOf(buildIl(il, { tier: CHECKED }), { args: [new BigInt64Array(1)] });
  expect(placesOf(finding)).toEqual(["inner app.cpp:4", "outer app.cpp:9"]);
  expect(finding.stack.map(({ column }) => column)).toEqual([7, 3]);
  expect(finding.description).toContain("totals[1]");
});

test("a struct's padding may be copied unwritten, but its fields may not", async () => {
  const source = (fields) => `typedef struct { char tag; long value; } Item;
    kernel void k(global Item *out) { Item item; ${fields} *out = item; }`;
  const run = async (fields) => {
    const program = buildIl(compileToSpirv(source(fields), "-O0"), { tier: CHECKED });
    findings.length = 0;
    await program.run({ args: [new Uint8Array(16)] });
    program.release();
    return findings.map(({ kind }) => kind);
  };
  expect(await run("item.tag = 1; item.value = 2;")).toEqual([]);
  expect(await run("item.tag = 1;")).toEqual(["uninitialized"]);
});

test("padding that the optimiser moves as an integer is not reported", async () => {
  const source = `typedef struct { short tag; int value; } Item;
    kernel void k(global Item *out, local Item *staged, int at) {
      staged[0].tag = 1;
      staged[0].value = 2;
      barrier(CLK_LOCAL_MEM_FENCE);
      *out = staged[at];
    }`;
  const program = buildIl(compileToSpirv(source, "-O2"), { tier: CHECKED });
  findings.length = 0;
  await program.run({ args: [new Uint8Array(8), new Uint8Array(8), Int32Array.of(0)] });
  program.release();
  expect(findings).toEqual([]);
});

test("the debugger compiles expressions over rebuilt types", () => {
  const source = `typedef struct Node { char tag; global struct Node *next; float4 rows[2][3]; } Node;
    kernel void k(global Node *nodes) { Node node = *nodes; }`;
  const program = buildIl(compileToSpirv(source, "-O0 -g"));
  const variable = program.compiled.module.kernels[0].fn.variables.find(({ name }) => name === "node");
  const typeOf = (text) =>
    compileExpression(text, [{ variable, position: 0n }], undefined, deviceFor().info.target).type.pointee;
  expect(typeOf("node").sizeBytes).toBe(112);
  expect(typeOf("node.next->rows[1]")).toMatchObject({ kind: "array", length: 3, element: { lanes: 4 } });
  expect(() => typeOf("node.missing")).toThrow("missing");
  program.release();
});

const FAILING = `void __assert_fail(constant char *, constant char *, uint, constant char *);
  kernel void k(int limit) {
    if (get_global_id(0) >= limit) __assert_fail("i < limit", "app.cpp", 3, "k");
  }`;

test("a failed assertion fails the launch, and is a finding", async () => {
  const il = compileToSpirv(FAILING, "-O0 -g");
  for (const tier of [NATIVE, CHECKED]) {
    const program = buildIl(il, { tier });
    findings.length = 0;
    await program.run({ global: 4, args: [Int32Array.of(4)] });
    await expect(program.run({ global: 4, args: [Int32Array.of(3)] })).rejects.toThrow(LaunchFailure);
    program.release();
  }
  expect(findings).toMatchObject([{ kind: "assertion", stack: [{ line: 3 }], workItem: { global: [3, 0, 0] } }]);
});
