// Just enough of a binding to the ICD loader for the benchmarks' host programs.

import koffi from "koffi";

const DEVICE_TYPES = { cpu: 2, gpu: 4 } as const;
const MAX_PLATFORMS = 16;
export const CL_MEM_COPY_HOST_PTR = 0x20;

// Calls run on a stack of the library's own, and a compiler built on LLVM needs a deep one.
koffi.config({ sync_stack_size: 16 << 20 });
const loader = koffi.load("libOpenCL.so.1");
/** Binding a function takes longer than a short launch, so each is bound once. */
const bound = new Map<string, ReturnType<typeof loader.func>>();

/** Every argument of these calls fits a register, so one C signature for numbers and one for memory will do. */
function invoke(name: string, result: string, args: (number | bigint | object | null)[]): number | bigint {
  let fn = bound.get(name);
  if (!fn) {
    const types = args.map((arg) => (typeof arg === "object" ? "void *" : "uint64_t"));
    fn = loader.func(name, result, types);
    bound.set(name, fn);
  }
  return fn(...args);
}

export function call(name: string, ...args: (number | bigint | object | null)[]): void {
  const status = invoke(name, "int", args);
  if (status !== 0) throw new Error(`${name} gave ${status}`);
}

export function create(name: string, ...args: (number | bigint | object | null)[]): bigint {
  const status = new Int32Array(1);
  const handle = invoke(name, "uint64_t", [...args, status]);
  if (status[0] !== 0) throw new Error(`${name} gave ${status[0]}`);
  return BigInt(handle);
}

export const words = (values: readonly (number | bigint)[]): BigUint64Array => BigUint64Array.from(values, BigInt);
const text = (value: string): Buffer => Buffer.from(`${value}\0`);

/** On the first device of that type. */
export function openQueue(type: keyof typeof DEVICE_TYPES = "cpu"): { context: bigint; queue: bigint } {
  const [platforms, device] = [new BigUint64Array(MAX_PLATFORMS), words([0])];
  call("clGetPlatformIDs", platforms.length, platforms, null);
  const hasDevice = (platform: bigint): boolean =>
    platform !== 0n && invoke("clGetDeviceIDs", "int", [platform, DEVICE_TYPES[type], 1, device, null]) === 0;
  if (!platforms.some(hasDevice)) throw new Error(`no platform has a ${type} device`);
  const context = create("clCreateContext", null, 1, device, null, null);
  return { context, queue: create("clCreateCommandQueue", context, device[0], 0) };
}

export function buildKernel(context: bigint, source: string, name: string): bigint {
  const bytes = text(source);
  const program = create("clCreateProgramWithSource", context, 1, words([koffi.address(bytes)]), null);
  call("clBuildProgram", program, 0, null, null, null, null);
  return create("clCreateKernel", program, text(name));
}
