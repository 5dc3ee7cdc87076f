// Bindings to the CUDA driver API, through the FFI library koffi. No CUDA toolkit is needed.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { DeviceError } from "../../runtime/device.ts";

/**
 * Parameter types: `p` is a 64-bit handle, size or address, `i` an `int`, `*` a host pointer. All return a
 * CUresult.
 */
const FUNCTIONS = {
  cuInit: "i",
  cuDriverGetVersion: "*",
  cuGetErrorName: "i*",
  cuDeviceGet: "*i",
  cuDeviceGetCount: "*",
  cuDeviceGetName: "*ii",
  cuDeviceGetUuid: "*i",
  cuDeviceGetAttribute: "*ii",
  cuDeviceTotalMem_v2: "*i",
  cuDevicePrimaryCtxRetain: "*i",
  cuCtxSetCurrent: "p",
  cuStreamCreate: "*i",
  cuStreamSynchronize: "p",
  cuStreamQuery: "p",
  cuEventCreate: "*i",
  cuEventRecord: "pp",
  cuEventQuery: "p",
  cuEventSynchronize: "p",
  cuEventElapsedTime: "*pp",
  cuMemAlloc_v2: "*p",
  cuMemFree_v2: "p",
  cuMemHostRegister_v2: "ppi",
  cuMemHostUnregister: "p",
  cuMemcpyHtoDAsync_v2: "p*pp",
  cuMemcpyDtoHAsync_v2: "*ppp",
  cuMemcpyDtoDAsync_v2: "pppp",
  cuMemsetD8Async: "pipp",
  cuMemsetD16Async: "pipp",
  cuMemsetD32Async: "pipp",
  cuModuleLoadDataEx: "**i**",
  cuModuleGetFunction: "*p*",
  cuModuleUnload: "p",
  cuTexObjectCreate: "****",
  cuTexObjectDestroy: "p",
  cuLaunchKernelEx: "pppp",
} as const;

export type DriverFunction = keyof typeof FUNCTIONS;
export type DriverArgument = number | bigint | ArrayBufferView | null;
type Koffi = typeof import("koffi");
type Bound = ReturnType<ReturnType<Koffi["load"]>["func"]>;

export const OUT_OF_MEMORY = 2;
export const NOT_READY = 600;

/** Messages for the errors that a user can act on, by CUresult. */
const EXPLANATIONS: Readonly<Record<number, string>> = {
  [OUT_OF_MEMORY]: "the GPU is out of memory",
  100: "the driver finds no GPU",
  222: "the GPU's driver is too old",
  700: "a kernel accessed memory outside every buffer",
  701: "the kernel needs more registers or memory than the GPU has for a work-group of this size",
  702: "a kernel ran for longer than the system allows",
  715: "a kernel reached a trap",
  716: "a kernel used a misaligned address",
  717: "a kernel used an address in the wrong address space",
  719: "a kernel reached a trap, or faulted",
  803: "the GPU's driver does not match its kernel module",
};

export class Driver {
  private readonly koffi: Koffi;
  private readonly library: ReturnType<Koffi["load"]>;
  private readonly bound = new Map<DriverFunction, Bound>();

  /** A cheap test before loading koffi: looks for the device file on Linux and WSL, and the library on Windows. */
  static mayExist(): boolean {
    return ["/dev/nvidiactl", "/dev/dxg", `${process.env.SystemRoot}/System32/nvcuda.dll`].some(existsSync);
  }

  /** Throws if there is no driver. */
  constructor(path = process.platform === "win32" ? "nvcuda.dll" : "libcuda.so.1") {
    this.koffi = createRequire(typeof __filename === "string" ? __filename : import.meta.url)("koffi");
    // Calls run on a stack of koffi's own, and the driver's compiler needs a deep one.
    if (this.koffi.config().sync_stack_size !== STACK_BYTES) configureStack(this.koffi);
    this.library = this.koffi.load(path);
  }

  status(name: DriverFunction, ...args: DriverArgument[]): number {
    return this.bind(name)(...args);
  }

  call(name: DriverFunction, ...args: DriverArgument[]): void {
    this.check(this.status(name, ...args));
  }

  /** Calls a function whose first parameter receives a handle, an address or a size, and returns that. */
  create(name: DriverFunction, ...args: DriverArgument[]): bigint {
    const result = new BigUint64Array(1);
    this.call(name, result, ...args);
    return result[0];
  }

  /** Calls on another thread, and then `done` from the event loop. */
  callInBackground(name: DriverFunction, handle: bigint, done: () => void): void {
    this.bind(name).async(handle, done);
  }

  /** The array's host address, which is valid for as long as the array lives. */
  addressOf(array: ArrayBufferView): bigint {
    return this.koffi.address(array);
  }

  check(status: number, detail = ""): void {
    if (status !== 0) throw new DeviceError(this.explain(status) + detail);
  }

  explain(status: number): string {
    const pointer = new BigUint64Array(1);
    const name =
      this.status("cuGetErrorName", status, pointer) === 0 ? this.koffi.decode(pointer, "const char *") : status;
    return `${EXPLANATIONS[status] ?? "the GPU's driver failed"} (${name})`;
  }

  private bind(name: DriverFunction): Bound {
    let bound = this.bound.get(name);
    if (!bound) {
      const types = [...FUNCTIONS[name]].map((code) => (code === "*" ? "void *" : code === "i" ? "int" : "uint64_t"));
      bound = this.library.func(name, "int", types);
      this.bound.set(name, bound);
    }
    return bound;
  }
}

const STACK_BYTES = 16 << 20;

function configureStack(koffi: Koffi): void {
  try {
    koffi.config({ sync_stack_size: STACK_BYTES });
  } catch {
    // The program has already used koffi for itself, and its settings are then fixed.
  }
}
