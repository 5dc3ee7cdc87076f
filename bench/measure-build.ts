// An ordinary OpenCL host program, which times one large program from its source to the result of its
// first launch. It prints the time and that result, as JSON.

import { performance } from "node:perf_hooks";
import { SHAPES } from "./build-shapes.ts";
import { buildKernel, CL_MEM_COPY_HOST_PTR, call, create, openQueue, words } from "./opencl.ts";

export interface BuildMeasurement {
  readonly milliseconds: number;
  readonly output: readonly number[];
}

const ELEMENTS = 1024;
const GLOBAL_SIZE = 128;
const LOCAL_SIZE = 64;

const [shape, lines] = process.argv.slice(2);
// The name is new each time, so that no implementation finds the program in its cache.
const source = `${SHAPES[shape](Number(lines))}\nkernel void unique${Date.now()}(void) {}\n`;
const { context, queue } = openQueue();
const output = new Uint32Array(ELEMENTS);
const input = output.map((_, index) => Math.imul(index, 0x85ebca6b) >>> 3);
const buffers = [output, input].map((data) =>
  create("clCreateBuffer", context, CL_MEM_COPY_HOST_PTR, data.byteLength, data),
);

const start = performance.now();
const kernel = buildKernel(context, source, "run");
for (const [index, buffer] of buffers.entries()) call("clSetKernelArg", kernel, index, 8, words([buffer]));
call("clEnqueueNDRangeKernel", queue, kernel, 1, null, words([GLOBAL_SIZE]), words([LOCAL_SIZE]), 0, null, null);
call("clEnqueueReadBuffer", queue, buffers[0], 1, 0, output.byteLength, output, 0, null, null);
const milliseconds = performance.now() - start;
console.log(JSON.stringify({ milliseconds, output: [...output.subarray(0, GLOBAL_SIZE)] } satisfies BuildMeasurement));
