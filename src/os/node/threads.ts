// Worker threads on Node.

import type { WorkerOptions } from "node:worker_threads";
import type { Thread, ThreadEvents } from "../environment.ts";
import { nodeModule } from "./lazy-modules.ts";

/** See `Environment.startThread`. */
export function startThread(script: string, events: ThreadEvents): Thread {
  const main = `${script}
    const { parentPort } = require("node:worker_threads");
    threadModule.serve({
      onMessage: (receive) => parentPort.on("message", receive),
      post: (message) => parentPort.postMessage(message),
    });`;
  return startWorker(main, { eval: true }, events);
}

export function startWorker(entry: string, options: WorkerOptions, events: ThreadEvents): Thread {
  // The thread gets none of the process's loaders and preloads. Piping its output would make Node
  // open the process's own, which belongs to the host program.
  const isolated = { execArgv: [], env: {}, stdout: true, stderr: true };
  const worker = new (nodeModule("worker_threads").Worker)(entry, { ...isolated, ...options });
  let isRunning = true;
  const died = (reason: string): void => {
    if (isRunning) events.died(reason);
    isRunning = false;
  };
  worker.on("message", events.message);
  worker.on("error", (error) => died(error.message));
  worker.on("exit", (status) => died(`it exited with status ${status}`));
  worker.unref();
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: (needed) => (needed ? worker.ref() : worker.unref()),
    stop: async () => {
      isRunning = false;
      await worker.terminate();
    },
  };
}
