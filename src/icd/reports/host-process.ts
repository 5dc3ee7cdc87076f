// What the checker knows of the host's process: its stacks, and its end. The library sends both with requests
// that are not OpenCL calls; see native/icd/host-stack.c and native/icd/exit-hook.c.

import { hasActiveCommands } from "../../runtime/commands/progress.ts";
import { OPCODE } from "../protocol.ts";
import type { Call } from "../server/calls/call.ts";
import type { Request } from "../server/calls/request.ts";
import type { RawFrame } from "../sources/host-frames.ts";

/** A kernel may be waiting for a store that the host will now never make, so the wait has to end. */
const MAX_WAIT_MILLISECONDS = 20_000;

class HostProcess {
  /** Of the call that is being served, or 0. */
  stackHash = 0;
  /** Whether launches that are still running when the host exits get to finish. */
  finishesLaunches = false;
  /** Is called as the host exits. A result above 0 replaces the host's exit status. */
  beforeExit: () => number = () => 0;
  private readonly stacks = new Map<number, readonly RawFrame[]>();
  private pid: number | undefined;

  get stack(): readonly RawFrame[] | undefined {
    return this.stacks.get(this.stackHash);
  }

  kill(): void {
    if (this.pid !== undefined) process.kill(this.pid, "SIGKILL");
  }

  serve(opcode: number, call: Call): void {
    if (opcode === OPCODE.DEFINE_STACK) {
      this.defineStack(call.request);
      call.host.answer(call);
    } else {
      this.finishLaunches(call, call.request.number() !== 0, performance.now() + MAX_WAIT_MILLISECONDS);
    }
  }

  private defineStack(request: Request): void {
    const hash = request.number();
    this.pid = request.number();
    const isPython = request.number() !== 0;
    const text = (): string | undefined => request.string() ?? undefined;
    const readFrame = (): RawFrame =>
      isPython
        ? { file: text(), functionName: text(), line: request.number() }
        : { module: text(), offset: request.number() };
    this.stacks.set(hash, Array.from({ length: request.number() }, readFrame));
  }

  private finishLaunches(call: Call, isExiting: boolean, deadline: number): void {
    if (this.finishesLaunches && hasActiveCommands() && performance.now() < deadline) {
      setTimeout(() => this.finishLaunches(call, isExiting, deadline), 1);
      return;
    }
    if (isExiting) call.status = this.beforeExit();
    call.host.answer(call);
  }
}

/** A server has one host. */
export const hostProcess = new HostProcess();
