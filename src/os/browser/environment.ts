// The environment in a browser, on a page or in a worker. Only a page that is cross-origin isolated may
// share memory; on any other, kernels run on the thread that launches them.

import type { Environment, Thread, ThreadEvents } from "../environment.ts";

export const environment: Environment = {
  countCores: () => navigator.hardwareConcurrency || 1,
  describeMachine: () => ({ processorName: "a browser", clockMegahertz: 0, memoryBytes: Infinity }),
  hasThreads: globalThis.crossOriginIsolated === true,
  startThread,
  compileWasm: (bytes) => new WebAssembly.Module(bytes),
};

// A browser may let a busy worker run on for seconds after `terminate`, and does not say when it has ended. So the
// worker serves only while it holds a lock, which the browser releases at that moment.
function startThread(script: string, events: ThreadEvents): Thread {
  const lock = `cleat-${crypto.randomUUID()}`;
  const main = `${script}
    const locked = new Promise((resolve) => navigator.locks.request("${lock}", () => new Promise(() => resolve())));
    threadModule.serve({
      onMessage: (receive) => addEventListener("message", ({ data }) => locked.then(() => receive(data)).catch(reportError)),
      post: (message) => postMessage(message),
    });`;
  const url = URL.createObjectURL(new Blob([main], { type: "text/javascript" }));
  const worker = new Worker(url);
  worker.onmessage = ({ data }) => events.message(data);
  worker.onerror = ({ message }) => events.died(message || "the page may not allow workers from blob: addresses");
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: () => {},
    stop: async () => {
      worker.onmessage = null;
      worker.onerror = null;
      worker.terminate();
      URL.revokeObjectURL(url);
      await navigator.locks.request(lock, () => {});
    },
  };
}
