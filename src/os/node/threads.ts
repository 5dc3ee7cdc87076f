// Worker threads on Node.

import type { Thread, ThreadEvents } from "../environment.ts";
import { nodeModule } from "./lazy-modules.ts";
import { createGate, loadRunnerAddon, nativeBinder } from "./native/runner-addon.ts";
import { loadedRunnerAddon } from "./native/toolchain.ts";

const openGates = new Set<Int32Array>();

/** Linux's ids for the first few threads that are running, in the order of their starts. Each writes its own. */
export const threadIds = new Int32Array(new SharedArrayBuffer(4 * 8));

/** Node can end a thread only once it has left native code, and waits for that when the process exits. */
function closeGate(gate: Int32Array): void {
  loadedRunnerAddon()?.closeGate(gate);
  openGates.delete(gate);
  threadIds.fill(0);
  if (openGates.size === 0) process.off("exit", closeAllGates);
}

function closeAllGates(): void {
  for (const gate of openGates) closeGate(gate);
}

export function startThread(source: string, events: ThreadEvents): Thread {
  const script = `
    const { parentPort, workerData: { gate, idCell } } = require("node:worker_threads");
    try {
      idCell[0] = require("node:fs").readlinkSync("/proc/thread-self").split("/").at(-1);
    } catch {}
    (${source})({
      onMessage: (receive) => parentPort.on("message", receive),
      post: (message) => parentPort.postMessage(message),
      bindNative: (${nativeBinder})(gate, ${loadRunnerAddon}),
    });`;
  const gate = createGate();
  const idCell = threadIds.subarray(openGates.size, openGates.size + 1);
  // The thread gets none of the process's loaders and preloads. Piping its output would make Node
  // open the process's own, which belongs to the host program.
  const options = { eval: true, execArgv: [], env: {}, stdout: true, stderr: true, workerData: { gate, idCell } };
  const worker = new (nodeModule("worker_threads").Worker)(script, options);
  if (openGates.size === 0) process.on("exit", closeAllGates);
  openGates.add(gate);

  const died = (reason: string): void => {
    if (openGates.has(gate)) events.died(reason);
  };
  worker.on("message", events.message);
  worker.on("error", (error) => died(error.message));
  worker.on("exit", (status) => died(`it exited with status ${status}`));
  worker.unref();
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: (needed) => (needed ? worker.ref() : worker.unref()),
    stop: async () => {
      closeGate(gate);
      await worker.terminate();
    },
  };
}
