// The device for an NVIDIA GPU: finds it, describes it, and loads programs, which go to the driver as
// PTX.

import { EARLY_START_CAPABILITY, MIN_CAPABILITY, MIN_DRIVER_VERSION } from "../../backends/ptx/emit.ts";
import type { PassOptions } from "../../compiler/pipelines/pass-runner.ts";
import type { CompiledProgram } from "../../compiler/program/program.ts";
import {
  type Device,
  DeviceError,
  type DeviceInfo,
  type DeviceKernel,
  type DeviceMemory,
  type DeviceProgram,
} from "../../runtime/device.ts";
import { defined, InternalError } from "../../support/assert.ts";
import { GPU_TARGET } from "../../target/gpu.ts";
import type { Pool } from "../cpu/pool.ts";
import { layOutVariables } from "../shared/variable-layout.ts";
import { CudaContext } from "./context.ts";
import { Driver } from "./driver.ts";
import { CudaKernel, type Gpu, PRINTF_BUFFER_BYTES } from "./gpu-kernel.ts";
import { GpuMemory } from "./gpu-memory.ts";
import { GpuVariants } from "./gpu-variants.ts";
import { findSpareAxes } from "./grid-shape.ts";
import { Stream } from "./stream.ts";
import { createUnifiedMemory } from "./unified-memory.ts";

const ATTRIBUTE = {
  sharedMemoryPerBlock: 8,
  clockKilohertz: 13,
  multiprocessors: 16,
  capabilityMajor: 75,
  capabilityMinor: 76,
  keepsPinnedAddresses: 91,
};

export interface CudaOptions {
  /** The CPU device's memory. Transfers and mappings between the host program and the GPU go through it. */
  readonly hostMemory: DeviceMemory;
  /** Unified shared memory needs the CPU device's pool. WebAssembly has none, and could not reach that memory. */
  readonly cpu?: { readonly info: DeviceInfo; readonly pool?: Pool };
  readonly verify?: boolean;
  readonly disabledPasses?: readonly string[];
  /** Replaces the system's driver, in tests. */
  readonly driver?: Driver;
  /** Lets tests coarsen launches that are too small to gain from it. */
  readonly findSpareAxes?: Gpu["findSpareAxes"];
}

/** Returns the driver's first GPU, which CUDA_VISIBLE_DEVICES selects, or the reason why there is none. */
export function findCudaDevice(options: CudaOptions): Device | string {
  if (!options.driver && !Driver.mayExist()) return "this machine has no NVIDIA driver";
  try {
    const driver = options.driver ?? new Driver();
    const version = queryInteger(driver, "cuDriverGetVersion");
    if (version < MIN_DRIVER_VERSION) {
      return `the NVIDIA driver is too old: it has CUDA ${formatVersion(version)}, and ${formatVersion(MIN_DRIVER_VERSION)} is needed`;
    }
    driver.call("cuInit", 0);
    return createDevice(driver, queryInteger(driver, "cuDeviceGet", 0), version, options);
  } catch (error) {
    const reason = error instanceof Error ? error.message.split("\n")[0] : String(error);
    return error instanceof DeviceError ? reason : `the NVIDIA driver cannot be loaded through koffi: ${reason}`;
  }
}

function queryInteger(
  driver: Driver,
  name: "cuDriverGetVersion" | "cuDeviceGet" | "cuDeviceGetAttribute",
  ...args: number[]
): number {
  const result = new Int32Array(1);
  driver.call(name, result, ...args);
  return result[0];
}

function formatVersion(version: number): string {
  return `${Math.floor(version / 1000)}.${(version % 1000) / 10}`;
}

