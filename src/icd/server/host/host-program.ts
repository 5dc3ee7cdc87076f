// The host program, as the server sees it: its threads, and the order in which they learn things.
//
// - What kernels have printed is written before any later answer or callback.
// - A call returns only when its own thread has carried out what it was asked to.
// - Many programs expect an event's callbacks to have run when a wait for it returns. A callback may
//   also need a lock that the waiting thread holds, so the answer is held back only for a moment.

import type { Handle } from "../../../api/convention.ts";
import { ACTION, LAYOUT } from "../../protocol.ts";
import type { HostFunction } from "../../table/parameters.ts";
import type { Call } from "../calls/call.ts";
import { HostThread } from "./host-thread.ts";
import type { SharedFile } from "./shared-file.ts";
import { Transfers } from "./transfers.ts";

const CALLBACK_GRACE_MILLISECONDS = 20;
const NO_BYTES = new Uint8Array(0);

export interface CallbackArguments {
  readonly handle?: Handle;
  readonly status?: number;
  readonly bytes?: Uint8Array;
}

export class HostProgram {
  readonly transfers: Transfers;
  /** The call whose entry point is running. */
  currentCall: Call | undefined;
  isFlushDue = false;
  /** The calls that wait for commands to end. */
  waitingCalls = 0;
  /** How often the host has waited for results. */
  waits = 0;
  private readonly file: SharedFile;
  private readonly changed: () => void;
  private readonly beforeAnswer: () => void;
  private readonly threads: (HostThread | undefined)[] = [];
  private readonly transferThread: HostThread;
  private readonly callbacks: HostThread;
  private readonly nativeKernelThreads: HostThread[] = [];
  private readonly unanswered: Call[] = [];
  private holds = 0;
  private grace: NodeJS.Timeout | undefined;
  private areCallbacksOverdue = false;

  /** `wake` is called when `isFlushDue` is set. */
  constructor(file: SharedFile, wake: () => void, beforeAnswer: () => void) {
    this.beforeAnswer = beforeAnswer;
    this.file = file;
    this.changed = () => {
      this.isFlushDue = true;
      wake();
    };
    this.transferThread = this.thread(LAYOUT.TRANSFER_MAILBOX);
    this.callbacks = this.thread(LAYOUT.CALLBACK_MAILBOX);
    this.transfers = new Transfers(this.transferThread, this.changed, () => this.currentCall);
  }

  /** Whether there is nothing that the host must learn before it gets an answer. */
  get isQuiet(): boolean {
    return !this.isFlushDue && !this.hasDeferredWork;
  }

  /** Whether the library's own threads have yet to print, or to run a callback. */
  get hasDeferredWork(): boolean {
    return this.holds > 0 || !this.callbacks.isIdle;
  }

  thread(mailbox: number): HostThread {
    this.threads[mailbox] ??= new HostThread(this.file, mailbox);
    return this.threads[mailbox];
  }

  print(bytes: Uint8Array): void {
    this.transferThread.word(ACTION.PRINT).bytes(bytes);
    this.holdAnswersForTransferThread();
  }

  /** No answer or callback goes out until the library's own thread has done what it has been asked so far. */
  holdAnswersForTransferThread(done?: () => void): void {
    this.holds++;
    this.transferThread.whenDone(() => {
      this.holds--;
      done?.();
    });
    this.changed();
  }

  callBack(target: HostFunction, args: CallbackArguments, returned: () => void, thread = this.callbacks): void {
    thread.word(ACTION.CALL).word(target.signature).bigint(target.address).bigint(target.userData);
    thread
      .word(args.handle ?? 0)
      .word((args.status ?? 0) >>> 0)
      .bytes(args.bytes ?? NO_BYTES);
    thread.whenDone(returned);
    this.changed();
  }

  /** A native kernel may run for long, so it gets a thread to itself, and holds up no callback or other command. */
  runNativeKernel(target: HostFunction, block: Uint8Array, returned: () => void): void {
    const threads = this.nativeKernelThreads;
    let thread = threads.find(({ isIdle }) => isIdle);
    const mailbox = LAYOUT.FIRST_NATIVE_KERNEL_MAILBOX + threads.length;
    if (!thread && mailbox < LAYOUT.FIRST_CALL_MAILBOX) {
      thread = this.thread(mailbox);
      threads.push(thread);
      this.transferThread.word(ACTION.START_THREAD).word(mailbox);
      this.holdAnswersForTransferThread();
    }
    this.callBack(target, { bytes: block }, returned, thread ?? threads[0]);
  }

  /** If a call caused it, it runs before that call returns, as programs expect of builds and releases. */
  callBackOnCaller(target: HostFunction, args: CallbackArguments, returned: () => void): void {
    this.callBack(target, args, returned, this.currentCall?.thread);
  }

  /** The call has its result. */
  answer(call: Call): void {
    this.unanswered.push(call);
    this.changed();
  }

  /** The call has its result, and has done all else that it will do. */
  answerSoon(call: Call): void {
    if (!this.isQuiet || !this.tryToAnswer(call)) this.answer(call);
  }

  flush(): void {
    this.isFlushDue = false;
    this.transfers.dispatch();
    this.transferThread.flush();
    if (this.holds === 0) this.flushAnswers();
    // Last, so that a copy goes in one batch with its call's answer if that is ready.
    this.transfers.flush();
  }

  private flushAnswers(): void {
    this.callbacks.flush();
    for (const thread of this.nativeKernelThreads) thread.flush();

    const { unanswered } = this;
    let kept = 0;
    for (let index = 0; index < unanswered.length; index++) {
      const call = unanswered[index];
      if (!this.tryToAnswer(call)) unanswered[kept++] = call;
    }
    while (unanswered.length > kept) unanswered.pop();
    if (this.grace && this.callbacks.isIdle) this.endGrace();
  }

  private tryToAnswer(call: Call): boolean {
    const { thread } = call;
    if (!thread) return true;
    if (thread.isBusy || (call.blocks && !call.isFromCallback && this.shouldWaitForCallbacks())) {
      thread.flush();
      return false;
    }
    call.thread = undefined;
    this.beforeAnswer();
    thread.return(call.status, call.value);
    return true;
  }

  private shouldWaitForCallbacks(): boolean {
    if (this.callbacks.isIdle || this.areCallbacksOverdue) return false;
    this.grace ??= setTimeout(() => {
      this.areCallbacksOverdue = true;
      this.changed();
    }, CALLBACK_GRACE_MILLISECONDS);
    return true;
  }

  private endGrace(): void {
    clearTimeout(this.grace);
    this.grace = undefined;
    this.areCallbacksOverdue = false;
  }
}
