// The entry points that are not in the loader's dispatch table. A program finds them by name.

import { COMMAND_BUFFER_ENTRY_POINTS } from "./command-buffers.ts";
import { alias, type Entry, entry, type Served } from "./entry.ts";
import {
  argumentIndex,
  blocking,
  context,
  createProgramWithIl,
  DISPATCH_TABLE,
  device,
  flags,
  kernel,
  length,
  offset,
  ordering,
  pattern,
  program,
  propertyList,
  queue,
  readInto,
  suggestLocalSize,
  writeFrom,
} from "./entry-points.ts";
import { address, hostMemory, int, query, string, uint } from "./parameters.ts";
import { info, mapped, status } from "./results.ts";

const allocation = [propertyList, length, uint("alignment")] as const;
const pointer = address("const void *", "ptr");
const variableRange = [program, string("name"), blocking, length, offset] as const;
const target = address("void *", "dst_ptr");

// biome-ignore format: a row for each entry point
const EXTENSION_ENTRY_POINTS: readonly Served[] = [
  alias("clGetKernelSuggestedLocalWorkSizeKHR", suggestLocalSize),
  alias("clCreateProgramWithILKHR", createProgramWithIl),

  // cl_intel_unified_shared_memory
  entry("clHostMemAllocINTEL", mapped, [context, ...allocation], "ALLOCATES"),
  entry("clDeviceMemAllocINTEL", mapped, [context, device, ...allocation], "ALLOCATES"),
  entry("clSharedMemAllocINTEL", mapped, [context, device, ...allocation], "ALLOCATES"),
  entry("clMemFreeINTEL", status, [context, address("void *", "ptr")], "FREES"),
  entry("clMemBlockingFreeINTEL", status, [context, address("void *", "ptr")], "FREES"),
  entry("clGetMemAllocInfoINTEL", info, [context, pointer, query]),
  entry("clSetKernelArgMemPointerINTEL", status,
    [kernel, argumentIndex, address("const void *", "arg_value")], "SETS_ARGUMENT"),
  entry("clEnqueueMemFillINTEL", status, [queue, target, ...pattern, length, ...ordering]),
  entry("clEnqueueMemsetINTEL", status, [queue, target, int("value"), length, ...ordering]),
  entry("clEnqueueMemcpyINTEL", status,
    [queue, blocking, hostMemory("void *", "dst_ptr"), hostMemory("const void *", "src_ptr"), length, ...ordering]),
  entry("clEnqueueMigrateMemINTEL", status, [queue, pointer, length, flags, ...ordering]),
  entry("clEnqueueMemAdviseINTEL", status, [queue, pointer, length, uint("advice"), ...ordering]),

  // cl_intel_global_variable_access
  entry("clEnqueueReadGlobalVariableINTEL", status, [queue, ...variableRange, readInto, ...ordering]),
  entry("clEnqueueWriteGlobalVariableINTEL", status, [queue, ...variableRange, writeFrom, ...ordering]),

  ...COMMAND_BUFFER_ENTRY_POINTS,
];

/** A call's opcode is its place here. */
export const ENTRY_POINTS: readonly Entry[] = [...DISPATCH_TABLE, ...EXTENSION_ENTRY_POINTS];

/** What clGetExtensionFunctionAddress finds. */
export const EXTENSION_FUNCTIONS: readonly string[] = [
  "clIcdGetPlatformIDsKHR",
  // Loaders ask for this before they trust the dispatch table.
  "clGetPlatformInfo",
  "clGetKernelSubGroupInfoKHR",
  ...EXTENSION_ENTRY_POINTS.map(({ name }) => name),
];
