import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadBinary, saveBinary } from "../../src/compiler/program/binary.ts";
import { buildProgram, compileProgram, linkPrograms } from "../../src/compiler/program/build.ts";
import { wholeModuleOf } from "../../src/compiler/program/program.ts";
import { printModule } from "../../src/ir/text/print.ts";
import { renderDiagnostics } from "../../src/support/render.ts";
import { deviceFor, TestProgram } from "../support/run-kernel.ts";

const { target } = deviceFor().info;
const source = (text: string, options = "", rest = {}) => ({ name: "k.cl", text, options, ...rest });

function programOf(result) {
  expect(renderDiagnostics(result.diagnostics)).toBe("");
  return result.program;
}

const object = (...input) => programOf(compileProgram(source(...input), target));

const MAIN = `extern constant int table[]; int twice(int);
  kernel void k(global int *out) { out[0] = twice(table[1]); }`;
const HELPER = '#include "./lib/factor.h"\nconstant int table[] = {1, SECOND}; int twice(int x) { return FACTOR * x; }';
const HEADERS = new Map([
  ["lib/factor.h", '#include "../two.h"\n#define FACTOR TWO'],
  ["two.h", "#define TWO 2"],
]);

function linkedProgram() {
  const library = linkPrograms([object(HELPER, "-DSECOND=21", { headers: HEADERS })], "-create-library", target);
  return programOf(linkPrograms([object(MAIN), programOf(library)], "", target));
}

async function resultOf(program) {
  const out = new Int32Array(1);
  await new TestProgram(program, deviceFor()).run({ args: [out] });
  return out[0];
}

test("objects and libraries link into a program that runs", async () => {
  expect(await resultOf(linkedProgram())).toBe(42);
});

test.each([
  [
    "a strong definition, before or after",
    ["WEAK int f() { return 1; }", "int f() { return 42; }", "WEAK int f() { return 3; }"],
  ],
  ["the first weak definition", ["#pragma weak f\nint f() { return 42; }", "WEAK int f() { return 2; }"]],
  ["a strong variable", ["WEAK constant int x = 1; int f() { return x; }", "constant int x = 42;"]],
  ["a sampler in two units", ["const sampler_t s = 0; int f() { return 42; }", "const sampler_t s = 0;"]],
])("linking takes %s", async (_, texts) => {
  const [first, ...rest] = texts.map((text) => object(text, "-DWEAK=__attribute__((weak))"));
  const library = programOf(
    linkPrograms([object("int f(); kernel void k(global int *out) { *out = f(); }"), first], "-create-library", target),
  );
  expect(await resultOf(programOf(linkPrograms([library, ...rest], "", target)))).toBe(42);
});

test("a build names what no source defines", () => {
  const { status, diagnostics } = buildProgram(source(MAIN), target);
  expect(status).toBe("failed");
  expect(renderDiagnostics(diagnostics)).toMatch(/k.cl:2:\d+: error: undefined function 'twice'/);
});

test("-w hides warnings, and -Werror makes them errors", () => {
  const build = (options: string) => buildProgram(source("#warning careful", options), target);
  expect(build("")).toMatchObject({ status: "built", diagnostics: [{ severity: "warning" }] });
  expect(build("-w")).toMatchObject({ status: "built", diagnostics: [] });
  expect(build("-Werror")).toMatchObject({ status: "failed", diagnostics: [{ severity: "error" }] });
  expect(build("-wat").status).toBe("invalid-options");
});

test("a flood of errors is cut short", () => {
  const { diagnostics } = buildProgram(source("#error no\n".repeat(5000)), target);
  expect(diagnostics).toHaveLength(101);
  expect(diagnostics[100].message).toContain("too many errors");
});

test("an exception inside the compiler fails the build, and takes the blame", () => {
  const readFile = () => {
    throw new Error("broken");
  };
  const { status, diagnostics } = buildProgram(source('#include "a.h"', "", { readFile }), target);
  expect(status).toBe("failed");
  expect(renderDiagnostics(diagnostics)).toMatch(/internal compiler error: broken\n.*bug in Cleat/);
});

const printed = (program) => ({ ...program, module: printModule(wholeModuleOf(program)), lowerWholeModule: undefined });

test("a function that no kernel calls is lowered only for linking", () => {
  const program = object("int unused(void) { return 1; } int used(void) { return 2; } kernel void k() { used(); }");
  const namesIn = ({ functions }) => functions.map(({ name }) => name).sort();
  expect(namesIn(program.module)).toEqual(["k", "used"]);
  const library = programOf(linkPrograms([program], "-create-library", target));
  expect(namesIn(library.module)).toEqual(["k", "unused", "used"]);
});

test("a binary gives back the same program, of any kind", () => {
  const library = programOf(linkPrograms([object(MAIN)], "-create-library", target));
  for (const program of [object(MAIN, "-cl-opt-disable"), library, linkedProgram()]) {
    const loaded = programOf(loadBinary(saveBinary(program), target));
    expect(printed(loaded)).toEqual(printed(program));
  }
});

test("a binary of format 1 still loads", async () => {
  const bytes = readFileSync(new URL("fixtures/format-1.bin", import.meta.url));
  expect(await resultOf(programOf(loadBinary(bytes, target)))).toBe(42);
});

test("a binary of format 1 keeps the meaning that its source had, even when it is saved again", async () => {
  const loaded = programOf(loadBinary(readFileSync(new URL("fixtures/format-1-dialect.bin", import.meta.url)), target));
  expect(buildProgram(source(loaded.units[0].text), target).status).toBe("failed");
  for (const program of [loaded, programOf(loadBinary(saveBinary(loaded), target))]) {
    const out = new BigInt64Array(12);
    await new TestProgram(program, deviceFor()).run({ args: [out, -1.5, -1] });
    expect([...out].map(Number)).toEqual([0, 4294967295, 200, 4, 8, 8, 6, 63, 8, 4, 1, 0]);
  }
});

test("a foreign or newer binary is refused, with the reason", () => {
  const reason = (bytes: Uint8Array) => renderDiagnostics(loadBinary(bytes, target).diagnostics);
  expect(reason(new TextEncoder().encode(MAIN))).toContain("not a program binary made by Cleat");
  expect(reason(saveBinary(object(MAIN)).fill(4, 8, 9))).toContain("has format 4");
});

test("a binary of format 2, which has only sources, loads", () => {
  expect(loadBinary(saveBinary(object(MAIN)).fill(2, 8, 9), target).status).toBe("built");
});
