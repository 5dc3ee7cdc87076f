// What the options of the kernel checks change, and the numbering of work-items across launches.

import { afterAll, expect, test } from "vitest";
import { createWasmDevice } from "../../src/devices/wasm/wasm-device.ts";
import { createKernelChecker } from "../../src/tools/check-kernel/kernel-checker.ts";
import { LaunchQueue } from "../../src/tools/check-kernel/launch/launch-queue.ts";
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

test("when serial numbers start again, the launch waits for all before it", () => {
  const queue = new LaunchQueue();
  const started = [];
  for (let launch = 0; launch < 3; launch++)
    queue.add(2 ** 31 - 8, false, (serials, done) => started.push({ ...serials, done }));
  expect(started).toMatchObject([
    { generation: 0, first: 1 },
    { generation: 0, first: 2 ** 31 - 7 },
  ]);
  for (const { done } of [...started]) done();
  expect(started[2]).toMatchObject({ generation: 1, first: 1 });
});
