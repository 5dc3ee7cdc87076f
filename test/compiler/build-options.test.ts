import { expect, test } from "vitest";
import { parseBuildOptions } from "../../src/compiler/program/build-options.ts";

function optionsOf(text: string, stage = "compile") {
  const parsed = parseBuildOptions(text, stage);
  expect(parsed.diagnostics).toBeUndefined();
  return parsed.options;
}

test.each([
  ["-DX", "X", "1"],
  ["-D X=", "X", ""],
  ["-DX=a=b,c", "X", "a=b,c"],
  ['-DX="a  b"', "X", "a  b"],
  ['-D "X=unsigned int"', "X", "unsigned int"],
  [String.raw`-DX=\"text\"`, "X", '"text"'],
  [String.raw`-DX="\"a b\n\""`, "X", String.raw`"a b\n"`],
  [`-DX='"a b"'`, "X", '"a b"'],
  ["-DX='a'", "X", "'a'"],
  [String.raw`-DX='\n'`, "X", String.raw`'\n'`],
  ["-DX=' '", "X", "' '"],
  [String.raw`-DX=a\ b`, "X", "a b"],
  ["-DX=(1 - (2 + 3))", "X", "(1 - (2 + 3))"],
  ["-DX=( -w", "X", "("],
  ["-DF(a, b)=(a)*(b)", "F(a, b)", "(a)*(b)"],
  ["\t-DX=1\r\n\0", "X", "1"],
  ["-U X", "X", undefined],
])("macro in %s", (text, name, value) => expect(optionsOf(text).language.macros).toEqual([{ name, value }]));

test("include folders keep their order, spaces and backslashes", () => {
  const { includeDirectories } = optionsOf(String.raw`-I. -I "my files" -I 'x' -IC:\kernels\new`).language;
  expect(includeDirectories).toEqual([".", "my files", "x", String.raw`C:\kernels\new`]);
});

test("flags have their effects", () => {
  expect(optionsOf("")).toMatchObject({ language: { version: 120 }, optimise: true, uniformWorkGroups: true });
  expect(optionsOf("-cl-std=CL3.0 -cl-opt-disable -cl-fast-relaxed-math -cl-kernel-arg-info -Werror")).toMatchObject({
    language: { version: 300, fastRelaxedMath: true, finiteMathOnly: true },
    optimise: false,
    uniformWorkGroups: false,
    keepsArgumentInfo: true,
    warnings: "errors",
  });
  expect(optionsOf("-cl-std=CL2.0 -cl-uniform-work-group-size").uniformWorkGroups).toBe(true);
  expect(optionsOf("-create-library -enable-link-options -cl-no-signed-zeros", "link").createsLibrary).toBe(true);
});

test("other vendors' options are ignored", () => {
  expect(optionsOf("-O3 -cl-nv-verbose -cl-nv-maxrregcount=32 -fno-bin-llvmir")).toEqual(optionsOf(""));
});

test.each([
  ["-frobnicate", "compile", "unknown option '-frobnicate'"],
  ["kernel.cl", "compile", "unknown option 'kernel.cl'"],
  ["-D", "compile", "'-D' needs a macro"],
  ["-D 1X", "compile", "is not NAME or NAME=VALUE"],
  ['-DX="a', "compile", "not closed"],
  ["-cl-std=CL9.9", "compile", "is not supported"],
  ["-create-library", "compile", "for linking only"],
  ["-enable-link-options", "link", "needs '-create-library'"],
])("%s is invalid", (text, stage, message) => {
  expect(parseBuildOptions(text, stage).diagnostics).toEqual([
    { severity: "error", message: expect.stringContaining(message) },
  ]);
});
