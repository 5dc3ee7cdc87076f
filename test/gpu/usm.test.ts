// Unified shared memory in a context with both devices. The GPU's driver is a stub.

import { afterAll, expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import { findCudaDevice } from "../../src/devices/cuda/cuda-device.ts";
import { createCpuDevice } from "../../src/platform/cpu-device.ts";
import * as CL from "../../src/runtime/constants.ts";
import { Platform, PlatformDevice } from "../../src/runtime/objects/platform.ts";
import { codeOf, LIST, newHandle } from "../api/host.ts";

let launchBlock: Uint8Array;

const FUNCTIONS = {
  cuDriverGetVersion: (result) => result.fill(12040),
  cuDeviceGetAttribute: (result) => result.fill(9),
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

test("a kernel gets the pointers that the host has", () => {
  const program = cl.clCreateProgramWithSource(context, [
    "kernel void k(global int *a, global int *b) { if (a == b) *a = 0; }",
  ]);
  cl.clBuildProgram(program, [gpu], "", null, false);
  const kernel = cl.clCreateKernel(program, "k");
  const pointers = [
    cl.clDeviceMemAllocINTEL(context, cpu, null, 8, 0) + 4n,
    cl.clHostMemAllocINTEL(context, null, 4, 0),
  ];
  for (const [index, pointer] of pointers.entries()) cl.clSetKernelArgMemPointerINTEL(kernel, index, pointer);
  cl.clEnqueueNDRangeKernel(queue, kernel, 1, null, [1], null, [], 0);
  expect([...new BigUint64Array(launchBlock.buffer)]).toEqual(expect.arrayContaining(pointers));
});

test("beside WebAssembly the GPU has no allocations, and does not list the extension", () => {
  const listsUsm = (device) => Buffer.from(cl.clGetDeviceInfo(device, CL.DEVICE_EXTENSIONS)).includes("unified_shared");
  expect([cpu, gpu].map(listsUsm)).toEqual([true, false]);
  expect(codeOf(() => cl.clDeviceMemAllocINTEL(context, gpu, null, 4, 0))).toBe(CL.INVALID_OPERATION);
  expect(codeOf(() => cl.clSharedMemAllocINTEL(context, gpu, null, 4, 0))).toBe(CL.INVALID_OPERATION);
});
