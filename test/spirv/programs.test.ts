// SPIR-V through the API: creating, specialising, linking and storing programs.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import { bytesOf, codeOf, numbers, setArg, text, useHost } from "../api/host.ts";
import { compileToSpirv, kernelModule, tryBuildIl } from "./tools.ts";

const host = useHost();

const fromIl = (il) => cl.clCreateProgramWithIL(host.context, il, il.length);
const specialisable = () =>
  kernelModule({
    decorations: "OpDecorate %n SpecId 7",
    globals: "%n = OpSpecConstant %long 3",
    code: "OpStore %out0 %n",
  });
const setConstant = (program, id, value) =>
  cl.clSetProgramSpecializationConstant(program, id, value.byteLength, bytesOf(value));

function built(program) {
  cl.clBuildProgram(program, [], null, null, false);
  return program;
}

async function run(program) {
  const kernel = cl.clCreateKernel(program, "k");
  const out = host.buffer(new BigInt64Array(1));
  setArg(kernel, 0, out);
  host.launch(kernel, [1]);
  cl.clReleaseKernel(kernel);
  return (await host.read(out, BigInt64Array))[0];
}

test("the device names its versions, and a program gives its module back", () => {
  expect(text(cl.clGetDeviceInfo(host.device, CL.DEVICE_IL_VERSION))).toMatch(/^SPIR-V_1\.0 .* SPIR-V_1\.4$/);
  const il = specialisable();
  expect(cl.clGetProgramInfo(fromIl(il), CL.PROGRAM_IL)).toEqual(Uint8Array.from(il));
});

test.each([6147, 6188])(
  "decoration %d names a variable for the host, and keeps it though no kernel uses it",
  (code) => {
    const il = kernelModule({
      decorations: `OpDecorate %counter !${code} 3 "_Z7counter"`,
      globals: "%counter = OpVariable %global_long CrossWorkgroup",
    });
    expect(tryBuildIl(il).program.module.variables).toMatchObject([{ hostName: "_Z7counter", sizeBytes: 8 }]);
  },
);

test("bytes that are not a module are refused at once, and a missing feature fails the build with a log", () => {
  expect(codeOf(() => cl.clCreateProgramWithIL(host.context, null, 20))).toBe(CL.INVALID_VALUE);
  expect(codeOf(() => fromIl(new Uint8Array()))).toBe(CL.INVALID_VALUE);
  expect(codeOf(() => fromIl(specialisable().subarray(0, 100)))).toBe(CL.INVALID_VALUE);
  const program = fromIl(kernelModule({ globals: "%queue = OpTypeQueue" }));
  expect(codeOf(() => built(program))).toBe(CL.BUILD_PROGRAM_FAILURE);
  expect(text(cl.clGetProgramBuildInfo(program, host.device, CL.PROGRAM_BUILD_LOG))).toContain("device-side enqueue");
});

test("a specialisation constant takes effect at the next build", async () => {
  const program = built(fromIl(specialisable()));
  setConstant(program, 7, BigInt64Array.of(-(2n ** 40n)));
  expect(await run(program)).toBe(3n);
  expect(await run(built(program))).toBe(-(2n ** 40n));
  expect(codeOf(() => setConstant(program, 8, BigInt64Array.of(1n)))).toBe(CL.INVALID_SPEC_ID);
  expect(codeOf(() => setConstant(program, 7, Int32Array.of(1)))).toBe(CL.INVALID_VALUE);
  expect(codeOf(() => setConstant(host.program("kernel void k() {}"), 7, Int32Array.of(1)))).toBe(CL.INVALID_PROGRAM);
});

test("a binary keeps the module and its constants", async () => {
  const program = fromIl(specialisable());
  setConstant(program, 7, BigInt64Array.of(11n));
  const binaries = cl.getProgramBinaries(built(program));
  expect(numbers(cl.clGetProgramInfo(program, CL.PROGRAM_BINARY_SIZES))).toEqual([binaries[0].length]);
  expect(await run(built(cl.clCreateProgramWithBinary(host.context, [host.device], binaries)))).toBe(11n);
});

test("a stored binary of format 3 loads", async () => {
  const stored = readFileSync(new URL("fixtures/format-3.bin", import.meta.url));
  expect(await run(built(cl.clCreateProgramWithBinary(host.context, [host.device], [stored])))).toBe(11n);
});

test("modules link with each other and with source", async () => {
  const objects = [
    fromIl(
      compileToSpirv(
        "long twice(long);\nextern constant long base;\nkernel void k(global long *out) { *out = twice(base); }",
        "-O2",
      ),
    ),
    fromIl(
      compileToSpirv(
        "long sum(long, long);\nconstant long base = 21;\nlong twice(long x) { return sum(x, x); }",
        "-O0",
      ),
    ),
    cl.clCreateProgramWithSource(host.context, ["long sum(long a, long b) { return a + b; }"]),
  ];
  for (const object of objects) cl.clCompileProgram(object, [], null, [], [], null, false);
  const link = (inputs) => cl.clLinkProgram(host.context, [], null, inputs, null, false);
  const [binary] = cl.getProgramBinaries(link(objects));
  expect(await run(built(cl.clCreateProgramWithBinary(host.context, [host.device], [binary])))).toBe(42n);
  expect(codeOf(() => link(objects.slice(0, 2)))).toBe(CL.LINK_PROGRAM_FAILURE);
});
