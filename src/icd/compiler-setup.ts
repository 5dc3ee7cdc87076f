// Gives the server's JIT its cache on disk and its compiler threads, which run the server's own bundle.

import type { CompilerOptions } from "../devices/jit/compiler/compiler.ts";
import { serveCompiles } from "../devices/jit/compiler/compiler-thread.ts";
import type { Thread, ThreadEvents } from "../os/environment.ts";
import { openDiskCache } from "../os/node/disk-cache.ts";
import { environment } from "../os/node/environment.ts";
import { nodeModule } from "../os/node/lazy-modules.ts";
import { startWorker } from "../os/node/threads.ts";
import { defined } from "../support/assert.ts";
import { countStartingThreads, countThreadTasks, expectCompiling } from "./engine-tuning.ts";
import { COMPILER_THREAD_FLAG } from "./install/installation.ts";

/** Each has to warm up by itself, and holds some tens of megabytes. */
const MAX_COMPILER_THREADS = 4;

/** What the server's loader knows of the bundle that it has started. */
export interface ServerBundle {
  readonly digest: string;
  checksum(bytes: Uint8Array): number;
  readonly loaderPath: string;
  /** V8's, if there is one. */
  readonly codeCache: Uint8Array | undefined;
}

export function compilerOptionsFor({ digest, checksum, loaderPath, codeCache }: ServerBundle): CompilerOptions {
  const start = (events: ThreadEvents): Thread => {
    let messages = 0;
    const message = (data: unknown): void => {
      if (messages++ === 0) countStartingThreads(-1);
      else countThreadTasks(-1);
      events.message(data);
    };
    countStartingThreads(1);
    const options = { argv: ["", COMPILER_THREAD_FLAG], workerData: codeCache };
    const thread = startWorker(loaderPath, options, { ...events, message });
    const post = (task: unknown): void => {
      countThreadTasks(1);
      thread.post(task);
    };
    return { ...thread, post };
  };
  const maxThreads = (): number => Math.max(1, Math.min(MAX_COMPILER_THREADS, environment.countCores() - 1));
  return {
    cache: openDiskCache({ build: digest, checksum }),
    compilerThreads: { start, maxThreads },
    onCompile: expectCompiling,
  };
}

export function runCompilerThread(): void {
  const port = defined(nodeModule("worker_threads").parentPort ?? undefined);
  serveCompiles({ onMessage: (receive) => port.on("message", receive), post: (message) => port.postMessage(message) });
}
