// Unified shared memory in a context with both devices. A stub for the driver keeps the GPU's memory in an array.

import { afterAll, expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import { findCudaDevice } from "../../src/devices/cuda/cuda-device.ts";
import { createCpuDevice } from "../../src/platform/cpu-device.ts";
import * as CL from "../../src/runtime/constants.ts";
import { Platform, PlatformDevice } from "../../src/runtime/objects/platform.ts";
import { codeOf, count, LIST, newHandle, pointerTo, settled, viewAt } from "../api/host.ts";

const BASE = 0x2000_0000_0000n;
const memory = new Uint8Array(1 << 20);
const bytesAt = (pointer, length) => memory.subarray(Number(pointer - BASE), Number(pointer - BASE) + length);
let usedBytes = 0;
let launchBlock: Uint8Array;

const FUNCTIONS = {
  cuDriverGetVersion: (result) => result.fill(12040),
  cuDeviceGetAttribute: (result) => result.fill(9),
  cuMemAlloc_v2(result, sizeBytes) {
    result[0] = BASE + BigInt(usedBytes);
    usedBytes += Math.ceil(sizeBytes / 512) * 512;
  },
  cuMemcpyHtoDAsync_v2: (to, bytes, length) => bytesAt(to, length).set(bytes),
  cuMemcpyDtoHAsync_v2: (bytes, from, length) => bytes.set(bytesAt(from, length)),
  cuMemcpyDtoDAsync_v2: (to, from, length) => bytesAt(to, length).set(bytesAt(from, length)),
};
function call(name, ...args) {
  FUNCTIONS[name]?.(...args);
  return 0;
}
function addressOf(array) {
  launchBlock = array;
  return 0n;
}
const driver = { call, status: call, create: () => 1n << 30n, check() {}, callInBackground() {}, addressOf };

const cpuDriver = createCpuDevice({ backend: "wasm", threads: 1 });
const drivers = [cpuDriver, findCudaDevice({ driver, hostMemory: cpuDriver.sharedMemory })];
const platform = new Platform(
  drivers.map((each) => new PlatformDevice(each)),
  { print() {}, warn() {}, note() {} },
);
cl.openApi(platform, { allocateHandle: newHandle, freeHandle() {}, readFile() {} });
afterAll(() => platform.close());

const [cpu, gpu] = cl.clGetDeviceIDs(0, CL.DEVICE_TYPE_ALL, LIST);
const context = cl.clCreateContext(null, [cpu, gpu], null, false);
const queue = cl.clCreateCommandQueue(context, gpu, 0);
const onGpu = (sizeBytes) => cl.clDeviceMemAllocINTEL(context, gpu, null, sizeBytes, 0);

test("copies go between the host's allocations and the GPU's", async () => {
  const [onHost, first, second] = [cl.clHostMemAllocINTEL(context, null, 4, 0), onGpu(4), onGpu(4)];
  const view = viewAt(onHost, Uint8Array, 4);
  const at = (address) => pointerTo(address === onHost ? view : new Uint8Array(), { address });
  const copy = (to, from, length) => settled(cl.clEnqueueMemcpyINTEL(queue, true, at(to), at(from), length, [], 0));
  view.set(count(4));
  await copy(first, onHost, 4);
  expect([...bytesAt(first, 4)]).toEqual([0, 1, 2, 3]);
  cl.clEnqueueMemsetINTEL(queue, second, 9, 4, [], 0);
  await copy(second + 1n, first + 2n, 2);
  await copy(onHost, second, 4);
  expect([...view]).toEqual([9, 2, 3, 9]);
});

test("a kernel gets the pointers that the host has", () => {
  const program = cl.clCreateProgramWithSource(context, ["kernel void k(global int *a, global int *b) { *a = !b; }"]);
  cl.clBuildProgram(program, [gpu], "", null, false);
  const kernel = cl.clCreateKernel(program, "k");
  const pointers = [onGpu(8) + 4n, cl.clHostMemAllocINTEL(context, null, 4, 0)];
  for (const [index, pointer] of pointers.entries()) cl.clSetKernelArgMemPointerINTEL(kernel, index, pointer);
  cl.clEnqueueNDRangeKernel(queue, kernel, 1, null, [1], null, [], 0);
  expect([...new BigUint64Array(launchBlock.buffer)]).toEqual(expect.arrayContaining(pointers));
});

test("the GPU has no shared allocations", () => {
  expect(codeOf(() => cl.clSharedMemAllocINTEL(context, gpu, null, 4, 0))).toBe(CL.INVALID_OPERATION);
});
