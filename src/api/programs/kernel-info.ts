// Querying kernels: their arguments, work-groups and sub-groups.

import type { KernelParam } from "../../ir/core/kernel.ts";
import * as CL from "../../runtime/constants.ts";
import type { LoadedKernel } from "../../runtime/objects/executable.ts";
import type { Kernel } from "../../runtime/objects/kernel.ts";
import type { PlatformDevice } from "../../runtime/objects/platform.ts";
import { invalidValue, required, resolveDeviceAmong } from "../checks.ts";
import { ClError, type Handle } from "../convention.ts";
import { kernels } from "../handles.ts";
import * as info from "../info.ts";
import { MAX_WORK_DIMENSIONS } from "../limits.ts";

const SIZE_T_BYTES = 8;

const ACCESS_QUALIFIERS = {
  read_only: CL.KERNEL_ARG_ACCESS_READ_ONLY,
  write_only: CL.KERNEL_ARG_ACCESS_WRITE_ONLY,
  read_write: CL.KERNEL_ARG_ACCESS_READ_WRITE,
} as const;

const TYPE_QUALIFIERS = {
  const: CL.KERNEL_ARG_TYPE_CONST,
  restrict: CL.KERNEL_ARG_TYPE_RESTRICT,
  volatile: CL.KERNEL_ARG_TYPE_VOLATILE,
} as const;

export function clGetKernelInfo(handle: Handle, name: number): Uint8Array {
  const kernel = kernels.resolve(handle);
  switch (name) {
    case CL.KERNEL_FUNCTION_NAME:
      return info.text(kernel.signature.name);
    case CL.KERNEL_NUM_ARGS:
      return info.uint(kernel.signature.params.length);
    case CL.KERNEL_REFERENCE_COUNT:
      return info.referenceCount(kernel);
    case CL.KERNEL_CONTEXT:
      return info.handle(kernel.program.context);
    case CL.KERNEL_PROGRAM:
      return info.handle(kernel.program);
    case CL.KERNEL_ATTRIBUTES:
      return info.text(kernel.signature.attributes);
    default:
      throw info.unknownQuery(name);
  }
}

