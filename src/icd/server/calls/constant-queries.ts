// The queries whose answers never change, and are the same for all objects of a class, so that the library may give
// them by itself. SYCL and other wrappers ask some of them at every launch, and a call that reaches the server stops
// launches from being replayed.

import * as CL from "../../../runtime/constants.ts";

const CONSTANT: ReadonlySet<number> = new Set([
  CL.CONTEXT_DEVICES,
  CL.CONTEXT_NUM_DEVICES,
  CL.QUEUE_CONTEXT,
  CL.QUEUE_DEVICE,
  CL.QUEUE_PROPERTIES,
  CL.KERNEL_CONTEXT,
  CL.KERNEL_PROGRAM,
  CL.KERNEL_NUM_ARGS,
  CL.KERNEL_WORK_GROUP_SIZE,
  CL.KERNEL_COMPILE_WORK_GROUP_SIZE,
  CL.KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
]);

export function isConstantQuery(functionName: string, query: number): boolean {
  return functionName === "clGetDeviceInfo" ? query !== CL.DEVICE_REFERENCE_COUNT : CONSTANT.has(query);
}
