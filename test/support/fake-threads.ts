// Compiler threads that are only turns of this thread's event loop, and that a test can pause.

import { serveCompiles } from "../../src/devices/jit/compiler/compiler-thread.ts";

export function fakeThreads() {
  const paused = [];
  const threads = {
    maxThreads: () => 4,
    isPaused: false,
    resume() {
      threads.isPaused = false;
      for (const work of paused.splice(0)) work();
    },
    start(events) {
      let receive: (message) => void;
      const post = (message) => setImmediate(() => events.message(structuredClone(message)));
      serveCompiles({ onMessage: (listener) => (receive = listener), post });
      const send = (message) => {
        const copy = structuredClone(message);
        if (threads.isPaused) paused.push(() => receive(copy));
        else setImmediate(() => receive(copy));
      };
      threads.die = () => events.died("no luck");
      return { post: send, keepAlive() {}, async stop() {} };
    },
    hasWork: () => paused.length > 0,
  };
  return threads;
}
