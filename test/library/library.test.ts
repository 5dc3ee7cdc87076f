import { afterAll, describe, expect, test } from "vitest";
import { BuildError, compile, openDevice } from "../../src/library/index.ts";

const SOURCE = `
  typedef struct { char tag; long big; float3 place; short pair[2]; } Record;
  kernel void scale(global float *data, float factor) { data[get_global_id(0)] *= factor; }
  kernel void add(global const int *a, global const int *b, global int *sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
  }
  kernel void values(global long *out, ulong big, int4 vector, half small, Record record, global int *nothing) {
    long all[] = {big, vector.w, small * 4, record.tag, record.big, record.place.z, record.pair[1], nothing == 0};
    for (int i = 0; i < 8; i++) out[i] = all[i];
  }
  __attribute__((reqd_work_group_size(4, 1, 1)))
  kernel void reverse(global int *data, local int *shared) {
    shared[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = shared[3 - get_local_id(0)];
  }
  kernel void shift(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, sampler, at + (int2)(1, 0)));
  }
  kernel void greet(void) { printf("hello %d\\n", (int)get_global_id(0)); }
`;

const printed = [];
const device = await openDevice({ threads: 2, backend: "wasm", onPrint: (text) => printed.push(text) });
const program = await device.compile(`#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n${SOURCE}`);
afterAll(() => device.dispose());

test("compiles a string and runs it over a typed array", async () => {
  const shared = await compile(
    '#include "factor.h"\nkernel void k(global float *x) { x[get_global_id(0)] *= F + G; }',
    {
      headers: { "factor.h": "#define F 4" },
      buildOptions: "-DG=6",
    },
  );
  const x = Float32Array.of(1, 2, 3);
  await shared.run("k", [x.subarray(1)], { globalSize: 2 });
  expect([...x]).toEqual([1, 20, 30]);
  expect(shared.kernelNames).toEqual(["k"]);
});

test("runs happen in the order of the calls", async () => {
  const [a, sum] = [Int32Array.of(1, 2), new Int32Array(2)];
  await Promise.all([
    program.run("add", { a, b: a, sum }, { globalSize: 2 }),
    program.run("add", { a: sum, b: a, sum }, { globalSize: 2 }),
  ]);
  expect([...sum]).toEqual([3, 6]);
});

test("passes every kind of value", async () => {
  const out = new BigInt64Array(8);
  const record = { tag: -3, big: 2n ** 60n, place: [1, 2, 3], pair: [4, 5] };
  const args = { out, big: 2n ** 63n + 1n, vector: [1, 2, 3, -4], small: 1.5, record, nothing: null };
  await program.run("values", args, { globalSize: 1 });
  expect([...out]).toEqual([-(2n ** 63n) + 1n, -4n, 6n, -3n, 2n ** 60n, 3n, 5n, 1n]);
});

test("buffers stay on the device, and outlive disposal while in use", async () => {
  const data = device.createBuffer(Int32Array, 8);
  await data.write(Int32Array.of(1, 2, 3), 5);
  program.run("reverse", { data, shared: { localBytes: 16 } }, { globalSize: 8 });
  const result = data.read();
  data.dispose();
  expect([...(await result)]).toEqual([0, 0, 0, 0, 3, 2, 1, 0]);
  await expect(data.read()).rejects.toThrow("the buffer has been disposed of");
});

test("reads and writes images through a sampler", async () => {
  const from = device.createImage({ width: 2, height: 1, data: Uint8ClampedArray.of(1, 2, 3, 4, 5, 6, 7, 8) });
  const to = device.createImage({ width: 2, height: 1 });
  await program.run("shift", { from, to, sampler: { addressing: "clamp" } }, { globalSize: [2, 1] });
  expect([...(await to.read())]).toEqual([5, 6, 7, 8, 0, 0, 0, 0]);
});

test("printf reaches onPrint before the run resolves", async () => {
  await program.run("greet", {}, { globalSize: 1, globalOffset: 7 });
  expect(printed).toEqual(["hello 7\n"]);
});

test("an empty range runs nothing", async () => {
  const result = await program.run("scale", [new Float32Array(0), 2], { globalSize: 0 });
  expect(result).toEqual({ milliseconds: 0, findings: [], notices: [] });
});

test("a failed build gives its diagnostics as data", async () => {
  const error = await device.compile("kernel void k(void) {\n  missing = 1;\n}", { fileName: "k.cl" }).catch((e) => e);
  expect(error).toBeInstanceOf(BuildError);
  expect(error.message).toContain("k.cl:2:3: error:");
  expect(error.diagnostics).toMatchObject([{ severity: "error", location: { fileName: "k.cl", line: 2, column: 3 } }]);
});

test("disposing of a device ends a kernel that would not", async () => {
  const own = await openDevice({ threads: 1, backend: "wasm" });
  const endless = await own.compile("kernel void k(global volatile int *x) { while (x[0] == 0) x[1]++; }");
  const x = new Int32Array(2);
  const running = endless.run("k", { x }, { globalSize: 1 });
  own.dispose();
  await expect(running).rejects.toThrow("kernel 'k' failed");
  expect([...x]).toEqual([0, 0]);
});

