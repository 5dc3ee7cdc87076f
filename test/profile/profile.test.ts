import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { createPlatform } from "../../src/platform/create-platform.ts";
import * as CL from "../../src/runtime/constants.ts";
import { createProfiler } from "../../src/tools/profile/profiler.ts";
import { buildHost, CLI, DIST, libraryPath, run, temporaryFolder } from "../icd/support.ts";
import { writeSimFile } from "../support/sim-file.ts";

const folder = temporaryFolder();
const json = join(folder, "profile.json");
const cleat = (...args) => run([process.execPath, CLI, ...args]);
const saved = () => JSON.parse(readFileSync(json, "utf8"));
const floats = (count) => `<size=${4 * count} fill=1>`;
const simFile = (...launch) => writeSimFile(folder, ...launch);

async function profile(...launch) {
  const { status, stderr } = await cleat("profile", "--json", json, simFile(...launch));
  expect([status, stderr]).toEqual([0, expect.stringContaining("Kernel 'k': 1 launch")]);
  const [{ total, lines }] = saved().kernels;
  return { total, line: (number) => lines.find(({ line }) => line === number) };
}

const ADD = `kernel void k(global float *a, global float *b, global float *c, int n) {
  int i = get_global_id(0);
  if (i < n)
    c[i] = a[i] + b[i]; // <script>alert(1)</script>
}`;
const ADD_LAUNCH = [ADD, "128 1 1", "64 1 1", [floats(100), floats(100), floats(100), "<size=4> 100"]];

test("counts vector addition", async () => {
  const { total, line } = await profile(...ADD_LAUNCH);
  // Of four warps, only the last has work-items on both sides of n.
  expect(line(3)).toMatchObject({ operations: 128, branches: 4, divergentBranches: 1 });
  expect(line(4)).toMatchObject({ floatOperations: 100, globalBytesRead: 800, globalBytesWritten: 400 });
  expect(total).toMatchObject({ operations: 228, globalRequests: 12, uncoalescedRequests: 0, privateBytesRead: 0 });
});

test("counts naive matrix multiplication", async () => {
  const n = 32;
  const source = `kernel void k(global float *a, global float *b, global float *c, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < n; i++)
      sum += a[y * n + i] * b[i * n + x];
    c[y * n + x] = sum;
  }`;
  const { total, line } = await profile(source, "32 32 1", "16 16 1", [...Array(3).fill(floats(n * n)), "<size=4> 32"]);
  expect(line(4)).toMatchObject({ operations: n * n * (2 * n + 1), branches: n * (n + 1), divergentBranches: 0 });
  expect(line(5)).toMatchObject({ operations: 6 * n ** 3, globalRequests: (2 * n ** 3) / 32 });
  expect(total).toMatchObject({
    floatOperations: 2 * n ** 3,
    globalBytesRead: 8 * n ** 3,
    globalBytesWritten: 4 * n * n,
    uncoalescedRequests: 0,
    unmatched: 0,
  });
});

test("tells a naive transpose from a tiled one, and that from a padded one", async () => {
  const source = `kernel void k(global float *in, global float *out) {
    local float tile[32][32], padded[32][33];
    int x = get_local_id(0), y = get_local_id(1);
    out[x * 32 + y] = in[y * 32 + x];
    tile[y][x] = padded[y][x] = in[y * 32 + x];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[y * 32 + x] = tile[x][y];
    out[y * 32 + x] = padded[x][y];
  }`;
  const { line } = await profile(source, "32 32 1", "32 32 1", [floats(1024), floats(1024)]);
  expect(line(4)).toMatchObject({ globalRequests: 64, uncoalescedRequests: 32 });
  expect(line(5)).toMatchObject({ uncoalescedRequests: 0, bankConflicts: 0, localBytesWritten: 8192 });
  expect(line(7)).toMatchObject({ uncoalescedRequests: 0, localRequests: 32, bankConflicts: 32 * 31 });
  expect(line(8)).toMatchObject({ uncoalescedRequests: 0, localRequests: 32, bankConflicts: 0 });
  expect(saved().advice).toMatchObject([
    { kind: "bank-conflicts", line: 7, extraSteps: 32 * 31, suggestion: expect.stringContaining("padding") },
    { kind: "uncoalesced", line: 4, extraSteps: 32 * 28 },
  ]);
});

test("a struct that is passed by value is no traffic, unless it must be in memory", async () => {
  const source = `typedef struct { int a, b[3]; } Args;
  int sum(Args args) { return args.a + args.b[2]; }
  kernel void k(global int *out, Args fixed, Args indexed) {
    out[get_global_id(0)] = sum(fixed);
    out[get_global_id(0)] = indexed.b[fixed.a];
  }`;
  const struct = "<size=16 int> 1 2 3 4";
  const { total } = await profile(source, "64 1 1", "64 1 1", [floats(64), struct, struct]);
  expect(total).toMatchObject({ constantBytesRead: 0, privateBytesRead: 64 * 4, privateBytesWritten: 64 * 16 });
});

test("compares a run with a saved one, and refuses a file that is no profile", async () => {
  await profile(...ADD_LAUNCH);
  const sim = simFile(ADD.replace("a[i] + b[i]", "a[i]"), ...ADD_LAUNCH.slice(1));
  const { stderr } = await cleat("profile", "--compare", json, sim);
  expect(stderr).toMatch(/Kernel 'k', compared with .*\n(.*\n)* +global B +1,200 +800 +-33\.3%\n/);
  expect(await cleat("profile", "--compare", sim, sim)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("k.sim is not a profile"),
  });
});

