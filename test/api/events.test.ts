import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import * as CL from "../../src/runtime/constants.ts";
import { codeOf, count, isLive, newHandle, number, settled, statusOf, useHost } from "./host.ts";

const host = useHost();

const gate = () => cl.clCreateUserEvent(host.context);
const outOfOrderQueue = () =>
  cl.clCreateCommandQueue(host.context, host.device, CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);

function fill(queue, waitFor = []) {
  const event = newHandle();
  cl.clEnqueueFillBuffer(queue, host.buffer(count(1)), count(1), 1, 0, 1, waitFor, event);
  return event;
}

test("a call that has nothing to wait for gives its result directly", () => {
  expect(cl.clWaitForEvents([fill(host.queue)])).toBeUndefined();
  expect(cl.clFinish(host.queue)).toBeUndefined();
});

test("a user event holds up an in-order queue, and a waiting call does not block others", async () => {
  const held = gate();
  const events = [fill(host.queue, [held]), fill(host.queue)];
  const finished = host.finish();
  expect(events.map(statusOf)).toEqual([CL.QUEUED, CL.QUEUED]);
  cl.clSetUserEventStatus(held, CL.COMPLETE);
  await finished;
  expect(events.map(statusOf)).toEqual([CL.COMPLETE, CL.COMPLETE]);
  expect(codeOf(() => cl.clSetUserEventStatus(held, CL.COMPLETE))).toBe(CL.INVALID_OPERATION);
  expect(codeOf(() => cl.clSetUserEventStatus(events[0], CL.COMPLETE))).toBe(CL.INVALID_EVENT);
});

test("out of order, a marker waits for what came before, and only a barrier holds up what follows", () => {
  const queue = outOfOrderQueue();
  const held = gate();
  const marker = newHandle();
  fill(queue, [held]);
  cl.clEnqueueMarkerWithWaitList(queue, [], marker);
  const afterMarker = fill(queue);
  cl.clEnqueueBarrier(queue);
  const events = [marker, afterMarker, fill(queue)];
  expect(events.map(statusOf)).toEqual([CL.QUEUED, CL.COMPLETE, CL.QUEUED]);
  cl.clSetUserEventStatus(held, CL.COMPLETE);
  expect(events.map(statusOf)).toEqual([CL.COMPLETE, CL.COMPLETE, CL.COMPLETE]);
});

test("an error passes along wait lists, and leaves the queue usable", async () => {
  const held = gate();
  const first = fill(host.queue, [held]);
  const events = [first, fill(host.queue, [first]), fill(host.queue)];
  const waited = settled(cl.clWaitForEvents(events));
  cl.clSetUserEventStatus(held, -77);
  const code = CL.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  await expect(waited).rejects.toMatchObject({ code });
  expect(events.map(statusOf)).toEqual([code, code, CL.COMPLETE]);
});

test("a wait list is checked", () => {
  const other = cl.clCreateUserEvent(cl.clCreateContext(null, [host.device], null, false));
  const codes = [null, [0], [host.queue], [other]].map((list) =>
    codeOf(() => cl.clEnqueueMarkerWithWaitList(host.queue, list, 0)),
  );
  expect(codes).toEqual([...Array(3).fill(CL.INVALID_EVENT_WAIT_LIST), CL.INVALID_CONTEXT]);
});

test("callbacks come in order of status, and keep a released event alive until they return", () => {
  const held = gate();
  const event = fill(host.queue, [held]);
  const calls = [];
  for (const status of [CL.COMPLETE, CL.SUBMITTED, CL.RUNNING]) {
    cl.clSetEventCallback(event, status, (_, reached, returned) => calls.push({ reached, returned }));
  }
  cl.clReleaseEvent(event);
  cl.clSetUserEventStatus(held, CL.COMPLETE);
  expect(calls.map(({ reached }) => reached)).toEqual([CL.SUBMITTED, CL.RUNNING, CL.COMPLETE]);
  expect(statusOf(event)).toBe(CL.COMPLETE);
  for (const { returned } of calls) returned();
  expect(isLive(event)).toBe(false);
});

test("profiling times are in order, and exist only once asked for and complete", async () => {
  const queue = cl.clCreateCommandQueue(host.context, host.device, CL.QUEUE_PROFILING_ENABLE);
  const held = gate();
  const event = newHandle();
  const time = (name, of = event) => number(cl.clGetEventProfilingInfo(of, name));
  host.launch(host.kernel("kernel void k(global int *x) { *x = 1; }", [host.buffer(count(4))]), [1], {
    queue,
    event,
    waitFor: [held],
  });
  for (const unprofiled of [event, held, fill(host.queue)]) {
    expect(codeOf(() => time(CL.PROFILING_COMMAND_END, unprofiled))).toBe(CL.PROFILING_INFO_NOT_AVAILABLE);
  }
  cl.clSetUserEventStatus(held, CL.COMPLETE);
  await settled(cl.clFinish(queue));
  const times = [0, 1, 2, 3, 4].map((step) => time(CL.PROFILING_COMMAND_QUEUED + step));
  times.push(Number(cl.clGetHostTimer(host.device, true)));
  expect(times[0]).toBeGreaterThan(0);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
});
