import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import {
  bytesOf,
  codeOf,
  count,
  isLive,
  newHandle,
  number,
  numbers,
  setArg,
  statusOf,
  text,
  useHost,
  viewAt,
} from "./host.ts";

const host = useHost();

const ADD = "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }";
const SIZES = "kernel void sizes(global int *out) { out[get_global_id(0)] = get_local_size(0); }";
const TRAP = "kernel void crash() { __builtin_trap(); }";

test("a launch keeps the arguments that it was enqueued with, and so does a clone", async () => {
  const x = host.buffer(Int32Array.of(0, 1000));
  const gate = cl.clCreateUserEvent(host.context);
  const kernel = host.kernel(ADD, [x, Int32Array.of(1)]);
  const clone = cl.clCloneKernel(kernel);
  host.launch(kernel, [2], { waitFor: [gate] });
  setArg(kernel, 1, Int32Array.of(20));
  host.launch(kernel, [2]);
  host.launch(clone, [2]);
  cl.clSetUserEventStatus(gate, CL.COMPLETE);
  expect(await host.read(x, Int32Array)).toEqual([22, 1022]);
});

test("a bad argument is named, and leaves the earlier value", async () => {
  const x = host.buffer(count(4));
  const kernel = host.kernel(ADD, [x, Int32Array.of(5)]);
  expect(() => setArg(kernel, 1, Int16Array.of(1))).toThrow(/argument 1 \(int n\) of kernel 'add': arg_size is 2/);
  expect(codeOf(() => setArg(kernel, 2, Int32Array.of(1)))).toBe(CL.INVALID_ARG_INDEX);
  expect(codeOf(() => setArg(kernel, 0, host.queue))).toBe(CL.INVALID_MEM_OBJECT);
  expect(codeOf(() => cl.clSetKernelArgSVMPointer(kernel, 0, 8n))).toBe(CL.INVALID_ARG_VALUE);
  expect(codeOf(() => cl.clSetKernelArgSVMPointer(kernel, 1, 0n))).toBe(CL.INVALID_ARG_VALUE);
  host.launch(kernel, [1]);
  expect(await host.read(x)).toEqual([5, 1, 2, 3]);
});

test("a kernel does not keep its buffers alive, and will not run without them", () => {
  const x = host.buffer(count(4));
  const kernel = host.kernel(ADD, [x, Int32Array.of(1)]);
  cl.clReleaseMemObject(x);
  expect(isLive(x)).toBe(false);
  expect(codeOf(() => host.launch(kernel, [1]))).toBe(CL.INVALID_KERNEL_ARGS);
});

test("local memory is counted, and limited", () => {
  const kernel = host.kernel("kernel void k(local int *scratch) { scratch[0] = 1; }");
  cl.clSetKernelArg(kernel, 0, 2 ** 30, null);
  expect(number(cl.clGetKernelWorkGroupInfo(kernel, 0, CL.KERNEL_LOCAL_MEM_SIZE))).toBe(2 ** 30);
  expect(codeOf(() => host.launch(kernel, [1]))).toBe(CL.OUT_OF_RESOURCES);
});

test("the local size must divide the global size, before OpenCL C 2.0", async () => {
  const out = host.buffer(new Int32Array(5));
  expect(codeOf(() => host.launch(host.kernel(SIZES, [out]), [5], { local: [3] }))).toBe(CL.INVALID_WORK_GROUP_SIZE);
  host.launch(host.kernel(SIZES, [out], "-cl-std=CL3.0"), [5], { local: [3] });
  expect(await host.read(out, Int32Array)).toEqual([3, 3, 3, 2, 2]);
});

test("a required size is used when none is given, and no other is allowed", async () => {
  const out = host.buffer(new Int32Array(4));
  const kernel = host.kernel(`__attribute__((reqd_work_group_size(2, 1, 1))) ${SIZES}`, [out]);
  expect(codeOf(() => host.launch(kernel, [4], { local: [4] }))).toBe(CL.INVALID_WORK_GROUP_SIZE);
  host.launch(kernel, [4]);
  expect(await host.read(out, Int32Array)).toEqual([2, 2, 2, 2]);
});

test("an empty range completes without running", async () => {
  const x = host.buffer(Int32Array.of(1));
  const event = newHandle();
  host.launch(host.kernel(ADD, [x, Int32Array.of(1)]), [1, 0], { event });
  expect(statusOf(event)).toBe(CL.COMPLETE);
  expect(await host.read(x, Int32Array)).toEqual([1]);
});

test("printf output is out by the time the queue has finished", async () => {
  host.launch(host.kernel('kernel void hello(int n) { printf("n = %d\\n", n); }', [Int32Array.of(4)]), [1]);
  await host.finish();
  expect(host.printed).toBe("n = 4\n");
  expect(host.warnings).toEqual([]);
});

test("printf output that does not fit is reported as lost", async () => {
  host.launch(host.kernel('kernel void chatty() { printf("%v16ld\\n", (long16)0); }'), [30000]);
  await host.finish();
  expect(host.printed.split("\n").length - 1).toBe(Math.floor(2 ** 22 / 144));
  expect(host.warnings).toEqual([expect.stringContaining("'chatty' filled its printf buffer")]);
});

