// The TypeScript API: what `import ... from "cleat-opencl"` gives. docs/library.md is its manual.

import { LibraryDevice } from "./device.ts";
import type { CompileOptions, Device, DeviceOptions, Program } from "./types.ts";

export { BuildError } from "./build-error.ts";
export type {
  Argument,
  CheckOptions,
  CompileOptions,
  Device,
  DeviceBuffer,
  DeviceImage,
  DeviceOptions,
  Diagnostic,
  Finding,
  ImageOptions,
  Program,
  RunOptions,
  RunResult,
  Sampler,
  TypedArray,
} from "./types.ts";

let defaultDevice: LibraryDevice | undefined;

/** Builds OpenCL C source for a device that the whole process shares. Rejects with a `BuildError`. */
export async function compile(source: string, options?: CompileOptions): Promise<Program> {
  if (!defaultDevice || defaultDevice.isDisposed) defaultDevice = new LibraryDevice({});
  return defaultDevice.compile(source, options);
}

/** A device with its own settings, memory and threads. */
export async function openDevice(options: DeviceOptions = {}): Promise<Device> {
  return new LibraryDevice(options);
}
