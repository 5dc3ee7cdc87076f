import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import { codeOf, isLive, LIST, number, numbers, settled, text, useHost } from "./host.ts";

const host = useHost();

test("the platform is Cleat, at OpenCL 3.1", () => {
  const [platform] = cl.clGetPlatformIDs(LIST);
  expect(text(cl.clGetPlatformInfo(platform, CL.PLATFORM_NAME))).toBe("Cleat");
  expect(text(cl.clGetPlatformInfo(platform, CL.PLATFORM_VERSION))).toMatch(/^OpenCL 3\.1 /);
  expect(number(cl.clGetDeviceInfo(host.device, CL.DEVICE_PLATFORM))).toBe(platform);
  expect(codeOf(() => cl.clGetPlatformInfo(host.device, CL.PLATFORM_NAME))).toBe(CL.INVALID_PLATFORM);
});

test("every device query of OpenCL 3.1 has an answer", () => {
  const reserved = (name) => name === 0x105f;
  for (let name = CL.DEVICE_TYPE; name <= CL.DEVICE_LATEST_CONFORMANCE_VERSION_PASSED; name++) {
    expect(
      codeOf(() => cl.clGetDeviceInfo(host.device, name)),
      name.toString(16),
    ).toBe(reserved(name) ? CL.INVALID_VALUE : CL.SUCCESS);
  }
});

test("the device has a UUID that does not change, and another for its driver", () => {
  const [uuid, again, driver] = [CL.DEVICE_UUID, CL.DEVICE_UUID, CL.DRIVER_UUID].map((name) => [
    ...cl.clGetDeviceInfo(host.device, name),
  ]);
  expect([uuid.length, driver.length]).toEqual([16, 16]);
  expect(again).toEqual(uuid);
  expect(driver).not.toEqual(uuid);
});

test("the two lists of extensions agree", () => {
  const versioned = cl.clGetDeviceInfo(host.device, CL.DEVICE_EXTENSIONS_WITH_VERSION);
  const names = [];
  for (let at = 0; at < versioned.length; at += 68)
    names.push(text(versioned.subarray(at + 4, at + 68)).split("\0")[0]);
  expect(names).toEqual(text(cl.clGetDeviceInfo(host.device, CL.DEVICE_EXTENSIONS)).split(" "));
});

test("devices are found by type", () => {
  expect(cl.clGetDeviceIDs(0, CL.DEVICE_TYPE_DEFAULT, LIST)).toEqual([host.device]);
  expect(cl.clGetDeviceIDs(0, CL.DEVICE_TYPE_CPU | CL.DEVICE_TYPE_GPU, LIST)).toEqual([host.device]);
  expect(codeOf(() => cl.clGetDeviceIDs(0, CL.DEVICE_TYPE_GPU, LIST))).toBe(CL.DEVICE_NOT_FOUND);
  expect(codeOf(() => cl.clGetDeviceIDs(0, 2 ** 32 + CL.DEVICE_TYPE_CPU, LIST))).toBe(CL.INVALID_DEVICE_TYPE);
  expect(cl.clGetDeviceIDs(0, 2 ** 32 + CL.DEVICE_TYPE_ALL, LIST)).toEqual([host.device]);
});

test("sub-devices share a context's memory, and run their parent's programs", async () => {
  const halves = cl.clCreateSubDevices(host.device, [BigInt(CL.DEVICE_PARTITION_EQUALLY), 1n, 0n], LIST);
  expect(halves.map((half) => number(cl.clGetDeviceInfo(half, CL.DEVICE_MAX_COMPUTE_UNITS)))).toEqual([1, 1]);
  expect(number(cl.clGetDeviceInfo(halves[0], CL.DEVICE_PARENT_DEVICE))).toBe(host.device);
  const buffer = host.buffer(Int32Array.of(1));
  const kernel = host.kernel("kernel void twice(global int *x) { *x *= 2; }", [buffer]);
  for (const half of halves) {
    const queue = cl.clCreateCommandQueue(host.context, half, 0);
    cl.clReleaseDevice(half);
    host.launch(kernel, [1], { queue });
    await settled(cl.clFinish(queue));
    cl.clReleaseCommandQueue(queue);
    expect(isLive(half)).toBe(false);
  }
  expect(await host.read(buffer, Int32Array)).toEqual([4]);
});

test("a partition cannot have more compute units than the device", () => {
  const counts = [BigInt(CL.DEVICE_PARTITION_BY_COUNTS), 2n, 1n, 0n, 0n];
  expect(codeOf(() => cl.clCreateSubDevices(host.device, counts, LIST))).toBe(CL.INVALID_DEVICE_PARTITION_COUNT);
  const equally = (each) =>
    codeOf(() => cl.clCreateSubDevices(host.device, [BigInt(CL.DEVICE_PARTITION_EQUALLY), each, 0n], LIST));
  expect([2n, 3n].map(equally)).toEqual([CL.DEVICE_PARTITION_FAILED, CL.INVALID_DEVICE_PARTITION_COUNT]);
});

test("a context checks its properties, and gives them back", () => {
  const pair = [BigInt(CL.CONTEXT_PLATFORM), BigInt(cl.clGetPlatformIDs(LIST)[0])];
  const create = (properties) => cl.clCreateContext(properties, [host.device, host.device], null, false);
  const context = create([...pair, 0n]);
  expect(numbers(cl.clGetContextInfo(context, CL.CONTEXT_PROPERTIES))).toEqual([...pair, 0n].map(Number));
  expect(numbers(cl.clGetContextInfo(context, CL.CONTEXT_DEVICES))).toEqual([host.device]);
  expect(codeOf(() => create([...pair, ...pair, 0n]))).toBe(CL.INVALID_PROPERTY);
  expect(codeOf(() => create([pair[0], 8n, 0n]))).toBe(CL.INVALID_PLATFORM);
});

test("a context lives until its last object goes, and then calls its destructors, latest first", () => {
  const context = cl.clCreateContext(null, [host.device], null, false);
  const calls = [];
  for (const name of ["first", "second"]) cl.clSetContextDestructorCallback(context, () => calls.push(name));
  const queue = cl.clCreateCommandQueue(context, host.device, 0);
  cl.clReleaseContext(context);
  expect(codeOf(() => cl.clReleaseContext(context))).toBe(CL.INVALID_CONTEXT);
  expect(number(cl.clGetCommandQueueInfo(queue, CL.QUEUE_CONTEXT))).toBe(context);
  expect(calls).toEqual([]);
  cl.clReleaseCommandQueue(queue);
  expect(calls).toEqual(["second", "first"]);
  expect(isLive(context)).toBe(false);
});

test("features that no device has are refused", () => {
  const onDevice = BigInt(CL.QUEUE_ON_DEVICE | CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  expect(
    codeOf(() =>
      cl.clCreateCommandQueueWithProperties(host.context, host.device, [BigInt(CL.QUEUE_PROPERTIES), onDevice, 0n]),
    ),
  ).toBe(CL.INVALID_QUEUE_PROPERTIES);
  expect(codeOf(() => cl.clCreatePipe(host.context))).toBe(CL.INVALID_OPERATION);
  expect(codeOf(() => cl.clSetCommandQueueProperty(host.context))).toBe(CL.INVALID_COMMAND_QUEUE);
});
