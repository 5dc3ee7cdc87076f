import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import { codeOf, count, number, numbers, setArg, text, useHost } from "./host.ts";

const host = useHost();

const SEVEN = "kernel void seven(global int *out) { *out = 7; }";
const fromSource = (...strings) => cl.clCreateProgramWithSource(host.context, strings);
const buildInfo = (program, name) => cl.clGetProgramBuildInfo(program, host.device, name);

function compiled(source) {
  const program = fromSource(source);
  cl.clCompileProgram(program, [], null, [], [], null, false);
  return program;
}

function run(program, name) {
  const kernel = cl.clCreateKernel(program, name);
  const out = host.buffer(new Int32Array(1));
  setArg(kernel, 0, out);
  host.launch(kernel, [1]);
  cl.clReleaseKernel(kernel);
  return host.read(out, Int32Array);
}

test("a failed build has a log that names the place, and still calls back", () => {
  const program = fromSource("kernel void k() {\n", "  missing = 1;\n}");
  const called = [];
  expect(codeOf(() => cl.clBuildProgram(program, [], "", (handle) => called.push(handle), false))).toBe(
    CL.BUILD_PROGRAM_FAILURE,
  );
  expect(called).toEqual([program]);
  expect(number(buildInfo(program, CL.PROGRAM_BUILD_STATUS))).toBe(CL.BUILD_ERROR);
  expect(text(buildInfo(program, CL.PROGRAM_BUILD_LOG))).toMatch(/:2:3: error: .*missing/);
  expect(codeOf(() => cl.clCreateKernel(program, "k"))).toBe(CL.INVALID_PROGRAM_EXECUTABLE);
});

test("a program can be rebuilt once its kernels are released, with a launch still waiting", async () => {
  const program = host.program("kernel void n(global int *out) { *out = N; }", "-DN=1");
  const kernel = cl.clCreateKernel(program, "n");
  expect(codeOf(() => cl.clBuildProgram(program, [], "-DN=2", null, false))).toBe(CL.INVALID_OPERATION);
  cl.clReleaseKernel(kernel);
  const gate = cl.clCreateUserEvent(host.context);
  cl.clEnqueueBarrierWithWaitList(host.queue, [gate], 0);
  const before = run(program, "n");
  cl.clBuildProgram(program, [], "-DN=2", null, false);
  cl.clSetUserEventStatus(gate, CL.COMPLETE);
  expect([await before, await run(program, "n")]).toEqual([[1], [2]]);
});

test("bad options have their own code at each stage", () => {
  expect(codeOf(() => host.program(SEVEN, "-no-such"))).toBe(CL.INVALID_BUILD_OPTIONS);
  expect(codeOf(() => cl.clCompileProgram(fromSource(SEVEN), [], "-no-such", [], [], null, false))).toBe(
    CL.INVALID_COMPILER_OPTIONS,
  );
  expect(codeOf(() => cl.clLinkProgram(host.context, [], "-no-such", [compiled(SEVEN)], null, false))).toBe(
    CL.INVALID_LINKER_OPTIONS,
  );
});

test("a binary loads without the files that it included", async () => {
  host.files.set("inc/n.h", "#define N 3");
  const program = host.program('#include "n.h"\nkernel void n(global int *out) { *out = N; }', "-I inc");
  const binaries = cl.getProgramBinaries(program);
  expect(numbers(cl.clGetProgramInfo(program, CL.PROGRAM_BINARY_SIZES))).toEqual([binaries[0].length]);
  host.files.clear();
  const loaded = cl.clCreateProgramWithBinary(host.context, [host.device], binaries);
  expect(codeOf(() => cl.clBuildProgram(loaded, [], "-no-such", null, false))).toBe(CL.INVALID_BUILD_OPTIONS);
  cl.clBuildProgram(loaded, [], null, null, false);
  expect(await run(loaded, "n")).toEqual([3]);
});

test("a damaged binary is refused, with its status", () => {
  expect(() => cl.clCreateProgramWithBinary(host.context, [host.device], [count(40)])).toThrow(
    expect.objectContaining({ code: CL.INVALID_BINARY, binaryStatus: [CL.INVALID_BINARY] }),
  );
});

test("objects with embedded headers link with libraries", async () => {
  const main = fromSource('#include "half.h"\nkernel void k(global int *out) { *out = halve(8); }');
  cl.clCompileProgram(main, [], "", [fromSource("int halve(int);")], ["half.h"], null, false);
  const library = cl.clLinkProgram(
    host.context,
    [],
    "-create-library",
    [compiled("int halve(int x) { return x / 2; }")],
    null,
    false,
  );
  expect(number(buildInfo(library, CL.PROGRAM_BINARY_TYPE))).toBe(CL.PROGRAM_BINARY_TYPE_LIBRARY);
  expect(await run(cl.clLinkProgram(host.context, [], null, [main, library], null, false), "k")).toEqual([4]);
});

test("a failed link still gives a program, for its log", () => {
  const object = compiled("int absent(void); kernel void k(global int *out) { *out = absent(); }");
  expect.assertions(2);
  try {
    cl.clLinkProgram(host.context, [], null, [object], null, false);
  } catch (error) {
    expect(error.code).toBe(CL.LINK_PROGRAM_FAILURE);
    expect(text(buildInfo(error.handle, CL.PROGRAM_BUILD_LOG))).toContain("absent");
  }
});

test("a program gives back its source and its kernels' names", () => {
  const program = fromSource(`${SEVEN}\0`, "kernel void other() {}");
  cl.clBuildProgram(program, [host.device], null, null, false);
  expect(text(cl.clGetProgramInfo(program, CL.PROGRAM_SOURCE))).toBe(`${SEVEN}kernel void other() {}`);
  expect(text(cl.clGetProgramInfo(program, CL.PROGRAM_KERNEL_NAMES))).toBe("seven;other");
  expect(codeOf(() => cl.clCreateKernel(program, "eight"))).toBe(CL.INVALID_KERNEL_NAME);
});
