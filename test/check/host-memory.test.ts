// The kernel checks that depend on what the host has done: flags, mappings, written bytes and SVM.

import { setTimeout } from "node:timers/promises";
import { beforeEach, expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import { StaleMappings } from "../../src/tools/check-host/stale-mappings.ts";
import { createKernelChecker } from "../../src/tools/check-kernel/kernel-checker.ts";
import { LIST, number, pointerTo, setArg, settled, useHost, viewAt } from "../api/host.ts";
import { checkOptions } from "../support/run-kernel.ts";

const found = [];
const footprints = [];
let wantsFootprint = false;
const options = checkOptions(found, {
  checksLaunch: ({ kernel }) => kernel.signature.name !== "ignored",
  wantsFootprint: () => wantsFootprint,
  touched: (_, touched) => footprints.push(...touched.map(({ read, written }) => ({ read, written }))),
});
const { wrap, observers } = createKernelChecker(options);
const staleMappings = new StaleMappings(options.report);
const wrapBoth = (device) => {
  staleMappings.useMemory(device.toolMemory);
  return wrap(device);
};
const host = useHost({ tool: { wrap: wrapBoth, observers: [...observers, staleMappings] } });

beforeEach(() => {
  found.length = 0;
  wantsFootprint = false;
});

const COPY = `kernel void copy(global const int *in, global int *out) {
  out[get_global_id(0)] = in[get_global_id(0)];
}`;

const empty = (sizeBytes, flags = 0) => cl.clCreateBuffer(host.context, flags, sizeBytes, null);
const part = (buffer, origin, size, flags = 0) =>
  cl.clCreateSubBuffer(buffer, flags, CL.BUFFER_CREATE_TYPE_REGION, { origin, size });

/** Gives each finding's message, description and count. */
async function run(kernel, args, items) {
  for (const [index, arg] of args.entries()) setArg(kernel, index, arg);
  host.launch(kernel, [items]);
  await host.finish();
  return found.splice(0).map(({ message, description, count }) => [message.replace(/ at .*/, ""), description, count]);
}

test("writes, fills, copies, maps and kernels each mark just their own bytes as written", async () => {
  const copy = host.kernel(COPY);
  const [data, other, out] = [empty(32), empty(32), empty(32)];
  const unwritten = async () => (await run(copy, [data, out], 8)).map(([, , count]) => count);
  expect(await unwritten()).toEqual([8]);
  cl.clEnqueueWriteBuffer(host.queue, data, false, 0, 7, pointerTo(new Uint8Array(7)), [], 0);
  expect(await unwritten()).toEqual([7]);
  cl.clEnqueueFillBuffer(host.queue, data, new Uint8Array(1), 1, 7, 9, [], 0);
  expect(await unwritten()).toEqual([4]);
  const address = await settled(cl.clEnqueueMapBuffer(host.queue, data, true, CL.MAP_WRITE, 16, 16, [], 0));
  viewAt(address, Int32Array, 4).fill(0);
  cl.clEnqueueUnmapMemObject(host.queue, data, address, [], 0);
  expect(await unwritten()).toEqual([]);
  await run(copy, [data, other], 2);
  cl.clEnqueueCopyBuffer(host.queue, other, data, 4, 0, 16, [], 0);
  expect(await unwritten()).toEqual([3]);
});

test("words that the host leaves alone in a mapping stay unwritten, or become so if it discarded them", async () => {
  const copy = host.kernel(COPY);
  const [data, out] = [empty(32), empty(32)];
  const store = async (flags, indices) => {
    const address = await settled(cl.clEnqueueMapBuffer(host.queue, data, true, flags, 0, 32, [], 0));
    for (const index of indices) viewAt(address, Int32Array, 8)[index] = index;
    cl.clEnqueueUnmapMemObject(host.queue, data, address, [], 0);
    return (await run(copy, [data, out], 8)).map(([, description, count]) => [/out\[.\]/.exec(description)[0], count]);
  };
  expect(await store(CL.MAP_WRITE, [0, 1, 2, 4, 5, 6])).toEqual([["out[3]", 2]]);
  expect(await store(CL.MAP_READ | CL.MAP_WRITE, [3, 7])).toEqual([]);
  expect(await store(CL.MAP_WRITE_INVALIDATE_REGION, [0, 1, 2, 3, 4])).toEqual([["out[5]", 3]]);
  expect(await host.read(data, Int32Array)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
});

test("a sub-buffer has its own bounds and rights, and shares its parent's mappings", async () => {
  const copy = host.kernel(COPY);
  const whole = host.buffer(new Int32Array(96));
  const [readable, writable] = [part(whole, 0, 16, CL.MEM_READ_ONLY), part(whole, 128, 16, CL.MEM_WRITE_ONLY)];
  expect(await run(copy, [readable, writable], 4)).toEqual([]);
  expect(await run(copy, [writable, readable], 4)).toEqual([
    ["Invalid write to read-only buffer", "writes 4 bytes to out[0], but 'out' is CL_MEM_READ_ONLY", 4],
    ["Invalid read from write-only buffer", "reads 4 bytes from in[0], but 'in' is CL_MEM_WRITE_ONLY", 4],
  ]);
  expect(await run(copy, [readable, part(whole, 256, 128)], 6)).toEqual([
    ["Invalid read of size 4", "reads 4 bytes from in[4], but 'in' has 4 elements (16 bytes)", 2],
  ]);

  await settled(cl.clEnqueueMapBuffer(host.queue, whole, true, CL.MAP_READ, 0, 136, [], 0));
  expect(await run(copy, [readable, writable], 4)).toEqual([
    ["Invalid write to mapped buffer", "writes 4 bytes to out[0], which the host has mapped", 2],
  ]);
});

test("SVM is checked through interior pointers and through pointers in memory", async () => {
  const source = `kernel void follow(global int *global *table, global int *middle) {
    middle[-2] = 1;
    table[0][get_global_id(0)] = middle[2];
  }`;
  const kernel = host.kernel(source, [], "-cl-std=CL3.0");
  const [table, target, around] = [8, 8, 16].map((sizeBytes) => cl.clSVMAlloc(host.context, 0, sizeBytes, 0));
  await settled(cl.clEnqueueSVMMap(host.queue, true, CL.MAP_WRITE, table, 8, [], 0));
  viewAt(table, BigUint64Array, 1)[0] = target;
  cl.clEnqueueSVMUnmap(host.queue, table, [], 0);
  cl.clSetKernelArgSVMPointer(kernel, 0, table);
  cl.clSetKernelArgSVMPointer(kernel, 1, around + 8n);
  expect((await run(kernel, [], 3)).map(([, description]) => description)).toEqual([
    "writes 4 bytes to byte 8 of an SVM allocation, but that has 8 bytes",
    "reads 4 bytes from middle[2], but 'middle' points 8 bytes into an allocation of 16 bytes",
  ]);
});

test("freed SVM is not reused at once, and accesses to it are found", async () => {
  const kernel = host.kernel("kernel void follow(global ulong *table) { *(global int *)*table = 1; }");
  const allocations = Array.from({ length: 40 }, () => cl.clSVMAlloc(host.context, 0, 8, 0));
  const follow = (address) => run(kernel, [host.buffer(BigUint64Array.of(address))], 1);
  expect(await follow(allocations[7])).toEqual([]);
  cl.clSVMFree(host.context, allocations[7]);
  const later = cl.clSVMAlloc(host.context, 0, 8, 0);
  expect(await follow(allocations[7] + 4n)).toEqual([
    ["Invalid write of size 4", "writes 4 bytes to byte 4 of an SVM allocation, which has been freed", 1],
  ]);
  expect([await follow(later), await follow(allocations[8])]).toEqual([[], []]);

  const direct = host.kernel("kernel void direct(global int *data) { *data = 1; }");
  cl.clSetKernelArgSVMPointer(direct, 0, later);
  cl.clSVMFree(host.context, later);
  expect((await run(direct, [], 1))[0][1]).toBe("writes 4 bytes to data[0], which has been freed");
});

test("the host may write fine-grained SVM at any time, also to end a kernel's wait", async () => {
  const source = "kernel void wait(volatile global int *flag) { for (flag[1] = 1; flag[0] != 1;) {} }";
  const kernel = host.kernel(source);
  const address = cl.clSVMAlloc(host.context, CL.MEM_SVM_FINE_GRAIN_BUFFER | CL.MEM_SVM_ATOMICS, 8, 0);
  const flag = viewAt(address, Int32Array, 2).fill(0);
  cl.clSetKernelArgSVMPointer(kernel, 0, address);
  const result = run(kernel, [], 1);
  while (Atomics.load(flag, 1) === 0) await setTimeout(10);
  await setTimeout(100);
  Atomics.store(flag, 0, 1);
  expect(await result).toEqual([]);
});

test("host and shared allocations are written by the host's stores, and device allocations by commands", async () => {
  const kernel = host.kernel(COPY);
  const out = empty(16);
  const check = async (address, items = 4) => {
    cl.clSetKernelArgMemPointerINTEL(kernel, 0, address);
    setArg(kernel, 1, out);
    return (await run(kernel, [], items)).map(([, description]) => description);
  };
  const onHost = cl.clHostMemAllocINTEL(host.context, null, 16, 0);
  viewAt(onHost, Int32Array, 3).fill(0);
  expect(await check(onHost)).toEqual([expect.stringContaining("out[3], with bits that were never written")]);
  viewAt(onHost, Int32Array, 4).fill(0);
  expect(await check(onHost)).toEqual([]);
  const shared = cl.clSharedMemAllocINTEL(host.context, host.device, null, 12, 0);
  viewAt(shared, Int32Array, 3).fill(0);
  expect(await check(shared, 3)).toEqual([]);
  expect(await check(shared)).toEqual([expect.stringContaining("in[3]")]);

  const onDevice = cl.clDeviceMemAllocINTEL(host.context, host.device, null, 16, 0);
  expect(await check(onDevice)).toHaveLength(1);
  const asHostPointer = pointerTo(new Uint8Array(), { address: onDevice });
  cl.clEnqueueReadBuffer(host.queue, host.buffer(new Int32Array(4)), false, 0, 16, asHostPointer, [], 0);
  expect(await check(onDevice)).toEqual([]);

  await settled(cl.clMemBlockingFreeINTEL(host.context, shared));
  expect(await check(shared + 4n, 1)).toEqual(["reads 4 bytes from in[0], which has been freed"]);
  expect(await check(0x5500_0000_1000n, 1)).toEqual([expect.stringContaining("points to no allocation")]);
});

test("two buffers over one host array race where they overlap", async () => {
  const array = new Int32Array(96);
  const over = (start) =>
    cl.clCreateBuffer(
      host.context,
      CL.MEM_USE_HOST_PTR,
      256,
      pointerTo(array.subarray(start), { address: 4096n + 4n * BigInt(start) }),
    );
  const buffers = [over(0), over(32)];
  expect(await run(host.kernel(COPY), buffers, 32)).toEqual([]);
  expect(await run(host.kernel(COPY), buffers, 34)).toMatchObject([["Read-write data race", expect.anything(), 2]]);
});

test("a store through an unmapped pointer is found at the next command", async () => {
  const data = host.buffer(new Int32Array(4));
  const address = await settled(cl.clEnqueueMapBuffer(host.queue, data, true, CL.MAP_WRITE, 4, 8, [], 0));
  viewAt(address, Int32Array, 2)[0] = 1;
  cl.clEnqueueUnmapMemObject(host.queue, data, address, [], 0);
  await host.finish();
  viewAt(address, Int32Array, 2)[1] = 1;
  expect(await run(host.kernel(COPY), [data, empty(16)], 4)).toMatchObject([
    ["Host write through a pointer that was unmapped", expect.stringContaining("changed byte 8"), 1],
  ]);
});

test("a finding has its calls, its lowest work-item and the origin of its bits", async () => {
  const kernel = host.kernel(`void put(global int *to, int value) { *to = value; }
    kernel void relay(global int *out) {
      int unset, held[2];
      held[get_global_id(0) & 1] = unset;
      if (get_global_id(0) >= 70) put(out + get_global_id(0), held[get_global_id(0) & 1]);
    }`);
  setArg(kernel, 0, empty(4096));
  host.launch(kernel, [1024], { local: [16] });
  await host.finish();
  expect(found).toMatchObject([
    {
      kind: "uninitialized",
      kernel: "relay",
      count: 954,
      stack: [
        { line: 1, functionName: "put" },
        { line: 5, functionName: "relay" },
      ],
      workItem: { global: [70, 0, 0], local: [6, 0, 0], group: [4, 0, 0] },
      related: [{ description: expect.stringContaining("'unset'"), stack: [{ line: 3 }] }],
    },
  ]);
});

test("one launch does not race with the next, and a kernel that is not checked still writes", async () => {
  const program = host.program(`${COPY}
    kernel void ignored(global int *out) { out[get_global_id(0)] = 1; out[0] = get_global_id(0); }`);
  const [copy, ignored] = cl.clCreateKernelsInProgram(program, LIST);
  const [data, out] = [empty(64), empty(64)];
  expect(await run(ignored, [data], 16)).toEqual([]);
  setArg(copy, 0, data);
  setArg(copy, 1, out);
  for (let launch = 0; launch < 40; launch++) host.launch(copy, [16]);
  expect(await run(copy, [out, data], 16)).toEqual([]);
});

test("a footprint has just the bytes that were touched", async () => {
  wantsFootprint = true;
  const kernel = host.kernel(
    "kernel void spread(global const char *in, global char *out) { out[get_global_id(0) + 1] = in[5]; }",
  );
  expect(await run(kernel, [host.buffer(new Uint8Array(16)), empty(16)], 6)).toEqual([]);
  expect(footprints).toEqual([
    { read: [{ start: 5, end: 6 }], written: [] },
    { read: [], written: [{ start: 1, end: 7 }] },
  ]);
});

test("a buffer of the size that the device reports can be checked, and a launch on two says why not", async () => {
  const reported = number(cl.clGetDeviceInfo(host.device, CL.DEVICE_MAX_MEM_ALLOC_SIZE));
  const kernel = host.kernel("kernel void k(global int *a, global int *b) { a[0] = b[0] = get_global_id(0); }");
  const first = empty(reported);
  expect((await run(kernel, [first, first], 2)).map(([message]) => message)).toContain("Write-write data race");
  await expect(run(kernel, [first, empty(reported / 2)], 2)).rejects.toThrow(/no memory left for the checker's/);
});
