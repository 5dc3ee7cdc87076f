// The CPU device's environment on Node.

import { readFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Host, Machine, Thread, ThreadEvents } from "./host.ts";

export const nodeHost: Host = {
  countCores: () => Math.min(availableParallelism(), coresInQuota()),
  describeMachine,
  hasThreads: true,
  startThread,
  compileWasm,
  remind: (delayMilliseconds, action) => void setTimeout(action, delayMilliseconds).unref(),
};

/** A container may see every core of the machine, and yet be throttled to a few. */
function coresInQuota(): number {
  try {
    const [quota, period] = readFileSync("/sys/fs/cgroup/cpu.max", "utf8").split(" ").map(Number);
    return Math.ceil(quota / period) || Infinity;
  } catch {
    return Infinity;
  }
}

function describeMachine(): Machine {
  const processor = cpus().at(0);
  return {
    processorName: processor?.model.trim() ?? process.arch,
    clockMegahertz: processor?.speed ?? 0,
    memoryBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
  };
}

function startThread(source: string, events: ThreadEvents): Thread {
  const script = `
    const { parentPort } = require("node:worker_threads");
    (${source})({
      onMessage: (receive) => parentPort.on("message", receive),
      post: (message) => parentPort.postMessage(message),
    });`;
  // The thread gets none of the process's loaders and preloads. Piping its output would make Node
  // open the process's own, which belongs to the host program.
  const worker = new Worker(script, { eval: true, execArgv: [], env: {}, stdout: true, stderr: true });
  let isStopped = false;
  const died = (reason: string): void => {
    if (!isStopped) events.died(reason);
  };
  worker.on("message", events.message);
  worker.on("error", (error) => died(error.message));
  worker.on("exit", (status) => died(`it exited with status ${status}`));
  worker.unref();
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: (needed) => (needed ? worker.ref() : worker.unref()),
    stop: () => {
      isStopped = true;
      void worker.terminate();
    },
  };
}

/** Later versions have relaxed SIMD by default, and complain of a flag that they do not know. */
const NEEDS_RELAXED_SIMD_FLAG = Number.parseInt(process.versions.v8, 10) < 12;

// V8 starts a function in its baseline compiler, and never upgrades a call that is running. The
// flags are put back at once: they are the whole process's, and V8 refuses its cached code, which
// makes threads slow to start, while any differs from its default.
function compileWasm(bytes: Uint8Array<ArrayBuffer>, eagerly: boolean): WebAssembly.Module {
  // Turning off the first turns off the next two, but turning it on again does not bring them back.
  const disabled = eagerly ? ["liftoff", "wasm-tier-up", "wasm-dynamic-tiering", "wasm-lazy-compilation"] : [];
  const enabled = NEEDS_RELAXED_SIMD_FLAG ? ["experimental-wasm-relaxed-simd"] : [];
  setFlags(enabled, disabled);
  try {
    return new WebAssembly.Module(bytes);
  } finally {
    setFlags(disabled, enabled);
  }
}

function setFlags(on: readonly string[], off: readonly string[]): void {
  const flags = [...on.map((name) => `--${name}`), ...off.map((name) => `--no-${name}`)];
  if (flags.length > 0) setFlagsFromString(flags.join(" "));
}
