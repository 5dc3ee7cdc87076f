// An ordinary OpenCL host program, through the ICD loader, which times one workload on the first
// CPU or GPU that it finds. It prints the median time and a sample of the output, as JSON.

import { readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";
import type { Measurement } from "./comparison.ts";
import { buildKernel, CL_MEM_COPY_HOST_PTR, call, create, openQueue, words } from "./opencl.ts";
import { type Argument, type Data, WORKLOADS } from "./workloads.ts";

const WARM_UP_MILLISECONDS = 400;
const REPETITIONS = 9;
const SAMPLE_SIZE = 4000;

const [folder, name, typeName] = process.argv.slice(2);
const type = typeName === "gpu" ? "gpu" : "cpu";
const workload = WORKLOADS[name](type);
const { context, queue } = openQueue(type);
const kernel = buildKernel(context, readFileSync(`${folder}/${name}.cl`, "utf8"), name);

const outputs = new Map<bigint, Data>();
workload.args.forEach((arg: Argument, index) => {
  if (typeof arg === "number") call("clSetKernelArg", kernel, index, 4, Int32Array.of(arg));
  else if ("localBytes" in arg) call("clSetKernelArg", kernel, index, arg.localBytes, null);
  else {
    const data = "input" in arg ? arg.input : arg.output;
    const buffer = create("clCreateBuffer", context, CL_MEM_COPY_HOST_PTR, data.byteLength, data);
    if ("output" in arg) outputs.set(buffer, data);
    call("clSetKernelArg", kernel, index, 8, words([buffer]));
  }
});

const sizes = (workload.steps ?? [workload.global]).map((size) => words(size));
const local = workload.local ? words(workload.local) : null;
const step = new Int32Array(1);

function timeLaunch(): number {
  const start = performance.now();
  for (const [index, size] of sizes.entries()) {
    step[0] = index;
    if (workload.steps) call("clSetKernelArg", kernel, workload.args.length, 4, step);
    call("clEnqueueNDRangeKernel", queue, kernel, size.length, null, size, local, 0, null, null);
  }
  call("clFinish", queue);
  return performance.now() - start;
}

timeLaunch();
for (let spent = 0; spent < WARM_UP_MILLISECONDS; ) spent += timeLaunch();
const times = Array.from({ length: REPETITIONS }, timeLaunch).sort((a, b) => a - b);
const sample = [...outputs].flatMap(([buffer, data]) => {
  call("clEnqueueReadBuffer", queue, buffer, 1, 0, data.byteLength, data, 0, null, null);
  return Array.from({ length: SAMPLE_SIZE }, (_, i) => data[(i * 7919) % data.length]);
});
console.log(JSON.stringify({ milliseconds: times[REPETITIONS >> 1], sample } satisfies Measurement));
