import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import { codeOf, count, newHandle, number, pointerTo, settled, statusOf, useHost, viewAt } from "./host.ts";

const host = useHost();

const allocate = (sizeBytes, alignment = 0) => cl.clSVMAlloc(host.context, CL.MEM_READ_WRITE, sizeBytes, alignment);
const at = (address) => pointerTo(new Uint8Array(), { address });
const copy = (to, from, sizeBytes) => settled(cl.clEnqueueSVMMemcpy(host.queue, true, to, from, sizeBytes, [], 0));

test("a kernel follows pointers that the host stored", async () => {
  const table = allocate(16);
  const target = allocate(8, 4096);
  expect(target % 4096n).toBe(0n);
  await settled(cl.clEnqueueSVMMap(host.queue, true, CL.MAP_WRITE, table, 16, [], 0));
  viewAt(table, BigUint64Array, 2)[1] = target + 4n;
  cl.clEnqueueSVMUnmap(host.queue, table, [], 0);
  cl.clEnqueueSVMMemFill(host.queue, target, Uint8Array.of(0), 1, 8, [], 0);
  const kernel = host.kernel(
    "typedef struct { global int *p; } S; kernel void k(global S *s) { *s->p = 5; }",
    [],
    "-cl-std=CL3.0",
  );
  cl.clSetKernelArgSVMPointer(kernel, 0, table + 8n);
  host.launch(kernel, [1]);
  await host.finish();
  expect([...viewAt(target, Int32Array, 2)]).toEqual([0, 5]);
});

test("a copy works between any two kinds of memory", async () => {
  const [first, second] = [allocate(4), allocate(4)];
  const [middle, last] = [new Uint8Array(4), new Uint8Array(4)];
  await copy(at(first), pointerTo(count(4)), 4);
  await copy(at(second), at(first), 4);
  await copy(pointerTo(middle), at(second), 4);
  await copy(pointerTo(last), pointerTo(middle), 4);
  expect([...last]).toEqual([0, 1, 2, 3]);
  expect(codeOf(() => copy(at(first + 1n), at(first), 2))).toBe(CL.MEM_COPY_OVERLAP);
  expect(codeOf(() => copy(at(first + 1n), at(second), 4))).toBe(CL.INVALID_VALUE);
});

test("a buffer on an SVM pointer is that memory", async () => {
  const address = allocate(4);
  const buffer = cl.clCreateBuffer(host.context, CL.MEM_USE_HOST_PTR, 4, at(address));
  viewAt(address, Uint8Array, 4).fill(6);
  expect(await host.read(buffer)).toEqual([6, 6, 6, 6]);
  expect(number(cl.clGetMemObjectInfo(buffer, CL.MEM_USES_SVM_POINTER))).toBe(CL.TRUE);
  expect(number(cl.clGetMemObjectInfo(buffer, CL.MEM_ASSOCIATED_MEMOBJECT))).toBe(0);
});

test("an enqueued free completes when the host's function has returned", () => {
  const address = allocate(4);
  const event = newHandle();
  const calls = [];
  cl.clEnqueueSVMFree(host.queue, [address], (_, pointers, returned) => calls.push({ pointers, returned }), [], event);
  expect(calls[0].pointers).toEqual([address]);
  expect(statusOf(event)).toBe(CL.RUNNING);
  cl.clSVMFree(host.context, address);
  calls[0].returned();
  expect(statusOf(event)).toBe(CL.COMPLETE);
  expect(codeOf(() => cl.clSVMFree(host.context, address))).toBe(CL.INVALID_VALUE);
});

test("SVM atomics without fine grain are refused", () => {
  expect(codeOf(() => cl.clSVMAlloc(host.context, CL.MEM_SVM_ATOMICS, 4, 0))).toBe(CL.INVALID_VALUE);
});