export function clGetKernelArgInfo(handle: Handle, index: number, name: number): Uint8Array {
  const { signature, program } = kernels.resolve(handle);
  const param = signature.params.at(index);
  if (!param) {
    throw new ClError(CL.INVALID_ARG_INDEX, `arg_index is ${index}, but the kernel has ${signature.params.length}`);
  }
  const answer = describeParam(param, name);
  if (program.executables.some(({ compiled }) => compiled.keepsArgumentInfo)) return answer;
  throw new ClError(CL.KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was built without -cl-kernel-arg-info");
}

function describeParam(param: KernelParam, name: number): Uint8Array {
  switch (name) {
    case CL.KERNEL_ARG_ADDRESS_QUALIFIER:
      return info.uint(addressQualifier(param));
    case CL.KERNEL_ARG_ACCESS_QUALIFIER:
      return info.uint(param.kind === "image" ? ACCESS_QUALIFIERS[param.access] : CL.KERNEL_ARG_ACCESS_NONE);
    case CL.KERNEL_ARG_TYPE_NAME:
      return info.text(param.typeName);
    case CL.KERNEL_ARG_TYPE_QUALIFIER:
      return info.ulong(typeQualifiers(param));
    case CL.KERNEL_ARG_NAME:
      return info.text(param.name);
    default:
      throw info.unknownQuery(name);
  }
}

function addressQualifier(param: KernelParam): number {
  switch (param.kind) {
    case "buffer":
      return param.space === "constant" ? CL.KERNEL_ARG_ADDRESS_CONSTANT : CL.KERNEL_ARG_ADDRESS_GLOBAL;
    case "image":
      return CL.KERNEL_ARG_ADDRESS_GLOBAL;
    case "local":
      return CL.KERNEL_ARG_ADDRESS_LOCAL;
    case "value":
    case "sampler":
      return CL.KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

/** Only pointers have any, and what is in the constant space is `const`. */
function typeQualifiers(param: KernelParam): number {
  if (param.kind !== "buffer" && param.kind !== "local") return CL.KERNEL_ARG_TYPE_NONE;
  const implied = param.kind === "buffer" && param.space === "constant" ? CL.KERNEL_ARG_TYPE_CONST : 0;
  return param.qualifiers.reduce<number>((bits, qualifier) => bits | TYPE_QUALIFIERS[qualifier], implied);
}

export function clGetKernelWorkGroupInfo(handle: Handle, deviceHandle: Handle, name: number): Uint8Array {
  const kernel = kernels.resolve(handle);
  const { device, code } = resolveDevice(kernel, deviceHandle);
  switch (name) {
    case CL.KERNEL_WORK_GROUP_SIZE:
      return info.ulong(maxGroupSize(kernel, device));
    case CL.KERNEL_COMPILE_WORK_GROUP_SIZE:
      return info.ulong(...(kernel.signature.requiredWorkGroupSize ?? [0, 0, 0]));
    case CL.KERNEL_LOCAL_MEM_SIZE:
      return info.ulong(code.localMemoryBytes + kernel.localArgumentBytes);
    case CL.KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return info.ulong(code.preferredGroupMultiple);
    // Registers are not allocated until a launch.
    case CL.KERNEL_SPILL_MEM_SIZE_INTEL:
      return info.ulong(0);
    case CL.KERNEL_PRIVATE_MEM_SIZE:
      return info.ulong(code.privateMemoryBytes);
    case CL.KERNEL_GLOBAL_WORK_SIZE:
      throw invalidValue("only a built-in kernel has a CL_KERNEL_GLOBAL_WORK_SIZE");
    default:
      throw info.unknownQuery(name);
  }
}

/** The answer to CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT has as many dimensions as `outputBytes` has room for. */
export function clGetKernelSubGroupInfo(
  handle: Handle,
  deviceHandle: Handle,
  name: number,
  inputBytes: number,
  input: Uint8Array | null,
  outputBytes: number,
): Uint8Array {
  const kernel = kernels.resolve(handle);
  const { device } = resolveDevice(kernel, deviceHandle);
  const { requiredSubGroupSize } = kernel.signature;
  const subGroupSize = requiredSubGroupSize ?? device.info.target.subGroupSize;
  const limit = maxGroupSize(kernel, device);
  switch (name) {
    case CL.KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      readSizes(inputBytes, input, MAX_WORK_DIMENSIONS);
      return info.ulong(subGroupSize);
    case CL.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      return info.ulong(Math.ceil(product(readSizes(inputBytes, input, MAX_WORK_DIMENSIONS)) / subGroupSize));
    case CL.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: {
      const items = readSizes(inputBytes, input, 1)[0] * subGroupSize;
      const dimensions = Math.min(Math.floor(outputBytes / SIZE_T_BYTES), MAX_WORK_DIMENSIONS) || MAX_WORK_DIMENSIONS;
      const sizes = (kernel.signature.requiredWorkGroupSize ?? [items, 1, 1]).slice(0, dimensions);
      const isPossible = items > 0 && items <= limit && product(sizes) === items;
      return info.ulong(...sizes.map((size) => (isPossible ? size : 0)));
    }
    case CL.KERNEL_MAX_NUM_SUB_GROUPS:
      return info.ulong(Math.ceil(limit / subGroupSize));
    case CL.KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
      return info.ulong(requiredSubGroupSize ?? 0);
    case CL.KERNEL_COMPILE_NUM_SUB_GROUPS:
      return info.ulong(0);
    default:
      throw info.unknownQuery(name);
  }
}

/** NULL stands for the program's only device. */
function resolveDevice(kernel: Kernel, handle: Handle): { device: PlatformDevice; code: LoadedKernel["code"] } {
  const { devices } = kernel.program;
  if (handle === 0 && devices.length > 1)
    throw new ClError(CL.INVALID_DEVICE, "device is NULL, but kernel has several");
  const device = handle === 0 ? devices[0] : resolveDeviceAmong(handle, devices, "kernel");
  const loaded = kernel.loadedOn(device);
  if (!loaded) throw new ClError(CL.INVALID_DEVICE, "the kernel's program has not been built for device");
  return { device, code: loaded.code };
}

function maxGroupSize({ signature }: Kernel, device: PlatformDevice): number {
  const { maxWorkGroupSize } = device.info.target;
  return Math.min(maxWorkGroupSize, product(signature.requiredWorkGroupSize ?? [maxWorkGroupSize]));
}

function readSizes(sizeBytes: number, bytes: Uint8Array | null, maxCount: number): number[] {
  const count = sizeBytes / SIZE_T_BYTES;
  if (!Number.isInteger(count) || count < 1 || count > maxCount) {
    throw invalidValue(`input_value_size (${sizeBytes}) must be that of 1 to ${maxCount} size_t values`);
  }
  return Array.from(new BigUint64Array(new Uint8Array(required(bytes, "input_value")).buffer), Number);
}

function product(values: readonly number[]): number {
  return values.reduce((total, value) => total * value, 1);
}
