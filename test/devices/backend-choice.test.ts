// The choice between the two CPU devices, on a processor that has no native back end.

import { expect, test } from "vitest";
import { createCpuDevice } from "../../src/platform/cpu-device.ts";

const pool = { instructionSet: undefined };

test("native code that cannot be had is an error that says why", () => {
  expect(() => createCpuDevice({ backend: "native", pool })).toThrow(/native back end cannot be used: .*AVX2/);
});

test("by default the device falls back to WebAssembly, and says why", () => {
  expect(createCpuDevice({ pool }).describeBackends()).toEqual([
    expect.stringMatching(/^wasm/),
    expect.stringMatching(/^no native code: .*AVX2/),
  ]);
});
