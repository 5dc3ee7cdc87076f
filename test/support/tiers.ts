// The ways in which a kernel can be run. Every kernel test runs on each, and all must agree.

import { readFileSync } from "node:fs";
import * as pool from "#pool";
import type { CpuDeviceOptions } from "../../src/platform/cpu-device.ts";
import type { Device } from "../../src/runtime/device.ts";

export interface Tier {
  readonly name: string;
  /** The back end is DEFAULT_BACKEND unless this names another. */
  readonly device: CpuDeviceOptions;
  /** In place of a CPU device. */
  readonly createDevice?: () => Device;
  readonly isGpu?: boolean;
  /** Added to each test's own. */
  readonly buildOptions?: string;
  /** Runs under the checks that are compiled into kernels, with every kind on that is on by default. */
  readonly isChecked?: boolean;
  /** With the checks out of line, as in a large kernel. */
  readonly outlinesAllChecks?: boolean;
}

/** Whether this machine has a native back end. If so, it needs dist/, which `npm test` builds. */
export const HAS_NATIVE =
  process.platform === "linux" && /\b(avx2|asimd)\b/.test(readFileSync("/proc/cpuinfo", "latin1"));

/** With TEST_ARM64=1, every tier is machine code for the emulated pool. */
export const DEFAULT_BACKEND = process.env.TEST_ARM64 ? "native" : "wasm";
if (process.env.TEST_ARM64 && !("EmulatedPool" in pool)) {
  throw new Error("TEST_ARM64 is set, but vitest.config.ts has not replaced #pool, so no AArch64 code would run");
}

export const SCALAR: Tier = { name: "scalar", device: { strategy: "scalar" } };
export const VECTORISED: Tier = { name: "vectorised", device: { strategy: "vectorised" } };
export const UNOPTIMISED: Tier = { ...SCALAR, name: "unoptimised", buildOptions: "-cl-opt-disable" };
/** What a large kernel starts on. */
export const BASELINE: Tier = { name: "baseline", device: { strategy: "baseline" } };
/** Machine code, where the processor has a back end. */
export const NATIVE: Tier = {
  name: "native",
  device: { backend: HAS_NATIVE ? "native" : "wasm", strategy: "vectorised" },
};
/** Only kernel files run on this, since only they can say which findings they expect. */
export const CHECKED: Tier = { ...SCALAR, name: "checked", isChecked: true };

export const GPU: Tier = { name: "gpu", device: {}, isGpu: true };
/** With several work-groups to a block wherever the kernel suits that, however small the launch. */
export const COARSENED_GPU: Tier = { ...GPU, name: "gpu, coarsened", device: { findSpareAxes: () => ["ragged"] } };
/** `npm run test:gpu` sets this. Without it, tests that need a GPU are skipped. */
export const USES_GPU = process.env.TEST_GPU === "1";

export const TIERS: readonly Tier[] = [SCALAR, VECTORISED, UNOPTIMISED, BASELINE, NATIVE];
