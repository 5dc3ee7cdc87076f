import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { afterAll, expect, test, vi } from "vitest";
import { define } from "../../src/cli/commands/build.ts";
import { parseModule } from "../../src/ir/text/parse.ts";
import { verifyModule } from "../../src/ir/verify/verify.ts";
import { stderr, stdout } from "../../src/os/node/output.ts";

const folder = mkdtempSync(join(tmpdir(), "cleat build "));
afterAll(() => rmSync(folder, { recursive: true }));
const file = join(folder, "k.cl");
mkdirSync(join(folder, "inc"));
writeFileSync(join(folder, "inc", "step.h"), "#define STEP 2");
writeFileSync(
  file,
  `#include <step.h>
kernel void first(global T *x) { x[get_global_id(0)] += STEP; }
kernel void second(global T *x) { x[get_global_id(0)] = 0; }`,
);
const OPTIONS = ["-I", join(folder, "inc"), "-D", "T=unsigned int", "-cl-std=CL3.0"];

function build(...words: string[]) {
  const written = { stdout: "", stderr: "" };
  for (const [name, stream] of Object.entries({ stdout, stderr })) {
    vi.spyOn(stream, "write").mockImplementation((text) => {
      written[name] += text;
    });
  }
  try {
    const command = new Command();
    define(command);
    command.parse(words, { from: "user" });
    return { status: process.exitCode, ...written };
  } finally {
    vi.restoreAllMocks();
    process.exitCode = undefined;
  }
}

test("a good source prints nothing, and a bad one its errors", () => {
  expect(build(...OPTIONS, "--verify-ir", file)).toEqual({ status: 0, stdout: "", stderr: "" });
  expect(build(file)).toMatchObject({ status: 1, stderr: expect.stringContaining("k.cl:1:10: error: 'step.h' file") });
});

test.runIf(process.arch === "x64")("--emit asm lists code that an assembler accepts", () => {
  const { stdout } = build(file, ...OPTIONS, "--kernel", "first", "--emit", "asm", "--cpu-features", "avx2");
  expect(stdout).toMatch(/^first\.\d+:$/m);
  expect(stdout).toMatch(/ymm/);
  expect(stdout).not.toMatch(/zmm/);
  expect(spawnSync("as", ["-o", `${file}.o`], { input: stdout, encoding: "utf8" })).toMatchObject({
    status: 0,
    stderr: "",
  });
});

test("--emit asm lists AArch64 code on any processor", () => {
  const { stdout } = build(file, ...OPTIONS, "--kernel", "first", "--emit", "asm", "--cpu-features", "neon");
  expect(stdout).toMatch(/^\.arch armv8-a\n.*^first\.\d+:$.* v\d+\.4s/ms);
});

test("--verbose says whether each kernel is vectorised", () => {
  expect(build("--verbose", ...OPTIONS, file).stdout).toMatch(/^first: vectorised: .*\nsecond: vectorised: .*\n$/);
  expect(build(file, ...OPTIONS, "-cl-opt-disable", "--verbose").stdout).toMatch(/not vectorised: .*-cl-opt-disable/);
});

test.each([["--emit=ir"], ["--kernel=first", "--dump-ir=vectorise"]])("%s gives IR that parses back", (...flags) => {
  const module = parseModule(build(...flags, ...OPTIONS, file).stdout);
  verifyModule(module);
  expect(module.functions.map((fn) => fn.name)).toContain("first");
});

test("--emit wasm writes a module", () => {
  const output = join(folder, "k.wasm");
  build("--emit", "wasm", "--kernel", "second", "-o", output, ...OPTIONS, file);
  expect(WebAssembly.Module.exports(new WebAssembly.Module(readFileSync(output)))).toMatchObject([{ name: "run" }]);
});

test.each([
  [["--emit=wasm", file], "the source has first, second"],
  [["--kernel=third", file], "there is no kernel 'third'"],
  [["--dump-ir=nothing", file], "choose from all, "],
  [["-o", "x", file], "-o needs --emit"],
  [["--frobnicate", file], "unknown option '--frobnicate'"],
  [[file, file], "takes one source file"],
  [[join(folder, "none.cl")], "cannot read"],
])("rejects a wrong command, case %#", (words, message) => {
  expect(() => build(...OPTIONS, ...words)).toThrow(message);
});
