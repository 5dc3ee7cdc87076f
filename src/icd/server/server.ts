// The server's loop. After any activity it spins for a moment, because the host's next call
// usually follows within microseconds. Then it returns to the event loop, and leaves the cores to
// the workers until the host writes to the socket or a launch ends.

import { ClError } from "../../api/convention.ts";
import * as CL from "../../runtime/constants.ts";
import type { Platform } from "../../runtime/objects/platform.ts";
import { LAYOUT, OPCODE } from "../protocol.ts";
import { hostProcess } from "../reports/host-process.ts";
import { Call } from "./calls/call.ts";
import { Dispatcher } from "./calls/dispatcher.ts";
import { HandleCells } from "./calls/handles.ts";
import { Posting } from "./calls/posting.ts";
import { Replays } from "./calls/replay.ts";
import { Request } from "./calls/request.ts";
import { ValidationCache } from "./calls/validation-cache.ts";
import { HostPool } from "./host/host-pool.ts";
import { HostProgram } from "./host/host-program.ts";
import type { SharedFile } from "./host/shared-file.ts";
import { Spinner } from "./spinner.ts";

/** Timers and messages from workers get a turn this often, however busy the host keeps the server. */
const TURN_MICROSECONDS = 2000;

const HEAD = LAYOUT.RING_HEAD_OFFSET / 4;
const TAIL = LAYOUT.RING_TAIL_OFFSET / 4;
const ASLEEP = LAYOUT.SERVER_ASLEEP_OFFSET / 4;
const HAS_WORK = LAYOUT.SERVER_HAS_WORK_OFFSET / 4;
const RING = LAYOUT.RING_OFFSET / 4;
const RING_WORDS = LAYOUT.RING_BYTES / 4;
const BODY = LAYOUT.REQUEST_HEADER_BYTES / 4;
/** The fields of a request's header, as indices of 32-bit words. */
const HEADER = {
  SIZE: 0,
  OPCODE: 1,
  MAILBOX: 2,
  SPILLED_SIZE: 3,
  EVENT: 4,
  IS_FROM_CALLBACK: 6,
  CACHE_ID: 7,
  PREPARED: 8,
  FIRST_JOB: 9,
  STACK: 10,
} as const;

export class Server {
  readonly host: HostProgram;
  readonly platform: Platform;
  readonly cells: HandleCells;
  private readonly file: SharedFile;
  private readonly control: Uint32Array;
  readonly pool: HostPool;
  private readonly dispatcher: Dispatcher;
  private readonly cache: ValidationCache;
  private readonly replays: Replays;
  private readonly spinner: Spinner;
  private readonly ring: Request;
  /** As an index into the ring, and as the count of bytes that the library sees, which wraps. */
  private position = 0;
  private tail = 0;
  /** Whether the loop is running, or about to. */
  private isAwake = false;
  /** Whether the library has replayed a launch since the last call that was served in full. */
  private isReplaying = false;

  constructor(file: SharedFile, createPlatform: (host: HostProgram, pool: HostPool) => Platform) {
    this.file = file;
    this.control = file.control;
    this.spinner = new Spinner(file);
    this.ring = new Request(file.control);
    this.host = new HostProgram(
      file,
      () => this.changed(),
      () => this.publishDeferredWork(),
    );
    const isAttended = (): boolean => !this.isReplaying || this.host.waitingCalls > 0 || this.platform.hasDeferredWork;
    this.pool = new HostPool(file, this.host.transfers, isAttended);
    this.platform = createPlatform(this.host, this.pool);
    this.cache = new ValidationCache(file);
    this.replays = new Replays(this.cache);
    this.cells = new HandleCells(file, this.cache);
    this.dispatcher = new Dispatcher(new Posting(this.cache, this.replays, this.cells, this.platform));
    file.control[ASLEEP] = 1;
  }

  /** Changes with each request that the host sends. */
  get progress(): number {
    return Atomics.load(this.control, HEAD);
  }

  /** The host has written to the socket. */
  wake(): void {
    if (!this.isAwake) this.run();
  }

  private changed(): void {
    if (this.isAwake) return;
    this.isAwake = true;
    queueMicrotask(this.run);
  }

