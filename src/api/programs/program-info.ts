// Querying programs and their builds.

import type { CompiledProgram } from "../../compiler/program/program.ts";
import * as CL from "../../runtime/constants.ts";
import type { Build, Program } from "../../runtime/objects/program.ts";
import { renderDiagnostics } from "../../support/render.ts";
import { resolveDeviceAmong } from "../checks.ts";
import { ClError, type Handle } from "../convention.ts";
import { programs } from "../handles.ts";
import * as info from "../info.ts";

const BINARY_TYPES = {
  object: CL.PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
  library: CL.PROGRAM_BINARY_TYPE_LIBRARY,
  executable: CL.PROGRAM_BINARY_TYPE_EXECUTABLE,
} as const;

export function clGetProgramInfo(handle: Handle, name: number): Uint8Array {
  const program = programs.resolve(handle);
  switch (name) {
    case CL.PROGRAM_REFERENCE_COUNT:
      return info.referenceCount(program);
    case CL.PROGRAM_CONTEXT:
      return info.handle(program.context);
    case CL.PROGRAM_NUM_DEVICES:
      return info.uint(program.devices.length);
    case CL.PROGRAM_DEVICES:
      return info.handle(...program.devices);
    case CL.PROGRAM_SOURCE:
      return info.text(program.origin.kind === "source" ? program.origin.text : "");
    case CL.PROGRAM_IL:
      return program.origin.kind === "il" ? program.origin.il : new Uint8Array();
    case CL.PROGRAM_BINARY_SIZES:
      return info.ulong(...getProgramBinaries(handle).map((binary) => binary.length));
    case CL.PROGRAM_NUM_KERNELS:
      return info.ulong(kernelNames(program).length);
    case CL.PROGRAM_KERNEL_NAMES:
      return info.text(kernelNames(program).join(";"));
    case CL.PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL.PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      checkExecutable(program);
      return info.bool(false);
    default:
      throw info.unknownQuery(name);
  }
}

/** CL_PROGRAM_BINARIES: one for each of the program's devices, empty where there is none. */
export function getProgramBinaries(handle: Handle): Uint8Array[] {
  const program = programs.resolve(handle);
  return program.devices.map((device) => program.binaryFor(device));
}

function checkExecutable(program: Program): void {
  if (program.executables.length === 0) throw new ClError(CL.INVALID_PROGRAM_EXECUTABLE, "program has not been built");
}

function kernelNames(program: Program): string[] {
  checkExecutable(program);
  return program.kernelNames;
}

export function clGetProgramBuildInfo(handle: Handle, device: Handle, name: number): Uint8Array {
  const program = programs.resolve(handle);
  const build = program.buildFor(resolveDeviceAmong(device, program.devices, "program"));
  switch (name) {
    case CL.PROGRAM_BUILD_STATUS:
      return info.uint(buildStatus(build));
    case CL.PROGRAM_BUILD_OPTIONS:
      return info.text(build?.options ?? "");
    case CL.PROGRAM_BUILD_LOG:
      return info.text(renderDiagnostics(build?.diagnostics ?? []));
    case CL.PROGRAM_BINARY_TYPE:
      return info.uint(build?.compiled ? BINARY_TYPES[build.compiled.kind] : CL.PROGRAM_BINARY_TYPE_NONE);
    case CL.PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return info.ulong(globalVariableBytes(build?.compiled));
    default:
      throw info.unknownQuery(name);
  }
}

function buildStatus(build: Build | undefined): number {
  if (build?.status === undefined) return CL.BUILD_NONE;
  return build.status === "built" ? CL.BUILD_SUCCESS : CL.BUILD_ERROR;
}

function globalVariableBytes(compiled: CompiledProgram | undefined): number {
  const variables = compiled?.module.variables.filter((variable) => variable.space === "global") ?? [];
  return variables.reduce((total, variable) => total + variable.sizeBytes, 0);
}
