// The host's reads and writes of program-scope variables by name, which DPC++ uses for `device_global`. WebAssembly's
// variables are out of their reach, so cl_intel_global_variable_access is not advertised.

import * as CL from "../../runtime/constants.ts";
import type { MemoryRange } from "../../runtime/device.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import { type Box, BufferObject, rangeOf, Storage } from "../../runtime/memory/memory.ts";
import type { Context } from "../../runtime/objects/context.ts";
import { checkSameContext, invalidValue, required } from "../checks.ts";
import { type Blocking, ClError, type Handle } from "../convention.ts";
import { programs, queues } from "../handles.ts";
import { enqueueAndWait, NO_WORK, submission, type WaitList } from "../queues/enqueue.ts";
import { withRange } from "./pointer-commands.ts";

function transfer(kind: "read" | "write", type: number) {
  return (
    queueHandle: Handle,
    programHandle: Handle,
    variableName: string | null,
    blocking: boolean,
    sizeBytes: number,
    offsetBytes: number,
    pointer: HostMemory | null,
    waitList: WaitList,
    event: Handle,
  ): Blocking<void> => {
    const queue = queues.resolve(queueHandle);
    const submitted = submission(queue, type, waitList, event);
    const program = programs.resolve(programHandle);
    checkSameContext(program, queue.context, "program");
    const executable = program.buildFor(queue.device)?.executable;
    if (!executable) throw new ClError(CL.INVALID_PROGRAM_EXECUTABLE, "program is not built for the queue's device");

    const name = required(variableName, "name");
    const { variables } = executable.compiled.module;
    const variable = variables.find((each) => each.space === "global" && (each.hostName ?? each.name) === name);
    if (!variable) throw new ClError(CL.INVALID_ARG_VALUE, `program has no global variable '${name}'`);
    if (offsetBytes + sizeBytes > variable.sizeBytes) {
      throw invalidValue(`${sizeBytes} bytes at offset ${offsetBytes} run past the ${variable.sizeBytes} of '${name}'`);
    }
    const host = required(pointer, "ptr");
    if (sizeBytes === 0) return enqueueAndWait<void>(submitted, NO_WORK, blocking, undefined);
    const start = (box: Box): Blocking<void> => {
      executable.retain();
      box.memory.whenDestroyed(() => executable.release());
      return enqueueAndWait<void>(submitted, { kind, box, host }, blocking, undefined);
    };
    const { context } = queue;
    const onGpu = executable.rangeOf(variable);
    if (onGpu) return withBufferOn(context, onGpu, (buffer) => start(rangeOf(buffer, offsetBytes, sizeBytes)));
    const address = context.hasSystemSvm ? executable.addressOf(variable) : undefined;
    if (address === undefined) {
      throw new ClError(
        CL.INVALID_OPERATION,
        "the host cannot reach the CPU's variables in WebAssembly, in the debugger or in a context with a GPU",
      );
    }
    return withRange(context, address + BigInt(offsetBytes), sizeBytes, "name", start);
  };
}

/** The buffer is valid only until `use` returns, and never frees the memory. */
function withBufferOn<T>(context: Context, range: MemoryRange, use: (buffer: BufferObject) => T): T {
  const storage = new Storage(range.allocation);
  storage.owners++;
  const buffer = new BufferObject(context, { storage, offsetBytes: range.offsetBytes }, range.sizeBytes, {});
  try {
    return use(buffer);
  } finally {
    buffer.release();
  }
}

export const clEnqueueReadGlobalVariableINTEL = transfer("read", CL.COMMAND_READ_GLOBAL_VARIABLE_INTEL);
export const clEnqueueWriteGlobalVariableINTEL = transfer("write", CL.COMMAND_WRITE_GLOBAL_VARIABLE_INTEL);
