// The CPU device's environment in a browser, on a page or in a worker. Only a page that is
// cross-origin isolated may share memory; on any other, kernels run on the thread that launches them.

import type { Environment, Thread, ThreadEvents } from "../environment.ts";

export const environment: Environment = {
  countCores: () => navigator.hardwareConcurrency || 1,
  describeMachine: () => ({ processorName: "a browser", clockMegahertz: 0, memoryBytes: Infinity }),
  hasThreads: globalThis.crossOriginIsolated === true,
  startThread,
  compileWasm: (bytes) => new WebAssembly.Module(bytes),
  wasmNeedsSchedulingBarriers: false,
  openToolchain: refuseNativeCode,
  bindNative: refuseNativeCode,
  remind: (delayMilliseconds, action) => void setTimeout(action, delayMilliseconds),
};

function refuseNativeCode(): never {
  throw new Error("a browser cannot run native code");
}

function startThread(source: string, events: ThreadEvents): Thread {
  const script = `
    (${source})({
      onMessage: (receive) => addEventListener("message", ({ data }) => receive(data)),
      post: (message) => postMessage(message),
    });`;
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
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
    },
  };
}
