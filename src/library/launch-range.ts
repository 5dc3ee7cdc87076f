// Checks the sizes of a run against what the kernel and the device allow.

import type { CompiledProgram } from "../compiler/program/program.ts";
import type { KernelSignature, Triple } from "../ir/core/kernel.ts";
import { volume } from "../ir/core/kernel.ts";
import type { DeviceInfo } from "../runtime/device.ts";
import type { Kernel, NdRange } from "../runtime/objects/kernel.ts";
import type { PlatformDevice } from "../runtime/objects/platform.ts";
import { defined } from "../support/assert.ts";
import type { RunOptions } from "./types.ts";
import { checkCount, checkKeys } from "./validation.ts";

/** A global size of 0 is allowed; the caller then launches nothing. */
export function rangeFor(
  options: RunOptions,
  { name, requiredWorkGroupSize: required }: KernelSignature,
  { uniformWorkGroups }: CompiledProgram,
  { target }: DeviceInfo,
): NdRange {
  checkKeys("the options of run()", options, ["globalSize", "localSize", "globalOffset", "signal"]);
  const workDim = [options.globalSize].flat().length;
  if (workDim < 1 || workDim > 3) throw new RangeError(`globalSize has ${workDim} dimensions, but must have 1 to 3`);
  const read = (key: Exclude<keyof RunOptions, "signal">, min: number, padding: number): Triple => {
    const sizes = [options[key]].flat().map((size) => checkCount(key, size, min));
    if (sizes.length !== workDim) throw new RangeError(`${key} must have as many dimensions as globalSize`);
    return [sizes[0], sizes[1] ?? padding, sizes[2] ?? padding];
  };
  const globalSize = read("globalSize", 0, 1);
  const [x, y, z] = options.globalOffset === undefined ? [0, 0, 0] : read("globalOffset", 0, 0);
  const localSize = options.localSize === undefined ? required : read("localSize", 1, 1);

  if (volume(globalSize) > Number.MAX_SAFE_INTEGER) throw new RangeError("globalSize has 2^53 work-items or more");
  if (localSize) {
    const show = (size: Triple) => `[${size.join(", ")}]`;
    if (required?.some((size, dimension) => size !== localSize[dimension])) {
      throw new RangeError(`localSize is ${show(localSize)}, but kernel '${name}' requires ${show(required)}`);
    }
    if (volume(localSize) > target.maxWorkGroupSize) {
      throw new RangeError(
        `localSize has ${volume(localSize)} work-items, but the limit is ${target.maxWorkGroupSize}`,
      );
    }
    if (uniformWorkGroups && globalSize.some((size, dimension) => size % localSize[dimension] !== 0)) {
      const problem = `localSize ${show(localSize)} does not divide globalSize ${show(globalSize)}`;
      throw new RangeError(`${problem}; only -cl-std=CL2.0 and CL3.0 allow that`);
    }
  }
  return { workDim, globalSize, globalOffset: [BigInt(x), BigInt(y), BigInt(z)], localSize };
}

export function checkLocalMemory(kernel: Kernel, device: PlatformDevice): void {
  const needed = defined(kernel.loadedOn(device)).code.localMemoryBytes + kernel.localArgumentBytes;
  const limit = device.info.localMemoryBytes;
  if (needed > limit) {
    throw new RangeError(
      `kernel '${kernel.signature.name}' needs ${needed} bytes of local memory; the limit is ${limit}`,
    );
  }
}
