// The native device on a thread pool in this process: its threads, its failures and its memory.

import { describe, expect, onTestFinished, test } from "vitest";
import { FlatMemory } from "../../src/devices/cpu/flat-memory.ts";
import { openLocalPool } from "../../src/devices/cpu/local-pool.ts";
import { createCpuDevice } from "../../src/platform/cpu-device.ts";
import { HAS_NATIVE } from "../support/tiers.ts";
import { createRig, until } from "./rig.ts";

const MIB = 2 ** 20;

test("a processor without AVX2 gets WebAssembly, unless native code was asked for", () => {
  const pool = { instructionSet: undefined };
  expect(createCpuDevice({ pool }).describeBackends()).toEqual([
    expect.stringMatching(/^wasm/),
    expect.stringMatching(/AVX2/),
  ]);
  expect(() => createCpuDevice({ pool, backend: "native" })).toThrow(/native back end cannot be used: .*AVX2/);
});

describe.runIf(HAS_NATIVE)("with machine code", () => {
  const rig = (body, options = {}) => createRig(body, { backend: "native", ...options });

  test("a misaligned atomic fails its launch with that reason", async () => {
    const { launch } = rig("atomic_inc((global int *)((global char *)data + n));");
    expect((await launch({ n: 1 })).failure).toMatch(/misaligned/);
    expect((await launch({ n: 4 })).failure).toBeUndefined();
  });

  test("more launches than the ring holds run in order", async () => {
    const { data, launch } = rig("for (int j = 0; j <= n % 2; j++) data[i] = data[i] * 3 + n;", { threads: 3 });
    const expected = new Int32Array(700);
    const launches = Array.from({ length: 2500 }, (_, n) => {
      const global = [1, 64, 700][n % 3];
      for (let i = 0; i < global; i++) for (let j = 0; j <= n % 2; j++) expected[i] = Math.imul(expected[i], 3) + n;
      return launch({ n, global, local: Math.min(global, 32) });
    });
    const times = (await Promise.all(launches)).flatMap((result) => [result.startNanoseconds, result.endNanoseconds]);
    expect(data.slice(0, 700)).toEqual(expected);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
  });

  test("groups run side by side, each with its own local memory", async () => {
    const body =
      "volatile local int own; own = i + 5; atomic_inc(data); while (atomic_add(data, 0) < 3); data[1 + i] = own;";
    const { data, launch } = rig(body, { threads: 3 });
    await launch({ global: 3 });
    expect([...data.subarray(1, 4)]).toEqual([5, 6, 7]);
  });

  test("a trap fails its launch and no other", async () => {
    const { data, launch } = rig("if (n == 1) __builtin_trap(); data[i] = n;");
    const results = await Promise.all([launch({ n: 1, global: 64 }), launch({ n: 2, global: 64 })]);
    expect([results[0].failure, results[1].failure, data[63]]).toEqual([expect.stringMatching(/trap/), undefined, 2]);
  });

  test("an abort ends one launch, and leaves its memory", async () => {
    const { data, launch } = rig("while (n) atomic_inc(data); data[1] = 9;");
    const controller = new AbortController();
    const launches = [launch({ n: 1, global: 2, signal: controller.signal }), launch({ n: 0 })];
    await until(() => data[0] !== 0);
    controller.abort();
    const [first, second] = await Promise.all(launches);
    expect([first.failure, second.failure, data[1]]).toEqual([expect.stringMatching(/aborted/), undefined, 9]);
  });

  test("closing the device stops a kernel that would never end", async () => {
    const { device, data, launch } = rig("for (;;) atomic_inc(data);");
    const launches = [launch(), launch()];
    await until(() => data[0] !== 0);
    device.close();
    for (const result of [...launches, launch()]) expect((await result).failure).toMatch(/closed/);
  });
});

describe.runIf(HAS_NATIVE)("flat memory", () => {
  function open(capacityBytes) {
    const pool = openLocalPool();
    onTestFinished(() => pool.close());
    const live = new Set();
    const mapPrivate = (sizeBytes) => {
      const mapping = pool.mapPrivate(sizeBytes);
      live.add(mapping);
      return { ...mapping, unmap: () => live.delete(mapping) && mapping.unmap() };
    };
    const mappedBytes = () => [...live].reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
    return { memory: new FlatMemory({ mapPrivate }, () => capacityBytes), mappedBytes };
  }

  test("gives aligned allocations that do not touch, up to its capacity", () => {
    const { memory } = open(200 * MIB);
    const sizes = [1, 127, 5 * MIB, 8 * MIB, 7 * MIB, 7 * MIB, 7 * MIB, 7 * MIB, 40 * MIB, 100 * MIB];
    const all = sizes.map((size) => memory.allocate(size)).sort((a, b) => Number(a.address - b.address));
    for (const [index, { address, range }] of all.entries()) {
      expect(address % 128n).toBe(0n);
      if (all[index + 1]) expect(address + BigInt(range.sizeBytes)).toBeLessThan(all[index + 1].address);
    }
    expect([memory.allocate(50 * MIB), memory.shortageNote]).toEqual([undefined, expect.stringMatching(/in use/)]);
    for (const allocation of all) allocation.free();
    expect(memory.allocate(200 * MIB)).toBeDefined();
  });

  test("reuses an empty mapping, but keeps only so many", () => {
    const { memory, mappedBytes } = open(8192 * MIB);
    memory.allocate(100 * MIB).free();
    const kept = mappedBytes();
    memory.allocate(90 * MIB).free();
    expect([kept > 0, mappedBytes()]).toEqual([true, kept]);
    for (const allocation of Array.from({ length: 20 }, () => memory.allocate(100 * MIB))) allocation.free();
    expect(mappedBytes()).toBeLessThanOrEqual(512 * MIB);
  });
});
