// Creating kernel objects and setting their arguments.

import { findImageFormat } from "../../builtins/image/formats.ts";
import { parseBuildOptions } from "../../compiler/program/build-options.ts";
import { isSourceUnit } from "../../compiler/program/program.ts";
import type { ImageKind, KernelParam, KernelSignature } from "../../ir/core/kernel.ts";
import * as CL from "../../runtime/constants.ts";
import type { LaunchArgument } from "../../runtime/device.ts";
import type { ImageObject } from "../../runtime/objects/image.ts";
import { Kernel } from "../../runtime/objects/kernel.ts";
import type { Program } from "../../runtime/objects/program.ts";
import { unreachable } from "../../support/assert.ts";
import { checkSameContext, invalidValue, required } from "../checks.ts";
import { ClError, type Handle, type ListRequest } from "../convention.ts";
import { buffers, hex, images, kernels, programs, publish, samplers } from "../handles.ts";

const POINTER_BYTES = 8;
const NULL_POINTER: LaunchArgument = { kind: "buffer" };

export const IMAGE_TYPES: Readonly<Record<ImageKind, number>> = {
  "1d": CL.MEM_OBJECT_IMAGE1D,
  "1d_array": CL.MEM_OBJECT_IMAGE1D_ARRAY,
  "1d_buffer": CL.MEM_OBJECT_IMAGE1D_BUFFER,
  "2d": CL.MEM_OBJECT_IMAGE2D,
  "2d_array": CL.MEM_OBJECT_IMAGE2D_ARRAY,
  "2d_depth": CL.MEM_OBJECT_IMAGE2D,
  "2d_array_depth": CL.MEM_OBJECT_IMAGE2D_ARRAY,
  "3d": CL.MEM_OBJECT_IMAGE3D,
};

export function clCreateKernel(programHandle: Handle, kernelName: string | null): Handle {
  const program = resolveBuiltProgram(programHandle);
  const name = required(kernelName, "kernel_name");
  const signature = commonSignature(program, name);
  if (signature) return publish(new Kernel(program, signature));
  if (program.kernelNames.includes(name)) {
    throw new ClError(CL.INVALID_KERNEL_DEFINITION, `kernel '${name}' differs between the program's devices`);
  }
  throw new ClError(
    CL.INVALID_KERNEL_NAME,
    `program has no kernel '${name}'; it has: ${program.kernelNames.join(", ")}`,
  );
}

export function clCreateKernelsInProgram(programHandle: Handle, request: ListRequest): Handle[] {
  const program = resolveBuiltProgram(programHandle);
  const signatures = program.kernelNames.flatMap((name) => commonSignature(program, name) ?? []);
  if (!request.hasArray) return signatures.map(() => 0);
  if (request.capacity < signatures.length) {
    throw invalidValue(`num_kernels is ${request.capacity}, but program has ${signatures.length} kernels`);
  }
  return signatures.map((signature) => publish(new Kernel(program, signature)));
}

function resolveBuiltProgram(handle: Handle): Program {
  const program = programs.resolve(handle);
  if (program.executables.length === 0) throw new ClError(CL.INVALID_PROGRAM_EXECUTABLE, "program has not been built");
  return program;
}

/** Undefined unless every device that the program is built for has the kernel, with the same parameters. */
function commonSignature(program: Program, name: string): KernelSignature | undefined {
  const [first, ...others] = program.executables.map((executable) => executable.signatures.get(name));
  const describeParams = (signature?: KernelSignature): string | undefined =>
    signature?.params.map((param) => `${param.kind} ${param.typeName}`).join();
  return others.every((other) => describeParams(other) === describeParams(first)) ? first : undefined;
}

export function clCloneKernel(handle: Handle): Handle {
  return publish(kernels.resolve(handle, "source_kernel").clone());
}

export function clRetainKernel(handle: Handle): void {
  kernels.retain(handle);
}

export function clReleaseKernel(handle: Handle): void {
  kernels.release(handle);
}

export function clSetKernelArg(handle: Handle, index: number, sizeBytes: number, value: Uint8Array | null): void {
  const kernel = kernels.resolve(handle);
  const param = resolveParam(kernel, index);
  try {
    setArgument(kernel, index, sizeBytes, value);
  } catch (error) {
    if (error instanceof ClError) error.message = `${describe(kernel, index, param)}: ${error.message}`;
    throw error;
  }
}

function setArgument(kernel: Kernel, index: number, sizeBytes: number, value: Uint8Array | null): void {
  const param = kernel.signature.params[index];
  const { context } = kernel.program;
  switch (param.kind) {
    case "value":
      checkArgumentSize(sizeBytes, param.sizeBytes);
      if (!value) throw new ClError(CL.INVALID_ARG_VALUE, "arg_value is NULL");
      kernel.setValue(index, value);
      break;
    case "local":
      if (value) throw new ClError(CL.INVALID_ARG_VALUE, "arg_value must be NULL for local memory");
      if (sizeBytes === 0 && isBeforeVersion31(kernel.program)) {
        throw new ClError(CL.INVALID_ARG_SIZE, "arg_size is 0, which needs a program built with -cl-std=CL3.1");
      }
      kernel.setArgument(index, { kind: "local", sizeBytes });
      break;
    case "buffer": {
      checkArgumentSize(sizeBytes, POINTER_BYTES);
      const handle = readHandle(value);
      if (handle === 0) {
        kernel.setArgument(index, NULL_POINTER);
        break;
      }
      const buffer = buffers.resolve(handle, "*arg_value");
      checkSameContext(buffer, context, "the buffer");
      kernel.setMemory(index, buffer);
      break;
    }
    case "image": {
      checkArgumentSize(sizeBytes, POINTER_BYTES);
      const image = images.resolve(readHandle(value), "*arg_value");
      checkSameContext(image, context, "the image");
      checkImageArgument(param, image);
      kernel.setMemory(index, image);
      break;
    }
    case "sampler": {
      checkArgumentSize(sizeBytes, POINTER_BYTES);
      const sampler = samplers.resolve(readHandle(value), "*arg_value");
      checkSameContext(sampler, context, "the sampler");
      kernel.setArgument(index, sampler.argument);
      break;
    }
    default:
      unreachable(param);
  }
}

