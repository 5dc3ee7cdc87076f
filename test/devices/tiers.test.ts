// When a kernel is compiled again, and how it moves to native code.

import { afterEach, describe, expect, test, vi } from "vitest";
import { Family } from "../../src/devices/jit/variant-set.ts";
import { createWasmDevice } from "../../src/devices/wasm/wasm-device.ts";
import { environment as nodeEnvironment } from "../../src/os/node/environment.ts";
import { createRig, until } from "./rig.ts";

const SECOND = 1e9;
const isLinux = process.platform === "linux";
afterEach(() => vi.unstubAllEnvs());

/** A family of a kernel with two integer arguments, whose compiler only keeps a log. */
function familyWith({ hasNativeTier = false, isCached = false, fails = false, isLarge = false }) {
  const log = [];
  const compiled = (kind, { facts }) => {
    log.push(`${kind}(${facts.args.map((fact) => fact.value ?? "_")})`);
    return { executable: { kind }, unload: () => log.push("unload") };
  };
  const compiler = {
    options: {},
    hasNativeTier,
    toWasm: (task, waitingItems) =>
      isLarge && waitingItems ? { ...compiled("baseline", task), isBaseline: true } : compiled("wasm", task),
    toNative: (task) => ({
      sizeBytes: 1000,
      findBuilt: () => (isCached ? compiled("native", task) : undefined),
      buildInBackground: async () => (fails ? Promise.reject(new Error("no")) : compiled("native", task)),
    }),
  };
  const family = new Family(compiler, { facts: { args: [{ kind: "unknown" }, { kind: "unknown" }] } }, [0, 1], 64);
  const run = (nanoseconds, ...integers) => {
    const variant = family.choose(integers);
    family.charge(nanoseconds);
    return variant;
  };
  return { family, log, run };
}

describe("a family of launches", () => {
  test("is compiled once if it runs briefly", () => {
    const { log, run } = familyWith({ hasNativeTier: true });
    for (let launch = 0; launch < 100; launch++) run(1000, 1, 2);
    expect(log).toEqual(["wasm(_,_)"]);
  });

  test("starts on baseline code if it is large, and is compiled well before it goes native", () => {
    const { log, run } = familyWith({ hasNativeTier: true, isCached: true, isLarge: true });
    for (let launch = 0; launch < 100; launch++) run(1000, 1, 2);
    expect(log).toEqual(["baseline(_,_)"]);
    for (let launch = 0; launch < 5; launch++) run(SECOND, 1, 2);
    expect(log).toEqual(["baseline(_,_)", "wasm(_,_)", "native(1,2)"]);
  });

  test("is specialised for the arguments that hold steady, and only while they do", () => {
    const { log, run } = familyWith({});
    for (let step = 0; step < 10; step++) run(SECOND, 7, step);
    expect(log).toEqual(["wasm(_,_)", "wasm(7,_)"]);
    expect([run(0, 7, 0).integers, run(0, 8, 0).integers]).toEqual([[7, undefined], []]);
  });

  test("stops specialising for an argument that keeps settling on new values, and ends up native", () => {
    const { log, run } = familyWith({ hasNativeTier: true, isCached: true });
    for (let launch = 0; launch < 2000; launch++) run(SECOND / 1000, launch >> 5, launch >> 6);
    expect(log.length).toBeLessThanOrEqual(5);
    expect(run(0, -1, -1).executable.kind).toBe("native");
  });

  test("keeps running WebAssembly until the background build ends", async () => {
    const { log, run } = familyWith({ hasNativeTier: true });
    for (let launch = 0; launch < 5; launch++) expect(run(SECOND, 1, 2).executable.kind).toBe("wasm");
    await until(() => run(0, 1, 2).executable.kind === "native");
    expect(log).toEqual(["wasm(_,_)", "native(1,2)"]);
  });

  test("settles for specialised WebAssembly if the build fails", async () => {
    const { log, run } = familyWith({ hasNativeTier: true, fails: true });
    await until(() => run(SECOND, 1, 2).integers.length > 0);
    expect(log).toEqual(["wasm(_,_)", "wasm(1,2)"]);
  });

  test("unloads a build that ends after its release", async () => {
    const { family, log, run } = familyWith({ hasNativeTier: true });
    for (let launch = 0; launch < 3; launch++) run(SECOND, 1, 2);
    expect(family.release()).toHaveLength(1);
    await until(() => log.includes("unload"));
  });
});

