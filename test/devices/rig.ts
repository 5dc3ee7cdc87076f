// A CPU device with one kernel and one buffer of integers, launched without the runtime.

import { onTestFinished } from "vitest";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { createCpuDevice } from "../../src/platform/cpu-device.ts";
import { renderDiagnostics } from "../../src/support/render.ts";

/** The kernel is `k(global int *data, int n)`, with `body` as its body. */
export function createRig(body, options = {}) {
  const device = createCpuDevice({ backend: "wasm", threads: 2, ...options });
  onTestFinished(() => device.close());
  const text = `kernel void k(global int *data, int n) { int i = get_global_id(0); ${body} }`;
  const built = buildProgram({ name: "rig.cl", text, options: "-cl-std=CL3.0" }, device.info.target);
  if (built.status !== "built") throw new Error(renderDiagnostics(built.diagnostics));
  const allocation = device.memory.allocate(2 ** 20);
  const data = new Int32Array(allocation.range.segment.buffer, allocation.range.offsetBytes, 2 ** 18);
  const kernel = device.load(built.program).kernel("k");

  const submit = ({ n = 0, global = 1, local = 1, signal = undefined, interest = "end" }, done, to = kernel) => {
    const args = [
      { kind: "buffer", memory: { allocation, offsetBytes: 0, sizeBytes: data.byteLength } },
      { kind: "value", bytes: new Uint8Array(Int32Array.of(n).buffer) },
    ];
    const sizes = { globalSize: [global, 1, 1], localSize: [local, 1, 1], globalOffset: [0n, 0n, 0n] };
    to.launch({ workDim: 1, ...sizes, args, reachesSharedMemory: false, signal }, done, interest);
  };
  const launch = (setup = {}, to = kernel) => new Promise((resolve) => submit(setup, resolve, to));
  return { device, program: built.program, data, submit, launch };
}

export async function until(condition) {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 2));
}
