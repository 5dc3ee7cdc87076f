// The CPU device's environment on Node.

import { readFileSync } from "node:fs";
import type { Environment, Machine } from "../environment.ts";
import { coresInQuota } from "./cpu-quota.ts";
import { nodeModule } from "./lazy-modules.ts";
import { createGate, loadRunnerAddon, nativeBinder } from "./native/runner-addon.ts";
import { Toolchain } from "./native/toolchain.ts";
import { startThread } from "./threads.ts";

const V8_MAJOR = Number.parseInt(process.versions.v8, 10);

// V8 complains of a flag that it does not know, so each is given only to the versions that need it.
const OPT_IN_FLAGS = V8_MAJOR < 12 ? ["experimental-wasm-relaxed-simd"] : [];
const OPT_OUT_FLAGS = [
  // Turning off the first turns off the next two, but turning it on again does not bring them back.
  ...["liftoff", "wasm-tier-up", "wasm-dynamic-tiering", "wasm-lazy-compilation"],
  ...(V8_MAJOR < 13 ? ["turbo-splitting"] : []),
  ...(process.versions.v8.startsWith("11.3.") ? ["turbo-use-mid-tier-regalloc-for-huge-functions"] : []),
];

export const environment: Environment = {
  countCores: () => Math.min(nodeModule("os").availableParallelism(), coresInQuota()),
  describeMachine,
  hasThreads: true,
  startThread,
  compileWasm,
  wasmNeedsSchedulingBarriers: V8_MAJOR < 13,
  openToolchain: () => new Toolchain(),
  bindNative: nativeBinder(createGate(), loadRunnerAddon),
  remind: (delayMilliseconds, action) => void setTimeout(action, delayMilliseconds).unref(),
};

function describeMachine(): Machine {
  const { cpus, totalmem } = nodeModule("os");
  const processor = cpus().at(0);
  return {
    processorName: processor?.model.trim() ?? process.arch,
    clockMegahertz: processor?.speed || readClockMegahertz(),
    memoryBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
  };
}

/** Node asks the frequency driver, which a virtual machine lacks. */
function readClockMegahertz(): number {
  try {
    return Math.round(Number(/^cpu MHz\s*: (.+)/m.exec(readFileSync("/proc/cpuinfo", "utf8"))?.[1] ?? 0));
  } catch {
    return 0;
  }
}

// V8 starts a function in its baseline compiler, and never upgrades a call that is running. The
// flags are put back at once: they are the whole process's, and V8 refuses its cached code, which
// makes threads slow to start, while any differs from its default.
function compileWasm(bytes: Uint8Array<ArrayBuffer>, eagerly: boolean): WebAssembly.Module {
  const disabled = eagerly ? OPT_OUT_FLAGS : [];
  setFlags(OPT_IN_FLAGS, disabled);
  try {
    return new WebAssembly.Module(bytes);
  } finally {
    setFlags(disabled, OPT_IN_FLAGS);
  }
}

function setFlags(on: readonly string[], off: readonly string[]): void {
  const flags = [...on.map((name) => `--${name}`), ...off.map((name) => `--no-${name}`)];
  if (flags.length > 0) nodeModule("v8").setFlagsFromString(flags.join(" "));
}
