// Native kernels: functions of the host program that run in a queue's order. They can use a CPU
// device's buffers in place, since the host has that memory mapped.

import * as CL from "../../runtime/constants.ts";
import { checkSameContext, counted, invalidValue, required } from "../checks.ts";
import { type Callback, ClError, type Counted, type Handle, type Sizes } from "../convention.ts";
import { buffers, queues } from "../handles.ts";
import { enqueue, submission, type WaitList } from "./enqueue.ts";

const POINTER_BYTES = 8;

export function clEnqueueNativeKernel(
  queueHandle: Handle,
  userFunction: Callback<[args: Uint8Array]> | null,
  args: Uint8Array | null,
  sizeBytes: number,
  memoryList: Counted<Handle>,
  locations: Sizes,
  waitList: WaitList,
  event: Handle,
): void {
  const queue = queues.resolve(queueHandle);
  if (queue.device.info.type !== "cpu") throw new ClError(CL.INVALID_OPERATION, "only a CPU runs native kernels");
  const call = required(userFunction, "user_func");
  if ((args === null) !== (sizeBytes === 0)) throw invalidValue("args must be NULL when cb_args is 0, and only then");
  if (args && args.length !== sizeBytes) throw new ClError(CL.OUT_OF_RESOURCES, `cb_args (${sizeBytes}) is too large`);
  const handles = counted(memoryList, "mem_list");
  if ((locations === null) !== (handles.length === 0)) {
    throw invalidValue("args_mem_loc must be NULL when num_mem_objects is 0, and only then");
  }

  const block = new Uint8Array(args ?? []);
  const objects = (locations ?? []).map((offset, index) => {
    const buffer = buffers.resolve(handles[index], "an object in mem_list");
    checkSameContext(buffer, queue.context, "an object in mem_list");
    if (offset < 0 || offset + POINTER_BYTES > sizeBytes) throw invalidValue(`args_mem_loc[${index}] is not in args`);
    const address = buffer.storage.allocation.address + BigInt(buffer.offsetBytes);
    new DataView(block.buffer).setBigUint64(offset, address, true);
    return buffer;
  });
  const run = (done: () => void): void => call(block, done);
  enqueue(submission(queue, CL.COMMAND_NATIVE_KERNEL, waitList, event), { kind: "call", objects, run });
}
