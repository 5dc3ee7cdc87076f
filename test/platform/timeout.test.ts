// The timeout on a GPU, with a stand-in for the driver whose kernels never end. test/icd covers the CPU.

import { expect, test } from "vitest";
import { CudaContext } from "../../src/devices/cuda/context.ts";
import { NOT_READY } from "../../src/devices/cuda/driver.ts";
import { Stream } from "../../src/devices/cuda/stream.ts";
import { parseOption } from "../../src/platform/options.ts";
import { withTimeout } from "../../src/platform/timeout.ts";

test("a GPU that cannot stop its kernel fails it, and what follows, and is never waited for again", async () => {
  const calls = [];
  const status = (name) => (calls.push(name) && name === "cuEventQuery" ? NOT_READY : 0);
  const session = new CudaContext({ status, call: status, create: () => 1n, check() {}, callInBackground() {} }, 0);
  const stream = new Stream(() => session);
  const launch = (_, done) =>
    stream.submit({ interest: "end", launch: () => session.enter().call("cuLaunchKernel"), finish() {}, done });
  const gpu = {
    load: () => ({ kernel: () => ({ launch }) }),
    poll: () => stream.poll(),
    abort: async (why) => stream.abort(why),
  };

  const kernel = withTimeout(gpu, 0.01).load({}).kernel("k");
  const results = await Promise.all([1, 2].map(() => new Promise((done) => kernel.launch({}, done))));
  expect(results.map(({ failure }) => failure)).toEqual([
    "it was still running after 0.01 seconds (--timeout)",
    "the GPU cannot be used again in this process, since a kernel ran past the timeout",
  ]);
  session.release("cuMemFree_v2", 1n);
  expect(calls.filter((name) => /Launch|Free/.test(name))).toEqual(["cuLaunchKernel"]);
});

test.each(["0", "-1", "5s", "1e3", "", "3000000"])("a timeout of '%s' is refused", (text) => {
  expect(() => parseOption("timeout", text)).toThrow(/must be a number of seconds/);
});