test("a kernel with ever new local sizes ends up on general code", async () => {
  const compileWasm = vi.fn(nodeEnvironment.compileWasm);
  const { data, launch } = createRig("data[i] = get_local_size(0) + get_local_id(0);", {
    environment: { ...nodeEnvironment, compileWasm },
  });
  for (let local = 1; local <= 40; local++) {
    await launch({ global: local, local });
    expect(data[local - 1]).toBe(2 * local - 1);
  }
  expect(compileWasm.mock.calls.length).toBeLessThan(20);
});

test("large launches of a kernel that cannot see its groups share their code, whatever the sizes", async () => {
  const compileWasm = vi.fn(nodeEnvironment.compileWasm);
  const { data, launch } = createRig("data[i] = get_global_size(0);", {
    environment: { ...nodeEnvironment, compileWasm },
  });
  for (const local of [1, 3, 5, 7, 10, 11, 13, 30, 100]) {
    const global = local * (Math.ceil(20_000 / local) | 1);
    data.fill(0);
    await launch({ global, local });
    expect([data.indexOf(0), data.lastIndexOf(global)]).toEqual([global, global - 1]);
  }
  expect(compileWasm.mock.calls.length).toBeLessThan(6);
});

test("a kernel that can see its groups keeps them", async () => {
  const { data, launch } = createRig("data[i] = get_group_id(0);");
  await launch({ global: 30_000, local: 3 });
  expect(data[29_999]).toBe(9999);
});

const UNROLLED =
  "int w[200] = {n}; for (int j = 1; j < 200; j++) w[j] = (w[j - 1] * i ^ w[j / 2] >> 3) + w[j / 3] * j;";

test.runIf(isLinux).each([
  ["WebAssembly", "", ["wasm", "native"]],
  ["baseline code", `if (n == 0) { ${UNROLLED} data[i] = w[199]; }`, ["wasm", "wasm", "native"]],
])("a long launch moves from %s to native code while it runs", async (_, extra, expected) => {
  const kinds = [];
  const startThread = (source, events) => {
    const thread = nodeEnvironment.startThread(source, events);
    const post = (message) => {
      kinds.push(...message.add.map(({ kind }) => kind));
      thread.post(message);
    };
    return { ...thread, post };
  };
  // The first group waits for the test, which waits for the code to change.
  const body = `while (i == 0 && atomic_add(data, 0) == 0); data[1 + i] += n; ${extra}`;
  const { data, launch } = createRig(body, {
    backend: "auto",
    threads: 1,
    environment: { ...nodeEnvironment, startThread },
  });
  const result = launch({ n: 3, global: 1024, local: 32 });
  await until(() => kinds.includes("native"));
  data[0] = 1;
  expect((await result).failure).toBeUndefined();
  expect(new Set(data.subarray(1, 1025))).toEqual(new Set([3]));
  expect(kinds).toEqual(expected);
});

test.runIf(isLinux).each([
  ["CC", "no-such-compiler", /'no-such-compiler' was not found/],
  ["CC", "false", /false failed: it ended with 1/],
  ["XDG_CACHE_HOME", "/dev/null", /cannot write to \/dev\/null/],
])("with %s=%s, kernels run on WebAssembly and the device says why", async (name, value, reason) => {
  vi.stubEnv(name, value);
  const { data, launch } = createRig("data[i] = n;", { backend: "native" });
  expect([(await launch({ n: 9 })).failure, data[0]]).toEqual([undefined, 9]);
  expect(createWasmDevice().describeBackends()).toEqual([
    expect.stringMatching(/^wasm/),
    expect.stringMatching(reason),
  ]);
});
