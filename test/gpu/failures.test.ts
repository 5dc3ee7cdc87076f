// Recovery from failures on a GPU, with a stub for the driver.

import { expect, test } from "vitest";
import { CudaContext } from "../../src/devices/cuda/context.ts";
import { GpuVariants } from "../../src/devices/cuda/gpu-variants.ts";
import { Stream } from "../../src/devices/cuda/stream.ts";

function openSession() {
  const calls = [];
  const eventFlags = [];
  const call = (name, _milliseconds, ...events) => {
    calls.push(name);
    if (name === "cuEventElapsedTime" && events.some((event) => eventFlags[event] !== 0)) throw new Error("not timed");
    return 0;
  };
  const create = (name, flags) => BigInt(name === "cuEventCreate" ? eventFlags.push(flags) - 1 : 0);
  return { calls, context: new CudaContext({ call, status: call, create, check() {}, callInBackground() {} }, 0) };
}

test("a profiled launch that cannot start does not fail the next", () => {
  const { context } = openSession();
  const stream = new Stream(() => context);
  const failures = [];
  const refuse = () => {
    throw new Error("too large");
  };
  for (const launch of [refuse, () => {}]) {
    stream.submit({ interest: "times", launch, finish() {}, done: ({ failure }) => failures.push(failure) });
    while (stream.poll());
  }
  expect(failures).toEqual(["too large", undefined]);
});

test.each([
  [undefined, ["cuStreamSynchronize", "cuModuleUnload"]],
  ["a kernel ran past the timeout", []],
])("releasing code waits for its kernels, unless the GPU is lost (%s)", (lostReason, expected) => {
  const { context, calls } = openSession();
  const variants = new GpuVariants({ open: () => context }, {}, {});
  variants.compile = () => ({ module: 1n });
  variants.variantFor({ localSize: [1, 1, 1], args: [] });
  context.lostReason = lostReason;
  calls.length = 0;
  variants.release();
  expect(calls).toEqual(expected);
});
