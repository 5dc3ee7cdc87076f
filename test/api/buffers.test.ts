import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import { bytesOf, codeOf, count, isLive, newHandle, number, pointerTo, settled, useHost, viewAt } from "./host.ts";

const host = useHost();

const subBuffer = (buffer, origin, size, flags = 0) =>
  cl.clCreateSubBuffer(buffer, flags, CL.BUFFER_CREATE_TYPE_REGION, { origin, size });
const map = (buffer, flags, offset, size) =>
  settled(cl.clEnqueueMapBuffer(host.queue, buffer, true, flags, offset, size, [], 0));
const INCREMENT = "kernel void increment(global uchar *x) { x[get_global_id(0)]++; }";

test.each([
  ["two kinds of access", CL.MEM_READ_ONLY | CL.MEM_WRITE_ONLY, 4, CL.INVALID_VALUE],
  ["a flag above bit 31", 2 ** 40, 4, CL.INVALID_VALUE],
  ["no size", 0, 0, CL.INVALID_BUFFER_SIZE],
  ["too large a size", 0, 2 ** 40, CL.INVALID_BUFFER_SIZE],
  ["a missing pointer", CL.MEM_USE_HOST_PTR, 4, CL.INVALID_HOST_PTR],
])("a buffer with %s is refused", (_, flags, size, code) => {
  expect(codeOf(() => cl.clCreateBuffer(host.context, flags, size, null))).toBe(code);
});

test("writes, copies and fills happen in order", async () => {
  const buffer = host.buffer(new Uint8Array(12));
  cl.clEnqueueWriteBuffer(host.queue, buffer, false, 0, 4, pointerTo(Uint8Array.of(1, 2, 3, 4)), [], 0);
  cl.clEnqueueCopyBuffer(host.queue, buffer, buffer, 0, 4, 4, [], 0);
  const pattern = Uint8Array.of(8, 9);
  cl.clEnqueueFillBuffer(host.queue, buffer, pattern, 2, 6, 6, [], 0);
  pattern.fill(0);
  expect(await host.read(buffer)).toEqual([1, 2, 3, 4, 1, 2, 8, 9, 8, 9, 8, 9]);
});

test("a long fill stops at the end of its range", async () => {
  const buffer = host.buffer(new Uint32Array(20_002));
  cl.clEnqueueFillBuffer(host.queue, buffer, bytesOf(Uint32Array.of(0x01020304)), 4, 4, 80_000, [], 0);
  expect(await host.read(buffer, Uint32Array)).toEqual([0, ...Array(20_000).fill(0x01020304), 0]);
});

test("a rectangle is read with both sets of pitches", async () => {
  const out = new Uint8Array(7);
  await settled(
    cl.clEnqueueReadBufferRect(
      host.queue,
      host.buffer(count(32)),
      true,
      [1, 1, 1],
      [1, 0, 0],
      [2, 2, 1],
      4,
      16,
      3,
      0,
      pointerTo(out),
      [],
      0,
    ),
  );
  expect([...out]).toEqual([0, 21, 22, 0, 25, 26, 0]);
});

test("rectangles in one buffer may interleave, but not overlap", async () => {
  const buffer = host.buffer(count(8));
  const copyTo = (x) =>
    cl.clEnqueueCopyBufferRect(host.queue, buffer, buffer, [0, 0, 0], [x, 0, 0], [2, 2, 1], 4, 0, 4, 0, [], 0);
  expect(codeOf(() => copyTo(1))).toBe(CL.MEM_COPY_OVERLAP);
  copyTo(2);
  expect(await host.read(buffer)).toEqual([0, 1, 0, 1, 4, 5, 4, 5]);
});

test("a sub-buffer is a window on its parent, and keeps it alive", async () => {
  const parent = host.buffer(count(256));
  const window = subBuffer(parent, 128, 2);
  expect(codeOf(() => cl.clEnqueueCopyBuffer(host.queue, parent, window, 127, 0, 2, [], 0))).toBe(CL.MEM_COPY_OVERLAP);
  host.launch(host.kernel(INCREMENT, [window]), [2]);
  expect((await host.read(parent)).slice(127, 131)).toEqual([127, 129, 130, 130]);
  cl.clReleaseMemObject(parent);
  expect(isLive(parent)).toBe(true);
  cl.clReleaseMemObject(window);
  expect(isLive(parent)).toBe(false);
});

test("a sub-buffer inherits its parent's limits", () => {
  const parent = host.buffer(count(256), CL.MEM_READ_ONLY | CL.MEM_HOST_READ_ONLY);
  expect(codeOf(() => subBuffer(parent, 0, 4, CL.MEM_READ_WRITE))).toBe(CL.INVALID_VALUE);
  expect(codeOf(() => subBuffer(parent, 4, 4))).toBe(CL.MISALIGNED_SUB_BUFFER_OFFSET);
  expect(codeOf(() => subBuffer(parent, 128, 129))).toBe(CL.INVALID_VALUE);
  expect(codeOf(() => map(subBuffer(parent, 0, 4), CL.MAP_WRITE, 0, 4))).toBe(CL.INVALID_OPERATION);
});

