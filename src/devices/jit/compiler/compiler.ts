// Gets code for the JIT from the cheapest place: the cache on disk, a compiler thread, or this thread.

import type { BlobStore } from "../../../os/environment.ts";
import { resultOf } from "../../../support/result-of.ts";
import { type CodeRequest, type GeneratedCode, generateCode, type KernelSource } from "../generate-code.ts";
import { cacheEntryFor } from "./code-cache.ts";
import { CompilerThreads, type ThreadOptions } from "./compiler-threads.ts";
import { encodeKernel } from "./encode-ir.ts";
import { areThreadsWorthwhile, type Priority, runsOnThread } from "./placement.ts";

export interface CompilerOptions {
  /** Without them, everything is compiled on the calling thread. */
  readonly compilerThreads?: ThreadOptions;
  readonly cache?: BlobStore;
  /** Whether a launch must have its code by the time that it returns. */
  readonly blocksLaunches?: boolean;
  /** Called before each compilation on the calling thread. */
  readonly onCompile?: () => void;
}

export type Origin = "cache" | "main thread" | "compiler thread";

export interface CompileTask {
  readonly source: KernelSource;
  readonly request: CodeRequest;
  readonly priority: Priority;
  /** For a recompile, from the kernel's earlier compilations. */
  readonly expectedNanoseconds: number;
  /** May be called before `start` returns. */
  done(result: GeneratedCode | Error, origin: Origin): void;
  /** Called instead of `done` when a prefetch is dropped. */
  dropped(): void;
}

export class Compiler {
  private readonly cache: BlobStore | undefined;
  private readonly threads: CompilerThreads | undefined;
  private readonly blocksLaunches: boolean;
  private readonly cancelled = new WeakSet<CompileTask>();
  private readonly onCompile: (() => void) | undefined;
  private mainNanoseconds = 0;

  constructor({ compilerThreads, cache, blocksLaunches = false, onCompile }: CompilerOptions) {
    this.cache = cache;
    this.onCompile = onCompile;
    this.blocksLaunches = blocksLaunches;
    this.threads = compilerThreads && new CompilerThreads(compilerThreads);
  }

  start(task: CompileTask): void {
    const { source, request } = task;
    const { cache, threads } = this;
    const encoded = cache || threads ? resultOf(() => encodeKernel(source)) : undefined;
    if (encoded instanceof Error) {
      task.done(encoded, "main thread");
      return;
    }
    const entry = cache && encoded && cacheEntryFor(cache, encoded, request);
    const cached = entry?.read();
    const finish = (result: GeneratedCode | Error, origin: Origin): void => {
      if (!this.cancelled.has(task)) task.done(result, origin);
      if (origin !== "cache" && !(result instanceof Error)) entry?.write(result);
    };
    const compileHere = (): void => {
      // A profiled launch may wait for seconds, and the program may time the launches of the other kernels too.
      if (request.isProfiled && task.priority === "launch") threads?.sendAhead();
      this.onCompile?.();
      const result = resultOf(() => generateCode(source, request));
      if (!(result instanceof Error)) this.mainNanoseconds += result.compileNanoseconds;
      finish(result, "main thread");
    };
    if (cached) finish(cached, "cache");
    else if (task.priority === "prefetch" && !threads?.isUsable) task.dropped();
    else if (!encoded || !threads?.isUsable || !this.usesThread(task, threads)) compileHere();
    else threads.add({ task, encoded, done: (result) => (result ? finish(result, "compiler thread") : compileHere()) });
  }

  /** Drops those that have not been sent to a thread, of one kernel or of all. */
  dropPrefetches(of?: KernelSource): void {
    const matches = ({ priority, source }: CompileTask): boolean =>
      priority === "prefetch" && source === (of ?? source);
    for (const task of this.threads?.remove(matches) ?? []) task.dropped();
  }

  /** Has this thread do other prefetches, for as long as it would only wait for that kernel's. */
  helpWhileAwaiting(source: KernelSource): void {
    setTimeout(() => {
      if (this.threads?.takeBack(source)) this.helpWhileAwaiting(source);
    });
  }

  cancel(task: CompileTask): void {
    this.threads?.remove((queued) => queued === task);
    this.cancelled.add(task);
  }

  close(): void {
    this.threads?.close();
  }

  private usesThread({ priority, request, expectedNanoseconds }: CompileTask, threads: CompilerThreads): boolean {
    const state = { ...threads.state, mainNanoseconds: this.mainNanoseconds };
    if (areThreadsWorthwhile(state)) threads.warmUp();
    // Provisional code takes less time here than a thread needs to receive the IR and warm up.
    const isUrgent = this.blocksLaunches || request.maxProvisionalTrips !== undefined;
    return !(priority === "launch" && isUrgent) && runsOnThread(priority, expectedNanoseconds, state);
  }
}
