// Creating, building, compiling and linking programs. Each is done by the time its call returns.

import { specialisationSizes } from "../../frontend/spirv/constants.ts";
import { MAX_MODULE_BYTES } from "../../frontend/spirv/read/binary.ts";
import { SpirvError } from "../../frontend/spirv/read/errors.ts";
import { SpirvModule } from "../../frontend/spirv/read/module.ts";
import * as CL from "../../runtime/constants.ts";
import type { PlatformDevice } from "../../runtime/objects/platform.ts";
import { type BuildStatus, Program, type SourceOptions } from "../../runtime/objects/program.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import {
  checkSameContext,
  checkUserData,
  counted,
  invalidValue,
  nonEmpty,
  required,
  resolveDeviceAmong,
} from "../checks.ts";
import { type Callback, ClError, type Counted, type Handle } from "../convention.ts";
import { api, contexts, programs, publish } from "../handles.ts";

/** What build logs call a source that was given as strings. */
const SOURCE_NAME = "input.cl";

export function clCreateProgramWithSource(contextHandle: Handle, strings: Counted<string | null>): Handle {
  const context = contexts.resolve(contextHandle);
  const parts = nonEmpty(strings, "strings").map((part) => required(part, "an entry of strings"));
  // A length often counts the terminator too.
  const text = parts.map((part) => part.split("\0", 1)[0]).join("");
  return publish(new Program(context, { kind: "source", name: SOURCE_NAME, text }));
}

export function clCreateProgramWithIL(contextHandle: Handle, bytes: Uint8Array | null, length: number): Handle {
  const context = contexts.resolve(contextHandle);
  if (length > MAX_MODULE_BYTES)
    throw invalidValue(`length is ${length}, which exceeds the limit of ${MAX_MODULE_BYTES}`);
  if (length === 0) throw invalidValue("length is 0");
  const il = Uint8Array.from(required(bytes, "il"));
  try {
    return publish(new Program(context, { kind: "il", il, constantSizes: specialisationSizes(new SpirvModule(il)) }));
  } catch (error) {
    throw error instanceof SpirvError ? invalidValue(error.message) : error;
  }
}

export function clSetProgramSpecializationConstant(
  handle: Handle,
  id: number,
  sizeBytes: number,
  value: Uint8Array | null,
): void {
  const program = programs.resolve(handle);
  if (program.origin.kind !== "il") throw new ClError(CL.INVALID_PROGRAM, "program was not made from SPIR-V");
  const expected = program.origin.constantSizes.get(id);
  if (expected === undefined) throw new ClError(CL.INVALID_SPEC_ID, `the module has no specialisation constant ${id}`);
  if (sizeBytes !== expected) throw invalidValue(`spec_size is ${sizeBytes}, but constant ${id} has ${expected} bytes`);
  const bits = required(value, "spec_value").reduceRight((high, byte) => (high << 8n) | BigInt(byte), 0n);
  program.specialisation.set(id, bits);
}

export function clCreateProgramWithBinary(
  contextHandle: Handle,
  deviceList: Counted<Handle>,
  binaryList: Counted<Uint8Array | null>,
): Handle {
  const context = contexts.resolve(contextHandle);
  const devices = nonEmpty(deviceList, "device_list").map((handle) =>
    resolveDeviceAmong(handle, context.devices, "context"),
  );
  const binaries = nonEmpty(binaryList, "binaries or lengths");
  const program = new Program(context, { kind: "binary" }, [...new Set(devices)]);
  const statuses = binaries.map((bytes, index) => {
    if (!bytes?.length) return CL.INVALID_VALUE;
    return program.loadBinary(devices[index], bytes, readFile) ? CL.SUCCESS : CL.INVALID_BINARY;
  });
  if (statuses.every((status) => status === CL.SUCCESS)) return publish(program);
  program.release();
  const error = statuses.includes(CL.INVALID_VALUE)
    ? invalidValue("an entry of binaries is NULL, or its length is 0")
    : new ClError(CL.INVALID_BINARY, "a binary is damaged, or was not made by this version of Cleat");
  error.binaryStatus = statuses;
  throw error;
}

export function clCreateProgramWithBuiltInKernels(
  contextHandle: Handle,
  deviceList: Counted<Handle>,
  names: string | null,
): Handle {
  const context = contexts.resolve(contextHandle);
  for (const handle of nonEmpty(deviceList, "device_list")) resolveDeviceAmong(handle, context.devices, "context");
  throw invalidValue(`kernel_names is '${required(names, "kernel_names")}', but no device has built-in kernels`);
}

export function clRetainProgram(handle: Handle): void {
  programs.retain(handle);
}

export function clReleaseProgram(handle: Handle): void {
  programs.release(handle);
}

export function clBuildProgram(
  handle: Handle,
  deviceList: Counted<Handle>,
  options: string | null,
  notify: Callback<[Handle]> | null,
  hasUserData: boolean,
): void {
  const program = programs.resolve(handle);
  const devices = resolveDevices(deviceList, program.devices, "program");
  checkUserData(notify, hasUserData);
  checkNoKernels(program);
  if (program.origin.kind === "link") throw new ClError(CL.INVALID_OPERATION, "program was made by clLinkProgram");
  const status = program.build(sourceOptions(options), devices);
  const error = errorOf(program, devices, status, CL.INVALID_BUILD_OPTIONS, CL.BUILD_PROGRAM_FAILURE);
  if (status !== "invalid-options") announce(program, notify);
  if (error) throw error;
}

