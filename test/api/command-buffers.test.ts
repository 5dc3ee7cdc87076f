import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import { codeOf, isLive, newHandle, number, setArg, settled, statusOf, useHost } from "./host.ts";

const host = useHost();

const APPEND = "kernel void append(global int *x, int digit) { *x = 10 * *x + digit; }";
const into = (commandBuffer, more = {}) => ({
  commandBuffer,
  queue: 0,
  properties: null,
  syncPoints: [],
  wantsMutableHandle: false,
  ...more,
});

/** Records one launch for each digit. */
function record(out, digits) {
  const [commands, kernel] = [cl.clCreateCommandBufferKHR([host.queue], null), host.kernel(APPEND, [out])];
  for (const digit of digits) {
    setArg(kernel, 1, Int32Array.of(digit));
    cl.clCommandNDRangeKernelKHR(into(commands), kernel, 1, null, [1], null);
  }
  cl.clReleaseKernel(kernel);
  return commands;
}

test("commands keep their arguments and their objects, and run each time", async () => {
  const [out, copy] = [host.buffer(Int32Array.of(0)), host.buffer(Int32Array.of(0))];
  const commands = record(out, [1, 2]);
  cl.clCommandCopyBufferKHR(into(commands, { syncPoints: [2] }), out, copy, 0, 0, 4);
  cl.clFinalizeCommandBufferKHR(commands);
  cl.clReleaseMemObject(out);
  for (let run = 0; run < 2; run++) cl.clEnqueueCommandBufferKHR([], commands, [], 0);
  cl.clReleaseCommandBufferKHR(commands);
  expect(await host.read(copy, Int32Array)).toEqual([1212]);
  expect(isLive(out)).toBe(false);
});

test("on another queue, one event stands for all the commands", async () => {
  const flags = CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL.QUEUE_PROFILING_ENABLE;
  const queue = cl.clCreateCommandQueue(host.context, host.device, flags);
  const [out, gate, event] = [host.buffer(Int32Array.of(0)), cl.clCreateUserEvent(host.context), newHandle()];
  const commands = record(out, [3, 4]);
  cl.clFinalizeCommandBufferKHR(commands);
  cl.clEnqueueCommandBufferKHR([queue], commands, [gate], event);
  expect([statusOf(event), await host.read(out, Int32Array)]).toEqual([CL.QUEUED, [0]]);
  cl.clSetUserEventStatus(gate, CL.COMPLETE);
  await settled(cl.clWaitForEvents([event]));
  expect(await host.read(out, Int32Array)).toEqual([34]);
  expect(number(cl.clGetEventInfo(event, CL.EVENT_COMMAND_TYPE))).toBe(CL.COMMAND_COMMAND_BUFFER_KHR);
  const times = [0, 1, 2, 3].map((at) => number(cl.clGetEventProfilingInfo(event, CL.PROFILING_COMMAND_QUEUED + at)));
  expect(times).toEqual(times.toSorted((a, b) => a - b));
});

test("misuse gets the extension's errors", () => {
  const commands = record(host.buffer(Int32Array.of(0)), [1]);
  const barrier = (more) => codeOf(() => cl.clCommandBarrierWithWaitListKHR(into(commands, more)));
  expect(codeOf(() => cl.clCreateCommandBufferKHR([], null))).toBe(CL.INVALID_VALUE);
  expect(barrier({ syncPoints: [2] })).toBe(CL.INVALID_SYNC_POINT_WAIT_LIST_KHR);
  expect(barrier({ queue: host.queue })).toBe(CL.INVALID_COMMAND_QUEUE);
  expect(barrier({ commandBuffer: host.queue })).toBe(CL.INVALID_COMMAND_BUFFER_KHR);
  expect(codeOf(() => cl.clEnqueueCommandBufferKHR([], commands, [], 0))).toBe(CL.INVALID_OPERATION);
  cl.clFinalizeCommandBufferKHR(commands);
  expect(barrier({})).toBe(CL.INVALID_OPERATION);
  expect(number(cl.clGetCommandBufferInfoKHR(commands, CL.COMMAND_BUFFER_STATE_KHR))).toBe(1);
});