describe("names what is wrong", () => {
  const data = new Float32Array(4);
  const ints = new Int32Array(4);
  const values = { out: new BigInt64Array(8), big: 1, vector: [1, 2, 3, 4], small: 1, nothing: null };

  test.each([
    ["scael", {}, {}, "is 'scael', but must be one of scale, add"],
    ["scale", { data }, {}, "argument 'factor' (float) of kernel 'scale' is missing"],
    ["scale", { data, factor: 1, extra: 2 }, {}, "cannot have 'extra'; the choices are data, factor"],
    ["scale", [data], {}, "takes 2 arguments (data, factor), not 1"],
    ["scale", [new Float64Array(4), 1], {}, "from Float32Array, but is a Float64Array"],
    ["scale", [[1, 2], 1], {}, "but is an array of 2"],
    ["scale", [data, "1"], {}, "must be a number, but is a string"],
    ["scale", [data, 1], { localSize: 3 }, "does not divide globalSize"],
    ["scale", [data, 1], { globalSize: 1.5 }, "globalSize must be a whole number"],
    ["scale", [data, 1], { local: 2 }, "cannot have 'local'"],
    ["add", [ints, ints, ints.subarray(1)], {}, "overlaps part of argument 'a'"],
    ["values", { ...values, big: -1 }, {}, "is -1, which is out of the range of 'ulong'"],
    ["values", { ...values, big: 2 ** 60 }, {}, "a safe integer or a bigint"],
    ["values", { ...values, record: { tag: 1 } }, {}, "member 'big' of argument 'record'"],
    ["reverse", [ints, ints], {}, "must be { localBytes: number }"],
    ["reverse", [ints, { localBytes: 2 ** 30 }], {}, "bytes of local memory"],
    ["reverse", [ints, { localBytes: 16 }], { localSize: 2 }, "requires [4, 1, 1]"],
  ])("%s, case %#", (kernel, args, options, message) =>
    expect(program.run(kernel, args, { globalSize: 4, ...options })).rejects.toThrow(message),
  );

  test("in buffers and images", async () => {
    await expect(device.createBuffer(data).write(data, 1)).rejects.toThrow("do not fit in a buffer of 4");
    expect(() => device.createBuffer(Float64Array, 2 ** 40)).toThrow("the device's limit");
    expect(() => device.createImage({ width: 2, data: new Uint8Array(4) })).toThrow("has 8 elements");
    expect(() => device.createImage({ width: 2, depth: 2, layers: 2 })).toThrow("no image3d_array_t");
  });
});

describe("an AbortSignal", () => {
  const SPIN = "kernel void spin(volatile global int *flag) { while (flag[0]) {} flag[1] = 1; }";

  test.each([false, true])("ends its own run and nothing else, with check %s", async (isChecked) => {
    // Otherwise the checker may end the endless kernel before the signal does.
    const check = isChecked && { disable: ["deadlock"] };
    const program = await (await openDevice({ threads: 1, check })).compile(SPIN);
    const kept = program.device.createBuffer(Int32Array.of(0, 0, 42));
    const spin = (milliseconds) =>
      program.run("spin", [Int32Array.of(1, 0)], { globalSize: 1, signal: AbortSignal.timeout(milliseconds) });
    const runs = await Promise.allSettled([spin(300), spin(1), program.run("spin", [kept], { globalSize: 1 })]);
    expect(runs.map(({ reason }) => reason?.name)).toEqual(["TimeoutError", "TimeoutError", undefined]);
    expect([...(await kept.read())]).toEqual([0, 1, 42]);
    program.device.dispose();
  });

  test("leaves the device alone before and after the run", async () => {
    const program = await compile(SPIN);
    const flag = new Int32Array(2);
    const reason = new Error("not needed");
    await expect(program.run("spin", [flag], { globalSize: 1, signal: AbortSignal.abort(reason) })).rejects.toBe(
      reason,
    );
    const controller = new AbortController();
    await program.run("spin", [new Int32Array(2)], { globalSize: 1, signal: controller.signal });
    controller.abort();
    expect(flag[1]).toBe(0);
    await program.run("spin", [flag], { globalSize: 1 });
    expect(flag[1]).toBe(1);
  });
});

test("a buffer is read in part", async () => {
  const buffer = device.createBuffer(Int16Array.of(10, 11, 12, 13));
  expect([...(await buffer.read(1, 2))]).toEqual([11, 12]);
  expect([...(await buffer.read(3))]).toEqual([13]);
  expect([...(await buffer.read(4))]).toEqual([]);
  await expect(buffer.read(3, 2)).rejects.toThrow("2 elements at offset 3 do not fit in a buffer of 4");
  await expect(buffer.read(5)).rejects.toThrow(RangeError);
  await expect(buffer.read(-1)).rejects.toThrow("the offset must be a whole number");
  await expect(buffer.read(0, 1.5)).rejects.toThrow("the length must be a whole number");
  await expect(buffer.read(new Int16Array(4))).rejects.toThrow("the offset must be a number");
});

test("an argument too many is refused", async () => {
  const data = Float32Array.of(1);
  const [buffer, image] = [device.createBuffer(data), device.createImage({ width: 1 })];
  const calls = [
    () => compile("", {}, 1),
    () => openDevice({}, 1),
    () => device.compile("", {}, 1),
    () => device.createBuffer(data, 1),
    () => device.createBuffer(Float32Array, 1, 1),
    () => device.createImage({ width: 1 }, 1),
    () => buffer.read(0, 1, 1),
    () => buffer.write(data, 0, 1),
    () => image.read(1),
    () => image.write(new Uint8Array(4), 1),
    () => program.run("scale", [data, 2], { globalSize: 1 }, 1),
  ];
  for (const call of calls) await expect(async () => call()).rejects.toThrow(/takes no more arguments.* given 1$/);
  expect(data[0]).toBe(1);
});

test("output that overflows the printf buffer is warned of", async () => {
  const warnings = [];
  using own = await openDevice({ threads: 1, onPrint: () => {}, onWarning: (message) => warnings.push(message) });
  const loud = await own.compile('kernel void loud(void) { printf("%d\\n", 1); }');
  await loud.run("loud", [], { globalSize: 2_000_000 });
  expect(warnings).toEqual([expect.stringContaining("'loud' filled its printf buffer")]);
});
