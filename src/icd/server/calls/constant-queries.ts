// The queries whose answers never change, which the library may then give by itself. SYCL and other wrappers ask
// some of them at every launch, and a call that reaches the server stops launches from being replayed.

import { kernels, queues } from "../../../api/handles.ts";
import type { Handle } from "../../../api/index.ts";
import * as CL from "../../../runtime/constants.ts";

const OF_QUEUE: readonly number[] = [CL.QUEUE_CONTEXT, CL.QUEUE_DEVICE, CL.QUEUE_PROPERTIES];
const OF_KERNEL: readonly number[] = [
  CL.KERNEL_CONTEXT,
  CL.KERNEL_PROGRAM,
  CL.KERNEL_NUM_ARGS,
  CL.KERNEL_WORK_GROUP_SIZE,
  CL.KERNEL_COMPILE_WORK_GROUP_SIZE,
  CL.KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
];

/** The query has just succeeded. An object that the host has released may lose its handle at any time. */
export function isConstantQuery(handle: Handle, name: number): boolean {
  const kind = OF_QUEUE.includes(name) ? queues : OF_KERNEL.includes(name) ? kernels : undefined;
  return kind !== undefined && kind.resolve(handle).hostReferences > 0;
}
