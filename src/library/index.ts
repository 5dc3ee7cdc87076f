// The TypeScript API: what `import ... from "cleat-opencl"` gives. docs/reference/library.md is its manual.

import { LibraryDevice } from "./device.ts";
import type { CompileOptions, Device, DeviceOptions, Program } from "./types.ts";
import { refuseExtra } from "./validation.ts";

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
  FindingKind,
  ImageOptions,
  Program,
  RunOptions,
  RunResult,
  Sampler,
  TypedArray,
} from "./types.ts";

let defaultDevice: LibraryDevice | undefined;

/** Builds OpenCL C source for a device that the whole process shares. Rejects with a `BuildError`. */
export async function compile(source: string, options?: CompileOptions, ...extra: never[]): Promise<Program> {
  refuseExtra("compile(source, options)", extra);
  if (!defaultDevice || defaultDevice.isDisposed) defaultDevice = new LibraryDevice({});
  return defaultDevice.compile(source, options);
}

/** A device with its own settings, memory and threads. */
export async function openDevice(options: DeviceOptions = {}, ...extra: never[]): Promise<Device> {
  refuseExtra("openDevice(options)", extra);
  return new LibraryDevice(options);
}
