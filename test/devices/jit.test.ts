// When the JIT compiles, where it does, and that launches run whole and in order whatever code they get.

import { describe, expect, onTestFinished, test, vi } from "vitest";
import { environment as nodeEnvironment } from "../../src/os/node/environment.ts";
import { fakeThreads } from "../support/fake-threads.ts";
import { createRig, until } from "./rig.ts";

function tracedRig(body, options = {}) {
  const lines = [];
  const reasons = () => lines.map((line) => /\], ([\w ]+):/.exec(line)[1]);
  return { ...createRig(body, { trace: (line) => lines.push(line), ...options }), lines, reasons };
}

function memoryCache() {
  const blobs = new Map();
  const cache = (key) => ({
    read: () => blobs.get(key.join("|")),
    write: (parts) => blobs.set(key.join("|"), Buffer.concat(parts.map((part) => Buffer.from(part)))),
  });
  return Object.assign(cache, { blobs });
}

const SLOW = "uint x = i; for (int j = 0; j < n; j++) x = x * x + j; data[i] += 1 + (x == 0x12345 && n < 0);";

test("a kernel with ever new local sizes is compiled twice", async () => {
  const { data, launch, reasons } = tracedRig("data[i] = get_local_size(0) + get_local_id(0);", {
    thresholdNanoseconds: Infinity,
  });
  for (let local = 1; local <= 100; local++) {
    await launch({ global: local, local });
    expect(data[local - 1]).toBe(2 * local - 1);
  }
  expect(reasons()).toEqual(["first launch", "new shape"]);
});

test("large launches of a kernel that cannot see its groups share their code, whatever the sizes", async () => {
  const { data, launch, lines } = tracedRig("data[i] = get_global_size(0);", { thresholdNanoseconds: Infinity });
  for (const local of [1, 3, 5, 7, 10, 11, 13, 30, 100]) {
    const global = local * (Math.ceil(20_000 / local) | 1);
    data.fill(0);
    await launch({ global, local });
    expect([data.indexOf(0), data.lastIndexOf(global)]).toEqual([global, global - 1]);
  }
  expect(lines).toHaveLength(2);
});

test("a small launch of a prime size runs in whole gangs, if its kernel cannot see its groups", async () => {
  const { data, launch, lines } = tracedRig("data[i] += 1;", { thresholdNanoseconds: Infinity });
  await launch({ global: 1021, local: 1 });
  expect([new Set(data.subarray(0, 1021)), data[1021]]).toEqual([new Set([1]), 0]);
  expect(lines[0]).toMatch(/local size 64x1x1/);
});

test("a kernel that can see its groups keeps them", async () => {
  const { data, launch } = createRig("data[i] = get_group_id(0);");
  await launch({ global: 30_000, local: 3 });
  expect(data[29_999]).toBe(9999);
});

test("code that assumes an argument runs only while it holds, and such code is bounded", async () => {
  const { data, launch, lines } = tracedRig("data[i] = n;", { thresholdNanoseconds: 0 });
  for (let count = 0; count < 400; count++) {
    await launch({ n: count >> 5 });
    expect(data[0]).toBe(count >> 5);
  }
  expect(lines.map((line) => /n=\d+/.exec(line)?.[0])).toEqual([undefined, "n=0", "n=1", "n=2"]);
});

const UNROLLED =
  "int w[200] = {n}; for (int j = 1; j < 200; j++) w[j] = (w[j - 1] * i ^ w[j / 2] >> 3) + w[j / 3] * j;";

test("one launch moves from baseline code to specialised code, and runs each work-item once", async () => {
  const body = `${SLOW} if (n == 0) { ${UNROLLED} data[i] = w[199]; }`;
  const { data, launch, reasons } = tracedRig(body, { thresholdNanoseconds: 0 });
  const result = await launch({ n: 20_000, global: 1000, local: 8 });
  expect([result.failure, new Set(data.subarray(0, 1000)), data[1000]]).toEqual([undefined, new Set([1]), 0]);
  expect(reasons()).toEqual(["first launch", "optimise", "specialise"]);
});