  private readonly run = (isNextTurn = false): void => {
    const { host, platform, spinner } = this;
    this.isAwake = true;
    Atomics.store(this.control, ASLEEP, 0);
    if (!isNextTurn || !platform.isUsingGpu) spinner.noteActivity();
    for (const start = spinner.now; spinner.now - start < TURN_MICROSECONDS; ) {
      const served = this.serveRing();
      this.pool.ring.clearReport();
      const kernelsRun = platform.poll();
      const isActive = host.isFlushDue || served;
      if (host.isFlushDue) host.flush();
      this.publishDeferredWork();
      if (isActive) spinner.noteActivity();
      else if (!spinner.spin(kernelsRun, platform.isUsingGpu) && this.fallAsleep()) return;
    }
    setImmediate(this.run, true);
  };

  /** The library must not see that a request has been served before it sees the work that this left. */
  private publishDeferredWork(): void {
    const hasWork = Number(this.platform.hasDeferredWork || this.host.hasDeferredWork);
    if (this.control[HAS_WORK] !== hasWork) Atomics.store(this.control, HAS_WORK, hasWork);
  }

  /** The library looks at the flag after it posts a request or a report, so one of the two sees the other. */
  private fallAsleep(): boolean {
    const { control } = this;
    Atomics.store(control, ASLEEP, 1);
    this.isAwake = Atomics.load(control, HEAD) !== this.tail || this.pool.ring.hasReport;
    if (this.isAwake) Atomics.store(control, ASLEEP, 0);
    return !this.isAwake;
  }

  /** Serves the requests that are there now, and says whether there were any. */
  private serveRing(): boolean {
    const { control } = this;
    const head = Atomics.load(control, HEAD);
    let remainingBytes = (head - this.tail) >>> 0;
    if (remainingBytes === 0) return false;
    while (remainingBytes > 0) {
      const sizeBytes = control[RING + this.position + HEADER.SIZE];
      this.serve(RING + this.position);
      if (this.host.isFlushDue) this.host.flush();
      this.position = (this.position + sizeBytes / 4) % RING_WORDS;
      remainingBytes -= sizeBytes;
    }
    this.tail = head;
    this.publishDeferredWork();
    Atomics.store(control, TAIL, head);
    return true;
  }

  private serve(header: number): void {
    const { control, host, ring } = this;
    const opcode = control[header + HEADER.OPCODE];
    if (opcode === OPCODE.SKIP_TO_START) return;
    const mailbox = control[header + HEADER.MAILBOX];
    if (opcode === OPCODE.DONE) {
      host.isFlushDue = true;
      host.thread(mailbox).done();
      return;
    }
    const event = ring.numberAt(header + HEADER.EVENT);
    const prepared = control[header + HEADER.PREPARED];
    if (prepared !== 0 && prepared !== LAYOUT.WANTS_PREPARED) {
      this.isReplaying = true;
      this.replays.follow(prepared, control[header + HEADER.FIRST_JOB] | 0, event, ring.numberAt(header + BODY));
      return;
    }

    const thread = mailbox === LAYOUT.NO_MAILBOX ? undefined : host.thread(mailbox);
    // The library may have waited for a replay by itself, and then the answer must not be older than that.
    if (thread && this.isReplaying) this.platform.poll();
    if (thread) this.isReplaying = false;
    hostProcess.stackHash = ring.numberAt(header + HEADER.STACK);
    const cacheId = control[header + HEADER.CACHE_ID];
    const handler = this.cache.find(cacheId);
    let failure: unknown;
    try {
      if (handler) {
        handler(ring.seek(header + BODY), event, prepared === 0 ? undefined : thread);
        if (thread) this.publishDeferredWork();
        thread?.return(CL.SUCCESS, 0);
        return;
      }
    } catch (thrown) {
      // Serving the call in full finds an error of the program's again.
      if (!(thrown instanceof ClError)) failure = thrown;
    }

    const spilledBytes = control[header + HEADER.SPILLED_SIZE];
    const request =
      spilledBytes === 0 ? ring.seek(header + BODY) : new Request(this.file.unspill(mailbox, spilledBytes));
    const call = new Call(host, request, thread, event);
    call.isFromCallback = control[header + HEADER.IS_FROM_CALLBACK] !== 0;
    call.cacheId = cacheId;
    if (opcode >= OPCODE.DEFINE_STACK) hostProcess.serve(opcode, call);
    else this.dispatcher.serve(opcode, call, failure);
  }
}