test("a kernel that traps fails its event", async () => {
  const event = newHandle();
  host.launch(host.kernel(TRAP), [1], { event });
  await host.finish();
  expect(statusOf(event)).toBe(CL.OUT_OF_RESOURCES);
  expect(host.warnings).toEqual([expect.stringContaining("crash")]);
});

test("a kernel that traps with no event fails the next wait on its queue, once", async () => {
  host.launch(host.kernel(TRAP), [1]);
  await expect(async () => host.finish()).rejects.toMatchObject({ code: CL.OUT_OF_RESOURCES });
  await host.finish();
});

test("argument information is there when the build asked for it", () => {
  const source = "kernel void k(constant float4 *restrict table) {}";
  expect(codeOf(() => cl.clGetKernelArgInfo(host.kernel(source), 0, CL.KERNEL_ARG_NAME))).toBe(
    CL.KERNEL_ARG_INFO_NOT_AVAILABLE,
  );
  const kernel = host.kernel(source, [], "-cl-kernel-arg-info");
  const query = (name) => cl.clGetKernelArgInfo(kernel, 0, name);
  expect([CL.KERNEL_ARG_TYPE_NAME, CL.KERNEL_ARG_NAME].map(query).map(text)).toEqual(["float4*", "table"]);
  expect(number(query(CL.KERNEL_ARG_ADDRESS_QUALIFIER))).toBe(CL.KERNEL_ARG_ADDRESS_CONSTANT);
  expect(number(query(CL.KERNEL_ARG_TYPE_QUALIFIER))).toBe(CL.KERNEL_ARG_TYPE_CONST | CL.KERNEL_ARG_TYPE_RESTRICT);
});

test("sub-group queries count whole and partial sub-groups", () => {
  const kernel = host.kernel(SIZES);
  const query = (name, sizes, outputBytes = 8) => {
    const input = bytesOf(BigUint64Array.from(sizes, BigInt));
    return numbers(cl.clGetKernelSubGroupInfo(kernel, host.device, name, input.length, input, outputBytes));
  };
  expect(query(CL.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, [3, 6])).toEqual([3]);
  expect(query(CL.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, [3], 16)).toEqual([24, 1]);
  expect(query(CL.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, [2 ** 20], 16)).toEqual([0, 0]);
});

test("a native kernel runs in its turn, with pointers in place of its buffers", async () => {
  const x = host.buffer(Int32Array.of(1));
  const triple = (block, returned) => {
    const [factor, address] = numbers(block);
    viewAt(BigInt(address), Int32Array, 1)[0] *= factor;
    returned();
  };
  const enqueue = (offset) =>
    cl.clEnqueueNativeKernel(host.queue, triple, bytesOf(BigUint64Array.of(3n, 0n)), 16, [x], [offset], [], 0);
  host.launch(host.kernel(ADD, [x, Int32Array.of(1)]), [1]);
  enqueue(8);
  expect(await host.read(x, Int32Array)).toEqual([6]);
  expect(codeOf(() => enqueue(12))).toBe(CL.INVALID_VALUE);
});

test("the suggested local size is the one that a launch gets", async () => {
  const out = host.buffer(new Int32Array(2));
  const source = "kernel void k(global int *out) { out[0] = get_local_size(0); out[1] = get_local_size(1); }";
  const kernel = host.kernel(source);
  const suggest = (sizes, hasResult = true) =>
    cl.clGetKernelSuggestedLocalWorkSize(host.queue, kernel, sizes.length, null, sizes, hasResult);
  expect(codeOf(() => suggest([8]))).toBe(CL.INVALID_KERNEL_ARGS);
  setArg(kernel, 0, out);
  host.launch(kernel, [600, 35]);
  expect(await host.read(out, Int32Array)).toEqual(suggest([600, 35]));
  expect(codeOf(() => suggest([8, 0]))).toBe(CL.INVALID_GLOBAL_WORK_SIZE);
  expect(codeOf(() => suggest([]))).toBe(CL.INVALID_WORK_DIMENSION);
  expect(codeOf(() => suggest([8], false))).toBe(CL.INVALID_VALUE);
});

test("a local argument may have no bytes, from OpenCL C 3.1 on", async () => {
  const out = host.buffer(new Int32Array(1));
  const source = "kernel void k(global int *out, local int *unused) { *out = 3; }";
  expect(codeOf(() => cl.clSetKernelArg(host.kernel(source), 1, 0, null))).toBe(CL.INVALID_ARG_SIZE);
  const kernel = host.kernel(source, [out], "-cl-std=CL3.1");
  cl.clSetKernelArg(kernel, 1, 0, null);
  host.launch(kernel, [1]);
  expect(await host.read(out, Int32Array)).toEqual([3]);
});

test("sub-group queries follow the size that a kernel requires", () => {
  const kernel = host.kernel("__attribute__((intel_reqd_sub_group_size(16))) kernel void k(void) {}");
  const localSize = new Uint8Array(BigUint64Array.of(40n).buffer);
  const names = [
    CL.KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
    CL.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
    CL.KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL,
  ];
  const answers = names.map((name) => number(cl.clGetKernelSubGroupInfo(kernel, host.device, name, 8, localSize, 8)));
  expect(answers).toEqual([16, 3, 16]);
});