test("a mapping is the buffer's own memory, and may be made over another", async () => {
  const buffer = host.buffer(count(4));
  const address = await map(buffer, CL.MAP_WRITE, 1, 2);
  expect(await map(buffer, CL.MAP_READ, 1, 2)).toBe(address);
  viewAt(address, Uint8Array, 2).fill(9);
  expect(await host.read(buffer)).toEqual([0, 9, 9, 3]);
  const unmap = () => codeOf(() => cl.clEnqueueUnmapMemObject(host.queue, buffer, address, [], 0));
  expect([unmap(), unmap(), unmap()]).toEqual([CL.SUCCESS, CL.SUCCESS, CL.INVALID_VALUE]);
});

test("a buffer's destructor waits for the commands that use it", () => {
  const buffer = host.buffer(count(4));
  const gate = cl.clCreateUserEvent(host.context);
  const destroyed = [];
  cl.clSetMemObjectDestructorCallback(buffer, (handle) => destroyed.push(handle));
  cl.clEnqueueFillBuffer(host.queue, buffer, count(1), 1, 0, 4, [gate], 0);
  cl.clReleaseMemObject(buffer);
  expect(destroyed).toEqual([]);
  cl.clSetUserEventStatus(gate, CL.COMPLETE);
  expect(destroyed).toEqual([buffer]);
});

function usingHost(data, flags = 0) {
  const pointer = pointerTo(data);
  return { pointer, buffer: cl.clCreateBuffer(host.context, flags | CL.MEM_USE_HOST_PTR, data.length, pointer) };
}

test("a host array may be filled after its buffer is made, and read after clFinish", async () => {
  const data = new Uint8Array(3);
  const kernel = host.kernel(INCREMENT, [usingHost(data).buffer]);
  data.set([1, 2, 3]);
  host.launch(kernel, [3]);
  host.launch(kernel, [3]);
  await host.finish();
  expect([...data]).toEqual([3, 4, 5]);
});

test("a host array is up to date when an event completes, although the queue goes on", async () => {
  const data = count(3);
  const event = newHandle();
  const gate = cl.clCreateUserEvent(host.context);
  host.launch(host.kernel(INCREMENT, [usingHost(data).buffer]), [3], { event });
  cl.clEnqueueMarkerWithWaitList(host.queue, [gate], 0);
  await settled(cl.clWaitForEvents([event]));
  expect([...data]).toEqual([1, 2, 3]);
});

test("mapping a host array gives its own pointer, and unmapping takes its changes", async () => {
  const data = count(4);
  const { buffer, pointer } = usingHost(data);
  const address = await map(buffer, CL.MAP_WRITE, 2, 2);
  expect(address).toBe(pointer.address + 2n);
  data[3] = 7;
  cl.clEnqueueUnmapMemObject(host.queue, buffer, address, [], 0);
  expect(await host.read(buffer)).toEqual([0, 1, 2, 7]);
});

test("a host array that kernels only read is never written", async () => {
  const { buffer, pointer } = usingHost(count(2));
  pointer.copyFromDevice = () => expect.unreachable();
  const out = host.buffer(new Uint8Array(1));
  host.launch(
    host.kernel("kernel void k(global const uchar *in, global uchar *out) { *out = in[1]; }", [buffer, out]),
    [1],
  );
  expect(await host.read(out)).toEqual([1]);
});

test("writing part of a host array's buffer leaves the rest of the array alone", async () => {
  const data = count(4);
  const { buffer } = usingHost(data);
  await host.read(buffer);
  data[3] = 7;
  await settled(cl.clEnqueueWriteBuffer(host.queue, buffer, true, 0, 1, pointerTo(Uint8Array.of(5)), [], 0));
  expect([...data]).toEqual([5, 1, 2, 7]);
});

test("a new buffer waits for the room that running commands hold, but not for what the host holds up", async () => {
  const sizeBytes = number(cl.clGetDeviceInfo(host.device, CL.DEVICE_MAX_MEM_ALLOC_SIZE));
  const create = () => cl.clCreateBuffer(host.context, 0, sizeBytes, null);
  const held = [];
  while (codeOf(() => held.push(create())) === CL.SUCCESS);
  const gate = cl.clCreateUserEvent(host.context);
  cl.clEnqueueWriteBuffer(host.queue, held[0], false, 0, 1, pointerTo(count(1)), [gate], 0);
  cl.clReleaseMemObject(held[0]);
  expect(codeOf(create)).toBe(CL.MEM_OBJECT_ALLOCATION_FAILURE);
  cl.clSetUserEventStatus(gate, CL.COMPLETE);
  held[0] = await settled(create());
  expect(held.every(isLive)).toBe(true);
  for (const buffer of held) cl.clReleaseMemObject(buffer);
});