test.each([
  [4096, 64],
  [4128, 1],
  [3000, 40],
])("every work-item runs once while scalar code is tried: %i in groups of %i", async (global, local) => {
  const body = `int steps[8] = {0};
    for (int at = i; at % 13 != 0; at += data[8192 + at % 64] + 1) steps[at % 8]++;
    for (int k = 0; k < 8; k++) data[i] += steps[k];
    data[i]++;`;
  const { data, launch, reasons } = tracedRig(body, { thresholdNanoseconds: 0 });
  const launches = 30;
  await Promise.all(Array.from({ length: launches }, () => launch({ global, local })));
  expect(data.slice(0, global)).toEqual(
    Int32Array.from({ length: global }, (_, i) => launches * (1 + ((13 - (i % 13)) % 13))),
  );
  expect(reasons().filter((reason) => reason === "autotune")).toHaveLength(1);
});

test("a bug in a recompile is reported once, and the kernel goes on running", async () => {
  const compileWasm = vi.fn(nodeEnvironment.compileWasm);
  const reportBug = vi.fn();
  const environment = { ...nodeEnvironment, compileWasm };
  const { data, launch } = createRig("data[i] += n;", { environment, reportBug, thresholdNanoseconds: 0 });
  compileWasm.mockImplementationOnce(nodeEnvironment.compileWasm).mockImplementation(() => null.field);
  for (let count = 0; count < 3; count++) expect((await launch({ n: 2 })).failure).toBeUndefined();
  expect(data[0]).toBe(6);
  expect(reportBug.mock.calls).toEqual([[expect.stringMatching(/kernel 'k'.*internal error: TypeError/)]]);
});

describe("provisional code", () => {
  const options = { countWaits: () => 0, thresholdNanoseconds: Infinity };
  const tiers = (lines) => lines.map((line) => (/baseline tier/.test(line) ? "baseline" : "optimised"));

  test.each([
    ["a short launch", SLOW, { n: 3, global: 64, local: 8 }, "baseline"],
    ["a profiled launch", SLOW, { n: 3, global: 64, local: 8, interest: "times" }, "optimised"],
    ["one group with a large argument", "data[i] = 1;", { n: 2 ** 30, global: 8, local: 8 }, "optimised"],
    ["one group with a large bound", "for (int j = 0; j < 1 << 30; j += 1 << 29) data[i] = 1;", {}, "optimised"],
  ])("runs only what is short: %s", async (_, body, setup, tier) => {
    const { data, launch, lines } = tracedRig(body, options);
    await launch(setup);
    expect([data[0], tiers(lines)[0]]).toEqual([1, tier]);
  });

  test("is dropped in the middle of a long launch, which runs each work-item once", async () => {
    const { data, launch, lines, reasons } = tracedRig(SLOW, options);
    await launch({ n: 1_000_000, global: 4096, local: 64 });
    expect([new Set(data.subarray(0, 4096)), data[4096]]).toEqual([new Set([1]), 0]);
    expect([tiers(lines), reasons()[1]]).toEqual([["baseline", "optimised"], "optimise"]);
  });

  test("is dropped for every shape once a kernel is in the program's main loop", async () => {
    let waits = 0;
    const { data, launch, lines } = tracedRig(SLOW, { ...options, countWaits: () => waits });
    for (; !tiers(lines).includes("optimised"); waits++) await launch({ n: 100, global: 64, local: 8 });
    await launch({ n: 100, global: 63, local: 9 });
    expect([data[0], tiers(lines)]).toEqual([waits + 1, ["baseline", "optimised", "optimised"]]);
  });

  test("is not taken from the cache for a launch that needs optimised code, which then replaces it", async () => {
    const cache = memoryCache();
    const run = async (interest) => {
      const { launch, lines } = tracedRig("data[i] = n;", { ...options, cache });
      await launch({ interest });
      return `${tiers(lines)[0]}${/cached/.test(lines[0]) ? ", cached" : ""}`;
    };
    const runs = [await run("end"), await run("end"), await run("times"), await run("end")];
    expect(runs).toEqual(["baseline", "baseline, cached", "optimised", "optimised, cached"]);
  });
});

