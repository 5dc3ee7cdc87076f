// What the options of the kernel checks change, and the numbering of work-items across launches.

import { afterAll, expect, test } from "vitest";
import { createWasmDevice } from "../../src/devices/wasm/wasm-device.ts";
import { createKernelChecker } from "../../src/tools/check-kernel/kernel-checker.ts";
import { LaunchQueue } from "../../src/tools/check-kernel/launch/launch-queue.ts";
import { RaceShadows } from "../../src/tools/check-kernel/launch/race-shadows.ts";
import { checkOptions, TestProgram, tryBuild } from "../support/run-kernel.ts";

const device = createWasmDevice({ threads: 2, backend: "wasm", verify: true });
afterAll(() => device.close());

async function check(source, setup, overrides) {
  const found = [];
  const program = new TestProgram(
    tryBuild(source).program,
    createKernelChecker(checkOptions(found, overrides)).wrap(device),
  );
  await program.run(setup);
  program.release();
  return found;
}

test("signed overflow is found only when asked for, and other kinds then are not", async () => {
  const source = `kernel void wrap(global int *out, int most) {
    out[0] = most + 1;
    out[1] = -most - 2;
    out[2] = most * 2 / (most - most);
    out[3] = (uint)most + 1 + (-most - 1) + most * -1;
  }`;
  const found = await check(
    source,
    { args: [new Int32Array(4), 2 ** 31 - 1] },
    { kinds: new Set(["signed-overflow"]) },
  );
  expect(found.map(({ description }) => description.split(",")[0])).toEqual([
    "computes 2147483647 + 1",
    "computes -2147483647 - 2",
    "computes 2147483647 * 2",
  ]);
});

test("nan names the operation that makes a NaN or an infinity, with its operands", async () => {
  const source = `kernel void k(global float *x, global half *h) {
    float zero = x[0], big = x[1];
    x[2] = sqrt(zero / zero) + 1;
    x[3] = ((float2)(1, big) * big).y - 1;
    x[4] = log(zero) + pown(big, 3);
    x[5] = dot((float2)big, (float2)big);
    x[6] = (float)((double)big * big);
    vstore_half(big, 0, h);
    x[7] = fmax(1.0f / 0.0f, NAN) * x[7];
  }`;
  const run = (x) => check(source, { args: [x, new Uint16Array(1)] }, { kinds: new Set(["nan"]) });
  expect((await run(Float32Array.of(0, 1e30, 0, 0, 0, 0, 0, 0))).map(({ description }) => description)).toEqual([
    "computes 0 / 0, which gives a NaN",
    "computes 1e+30 * 1e+30, which gives an infinity",
    "computes log(0), which gives an infinity",
    "computes pown(1e+30, 3), which gives an infinity",
    "computes dot(...), which gives an infinity",
    "computes (float)1.0000000300949327e+60, which gives an infinity",
    "computes (half)1e+30, which gives an infinity",
  ]);
  expect(await run(Float32Array.of(1, 1, 0, 0, 0, 0, 0, 0))).toMatchObject([
    { description: "computes inf * 0, which gives a NaN" },
  ]);
});

test("float-conversion knows the range of the integer type, and allows saturation", async () => {
  const source = `kernel void k(global float *x, global long *out) {
    out[0] = (uchar)x[0] + (uchar)x[1] + convert_int_sat(x[3]) + (int)-x[3];
    out[1] = convert_uchar_rte(x[1]);
    out[2] = (uint)x[2];
    out[3] = convert_int2((float2)(0, x[3])).y;
    out[4] = x[4];
  }`;
  const args = [Float32Array.of(-0.9, 255.9, -1, 2 ** 31, Number.NaN), new BigInt64Array(5)];
  const found = await check(source, { args }, { kinds: new Set(["float-conversion"]) });
  expect(found.map(({ description }) => description.split(",")[0])).toEqual([
    "converts 256 to 'uchar'",
    "converts -1 to 'uint'",
    "converts 2147483600 to 'int'",
    "converts nan to 'long'",
  ]);
});

test("stores of the same value race if asked", async () => {
  const found = await check(
    "kernel void set(global int *flag) { *flag = 1; }",
    { global: 2, args: [new Int32Array(1)] },
    { uniformWrites: true },
  );
  expect(found).toMatchObject([{ message: expect.stringMatching(/^Write-write data race at global/) }]);
});

test("a quick run does only the first and last group", async () => {
  const out = new Int32Array(4);
  const source = "kernel void mark(global int *out) { out[get_group_id(0)] = 1; }";
  await check(source, { global: 8, local: 2, args: [out] }, { quick: true, kinds: new Set(["out-of-bounds"]) });
  expect([...out]).toEqual([1, 0, 0, 1]);
});

test("when serial numbers start again, so do the race shadows, in memory that has no records", () => {
  const shadows = new RaceShadows(device.toolMemory, new LaunchQueue());
  const addressOf = ({ records }) => records.allocation.address + BigInt(records.offsetBytes);
  device.toolMemory.write(addressOf(shadows.allocate(4)), new Uint8Array(8).fill(0xff));
  expect([shadows.takeSerials(2 ** 31, 0), shadows.takeSerials(4, 10)]).toEqual([1, 2 ** 21 + 1]);
  expect(shadows.generation).toBe(0);
  expect([shadows.takeSerials(2 ** 31, 0), shadows.generation]).toEqual([1, 1]);
  expect([...device.toolMemory.read(addressOf(shadows.allocate(4)), 8)]).toEqual(Array(8).fill(0));
});
