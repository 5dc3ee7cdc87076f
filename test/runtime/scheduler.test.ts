// The scheduler against launches that end only when the test says so.

import { expect, test } from "vitest";
import * as CL from "../../src/runtime/constants.ts";
import { Context } from "../../src/runtime/objects/context.ts";
import { Event } from "../../src/runtime/objects/event.ts";
import { Platform, PlatformDevice } from "../../src/runtime/objects/platform.ts";
import { Queue } from "../../src/runtime/objects/queue.ts";

function setUp() {
  const devices = [0, 1].map(() => new PlatformDevice({ info: { type: "cpu" } }));
  const context = new Context(new Platform(devices, { print() {}, warn() {} }));
  const running = [];
  const kernel = {
    executable: { retain() {}, release() {} },
    signature: { name: "k" },
    code: { launch: (_, done) => running.push(done) },
  };
  const launch = { kind: "launch", kernel, bound: { memory: [], written: [] }, launch: {} };
  const end = (failure) => running.shift()({ failure, startNanoseconds: 0, endNanoseconds: 0 });
  return { context, devices, running, launch, end };
}

test("launches on one device are submitted without waiting for each other, across queues too", () => {
  const { context, running, launch, end } = setUp();
  const queue = new Queue(context);
  const tasks = [queue.enqueue(launch), queue.enqueue(launch)];
  tasks.push(new Queue(context).enqueue(launch, [tasks[1]]));
  expect(running).toHaveLength(3);
  expect(tasks.map((task) => task.status)).toEqual([CL.RUNNING, CL.SUBMITTED, CL.SUBMITTED]);
  end();
  expect(tasks.map((task) => task.status)).toEqual([CL.COMPLETE, CL.RUNNING, CL.SUBMITTED]);
});

test("a bug in starting a command fails it, and those behind it go on", () => {
  const { context, running, launch } = setUp();
  const queue = new Queue(context);
  const broken = queue.enqueue({ ...launch, kernel: { ...launch.kernel, code: undefined } });
  queue.post(launch);
  expect([broken.status, running.length]).toEqual([CL.OUT_OF_RESOURCES, 1]);
  expect(broken.failure).toMatch(/^internal error: TypeError/);
});

test("launches held by a user event are all submitted when it is set", () => {
  const { context, running, launch } = setUp();
  const queue = new Queue(context);
  const gate = new Event(context);
  queue.post(launch, [gate]);
  queue.post(launch);
  expect(running).toHaveLength(0);
  gate.settle(CL.COMPLETE);
  expect(running).toHaveLength(2);
});

test("a launch on another device waits for completion", () => {
  const { context, devices, running, launch, end } = setUp();
  new Queue(context, devices[1]).post(launch, [new Queue(context, devices[0]).enqueue(launch)]);
  expect(running).toHaveLength(1);
  end();
  expect(running).toHaveLength(1);
});

test("a launch that was submitted early still fails with the one that it waited for", () => {
  const { context, launch, end } = setUp();
  const queue = new Queue(context);
  const second = queue.enqueue(launch, [queue.enqueue(launch)]);
  end("it trapped");
  end();
  expect(second.status).toBe(CL.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  expect(second.failure).toContain("it trapped");
});

test.each([false, true])(
  "a long chain needs no deep stack, and holds nothing afterwards (out of order: %s)",
  (outOfOrder) => {
    const { context } = setUp();
    const queue = new Queue(context, context.devices[0], { outOfOrder });
    const gate = new Event(context);
    queue.post({ kind: "marker" }, [gate]);
    for (let index = 0; index < 100_000; index++) queue.post({ kind: "marker" });
    queue.release();
    expect(queue.isDestroyed).toBe(false);
    gate.settle(CL.COMPLETE);
    expect(queue.isDestroyed).toBe(true);
  },
);