describe("a profiled launch", () => {
  const options = { countWaits: () => 0, thresholdNanoseconds: Infinity };
  const large = `${UNROLLED} data[i] += 1 + (w[199] == 0x12345 && n < 0);`;

  test("waits for a large kernel to be optimised, unless the times are a tool's", async () => {
    const remarks = [];
    for (const countWaits of [options.countWaits, undefined]) {
      const { launch, lines } = tracedRig(large, { ...options, countWaits });
      await launch({ global: 8, local: 8, interest: "times" });
      remarks.push(/baseline tier/.test(lines[0]));
    }
    expect(remarks).toEqual([false, true]);
  });

  test("waits for SIMD code once its small groups fill a gang", async () => {
    const { data, launch, lines } = tracedRig("data[i] = get_group_id(0);", options);
    for (const global of [1, 256, 512]) await launch({ global, local: 1, interest: "times" });
    expect([data[511], lines]).toEqual([
      511,
      [expect.stringMatching(/too small/), expect.stringMatching(/in \d vector/)],
    ]);
  });

  test("waits once for optimised code in place of an earlier launch's baseline code", async () => {
    const { launch, reasons } = tracedRig(large, options);
    for (const interest of ["end", "end", "times", "times"]) await launch({ global: 8, local: 8, interest });
    expect(reasons()).toEqual(["first launch", "optimise"]);
  });

  test("has the kernels that were asked about optimised ahead of their own launches", async () => {
    const { device, program, launch, lines } = tracedRig(large, {
      ...options,
      compilerThreads: fakeThreads(),
      prefetches: true,
    });
    await launch({ interest: "times" });
    device.load(program).kernel("k");
    await until(() => lines.length === 2);
    expect(lines[1]).toMatch(/prefetch: .* in \d vector/);
  });
});

describe("with compiler threads", () => {
  test("no launch waits for a recompile", async () => {
    const compilerThreads = fakeThreads();
    compilerThreads.isPaused = true;
    const { data, launch, lines } = tracedRig("data[i] += n;", { compilerThreads, thresholdNanoseconds: 0 });
    for (let count = 0; count < 5; count++) await launch({ n: 3 });
    expect([data[0], lines.length]).toEqual([15, 1]);
    compilerThreads.resume();
    await until(() => /n=3.*specialise: .* on the compiler thread/.test(lines[1]));
    await launch({ n: 3 });
    expect(data[0]).toBe(18);
  });

  test("a kernel is compiled while its program is idle, and a launch waits for that", async () => {
    const compilerThreads = fakeThreads();
    compilerThreads.isPaused = true;
    const options = { compilerThreads, prefetches: true, thresholdNanoseconds: Infinity };
    const { data, launch, reasons } = tracedRig("data[i] = n + get_local_id(0);", options);
    await until(compilerThreads.hasWork);
    const launched = launch({ n: 3, global: 10, local: 5 });
    compilerThreads.resume();
    expect([(await launched).failure, data[9], reasons()]).toEqual([undefined, 7, ["prefetch"]]);
  });

  test("after the first launch, a kernel that is asked about gets baseline code ahead of its own", async () => {
    const options = { compilerThreads: fakeThreads(), prefetches: true, countWaits: () => 0 };
    const { device, program, data, launch, lines, reasons } = tracedRig("data[i] += n;", options);
    await launch({ n: 1 });
    device.load(program);
    const later = device.load(program).kernel("k");
    await until(() => lines.length === 2);
    await launch({ n: 2 }, later);
    expect([data[0], reasons(), lines[1]]).toEqual([
      3,
      ["first launch", "prefetch"],
      expect.stringMatching(/baseline/),
    ]);
  });

  test("a launch does not wait for a thread to start", async () => {
    const start = vi.fn(() => ({ post() {}, keepAlive() {}, async stop() {} }));
    const options = {
      compilerThreads: { maxThreads: () => 1, start },
      prefetches: true,
      thresholdNanoseconds: Infinity,
    };
    const { data, launch, reasons } = tracedRig("data[i] = n;", options);
    await until(() => start.mock.calls.length > 0);
    await launch({ n: 3 });
    expect([data[0], reasons()]).toEqual([3, ["first launch"]]);
  });

  test("launches keep their order while one waits for its code, even if the thread dies", async () => {
    const compilerThreads = fakeThreads();
    const options = { compilerThreads, thresholdNanoseconds: 0 };
    const { data, launch, lines } = tracedRig("data[0] = data[0] * 10 + get_local_size(0) * (i == 0);", options);
    await launch({ global: 1, local: 1 });
    await until(() => lines.length === 2);
    compilerThreads.isPaused = true;
    const launches = [launch({ global: 2, local: 2 }), launch({ global: 1, local: 1 })];
    expect([compilerThreads.hasWork(), data[0]]).toEqual([true, 1]);
    compilerThreads.die();
    expect((await Promise.all(launches)).map(({ failure }) => failure)).toEqual([undefined, undefined]);
    expect(data[0] % 10).toBe(1);
  });
});

