// The main thread's side of the compiler threads: a priority queue, and threads that are started as it grows.
//
// Most of a first compilation's time goes to running the passes in the JavaScript engine's interpreter, and each
// thread has to warm up by itself. So work goes to the first thread that is idle, which is the warmest.

import type { Thread, ThreadEvents } from "../../../os/environment.ts";
import { LimitError } from "../../../support/limit-error.ts";
import type { GeneratedCode, KernelSource } from "../generate-code.ts";
import type { CompileTask } from "./compiler.ts";
import type { CompileMessage, CompilerReply } from "./compiler-thread.ts";
import type { EncodedKernel } from "./encode-ir.ts";
import type { CompilerState } from "./placement.ts";

const PRIORITIES = ["launch", "recompile", "prefetch"] as const;
/** A thread forgets the IR that it has been sent once there is this much. */
const MAX_KEPT_WORDS = 2 ** 20;
/** A task that has been sent cannot be dropped, or overtaken. */
const MAX_BACKLOG = 2;

export interface ThreadOptions {
  maxThreads(): number;
  /** Starts a thread that calls `serveCompiles`. */
  start(events: ThreadEvents): Thread;
}

export interface QueuedTask {
  readonly task: CompileTask;
  readonly encoded: EncodedKernel;
  /** The result is undefined if no thread is to compile it. */
  done(result: GeneratedCode | Error | undefined): void;
}

interface CompilerThread {
  readonly thread: Thread;
  /** The ids of the nodes that it has. */
  readonly sent: Set<number>;
  sentWords: number;
  isReady: boolean;
  /** What it has been sent and has not answered, in order. */
  readonly tasks: QueuedTask[];
}

export class CompilerThreads {
  private readonly options: ThreadOptions;
  private readonly threads: CompilerThread[] = [];
  private queue: QueuedTask[] = [];
  private knownMaxThreads: number | undefined;
  private hasWarmThread = false;
  private isClosed = false;

  constructor(options: ThreadOptions) {
    this.options = options;
  }

  get isUsable(): boolean {
    return !this.isClosed;
  }

  get state(): Omit<CompilerState, "mainNanoseconds"> {
    const { maxThreads, hasWarmThread } = this;
    return { maxThreads, hasWarmThread, hasIdleThread: this.threads.some(isIdle) };
  }

  private get maxThreads(): number {
    this.knownMaxThreads ??= this.options.maxThreads();
    return this.knownMaxThreads;
  }

  /** Starts the first thread before there is work for it. */
  warmUp(): void {
    if (this.threads.length === 0 && !this.isClosed) this.startThread();
  }

  add(queued: QueuedTask): void {
    const rank = ({ task }: QueuedTask): number => PRIORITIES.indexOf(task.priority);
    this.queue.splice(this.queue.findLastIndex((other) => rank(other) <= rank(queued)) + 1, 0, queued);
    this.assign();
  }

  /** Gives the threads a backlog, for when the main thread will be too busy to hand out tasks one by one. */
  sendAhead(): void {
    for (let backlog = 0; backlog < MAX_BACKLOG; backlog++) {
      for (const thread of this.threads) {
        const next = thread.isReady && thread.tasks.length === backlog && this.queue.shift();
        if (next) send(thread, next);
      }
    }
  }

  /**
   * Hands a prefetch back to be compiled on this thread, while a thread has `awaited`. It must be the smaller kernel, or it
   * would hold up that result. False if there is none.
   */
  takeBack(awaited: KernelSource): boolean {
    const sent = this.threads.flatMap(({ tasks }) => tasks).find(({ task }) => task.source === awaited);
    const limit = sent ? wordsOf(sent) : 0;
    const index = this.queue.findIndex((queued) => queued.task.priority === "prefetch" && wordsOf(queued) < limit);
    if (index >= 0) this.queue.splice(index, 1)[0].done(undefined);
    return index >= 0;
  }

  /** Returns the tasks that it removed from the queue. */
  remove(matches: (task: CompileTask) => boolean): CompileTask[] {
    const removed = this.queue.map(({ task }) => task).filter(matches);
    this.queue = this.queue.filter(({ task }) => !matches(task));
    return removed;
  }

  close(): void {
    this.isClosed = true;
    this.queue = [];
    for (const { thread } of this.threads.splice(0)) void thread.stop();
  }

  private assign(): void {
    for (const thread of this.threads) {
      const next = isIdle(thread) && this.queue.shift();
      if (next) send(thread, next);
    }
    const isShortOfThreads = this.queue.length > 0 && this.threads.every(({ isReady }) => isReady);
    if (isShortOfThreads && this.threads.length < this.maxThreads) this.startThread();
  }

  private startThread(): void {
    const thread = this.options.start({
      message: (reply) => this.receive(started, reply as CompilerReply),
      died: () => this.giveUp(),
    });
    const started: CompilerThread = { thread, sent: new Set(), sentWords: 0, isReady: false, tasks: [] };
    this.threads.push(started);
  }

  private receive(thread: CompilerThread, reply: CompilerReply): void {
    const current = thread.tasks.shift();
    thread.isReady = true;
    this.hasWarmThread ||= current !== undefined;
    if (thread.tasks.length === 0) thread.thread.keepAlive(false);
    if (this.isClosed) return;
    if (reply.kind === "code") current?.done(reply.code);
    if (reply.kind === "error") current?.done(reply.isLimit ? new LimitError(reply.error.message) : reply.error);
    this.assign();
  }

  /** A process may be unable to start threads. The main thread then compiles, and meets any bug that killed one. */
  private giveUp(): void {
    const unfinished = [...this.threads.flatMap(({ tasks }) => tasks), ...this.queue];
    this.close();
    for (const { done } of unfinished) done(undefined);
  }
}

function wordsOf({ encoded }: QueuedTask): number {
  return encoded.nodes.reduce((sum, { words }) => sum + words.length, 0);
}

function isIdle({ isReady, tasks }: CompilerThread): boolean {
  return isReady && tasks.length === 0;
}

function send(to: CompilerThread, queued: QueuedTask): void {
  const startsAfresh = to.sentWords > MAX_KEPT_WORDS;
  if (startsAfresh) {
    to.sent.clear();
    to.sentWords = 0;
  }
  const nodes = queued.encoded.nodes.filter(({ id }) => !to.sent.has(id));
  for (const { id, words, json } of nodes) {
    to.sent.add(id);
    to.sentWords += words.length + json.length;
  }
  to.tasks.push(queued);
  to.thread.keepAlive(to.tasks.some(({ task }) => task.priority === "launch"));
  const message: CompileMessage = { kernel: { ...queued.encoded, nodes }, request: queued.task.request, startsAfresh };
  to.thread.post(message);
}
