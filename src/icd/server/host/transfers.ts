// Copies and fills memory in the host program, by asking one of its threads to. That is the caller, if it would
// otherwise only wait or there is little to do; else the library's own thread. Idle workers of the thread pool help
// either. Transfers stay in order: one thread's must be done before another thread is given any.

import type { Triple } from "../../../ir/core/kernel.ts";
import type { HostMemory, Transfer } from "../../../runtime/memory/host-memory.ts";
import type { CopyEngine, Pitched } from "../../../runtime/memory/segment.ts";
import { ACTION } from "../../protocol.ts";
import type { Call } from "../calls/call.ts";
import type { HostThread } from "./host-thread.ts";

/** Copying this much takes about as long as waking another thread. */
const SMALL_COPY_BYTES = 64 * 1024;

/** Offsets are addresses. */
interface Action {
  readonly code: number;
  readonly region: Triple;
  readonly target: Pitched;
  readonly source: Pitched | Uint8Array;
}

interface Waiting extends Action {
  /** The call that asked for it, if that is known. It may have returned long ago. */
  readonly call: Call | undefined;
  readonly done: () => void;
}

export class Transfers implements CopyEngine {
  private readonly transferThread: HostThread;
  private readonly changed: () => void;
  private readonly currentCall: () => Call | undefined;
  private readonly waiting: Waiting[] = [];
  private copier: HostThread | undefined;
  private copiesInFlight = 0;
  /** A peek must not see what a later copy brings. */
  private peeksInFlight = 0;

  /** After `changed`, `dispatch` is due. */
  constructor(transferThread: HostThread, changed: () => void, currentCall: () => Call | undefined) {
    this.transferThread = transferThread;
    this.changed = changed;
    this.currentCall = currentCall;
  }

  copy(region: Triple, target: Pitched, source: Pitched, done: () => void): void {
    this.add({ code: ACTION.COPY, region, target, source, call: this.currentCall(), done });
  }

  fill(region: Triple, target: Pitched, pattern: Uint8Array, done: () => void): void {
    this.add({ code: ACTION.FILL, region, target, source: pattern, call: this.currentCall(), done });
  }

  memoryAt(address: number, call: Call, fromDevice: number = ACTION.COPY): HostMemory {
    const toDevice = ({ region, segment, device, host }: Transfer, code: number): Action => ({
      code,
      region,
      target: movedBy(device, segment.address),
      source: movedBy(host, address),
    });
    return {
      address: BigInt(address),
      copyToDevice: (transfer, done) => this.add({ ...toDevice(transfer, ACTION.COPY), call, done }),
      copyFromDevice: ({ region, segment, device, host }, done) => {
        const [target, source] = [movedBy(host, address), movedBy(device, segment.address)];
        this.add({ code: fromDevice, region, target, source, call, done });
      },
      asWriteBackTarget: () => this.memoryAt(address, call, ACTION.UPDATE),
      peek: (transfer, done) => {
        write(this.transferThread, toDevice(transfer, ACTION.PEEK));
        this.peeksInFlight++;
        call.host.holdAnswersForTransferThread(() => {
          this.peeksInFlight--;
          done();
        });
      },
    };
  }

  dispatch(): void {
    if (this.waiting.length === 0 || this.peeksInFlight > 0) return;
    let count = 0;
    for (const action of this.waiting) {
      const thread = this.threadFor(action);
      if (this.copiesInFlight > 0 && thread !== this.copier) break;
      this.copier = thread;
      this.copiesInFlight++;
      write(thread, action);
      thread.whenDone(() => {
        this.copiesInFlight--;
        action.done();
      });
      count++;
    }
    this.waiting.splice(0, count);
  }

  /** Sends what `dispatch` has given to a thread. */
  flush(): void {
    this.copier?.flush();
  }

  private add(action: Waiting): void {
    this.waiting.push(action);
    this.changed();
  }

  private threadFor({ call, region }: Waiting): HostThread {
    const suitsCaller = call?.blocks || region[0] * region[1] * region[2] <= SMALL_COPY_BYTES;
    return (suitsCaller && call?.thread) || this.transferThread;
  }
}

function movedBy({ offsetBytes, rowPitch, slicePitch }: Pitched, address: number): Pitched {
  return { offsetBytes: address + offsetBytes, rowPitch, slicePitch };
}

function write(thread: HostThread, { code, region, target, source }: Action): void {
  thread.word(code).word(region[0]).word(region[1]).word(region[2]);
  for (const side of [target, source]) {
    if (side instanceof Uint8Array) thread.bytes(side);
    else thread.word(side.offsetBytes).word(side.rowPitch).word(side.slicePitch);
  }
}