describe("with a cache", () => {
  test("a second device compiles nothing, unless the kernel differs", async () => {
    const cache = memoryCache();
    const run = async (body) => {
      const { data, launch, lines } = tracedRig(body, { cache });
      await launch({ n: 5 });
      return [data[0], /cached/.test(lines[0])];
    };
    const table = (last) => `constant int table[] = {1, 2, 3, 4, 5, ${last}}; data[i] = table[n];`;
    expect([await run(table(6)), await run(`\n${table(6)}`), await run(table(7))]).toEqual([
      [6, false],
      [6, true],
      [7, false],
    ]);
  });

  test("code that assumes an argument is not stored", async () => {
    const cache = memoryCache();
    const { launch, reasons } = tracedRig("data[i] ^= n;", { cache, thresholdNanoseconds: 0 });
    await launch({ n: 0x5ec2e7 });
    expect([reasons(), cache.blobs.size]).toEqual([["first launch", "specialise"], 1]);
  });
});

describe("a launch with a signal", () => {
  const ENDLESS = "atomic_inc(data + 1); while (n == 0) atomic_inc(data); data[2] += n;";

  test("is ended alone, between launches that run", async () => {
    const { data, launch } = createRig(ENDLESS);
    const controller = new AbortController();
    onTestFinished(() => controller.abort());
    const launches = [launch({ n: 1 }), launch({ n: 0, signal: controller.signal }), launch({ n: 2 })];
    await until(() => data[0] !== 0);
    controller.abort();
    const failures = (await Promise.all(launches)).map(({ failure }) => failure);
    expect([failures, data[1], data[2]]).toEqual([[undefined, "it was aborted", undefined], 3, 3]);
    expect([Atomics.exchange(data, 0, 0) > 0, (await launch({ n: 4 })).failure, data[0]]).toEqual([true, undefined, 0]);
  });

  test("never starts if it is aborted while it waits", async () => {
    const { data, launch } = createRig(ENDLESS);
    const controller = new AbortController();
    const launches = [launch({ n: 1 }), launch({ n: 0, signal: controller.signal })];
    controller.abort();
    const failures = (await Promise.all(launches)).map(({ failure }) => failure);
    expect([failures, data[1]]).toEqual([[undefined, "it was aborted"], 1]);
  });
});
