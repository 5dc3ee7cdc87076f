// The WebAssembly device: kernels run on worker threads, in one shared memory. It serves browsers,
// processors that have no native back end, and `--backend wasm`.

import { environment as defaultEnvironment } from "#os";
import { probeRelaxedSimd } from "../../backends/wasm/probe.ts";
import type { Environment } from "../../os/environment.ts";
import type { Device, DeviceMemory, ToolMemory } from "../../runtime/device.ts";
import { Jit, type JitOptions } from "../jit/jit.ts";
import { cpuDeviceInfo } from "../shared/cpu-info.ts";
import { placeVariables } from "../shared/program-variables.ts";
import type { MemoryMapper } from "./memory-mapper.ts";
import { type WasmCode, WasmExecutor } from "./wasm-executor.ts";
import { capacityBytes, WasmMemory } from "./wasm-memory.ts";

export interface WasmDeviceOptions extends JitOptions {
  /** By default, the cores that the process may use. */
  readonly threads?: number;
  readonly createMapper?: () => MemoryMapper | undefined;
  readonly environment?: Environment;
  readonly forbidFma?: boolean;
}

interface Resources {
  readonly memory: WasmMemory;
  readonly executor: WasmExecutor;
  readonly jit: Jit<WasmCode>;
}

let hasRelaxedSimd: boolean | undefined;

export function createWasmDevice(options: WasmDeviceOptions = {}): Device {
  const { environment = defaultEnvironment } = options;
  const { hasThreads } = environment;
  const allThreads = hasThreads ? (options.threads ?? environment.countCores()) : 1;
  let resources: Resources | undefined;

  const hasFma = (): boolean => {
    hasRelaxedSimd ??= probeRelaxedSimd(environment.compileWasm);
    return hasRelaxedSimd && !options.forbidFma;
  };
  // A program that only asks about the device pays for none of this.
  const started = (): Resources => {
    if (resources) return resources;
    const memory = new WasmMemory(hasThreads, options.createMapper?.());
    const executor = new WasmExecutor(environment, memory, allThreads, hasFma());
    resources = { memory, executor, jit: new Jit(executor, options) };
    return resources;
  };
  const memory: DeviceMemory = { allocate: (sizeBytes) => started().memory.allocate(sizeBytes) };
  const toolMemory: ToolMemory = {
    hasSpareAddresses: false,
    allocate: (sizeBytes) => started().memory.allocate(sizeBytes, true),
    allocateZeros: (sizeBytes) => started().memory.allocateZeros(sizeBytes),
    reserve: (sizeBytes) => started().memory.allocateZeros(sizeBytes),
    read: (address, sizeBytes) => started().memory.read(address, sizeBytes).slice(),
    write: (address, bytes) => started().memory.write(address, bytes),
  };

  const withThreads = (threads: number): Device => ({
    info: cpuDeviceInfo({ environment, threads, capacityBytes: capacityBytes(hasThreads), hasFma }),
    memory,
    toolMemory,
    load: (program) => {
      const variables = placeVariables(program.module, started().memory);
      return variables && started().jit.load(program, variables, threads);
    },
    partition: (computeUnits) => withThreads(Math.min(computeUnits, threads)),
    describeBackends: () => [`wasm: 128-bit vectors, ${hasFma() ? "with" : "without"} fused multiply-add`],
    poll: () => resources !== undefined && (resources.executor.poll() || resources.jit.isHolding),
    abort: async (reason) => resources?.jit.abort(reason),
    close: () => {
      resources?.jit.close();
      resources?.executor.close();
    },
  });
  return withThreads(allThreads);
}
