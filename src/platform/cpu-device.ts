// Chooses between the two CPU devices.

import { openLocalPool } from "#pool";
import { createNativeDevice } from "../devices/cpu/native-device.ts";
import type { Pool } from "../devices/cpu/pool.ts";
import type { JitOptions } from "../devices/jit/jit.ts";
import { createWasmDevice } from "../devices/wasm/wasm-device.ts";
import type { Device, DeviceMemory } from "../runtime/device.ts";
import type { InstructionSet } from "../target/cpu.ts";
import { OptionError, type Settings } from "./options.ts";

export interface CpuDeviceOptions extends JitOptions, Pick<Settings, "backend" | "cpuFeatures" | "threads"> {
  /** The host program's. Without it, kernels run in this process. */
  readonly pool?: Pool;
  readonly forbidFma?: boolean;
}

/** `sharedMemory` is memory that both this process and the host program can touch. Only native code has a `pool`. */
export function createCpuDevice(
  options: CpuDeviceOptions = {},
): Device & { readonly sharedMemory: DeviceMemory; readonly pool?: Pool } {
  const { backend, cpuFeatures, pool: hostPool, ...common } = options;
  const pool = backend === "wasm" ? "the back end is set to wasm" : (hostPool ?? openLocalPool());
  const instructionSet = typeof pool === "string" ? undefined : instructionSetOf(pool, cpuFeatures);
  if (typeof pool !== "string" && instructionSet) {
    return createNativeDevice(pool, { ...common, instructionSet });
  }

  if (typeof pool !== "string" && pool !== hostPool) pool.close();
  const reason = typeof pool === "string" ? pool : "it needs an x86-64 processor with AVX2 and FMA, or an AArch64 one";
  if (backend === "native") throw new OptionError(`the native back end cannot be used: ${reason}`);
  const device = createWasmDevice({ ...common, createMapper: () => hostPool?.createMapper?.() });
  const describeBackends = (): string[] => [...(device.describeBackends?.() ?? []), `no native code: ${reason}`];
  return { ...device, describeBackends, sharedMemory: device.memory };
}

/** What machine code may use on this machine, without making a device. Undefined if kernels would run on WebAssembly. */
export function nativeInstructionSet({ backend, cpuFeatures }: Settings): InstructionSet | undefined {
  const pool = backend === "wasm" ? backend : openLocalPool();
  if (typeof pool === "string") return undefined;
  pool.close();
  return instructionSetOf(pool, cpuFeatures);
}

function instructionSetOf({ instructionSet }: Pool, limit: Settings["cpuFeatures"]): InstructionSet | undefined {
  return instructionSet === "avx512" && limit === "avx2" ? limit : instructionSet;
}