/** OpenCL 3.1 lets local memory have no bytes. A program in an earlier language keeps the error that it always got. */
function isBeforeVersion31({ executables }: Program): boolean {
  return executables[0].compiled.units.every((unit) => {
    const parsed = parseBuildOptions(unit.options, "compile");
    return isSourceUnit(unit) && parsed.valid && parsed.options.language.version < 310;
  });
}

function resolveParam({ signature }: Kernel, index: number): KernelParam {
  if (index < signature.params.length) return signature.params[index];
  const reason = `arg_index is ${index}, but kernel '${signature.name}' has ${signature.params.length} arguments`;
  throw new ClError(CL.INVALID_ARG_INDEX, reason);
}

function describe(kernel: Kernel, index: number, param: KernelParam): string {
  return `argument ${index} (${param.typeName} ${param.name}) of kernel '${kernel.signature.name}'`;
}

function checkArgumentSize(sizeBytes: number, expected: number): void {
  if (sizeBytes !== expected)
    throw new ClError(CL.INVALID_ARG_SIZE, `arg_size is ${sizeBytes}, but must be ${expected}`);
}

/** NULL counts as a pointer to NULL. It reads byte by byte, since a view would cost more than the rest of the call. */
function readHandle(bytes: Uint8Array | null): Handle {
  if (!bytes) return 0;
  let handle = 0;
  for (let index = POINTER_BYTES - 1; index >= 0; index--) handle = handle * 256 + bytes[index];
  return handle;
}

function checkImageArgument(param: KernelParam & { kind: "image" }, image: ImageObject): void {
  if (image.type !== IMAGE_TYPES[param.image]) throw new ClError(CL.INVALID_MEM_OBJECT, "the image is of another type");
  if (param.access !== "write_only" && image.flags & CL.MEM_WRITE_ONLY) {
    throw new ClError(CL.INVALID_ARG_VALUE, `it is ${param.access}, but the image is CL_MEM_WRITE_ONLY`);
  }
  if (param.access !== "read_only" && image.flags & CL.MEM_READ_ONLY) {
    throw new ClError(CL.INVALID_ARG_VALUE, `it is ${param.access}, but the image is CL_MEM_READ_ONLY`);
  }
  if (
    param.access !== "read_only" &&
    !findImageFormat(image.layout.channelOrder, image.layout.channelDataType)?.writable
  ) {
    throw new ClError(CL.INVALID_ARG_VALUE, `it is ${param.access}, but kernels cannot write the image's format`);
  }
}

export function clSetKernelArgSVMPointer(handle: Handle, index: number, address: bigint): void {
  const kernel = kernels.resolve(handle);
  setPointer(kernel, index, address, "svm");
}

export function clSetKernelArgMemPointerINTEL(handle: Handle, index: number, address: bigint): void {
  setPointer(kernels.resolve(handle), index, address, "usm");
}

function setPointer(kernel: Kernel, index: number, address: bigint, model: "svm" | "usm"): void {
  const param = resolveParam(kernel, index);
  if (param.kind !== "buffer") {
    throw new ClError(CL.INVALID_ARG_VALUE, `${describe(kernel, index, param)} is not a global or constant pointer`);
  }
  if (address === 0n) {
    kernel.setArgument(index, NULL_POINTER);
    return;
  }
  // As in C, a pointer may be just past the end.
  const { context } = kernel.program;
  const shared = context.sharedMemory.find(address, 0);
  if (shared) kernel.setMemoryAt(index, shared.buffer, shared.offsetBytes);
  else if (model === "usm" && context.memory.refusesSystemUsm) kernel.setArgument(index, { kind: "buffer", address });
  else if (model === "usm" || context.hasSystemSvm) kernel.setSystemPointer(index, address);
  else throw new ClError(CL.INVALID_ARG_VALUE, `arg_value (${hex(address)}) is not in an SVM allocation`);
}

/** Kernels can reach all of their context's SVM and USM whatever is declared here, so it only has to be valid. */
export function clSetKernelExecInfo(handle: Handle, name: number, sizeBytes: number, value: Uint8Array | null): void {
  const { context } = kernels.resolve(handle).program;
  switch (name) {
    case CL.KERNEL_EXEC_INFO_SVM_PTRS:
    case CL.KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      if (sizeBytes % POINTER_BYTES !== 0) throw invalidValue(`param_value_size (${sizeBytes}) is not whole pointers`);
      if (sizeBytes > 0) required(value, "param_value");
      break;
    case CL.KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
      if (readBoolean(sizeBytes, value) && !context.hasSystemSvm) {
        throw new ClError(CL.INVALID_OPERATION, "the context has no fine-grained system SVM");
      }
      break;
    // SYCL sets all three on every kernel, so none is refused for a kind of allocation that the device lacks.
    case CL.KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL.KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL.KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
      readBoolean(sizeBytes, value);
      break;
    default:
      throw invalidValue(`param_name (${hex(name)}) is not a kind of execution information`);
  }
}

function readBoolean(sizeBytes: number, value: Uint8Array | null): boolean {
  if (sizeBytes !== 4) throw invalidValue(`param_value_size (${sizeBytes}) is not that of a cl_bool`);
  return required(value, "param_value").some((byte) => byte !== 0);
}
