// Worker threads on Node.

import type { Thread, ThreadEvents } from "./host.ts";
import { nodeModule } from "./lazy-modules.ts";
import { createGate, loadRunnerAddon, nativeBinder } from "./native/runner-addon.ts";
import { loadedRunnerAddon } from "./native/toolchain.ts";

const openGates = new Set<Int32Array>();

/** Node can end a thread only once it has left native code, and waits for that when the process exits. */
function closeGate(gate: Int32Array): void {
  loadedRunnerAddon()?.closeGate(gate);
  openGates.delete(gate);
  if (openGates.size === 0) process.off("exit", closeAllGates);
}

function closeAllGates(): void {
  for (const gate of openGates) closeGate(gate);
}

export function startThread(source: string, events: ThreadEvents): Thread {
  const script = `
    const { parentPort, workerData: gate } = require("node:worker_threads");
    (${source})({
      onMessage: (receive) => parentPort.on("message", receive),
      post: (message) => parentPort.postMessage(message),
      bindNative: (${nativeBinder})(gate, ${loadRunnerAddon}),
    });`;
  const gate = createGate();
  // The thread gets none of the process's loaders and preloads. Piping its output would make Node
  // open the process's own, which belongs to the host program.
  const options = { eval: true, execArgv: [], env: {}, stdout: true, stderr: true, workerData: gate };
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