function createDevice(driver: Driver, ordinal: number, version: number, options: CudaOptions): Device {
  const { hostMemory, cpu, verify, disabledPasses } = options;
  const attribute = (name: keyof typeof ATTRIBUTE): number =>
    queryInteger(driver, "cuDeviceGetAttribute", ATTRIBUTE[name], ordinal);
  const text = Buffer.alloc(256);
  driver.call("cuDeviceGetName", text, text.length - 1, ordinal);
  const name = text.toString("utf8", 0, text.indexOf(0));
  const capability = 10 * attribute("capabilityMajor") + attribute("capabilityMinor");
  if (capability < MIN_CAPABILITY) throw new DeviceError(`the ${name} is too old: compute capability 7.0 is needed`);

  const memoryBytes = Number(driver.create("cuDeviceTotalMem_v2", ordinal));
  const info: DeviceInfo = {
    name: `Cleat on ${name}`,
    type: "gpu",
    readUuid() {
      const uuid = new Uint8Array(16);
      driver.call("cuDeviceGetUuid", uuid, ordinal);
      return uuid;
    },
    computeUnits: attribute("multiprocessors"),
    clockMegahertz: Math.round(attribute("clockKilohertz") / 1000),
    globalMemoryBytes: memoryBytes,
    maxAllocationBytes: Math.floor(memoryBytes / 2),
    localMemoryBytes: attribute("sharedMemoryPerBlock"),
    printfBufferBytes: PRINTF_BUFFER_BYTES,
    target: GPU_TARGET,
  };
  let context: CudaContext | undefined;
  const open = (): CudaContext => {
    context ??= new CudaContext(driver, ordinal);
    return context;
  };
  const gpu: Gpu = {
    open,
    stream: new Stream(open),
    multiprocessors: info.computeUnits,
    findSpareAxes: options.findSpareAxes ?? ((part) => findSpareAxes(part, info.computeUnits)),
    startsEarly: capability >= EARLY_START_CAPABILITY,
  };
  const memory = new GpuMemory(open, hostMemory);
  const hasUnifiedMemory = cpu?.pool && attribute("keepsPinnedAddresses") !== 0;
  return {
    info,
    memory,
    unifiedMemory: hasUnifiedMemory
      ? createUnifiedMemory(memory, cpu.pool, () => cpu.info.globalMemoryBytes)
      : undefined,
    load: (program) => loadProgram(gpu, memory, program, { verify, disabledPasses }),
    partition: () => {
      throw new InternalError("a GPU cannot be partitioned");
    },
    describeBackends: () => [`ptx: compute capability ${capability / 10}, CUDA ${formatVersion(version)}`],
    poll: () => gpu.stream.poll(),
    abort: async (reason) => gpu.stream.abort(reason),
    close: () => gpu.stream.close(),
  };
}

function loadProgram(
  gpu: Gpu,
  memory: GpuMemory,
  program: CompiledProgram,
  passes: PassOptions,
): DeviceProgram | undefined {
  const variables = layOutVariables(program.module);
  const allocation = variables.sizeBytes > 0 ? memory.allocate(variables.sizeBytes) : undefined;
  const base = allocation?.pointer ?? 0n;
  if (variables.sizeBytes > 0) {
    if (!allocation) return undefined;
    const context = gpu.open();
    const bytes = new Uint8Array(variables.sizeBytes);
    variables.initialise(bytes, base);
    context.upload(base, bytes);
    context.finishCopies();
  }
  const kernels = new Map<string, DeviceKernel>();
  const allVariants: GpuVariants[] = [];
  const load = (kernelName: string): DeviceKernel => {
    const kernel = defined(
      program.module.kernels.find(({ signature }) => signature.name === kernelName),
      `kernel ${kernelName}`,
    );
    const variants = new GpuVariants(gpu, program, {
      kernelName,
      ...passes,
      addressOf: (variable) => base + BigInt(variables.offsetOf(variable)),
    });
    allVariants.push(variants);
    return new CudaKernel(gpu, kernel, variants);
  };
  return {
    kernel: (name) => {
      const kernel = kernels.get(name) ?? load(name);
      kernels.set(name, kernel);
      return kernel;
    },
    rangeOf: (variable) => ({
      allocation: defined(allocation),
      offsetBytes: variables.offsetOf(variable),
      sizeBytes: variable.sizeBytes,
    }),
    release: () => {
      for (const variants of allVariants) variants.release();
      allocation?.free();
    },
  };
}
