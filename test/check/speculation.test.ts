// Which launches are spared the scalar checker, and that a trap loses nothing. ../fuzz/checks compares the findings.

import { afterAll, expect, test } from "vitest";
import { createCpuDevice } from "../../src/platform/cpu-device.ts";
import { createKernelChecker } from "../../src/tools/check-kernel/kernel-checker.ts";
import { bufferArgument } from "../../src/tools/instrument/memory.ts";
import { checkOptions, TestProgram, tryBuild } from "../support/run-kernel.ts";
import { HAS_NATIVE } from "../support/tiers.ts";

const ITEMS = 64;
const found = [];
const ways = [];
const options = checkOptions(found, { noteWay: (way) => ways.push(way) });
const devices = (HAS_NATIVE ? ["native", "wasm"] : ["wasm"]).map((backend) => {
  const device = createCpuDevice({ backend, threads: 2, verify: true, strategy: "vectorised" });
  return { backend, device: createKernelChecker(options).wrap(device) };
});
afterAll(() => {
  for (const { device } of devices) device.close();
});

function compile(body: string) {
  found.length = 0;
  ways.length = 0;
  const source = `kernel void k(global int *data, global const int *order, int n) {
    int id = get_global_id(0), lid = get_local_id(0);
    local int tile[16];
    ${body}
  }`;
  return tryBuild(source).program;
}

const SYNC = "barrier(CLK_LOCAL_MEM_FENCE);";

test.each([
  ["proved", "if (id < n) data[id] += order[n - 1 - id];"],
  ["proved", "for (int i = id; i < 2 * n; i += get_global_size(0)) data[i]++;"],
  ["proved", "data[id % 8 * 8 + id / 8] = order[clamp(id - 1, 0, n)];"],
  ["proved", "int other = id ^ 4; if (other > id) data[id] = data[other]++;"],
  ["proved", "if (lid == 0) data[get_group_id(0)] = 100 / (id + 1);"],
  ["proved", "if (order[id] > 3) data[0] = n + 1; atomic_inc(data + 1 + (order[id] & 7));"],
  ["speculated", "data[order[id]] += id;"],
  [
    "speculated",
    "event_t e = async_work_group_copy(tile, order, 16, 0); wait_group_events(1, &e); data[id] = tile[15 - lid];",
  ],
  ["speculated", "((global char *)data)[order[id]] = id;"],
  ["speculated", `tile[lid] = id; ${SYNC} if (lid < 8) tile[lid] += tile[lid + 8]; ${SYNC} data[id] = tile[0];`],
  ["speculated", "data[id] = id; barrier(CLK_GLOBAL_MEM_FENCE); data[64 + id] = data[id ^ 1];"],
  [
    "speculated",
    "int own[8], last; for (int i = 0; i < 8; i++) last = own[i] = id; data[id] = own[order[id] % 8] + last;",
  ],
  ["speculated", "int at = id / 2; while (atomic_cmpxchg(data + at, 0, 1)) at = (at + 1) % 128;"],
])("a clean launch is %s: %s", async (way, body) => {
  const program = new TestProgram(compile(body), devices[0].device);
  const order = new Int32Array(ITEMS).map((_, at) => (at * 5) % ITEMS);
  await program.run({ global: ITEMS, local: 16, args: [new Int32Array(2 * ITEMS), order, 60] });
  program.release();
  expect({ ways, found }).toEqual({ ways: [way], found: [] });
});

test.each(devices)("a trap amid launches in flight runs each just once, on $backend", async ({ device }) => {
  const program = device.load(compile("data[order[id]] = data[order[id]] * 3 + n; if (id == 9) data[n] = 0;"));
  const [data, order] = [128, ITEMS].map((length) => device.memory.allocate(4 * length));
  const write = ({ address }, words) => device.toolMemory.write(address, new Uint8Array(words.buffer));
  write(data, new Int32Array(128));
  write(
    order,
    new Int32Array(ITEMS).map((_, at) => ITEMS - 1 - at),
  );
  const counts = [64, 65, 128, 66, 67, 129, 68];
  const launch = (n) => ({
    workDim: 1,
    globalSize: [ITEMS, 1, 1],
    globalOffset: [0n, 0n, 0n],
    localSize: [16, 1, 1],
    args: [
      bufferArgument(data),
      bufferArgument(order),
      { kind: "value", bytes: new Uint8Array(Int32Array.of(n).buffer) },
    ],
    reachesSharedMemory: false,
  });
  const results = await Promise.all(
    counts.map((n) => new Promise((done) => program.kernel("k").launch(launch(n), done))),
  );
  const words = new Int32Array(device.toolMemory.read(data.address, 4 * ITEMS).buffer);
  for (const each of [data, order]) each.free();
  program.release();
  expect(results.map(({ failure }) => failure)).toEqual(counts.map(() => undefined));
  expect(new Set(words)).toEqual(new Set([counts.reduce((sum, n) => sum * 3 + n, 0)]));
  expect(found.map(({ kind }) => kind)).toEqual(["out-of-bounds", "out-of-bounds"]);
  expect(ways.filter((way) => way === "rolled back")).toHaveLength(2);
});
