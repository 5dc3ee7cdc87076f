// The environment on Node.

import type { Environment, Machine } from "../environment.ts";
import { nodeModule } from "./lazy-modules.ts";
import { clockMegahertz, coresInQuota, memoryLimitBytes } from "./linux.ts";
import { startThread } from "./threads.ts";

/** Later versions of V8 have relaxed SIMD by default. */
const NEEDS_RELAXED_SIMD_FLAG = Number.parseInt(process.versions.v8, 10) < 12;

let quotaCores: number | undefined;

export const environment: Environment = {
  countCores: () => {
    quotaCores ??= coresInQuota();
    return Math.min(nodeModule("os").availableParallelism(), quotaCores);
  },
  describeMachine,
  hasThreads: true,
  startThread,
  compileWasm,
};

function describeMachine(): Machine {
  const { cpus, totalmem } = nodeModule("os");
  const processor = cpus().at(0);
  return {
    // Linux gives no name for an Arm processor, and Node knows only some by their number.
    processorName: processor && processor.model !== "unknown" ? processor.model.trim() : process.arch,
    // Node asks the frequency driver, which a virtual machine lacks.
    clockMegahertz: processor?.speed || clockMegahertz(),
    memoryBytes: Math.min(totalmem(), memoryLimitBytes()),
  };
}

// The flag only lets a module use fused multiply-add, and the device probes whether it took effect. It is put back
// at once, since V8 refuses its cached code while any flag differs from its default. No flag that chooses V8's own
// compilers is ever changed: those imply others only at start-up, and V8 aborts on a combination that it does not expect.
function compileWasm(bytes: Uint8Array<ArrayBuffer>): WebAssembly.Module {
  if (!NEEDS_RELAXED_SIMD_FLAG) return new WebAssembly.Module(bytes);
  const { setFlagsFromString } = nodeModule("v8");
  setFlagsFromString("--experimental-wasm-relaxed-simd");
  try {
    return new WebAssembly.Module(bytes);
  } finally {
    setFlagsFromString("--no-experimental-wasm-relaxed-simd");
  }
}
