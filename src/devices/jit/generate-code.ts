// From a kernel's IR to bytes that a CPU device can load. This does no I/O, and its target and result are
// plain data, so it runs on any thread and its result can be stored.

import type { CpuKernel } from "../../compiler/pipelines/cpu-kernel.ts";

export type CodeTarget = { readonly kind: "wasm"; readonly sharedMemory: boolean; readonly relaxedSimd: boolean };

export interface GeneratedCode extends Pick<CpuKernel, "scratch" | "workPerItem" | "isBaseline"> {
  /** A WebAssembly module, or position-independent machine code. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** These two are 0 for WebAssembly. */
  readonly entryOffset: number;
  readonly stackBytes: number;
}
