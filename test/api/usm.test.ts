import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import { bytesOf, codeOf, count, newHandle, number, pointerTo, settled, statusOf, useHost, viewAt } from "./host.ts";

const host = useHost();

const onHost = (sizeBytes, properties = null) => cl.clHostMemAllocINTEL(host.context, properties, sizeBytes, 0);
const onDevice = (sizeBytes, alignment = 0) =>
  cl.clDeviceMemAllocINTEL(host.context, host.device, null, sizeBytes, alignment);
const shared = (sizeBytes, properties = null) => cl.clSharedMemAllocINTEL(host.context, 0, properties, sizeBytes, 0);
const at = (address) => pointerTo(new Uint8Array(), { address });
const copy = (to, from, sizeBytes) => settled(cl.clEnqueueMemcpyINTEL(host.queue, true, to, from, sizeBytes, [], 0));
const withFlags = (flags) => [BigInt(CL.MEM_ALLOC_FLAGS_INTEL), BigInt(flags), 0n];

test("a query describes the allocation that a pointer is in", () => {
  const names = [
    CL.MEM_ALLOC_TYPE_INTEL,
    CL.MEM_ALLOC_BASE_PTR_INTEL,
    CL.MEM_ALLOC_SIZE_INTEL,
    CL.MEM_ALLOC_DEVICE_INTEL,
    CL.MEM_ALLOC_FLAGS_INTEL,
  ];
  const describe = (address) => names.map((name) => number(cl.clGetMemAllocInfoINTEL(host.context, address, name)));
  const [first, second, third] = [onHost(8), onDevice(24, 4096), shared(4, withFlags(2))];
  expect(second % 4096n).toBe(0n);
  expect(describe(first)).toEqual([CL.MEM_TYPE_HOST_INTEL, Number(first), 8, 0, 0]);
  expect(describe(second + 23n)).toEqual([CL.MEM_TYPE_DEVICE_INTEL, Number(second), 24, host.device, 0]);
  expect(describe(third)).toEqual([CL.MEM_TYPE_SHARED_INTEL, Number(third), 4, 0, 2]);
  cl.clMemFreeINTEL(host.context, first);
  for (const address of [first, second + 24n, 0n, cl.clSVMAlloc(host.context, 0, 4096, 0)]) {
    expect(describe(address)).toEqual([CL.MEM_TYPE_UNKNOWN_INTEL, 0, 0, 0, 0]);
  }
});

test("bad requests get the extension's errors", () => {
  expect(codeOf(() => onHost(0))).toBe(CL.INVALID_BUFFER_SIZE);
  expect(codeOf(() => onDevice(2 ** 50))).toBe(CL.INVALID_BUFFER_SIZE);
  expect(codeOf(() => onDevice(4, 3))).toBe(CL.INVALID_VALUE);
  expect(codeOf(() => onHost(4, withFlags(2)))).toBe(CL.INVALID_PROPERTY);
  expect(codeOf(() => shared(4, withFlags(6)))).toBe(CL.INVALID_PROPERTY);
  expect(codeOf(() => cl.clDeviceMemAllocINTEL(host.context, 0, null, 4, 0))).toBe(CL.INVALID_DEVICE);
  const address = shared(8);
  expect(codeOf(() => cl.clMemFreeINTEL(host.context, address + 1n))).toBe(CL.INVALID_VALUE);
  expect(codeOf(() => cl.clEnqueueMemsetINTEL(host.queue, address, 0, 9, [], 0))).toBe(CL.INVALID_VALUE);
  expect(codeOf(() => cl.clMemBlockingFreeINTEL(host.context, 0n))).toBe(CL.SUCCESS);
  expect(codeOf(() => cl.clMemBlockingFreeINTEL(host.context, address))).toBe(CL.SUCCESS);
  expect(codeOf(() => cl.clMemBlockingFreeINTEL(host.context, address))).toBe(CL.INVALID_VALUE);
});

test("fills and copies reach every kind of allocation", async () => {
  const [first, second, result, event] = [onDevice(8), shared(8), new Uint8Array(8), newHandle()];
  cl.clEnqueueMemFillINTEL(host.queue, first, Uint8Array.of(8, 9), 2, 8, [], event);
  expect(number(cl.clGetEventInfo(event, CL.EVENT_COMMAND_TYPE))).toBe(CL.COMMAND_MEMFILL_INTEL);
  cl.clEnqueueMemsetINTEL(host.queue, first + 7n, -1, 1, [], 0);
  await copy(at(first + 1n), pointerTo(count(3)), 3);
  await copy(at(second), at(first), 8);
  await copy(pointerTo(result), at(second), 8);
  expect([...result]).toEqual([8, 0, 1, 2, 8, 9, 8, 255]);
});

test("a kernel gets any pointer unchanged, and follows those in a structure", async () => {
  const source = `typedef struct { global ulong *out; } S;
    kernel void k(S s, global int *other) { *s.out = (ulong)other; }`;
  const out = shared(8);
  const kernel = host.kernel(source, [BigUint64Array.of(out)], "-cl-std=CL3.0");
  cl.clSetKernelExecInfo(kernel, CL.KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, 4, bytesOf(Uint32Array.of(1)));
  for (const address of [out + 4n, 0x5500_1234_5678n, 0x5500_1234_0000n, 0n]) {
    cl.clSetKernelArgMemPointerINTEL(kernel, 1, address);
    host.launch(kernel, [1]);
    await host.finish();
    expect(viewAt(out, BigUint64Array, 1)[0]).toBe(address);
  }
});

test("pointers to the two ends of an allocation may alias", async () => {
  const source = "kernel void k(global int *begin, global int *end) { *begin = 1; end[-1] = 2; *begin += 10; }";
  const [kernel, address] = [host.kernel(source), shared(4)];
  cl.clSetKernelArgMemPointerINTEL(kernel, 0, address);
  cl.clSetKernelArgMemPointerINTEL(kernel, 1, address + 4n);
  host.launch(kernel, [1]);
  await host.finish();
  expect(viewAt(address, Int32Array, 1)[0]).toBe(12);
});

test("a blocking free waits for running commands, but not for those that wait for the host", async () => {
  const [address, written, gated] = [onDevice(4), newHandle(), newHandle()];
  const gate = cl.clCreateUserEvent(host.context);
  cl.clEnqueueMemcpyINTEL(host.queue, false, at(address), pointerTo(count(4)), 4, [], written);
  cl.clEnqueueMarkerWithWaitList(host.queue, [gate], gated);
  expect(statusOf(written)).not.toBe(CL.COMPLETE);
  await settled(cl.clMemBlockingFreeINTEL(host.context, address));
  expect([statusOf(written), statusOf(gated)]).toEqual([CL.COMPLETE, CL.QUEUED]);
  const meanwhile = onDevice(4);
  expect(meanwhile).not.toBe(address);
  cl.clSetUserEventStatus(gate, CL.COMPLETE);
});