test("counts the bytes of asynchronous copies and of images", async () => {
  const source = `kernel void k(global float4 *data, read_only image2d_t in, write_only image2d_t out) {
    local float4 tile[10];
    event_t event = async_work_group_copy(tile, data, 10, 0);
    wait_group_events(1, &event);
    float4 pixel = read_imagef(in, (int2)0);
    pixel += read_imagef(in, CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP, (float2)1);
    write_imagef(out, (int2)(get_global_id(0), 0), pixel);
  }`;
  const launches = [];
  const platform = createPlatform({ backend: "wasm", tool: createProfiler((launch) => launches.push(launch)) });
  onTestFinished(() => platform.close());
  const { driver } = platform.devices[0];
  const { program } = buildProgram({ name: "k.cl", text: source, options: "" }, driver.info.target);
  const range = () => ({ allocation: driver.memory.allocate(1024), offsetBytes: 0, sizeBytes: 1024 });
  const sizes = { width: 8, height: 2, depth: 1, arraySize: 1, rowPitch: 128, slicePitch: 256 };
  const image = (channelOrder, channelDataType) => ({
    kind: "image",
    memory: range(),
    layout: { ...sizes, channelOrder, channelDataType },
  });
  const args = [{ kind: "buffer", memory: range() }, image(CL.RG, CL.UNORM_INT8), image(CL.RGBA, CL.FLOAT)];
  const launch = { workDim: 1, globalSize: [8, 1, 1], localSize: [4, 1, 1], globalOffset: [0n, 0n, 0n], args };
  await new Promise((done) => driver.load(program).kernel("k").launch(launch, done));

  const line = (number) => launches[0].lines.find(({ line }) => line === number).counts;
  expect(line(3)).toMatchObject({ globalBytesRead: 2 * 160, localBytesWritten: 2 * 160 });
  expect([5, 6].map((number) => line(number).globalBytesRead)).toEqual([8 * 2, 8 * 4 * 2]);
  expect(line(7)).toMatchObject({ globalBytesWritten: 8 * 16 });
});

test("matches work-items by iteration, and charges a function's own lines", async () => {
  const source = `void put(global float *p, int i) { p[i] = 0; }
  kernel void k(global float *out) {
    for (int i = 0; i < 32; i++)
      if (i == get_local_id(0)) put(out, i * 32);
  }`;
  const { line } = await profile(source, "32 1 1", "32 1 1", [floats(1024)]);
  expect(line(1)).toMatchObject({ globalRequests: 32, uncoalescedRequests: 0 });
  expect(line(4)).toMatchObject({ branches: 32, divergentBranches: 32 });
});

test("keeps HTML in a kernel as text", async () => {
  const html = join(folder, "profile.html");
  await cleat("profile", "--html", html, simFile(...ADD_LAUNCH));
  const page = readFileSync(html, "utf8");
  expect(page).toContain("c[i] = a[i] + b[i]; // &#60;script&#62;");
  expect(page).not.toContain("<script");
});

test("counts instructions for Oclgrind's flag, and the launch takes effect once", async () => {
  const source = "kernel void k(global int *data) { data[get_global_id(0)] += 1; }";
  const sim = simFile(source, "2 1 1", "1 1 1", ["<size=8 fill=5 dump>"]);
  const { stdout } = await run([process.execPath, join(DIST, "oclgrind-kernel.js"), "--inst-counts", sim]);
  expect(stdout).toMatch(/^Instructions executed for kernel 'k':\n {15}2 - add\n/);
  expect(stdout).toContain("2 - load global (8 bytes)\n");
  expect(stdout).toContain("data[1] = 6\n");
});

describe.runIf(process.platform === "linux")("a host program", () => {
  let host = "";
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
  });

  test("has a profile even if it is killed", async () => {
    expect(await cleat("profile", "--json", json, host, "overruns_and_dies")).toMatchObject({ signal: "SIGKILL" });
    expect(saved().kernels).toMatchObject([{ name: "k", launches: 3, workItems: 27, total: { globalBytesRead: 108 } }]);
  });

  test("counts only the launches that are selected", async () => {
    await cleat("profile", "--launch", "2-3", "--json", json, host, "overruns_three_times");
    expect(saved().kernels).toMatchObject([{ launches: 2 }]);
  });

  test("has a trace even if it is killed", async () => {
    expect(await cleat("run", "--trace", json, host, "overruns_and_dies")).toMatchObject({ signal: "SIGKILL" });
    const launches = saved().traceEvents.filter(({ cat }) => cat === "launch");
    expect(launches).toMatchObject(Array(3).fill({ name: "k", ph: "X", args: { globalSize: [9] } }));
    expect(launches[1].ts).toBeGreaterThanOrEqual(launches[0].ts + launches[0].dur);
  });

  test("has instruction counts and findings under Oclgrind's flag", async () => {
    const { stdout, stderr } = await run([
      process.execPath,
      join(DIST, "oclgrind.js"),
      "--inst-counts",
      host,
      "overruns_three_times",
    ]);
    expect(stdout.match(/9 - store global \(36 bytes\)/g)).toHaveLength(3);
    expect(stderr).toMatch(/Invalid (read|write)/);
  });
});
