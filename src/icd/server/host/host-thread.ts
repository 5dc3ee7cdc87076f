// A thread of the host program, as the server sees it through its mailbox. Actions collect in a batch
// while the thread is busy with the last one, so the server never waits for a thread.

import { ACTION, LAYOUT, MAILBOX } from "../../protocol.ts";
import type { SharedFile } from "./shared-file.ts";

const TWO_TO_32 = 2 ** 32;
const HEADER_HALVES = LAYOUT.MAILBOX_HEADER_BYTES / 4;
const MAILBOX_HALVES = LAYOUT.MAILBOX_BYTES / 4 - HEADER_HALVES;

/** Where the 64-bit field `awaited_job` is in a mailbox's header, counted in 32-bit halves. */
const AWAITED_JOB = 2;

type Listener = () => void;

export class HostThread {
  private readonly file: SharedFile;
  private readonly mailbox: number;
  private readonly header: number;
  /** The next batch, as 32-bit halves of words. */
  private batch = new Uint32Array(MAILBOX_HALVES);
  private length = 0;
  /** The listeners of the next batch, and those of the batch that the thread is carrying out. */
  private listeners: Listener[] = [];
  private sentListeners: Listener[] | undefined;

  constructor(file: SharedFile, mailbox: number) {
    this.file = file;
    this.mailbox = mailbox;
    this.header = (LAYOUT.MAILBOXES_OFFSET + mailbox * LAYOUT.MAILBOX_BYTES) / 4;
  }

  /** Whether every action that someone waits for has been carried out. */
  get isIdle(): boolean {
    return this.sentListeners === undefined && this.listeners.length === 0;
  }

  /** Whether it is carrying out a batch. */
  get isBusy(): boolean {
    return this.sentListeners !== undefined;
  }

  /** Appends a word that is not negative. */
  word(value: number): this {
    this.reserve(2);
    this.batch[this.length++] = value;
    this.batch[this.length++] = value / TWO_TO_32;
    return this;
  }

  bigint(value: bigint): this {
    this.reserve(2);
    this.batch[this.length++] = Number(BigInt.asUintN(32, value));
    this.batch[this.length++] = Number(value >> 32n);
    return this;
  }

  bytes(view: ArrayBufferView): this {
    const halves = Math.ceil(view.byteLength / 8) * 2;
    this.word(view.byteLength).reserve(halves);
    const bytes = view instanceof Uint8Array ? view : new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    new Uint8Array(this.batch.buffer).set(bytes, this.length * 4);
    this.length += halves;
    return this;
  }

  /** `listener` is called once the thread has carried out the actions so far. */
  whenDone(listener: Listener): void {
    this.listeners.push(listener);
  }

  /** Sends the batch, if anyone waits for it and the thread is free. */
  flush(): void {
    if (this.sentListeners || this.listeners.length === 0) return;
    this.sentListeners = this.listeners;
    this.listeners = [];
    this.send();
  }

  /** The thread has sent DONE. */
  done(): void {
    const listeners = this.sentListeners ?? [];
    this.sentListeners = undefined;
    for (const listener of listeners) listener();
  }

  /** The thread's call cannot return before the jobs with earlier numbers are complete. */
  mayRunJobsBefore(endJob: number): void {
    const { control } = this.file;
    control[this.header + AWAITED_JOB] = endJob;
    Atomics.store(control, this.header + AWAITED_JOB + 1, 1);
  }

  /** Ends the thread's current call, once the actions so far are carried out. The thread must not be busy. */
  return(status: number, value: number): void {
    const wantsDone = this.listeners.length > 0;
    if (wantsDone) [this.sentListeners, this.listeners] = [this.listeners, []];
    this.reserve(6);
    const { batch, length } = this;
    batch[length] = wantsDone ? ACTION.DONE_AND_RETURN : ACTION.RETURN;
    batch[length + 1] = 0;
    batch[length + 2] = status;
    batch[length + 3] = 0;
    batch[length + 4] = value;
    batch[length + 5] = value / TWO_TO_32;
    this.length = length + 6;
    this.send();
  }

  private send(): void {
    const { file, batch, length } = this;
    const { control } = file;
    const start = this.header;
    if (length <= MAILBOX_HALVES) {
      for (let index = 0; index < length; index++) control[start + HEADER_HALVES + index] = batch[index];
    } else {
      file.spill(this.mailbox, new Uint8Array(batch.buffer, 0, length * 4));
      this.batch = new Uint32Array(MAILBOX_HALVES);
    }
    this.length = 0;
    control[start + 1] = length * 4;
    if (Atomics.exchange(control, start, MAILBOX.FULL) === MAILBOX.SLEEPING) file.wake(start);
  }

  private reserve(halves: number): void {
    if (this.length + halves <= this.batch.length) return;
    const larger = new Uint32Array(Math.max(2 * this.batch.length, this.length + halves + MAILBOX_HALVES));
    larger.set(this.batch);
    this.batch = larger;
  }
}
