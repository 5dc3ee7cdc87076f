// The server's loop. After any activity it spins for a moment, because the host's next call
// usually follows within microseconds. Then it returns to the event loop, and leaves the cores to
// the workers until the host rings the socket or a launch ends.

import { ClError } from "../../api/convention.ts";
import { threadIds } from "../../os/node/threads.ts";
import * as CL from "../../runtime/constants.ts";
import type { Platform } from "../../runtime/objects/platform.ts";
import { LAYOUT, OPCODE } from "../protocol.ts";
import { hostProcess } from "../reports/host-process.ts";
import { Call } from "./call.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Host } from "./host.ts";
import { Posting } from "./posting.ts";
import { Request } from "./request.ts";
import type { SharedFile } from "./shared-file.ts";
import type { SharedMapper } from "./shared-mapper.ts";
import { Spinner } from "./spinner.ts";
import { Promises } from "./validation-cache.ts";

/** Timers and messages from workers get a turn this often, however busy the host keeps the server. */
const TURN_MICROSECONDS = 2000;

const HEAD = LAYOUT.RING_HEAD_OFFSET / 4;
const HOST_CORE = LAYOUT.HOST_CORE_OFFSET / 4;
const SERVER_CORE = LAYOUT.SERVER_CORE_OFFSET / 4;
const TAIL = LAYOUT.RING_TAIL_OFFSET / 4;
const ASLEEP = LAYOUT.SERVER_ASLEEP_OFFSET / 4;
const KEEP_SPINNING = LAYOUT.KEEP_SPINNING_OFFSET / 4;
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
  PROMISE: 7,
  STACK: 8,
} as const;

export class Server {
  readonly host: Host;
  readonly platform: Platform;
  private readonly file: SharedFile;
  private readonly control: Uint32Array;
  private readonly dispatcher: Dispatcher;
  private readonly promises: Promises;
  private readonly spinner: Spinner;
  private readonly ring: Request;
  /** As an index into the ring, and as the count of bytes that the library sees, which wraps. */
  private position = 0;
  private tail = 0;
  /** Whether the loop is running, or about to. */
  private isAwake = false;
  private isPatient = false;
  private kernelsRan = false;

  constructor(file: SharedFile, mapper: SharedMapper, createPlatform: (host: Host) => Platform) {
    this.file = file;
    this.control = file.control;
    this.spinner = new Spinner(file);
    this.ring = new Request(file.control);
    this.host = new Host(file, mapper, () => this.changed());
    this.platform = createPlatform(this.host);
    this.promises = new Promises(file);
    this.dispatcher = new Dispatcher(new Posting(this.promises, this.platform));
    file.control[ASLEEP] = 1;
    file.control[SERVER_CORE] = LAYOUT.ANY_CORE;
  }

  /** The host has rung. */
  wake(): void {
    if (!this.isAwake) this.run();
  }

  private changed(): void {
    if (this.isAwake) return;
    this.isAwake = true;
    queueMicrotask(this.run);
  }

  private readonly run = (isNextTurn = false): void => {
    const { host, spinner } = this;
    const { addon } = this.file;
    this.isAwake = true;
    Atomics.store(this.control, ASLEEP, 0);
    // Linux may put two threads that wake each other on one core, and is slow to part two that yield.
    if (isNextTurn) addon.leaveCore(this.control[HOST_CORE]);
    const start = isNextTurn && this.platform.isUsingGpu ? spinner.spinPatiently() : spinner.noteActivity();
    while (spinner.now - start < TURN_MICROSECONDS) {
      // While this thread and the host spin, Linux sees no idle core, and may wake two workers on one.
      if (!this.kernelsRan) addon.steerWorkers(threadIds, 1);
      const served = this.serveRing();
      // Makes a waiting host yield, since a worker may need its core. Spinning sets this again.
      if (host.waitingCalls > 0) this.control[SERVER_CORE] = LAYOUT.ANY_CORE;
      const helped = this.platform.help(host.isBlocked);
      const kernelsRun = this.platform.poll();
      this.kernelsRan = kernelsRun;
      const isPatient = this.platform.isUsingGpu && spinner.isPatient(kernelsRun);
      const isActive = host.isFlushDue || served || helped;
      if (host.isFlushDue) host.flush();
      if (isPatient !== this.isPatient) this.setPatient(isPatient);
      if (isActive) spinner.noteActivity();
      else if (isPatient) spinner.spinPatiently();
      else if (!spinner.spin(kernelsRun) && this.fallAsleep()) return;
    }
    if (this.kernelsRan) addon.steerWorkers(threadIds, 0);
    setImmediate(this.run, true);
  };

  private setPatient(isPatient: boolean): void {
    Atomics.store(this.control, KEEP_SPINNING, Number(isPatient));
    this.isPatient = isPatient;
  }

  /** The library looks at the flag after it moves the head, so one of the two sees the other. */
  private fallAsleep(): boolean {
    const { control } = this;
    this.file.addon.steerWorkers(threadIds, 0);
    control[SERVER_CORE] = LAYOUT.ANY_CORE;
    Atomics.store(control, ASLEEP, 1);
    this.isAwake = Atomics.load(control, HEAD) !== this.tail;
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
    const thread = mailbox === LAYOUT.NO_MAILBOX ? undefined : host.thread(mailbox);
    const event = ring.numberAt(header + HEADER.EVENT);
    hostProcess.stackHash = ring.numberAt(header + HEADER.STACK);
    const repeat = this.promises.find(control[header + HEADER.PROMISE]);
    let failure: unknown;
    try {
      if (repeat?.(ring.seek(header + BODY), event)) {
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
    call.isPromised = repeat !== undefined;
    if (opcode >= OPCODE.DEFINE_STACK) hostProcess.serve(opcode, call);
    else this.dispatcher.serve(opcode, call, failure);
  }
}
