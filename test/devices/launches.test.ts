// How launches run: their order, the threads that they run on, failures and cancellation.

import { describe, expect, test } from "vitest";
import { environment as nodeEnvironment } from "../../src/os/node/environment.ts";
import { createRig, until } from "./rig.ts";

/** A loop keeps a kernel off the calling thread. */
const LOOP = "for (int j = 0; j < n; j++) data[1000 + j] = j;";

test("more launches than the ring holds run, and end, in order", async () => {
  const { data, launch } = createRig("for (int j = 0; j <= n % 2; j++) data[i] = data[i] * 3 + n;", { threads: 3 });
  const expected = new Int32Array(700);
  const ended = [];
  const launches = Array.from({ length: 1500 }, async (_, n) => {
    // Some sizes leave an edge, so that the launch has two parts.
    const global = [1, 64, 700][n % 3];
    for (let i = 0; i < global; i++) for (let j = 0; j <= n % 2; j++) expected[i] = Math.imul(expected[i], 3) + n;
    const result = await launch({ n, global, local: Math.min(global, 32) });
    ended.push(n);
    return result;
  });
  const results = await Promise.all(launches);
  expect(data.slice(0, 700)).toEqual(expected);
  expect(ended).toEqual([...results.keys()]);
  const times = results.flatMap((result) => [result.startNanoseconds, result.endNanoseconds]);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
});

test("a short launch with nothing ahead of it ends before the call returns", () => {
  const { data, submit } = createRig("data[i] = n;");
  const results = [];
  submit({ n: 5, global: 64, local: 32 }, (result) => results.push(result));
  expect([results.length, data[63]]).toEqual([1, 5]);
});

test("polling completes a launch without the event loop", () => {
  const { device, data, submit } = createRig(LOOP);
  const results = [];
  submit({ n: 8 }, (result) => results.push(result));
  while (device.poll());
  expect([results.length, data[1007]]).toEqual([1, 7]);
});

test("groups run side by side", async () => {
  const { launch } = createRig("atomic_inc(data); while (atomic_add(data, 0) < 2);");
  expect((await launch({ global: 2 })).failure).toBeUndefined();
});

test("atomics count every work-item of every thread", async () => {
  const { data, launch } = createRig("atomic_inc(data); atomic_max(data + 1, i); atomic_min(data + 2, -i);", {
    threads: 4,
  });
  await launch({ global: 2 ** 19, local: 64 });
  expect([...data.subarray(0, 3)]).toEqual([2 ** 19, 2 ** 19 - 1, 1 - 2 ** 19]);
});

test("a sub-device uses only its own number of threads", async () => {
  const body =
    "atomic_max(data + 1, atomic_inc(data) + 1); for (int j = 0; j < n; j++) atomic_inc(data + 2); atomic_dec(data);";
  const { device, program, data, launch } = createRig(body, { strategy: "scalar" });
  const single = device.partition(1);
  await launch({ n: 1000, global: 512 }, single.load(program).kernel("k"));
  expect([single.info.computeUnits, data[1]]).toEqual([1, 1]);
});

test("a queue of launches that print keeps their output apart", async () => {
  const { launch } = createRig(`${LOOP} printf("%s %d", "launch", n);`);
  const results = await Promise.all(Array.from({ length: 10 }, (_, n) => launch({ n })));
  expect(results.map(({ output }) => new TextDecoder().decode(output.text))).toEqual(
    results.map((_, n) => `launch ${n}`),
  );
});

test("without threads, everything runs on the caller, in unshared memory", async () => {
  const environment = { ...nodeEnvironment, hasThreads: false, startThread: () => expect.unreachable() };
  const { data, launch } = createRig(`${LOOP} atomic_inc(data);`, { environment });
  await launch({ n: 3, global: 4096, local: 64 });
  expect([data[0], data.buffer instanceof ArrayBuffer]).toEqual([4096, true]);
});

test("a worker that dies fails its launches, and the next gets a new one", async () => {
  const sources = ['throw new Error("no luck");'];
  const environment = {
    ...nodeEnvironment,
    startThread: (source, events) => nodeEnvironment.startThread(sources.pop() ?? source, events),
  };
  const { data, launch } = createRig(LOOP, { environment, threads: 1 });
  expect((await launch({ n: 2 })).failure).toMatch(/died: no luck/);
  expect([(await launch({ n: 3 })).failure, data[1002]]).toEqual([undefined, 2]);
});

test("a kernel that needs more memory than there is fails in its turn", async () => {
  const body =
    "int big[1 << 22]; for (int j = 0; j < n; j++) big[j] = j; barrier(CLK_LOCAL_MEM_FENCE); data[i] = big[n / 2];";
  const { data, launch } = createRig(body);
  const results = await Promise.all([launch({ n: 4 }), launch({ n: 4, global: 4096, local: 4096 }), launch({ n: 6 })]);
  expect(results.map(({ failure }) => failure)).toEqual([undefined, expect.stringMatching(/memory/), undefined]);
  expect(data[0]).toBe(3);
});

describe("a fault", () => {
  test.each([
    ["a store past the end of memory", "*(global long *)(size_t)(uint)(n - 5) = 1", /outside every buffer/],
    ["a misaligned atomic", "atomic_inc((global int *)((global char *)data + n))", /misaligned/],
  ])("%s fails the launch, and the device lives on", async (_, statement, reason) => {
    const { data, launch } = createRig(`if (n == 1) ${statement}; ${LOOP}`, { verify: true });
    const results = await Promise.all([launch({ n: 1, global: 64 }), launch({ n: 4, global: 64 })]);
    expect(results.map(({ failure }) => failure)).toEqual([expect.stringMatching(reason), undefined]);
    expect(data[1003]).toBe(3);
  });

  test("closing the device stops a kernel that would never end", async () => {
    const { device, data, launch } = createRig("for (;;) atomic_inc(data);", { verify: true });
    const launches = [launch(), launch()];
    await until(() => data[0] !== 0);
    device.close();
    for (const result of [...launches, launch()]) expect((await result).failure).toMatch(/closed/);
    // Once the counter has been cleared and stays so, nothing is running.
    await until(() => Atomics.exchange(data, 0, 0) === 0);
  });
});
