// Moves bytes between the host program's memory and device memory, by asking a host thread to copy.
// That is the caller, if it would otherwise only wait or the copy is small; else the library's own
// thread. A large copy is shared between the two. Copies stay in order: one thread's must be done
// before another thread is given any.

import type { HostMemory, Pitched, Transfer } from "../../runtime/memory/host-memory.ts";
import { ACTION } from "../protocol.ts";
import type { Call } from "./call.ts";
import type { HostThread } from "./host-thread.ts";
import type { SharedMapper } from "./shared-mapper.ts";

/** Copying this much takes about as long as waking another thread. */
const SMALL_COPY_BYTES = 64 * 1024;
/** From here on the bytes are not in one core's caches, and one core cannot draw all that memory can give. */
const LARGE_COPY_BYTES = 8 * 1024 * 1024;

interface Side {
  readonly address: number;
  readonly layout: Pitched;
}

interface Copy {
  readonly region: Transfer["region"];
  readonly to: Side;
  readonly from: Side;
  /** The call that named the host's memory. It may have returned long ago. */
  readonly call: Call;
  readonly done: () => void;
}

export class Transfers {
  private readonly mapper: SharedMapper;
  private readonly mover: HostThread;
  private readonly waiting: Copy[] = [];
  private copier: HostThread | undefined;
  private copiesInFlight = 0;
  /** A peek must not see what a later copy brings. */
  private peeksInFlight = 0;
  private readonly changed: () => void;

  /** After `changed`, `dispatch` is due. */
  constructor(mapper: SharedMapper, mover: HostThread, changed: () => void) {
    this.mapper = mapper;
    this.mover = mover;
    this.changed = changed;
  }

  memoryAt(address: number, call: Call): HostMemory {
    const add = (transfer: Transfer, toDevice: boolean, done: () => void): void => {
      const [device, host] = this.sidesOf(transfer, address);
      const [to, from] = toDevice ? [device, host] : [host, device];
      this.waiting.push({ region: transfer.region, to, from, call, done });
      this.changed();
    };
    return {
      address: BigInt(address),
      copyToDevice: (transfer, done) => add(transfer, true, done),
      copyFromDevice: (transfer, done) => add(transfer, false, done),
      peek: (transfer, done) => {
        writeCopy(this.mover.word(ACTION.PEEK), transfer.region, this.sidesOf(transfer, address));
        this.peeksInFlight++;
        call.host.holdAnswersForMover(() => {
          this.peeksInFlight--;
          done();
        });
      },
    };
  }

  dispatch(): void {
    if (this.waiting.length === 0 || this.peeksInFlight > 0) return;
    let count = 0;
    for (const copy of this.waiting) {
      const thread = this.threadFor(copy);
      if (this.copiesInFlight > 0 && thread !== this.copier) break;
      if (this.copiesInFlight === 0 && thread !== this.mover && isWorthSharing(copy)) {
        this.copier = undefined;
        this.share(copy, thread);
      } else {
        this.copier = thread;
        this.send(copy, thread);
      }
      count++;
    }
    this.waiting.splice(0, count);
    this.copier?.flush();
  }

  private sidesOf({ segment, device, host }: Transfer, address: number): [device: Side, host: Side] {
    return [
      { address: this.mapper.hostAddressOf(segment), layout: device },
      { address, layout: host },
    ];
  }

  private threadFor({ call, region }: Copy): HostThread {
    const suitsCaller = call.blocks || region[0] * region[1] * region[2] <= SMALL_COPY_BYTES;
    return suitsCaller && call.thread ? call.thread : this.mover;
  }

  private share(copy: Copy, caller: HostThread): void {
    const [sizeBytes] = copy.region;
    const half = Math.floor(sizeBytes / 2);
    let unfinished = 2;
    const done = (): void => {
      if (--unfinished === 0) copy.done();
    };
    const later = (side: Side): Side => ({ ...side, address: side.address + half });
    this.send({ ...copy, region: [half, 1, 1], done }, caller);
    this.send(
      { ...copy, region: [sizeBytes - half, 1, 1], to: later(copy.to), from: later(copy.from), done },
      this.mover,
    );
    caller.flush();
  }

  private send({ region, to, from, done }: Copy, thread: HostThread): void {
    writeCopy(thread.word(ACTION.COPY), region, [to, from]);
    this.copiesInFlight++;
    thread.whenDone(() => {
      this.copiesInFlight--;
      done();
    });
  }
}

function isWorthSharing({ region: [sizeBytes, rows, slices], to, from }: Copy): boolean {
  const distance = Math.abs(to.address + to.layout.offsetBytes - from.address - from.layout.offsetBytes);
  return rows * slices === 1 && sizeBytes >= LARGE_COPY_BYTES && distance >= sizeBytes;
}

function writeCopy(thread: HostThread, region: Transfer["region"], sides: readonly Side[]): void {
  thread.word(region[0]).word(region[1]).word(region[2]);
  for (const { address, layout } of sides) {
    thread
      .word(address + layout.offsetBytes)
      .word(layout.rowPitch)
      .word(layout.slicePitch);
  }
}
