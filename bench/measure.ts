// An ordinary OpenCL host program, through the ICD loader, which times one workload on the first
// device that it finds. It prints the median time and a sample of the output, as JSON.

import { readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";
import koffi from "koffi";
import { type Argument, type Data, WORKLOADS } from "./workloads.ts";

export interface Measurement {
  readonly milliseconds: number;
  readonly sample: readonly number[];
}

const WARM_UP_MILLISECONDS = 400;
const REPETITIONS = 9;
const SAMPLE_SIZE = 4000;
const CL_DEVICE_TYPE_ALL = 0xffffffff;
const CL_MEM_COPY_HOST_PTR = 0x20;

// Calls run on a stack of the library's own, and a compiler built on LLVM needs a deep one.
koffi.config({ sync_stack_size: 16 << 20 });
const loader = koffi.load("libOpenCL.so.1");

/** Every argument of these calls fits a register, so one C signature for numbers and one for memory will do. */
function invoke(name: string, result: string, args: (number | bigint | object | null)[]): number | bigint {
  const types = args.map((arg) => (typeof arg === "object" ? "void *" : "uint64_t"));
  return loader.func(name, result, types)(...args);
}

function call(name: string, ...args: (number | bigint | object | null)[]): void {
  const status = invoke(name, "int", args);
  if (status !== 0) throw new Error(`${name} gave ${status}`);
}

function create(name: string, ...args: (number | bigint | object | null)[]): bigint {
  const status = new Int32Array(1);
  const handle = invoke(name, "uint64_t", [...args, status]);
  if (status[0] !== 0) throw new Error(`${name} gave ${status[0]}`);
  return BigInt(handle);
}

const words = (values: readonly (number | bigint)[]): BigUint64Array => BigUint64Array.from(values, BigInt);
const text = (value: string): Buffer => Buffer.from(`${value}\0`);

const [folder, name] = process.argv.slice(2);
const workload = WORKLOADS[name]();
const [platform, device] = [words([0]), words([0])];
call("clGetPlatformIDs", 1, platform, null);
call("clGetDeviceIDs", platform[0], CL_DEVICE_TYPE_ALL, 1, device, null);
const context = create("clCreateContext", null, 1, device, null, null);
const queue = create("clCreateCommandQueue", context, device[0], 0);
const source = text(readFileSync(`${folder}/${name}.cl`, "utf8"));
const program = create("clCreateProgramWithSource", context, 1, words([koffi.address(source)]), null);
call("clBuildProgram", program, 0, null, null, null, null);
const kernel = create("clCreateKernel", program, text(name));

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

function timeLaunch(): number {
  const { global, local } = workload;
  const start = performance.now();
  call(
    "clEnqueueNDRangeKernel",
    queue,
    kernel,
    global.length,
    null,
    words(global),
    local ? words(local) : null,
    0,
    null,
    null,
  );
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
