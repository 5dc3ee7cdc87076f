// Chooses between the two CPU devices.

import { openLocalPool } from "#pool";
import type { X64Features } from "../backends/x64/features.ts";
import { createNativeDevice, X64_LEVEL } from "../devices/cpu/native-device.ts";
import type { Pool } from "../devices/cpu/pool.ts";
import type { JitOptions } from "../devices/jit/jit.ts";
import { createWasmDevice } from "../devices/wasm/wasm-device.ts";
import type { Device, DeviceMemory } from "../runtime/device.ts";
import { OptionError, type Settings } from "./options.ts";

export interface CpuDeviceOptions extends JitOptions, Pick<Settings, "backend" | "cpuFeatures" | "threads"> {
  /** The host program's. Without it, kernels run in this process. */
  readonly pool?: Pool;
  readonly forbidFma?: boolean;
}

/** `sharedMemory` is memory that both this process and the host program can touch. */
export function createCpuDevice(options: CpuDeviceOptions = {}): Device & { readonly sharedMemory: DeviceMemory } {
  const { backend, cpuFeatures, pool: hostPool, ...common } = options;
  const pool = backend === "wasm" ? "the back end is set to wasm" : (hostPool ?? openLocalPool());
  const features = typeof pool === "string" ? undefined : featuresAt(pool.x64Level, cpuFeatures);
  if (typeof pool !== "string" && features) {
    return createNativeDevice(pool, { ...common, features });
  }

  if (typeof pool !== "string" && pool !== hostPool) pool.close();
  const reason = typeof pool === "string" ? pool : "it needs an x86-64 processor with AVX2 and FMA";
  if (backend === "native") throw new OptionError(`the native back end cannot be used: ${reason}`);
  const device = createWasmDevice({ ...common, createMapper: () => hostPool?.createMapper?.() });
  const describeBackends = (): string[] => [...(device.describeBackends?.() ?? []), `no native code: ${reason}`];
  return { ...device, describeBackends, sharedMemory: device.memory };
}

/** What machine code may use on this machine, without making a device. Undefined if kernels would run on WebAssembly. */
export function nativeFeatures({ backend, cpuFeatures }: Settings): X64Features | undefined {
  const pool = backend === "wasm" ? backend : openLocalPool();
  if (typeof pool === "string") return undefined;
  pool.close();
  return featuresAt(pool.x64Level, cpuFeatures);
}

function featuresAt(x64Level: number, limit: Settings["cpuFeatures"]): X64Features | undefined {
  return x64Level < X64_LEVEL.AVX2 ? undefined : { avx512: x64Level >= X64_LEVEL.AVX512 && limit !== "avx2" };
}