export function clCompileProgram(
  handle: Handle,
  deviceList: Counted<Handle>,
  options: string | null,
  headerList: Counted<Handle>,
  nameList: Counted<string | null>,
  notify: Callback<[Handle]> | null,
  hasUserData: boolean,
): void {
  const program = programs.resolve(handle);
  const devices = resolveDevices(deviceList, program.devices, "program");
  const headers = resolveHeaders(program, headerList, nameList);
  checkUserData(notify, hasUserData);
  checkNoKernels(program);
  if (program.origin.kind !== "il") sourceOf(program, "program");
  const status = program.compile({ ...sourceOptions(options), headers }, devices);
  const error = errorOf(program, devices, status, CL.INVALID_COMPILER_OPTIONS, CL.COMPILE_PROGRAM_FAILURE);
  if (status !== "invalid-options") announce(program, notify);
  if (error) throw error;
}

export function clLinkProgram(
  contextHandle: Handle,
  deviceList: Counted<Handle>,
  options: string | null,
  inputList: Counted<Handle>,
  notify: Callback<[Handle]> | null,
  hasUserData: boolean,
): Handle {
  const context = contexts.resolve(contextHandle);
  const devices = resolveDevices(deviceList, context.devices, "context");
  const parameter = "a program in input_programs";
  const inputs = nonEmpty(inputList, "input_programs").map((handle) => programs.resolve(handle, parameter));
  for (const input of inputs) checkSameContext(input, context, parameter);
  checkUserData(notify, hasUserData);
  const linkable = devices.filter((device) => canLink(inputs, device));
  if (linkable.length === 0) throw new ClError(CL.INVALID_OPERATION, "no input is a compiled object or a library");

  const program = new Program(context, { kind: "link" }, devices);
  const status = program.link(inputs, options ?? "", linkable);
  const error = errorOf(program, linkable, status, CL.INVALID_LINKER_OPTIONS, CL.LINK_PROGRAM_FAILURE);
  if (error && status !== "failed") {
    program.release();
    throw error;
  }
  const handle = publish(program);
  announce(program, notify);
  if (!error) return handle;
  error.handle = handle;
  throw error;
}

/** For each device, either all of the inputs have something to link or none has. */
function canLink(inputs: readonly Program[], device: PlatformDevice): boolean {
  const ready = inputs.filter((input) => (input.buildFor(device)?.compiled?.kind ?? "executable") !== "executable");
  if (ready.length > 0 && ready.length < inputs.length) {
    throw new ClError(CL.INVALID_OPERATION, "a program in input_programs is not a compiled object or a library");
  }
  return ready.length > 0;
}

/** An empty list means all of them. */
function resolveDevices(
  list: Counted<Handle>,
  all: readonly PlatformDevice[],
  owner: string,
): readonly PlatformDevice[] {
  const handles = counted(list, "device_list");
  return handles.length === 0 ? all : [...new Set(handles)].map((handle) => resolveDeviceAmong(handle, all, owner));
}

function resolveHeaders(
  program: Program,
  headerList: Counted<Handle>,
  nameList: Counted<string | null>,
): Map<string, string> {
  const names = counted(nameList, "header_include_names");
  const parameter = "a program in input_headers";
  const headers = new Map<string, string>();
  for (const [index, handle] of counted(headerList, "input_headers").entries()) {
    const header = programs.resolve(handle, parameter);
    checkSameContext(header, program.context, parameter);
    const name = required(names[index], "an entry of header_include_names");
    if (!headers.has(name)) headers.set(name, sourceOf(header, parameter));
  }
  return headers;
}

function sourceOf({ origin }: Program, parameter: string): string {
  if (origin.kind !== "source") throw new ClError(CL.INVALID_OPERATION, `${parameter} has no source`);
  return origin.text;
}

function sourceOptions(options: string | null): SourceOptions {
  return { options: options ?? "", readFile };
}

function readFile(path: string): string | undefined {
  return api().boundary.readFile(path);
}

function checkNoKernels(program: Program): void {
  if (program.kernelCount > 0) throw new ClError(CL.INVALID_OPERATION, "program still has kernel objects");
}

function announce(program: Program, notify: Callback<[Handle]> | null): void {
  notify?.(program.retain().handle, () => program.release());
}

function errorOf(
  program: Program,
  devices: readonly PlatformDevice[],
  status: BuildStatus,
  badOptionsCode: number,
  failureCode: number,
): ClError | undefined {
  if (status === "built") return undefined;
  const codes = {
    failed: failureCode,
    "invalid-options": badOptionsCode,
    "invalid-binary": CL.INVALID_BINARY,
    "out-of-memory": CL.OUT_OF_RESOURCES,
  };
  const diagnostics: Diagnostic[] = devices.flatMap((device) => program.buildFor(device)?.diagnostics ?? []);
  return new ClError(codes[status], diagnostics.find(({ severity }) => severity === "error")?.message ?? status);
}
