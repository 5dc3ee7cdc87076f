// One call of an entry point, from its request to its answer.

import type { Handle } from "../../../api/convention.ts";
import type { HostMemory } from "../../../runtime/memory/host-memory.ts";
import { ACTION } from "../../protocol.ts";
import type { HostProgram } from "../host/host-program.ts";
import type { HostThread } from "../host/host-thread.ts";
import type { Request } from "./request.ts";

export class Call {
  readonly host: HostProgram;
  /** Can be read only until the entry point returns. */
  readonly request: Request;
  /** The thread that waits for the answer. A posted call has none, nor has one that has been answered. */
  thread: HostThread | undefined;
  /** The handle that the library allocated for the command's event, or 0. */
  readonly event: Handle;

  readonly outputs: number[] = [];
  /** `param_name`, for a call that asks for information. */
  query = 0;
  directory: string | undefined;
  binaryDestinations: readonly number[] | undefined;

  /** Whether the thread is the library's own, which runs callbacks. */
  isFromCallback = false;
  /** From the request's header. */
  cacheId = 0;
  /** Whether the call waits for commands, so that its thread is free to copy meanwhile. */
  blocks = false;
  status = 0;
  /** What a function returns, if that is not the status. */
  value = 0;

  constructor(host: HostProgram, request: Request, thread: HostThread | undefined, event: Handle) {
    this.host = host;
    this.request = request;
    this.thread = thread;
    this.event = event;
  }

  /** Writes to the host's memory before the call returns, unless `address` is NULL. */
  store(address: number, contents: ArrayBufferView): void {
    if (address !== 0) this.thread?.word(ACTION.STORE).word(address).bytes(contents);
  }

  hostMemory(address: number): HostMemory | null {
    return address === 0 ? null : this.host.transfers.memoryAt(address, this);
  }
}
