// The functions of native/kernel-runner.c, and how a thread calls a native kernel through them.

import runnerText from "../../../../native/kernel-runner.c?raw";
import nodeApiText from "../../../../native/node-api.h?raw";
import type { NativeCall, NativeEntry } from "../../environment.ts";

export const RUNNER_SOURCE = `${nodeApiText}\n${runnerText}`;
/** Its signal handlers have to outlive the thread that loaded it. */
export const RUNNER_FLAGS = [
  "-std=gnu11",
  "-O1",
  "-D_GNU_SOURCE",
  "-pthread",
  "-fvisibility=hidden",
  "-Wl,-z,nodelete",
];

export interface RunnerAddon {
  addressOf(view: Uint8Array | Int32Array): number;
  /** `dlopen` of a path that ends with a NUL. */
  open(path: Uint8Array): number;
  entryOf(library: number): number;
  close(library: number): void;
  /** 0, or why the kernel did not finish. The first three are addresses. */
  run(
    entry: number,
    memory: number,
    gate: number,
    block: number,
    scratch: number,
    first: number,
    count: number,
  ): number;
  /** Makes the thread behind `gate` leave the kernel that it is in, and enter no other. */
  closeGate(gate: Int32Array): void;
}

/** Each thread that runs kernels has one. Its first word is 1 once it is closed. */
export function createGate(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(8));
}

/** Workers get this function as text, so it refers to nothing outside itself. */
export function loadRunnerAddon(path: string): RunnerAddon {
  const loaded = { exports: {} };
  process.dlopen(loaded, path);
  return loaded.exports as RunnerAddon;
}

/** Workers get this one as text too. A call fails with the words that WebAssembly would. */
export function nativeBinder(
  gate: Int32Array,
  loadAddon: typeof loadRunnerAddon,
): (entry: NativeEntry, memory: WebAssembly.Memory) => NativeCall {
  const FAULTS = ["", "unreachable", "unaligned atomic", "out of bounds", "it was stopped"];
  let addon: RunnerAddon | undefined;
  return ({ addonPath, address }, memory) => {
    addon ??= loadAddon(addonPath);
    const { addressOf, run } = addon;
    const base = addressOf(new Uint8Array(memory.buffer, 0, 1));
    const gateAddress = addressOf(gate);
    return (launchBlock, scratch, first, count) => {
      const status = run(address, base, gateAddress, launchBlock, scratch, first, count);
      if (status !== 0) throw new Error(FAULTS[status]);
    };
  };
}
