// The CPU device: kernels compiled at launch, run by worker threads on one shared memory.

import { environment as defaultEnvironment } from "#os";
import type { CompiledProgram } from "../../compiler/program/program.ts";
import { SLACK_BYTES } from "../../ir/core/launch-block.ts";
import type { Environment, Machine } from "../../os/environment.ts";
import type { Device, DeviceInfo, DeviceKernel, DeviceMemory, DeviceProgram } from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import { CPU_SUB_GROUP_SIZE } from "../../target/cpu.ts";
import type { Target } from "../../target/target.ts";
import { type CompilerOptions, KernelCompiler } from "../jit/kernel-compiler.ts";
import { KernelVariants } from "../jit/variants.ts";
import { findKernelNeeds } from "../shared/kernel-needs.ts";
import { GANG_ITEMS } from "../shared/launch-shape.ts";
import { PRINTF_BUFFER_BYTES } from "../shared/printf-buffer.ts";
import { placeVariables } from "../shared/program-variables.ts";
import { LoadedKernel } from "./launch-plans.ts";
import { LaunchQueue } from "./launch-queue.ts";
import type { MemoryMapper } from "./memory-mapper.ts";
import { capacityBytes, WasmMemory } from "./wasm-memory.ts";

const MAX_WORK_GROUP_SIZE = 4096;
/** Programs size their tiles by this, so it is about what a core's own caches hold. */
const LOCAL_MEMORY_BYTES = 2 ** 19;

export interface WasmDeviceOptions extends CompilerOptions {
  /** By default, the cores that the process may use. */
  readonly threads?: number;
  readonly mapper?: MemoryMapper;
  readonly environment?: Environment;
}

export function createWasmDevice(options: WasmDeviceOptions = {}): Device {
  const core = new DeviceCore(options);
  return describeDevice(core, core.threads);
}

/** What a device shares with its sub-devices. Nothing costly is done until it is needed. */
class DeviceCore {
  readonly environment: Environment;
  readonly threads: number;
  readonly compiler: KernelCompiler;
  readonly deviceMemory: DeviceMemory = {
    allocate: (sizeBytes, isSparse) => this.started.memory.allocate(sizeBytes, isSparse),
  };
  private readonly mapper: MemoryMapper | undefined;
  private described: Machine | undefined;
  private resources: { readonly memory: WasmMemory; readonly queue: LaunchQueue } | undefined;

  constructor(options: WasmDeviceOptions) {
    this.environment = options.environment ?? defaultEnvironment;
    this.threads = this.environment.hasThreads ? (options.threads ?? this.environment.countCores()) : 1;
    this.compiler = new KernelCompiler(this.environment, options);
    this.mapper = options.mapper;
  }

  get machine(): Machine {
    this.described ??= this.environment.describeMachine();
    return this.described;
  }

  get queue(): LaunchQueue | undefined {
    return this.resources?.queue;
  }

  get started(): { readonly memory: WasmMemory; readonly queue: LaunchQueue } {
    if (!this.resources) {
      const memory = new WasmMemory(this.environment.hasThreads, this.mapper);
      this.resources = { memory, queue: new LaunchQueue(this.environment, memory, this.threads) };
      this.resources.queue.warmUp();
    }
    return this.resources;
  }
}

function describeDevice(core: DeviceCore, threads: number): Device {
  return {
    info: deviceInfo(core, threads),
    memory: core.deviceMemory,
    load: (program) => loadProgram(core, program, threads),
    partition: (computeUnits) => describeDevice(core, Math.min(computeUnits, threads)),
    describeBackends: () => core.compiler.describe(),
    poll: () => core.queue?.poll() ?? false,
    help: (mayBlock) => core.queue?.help(mayBlock) ?? false,
    abort: async (reason) => core.queue?.abort(reason),
    close: () => core.queue?.close(),
  };
}

function deviceInfo(core: DeviceCore, threads: number): DeviceInfo {
  let target: Target | undefined;
  return {
    type: "cpu",
    computeUnits: threads,
    localMemoryBytes: LOCAL_MEMORY_BYTES,
    printfBufferBytes: PRINTF_BUFFER_BYTES,
    get name() {
      return `Cleat on ${core.machine.processorName}`;
    },
    get clockMegahertz() {
      return core.machine.clockMegahertz;
    },
    get globalMemoryBytes() {
      return Math.min(capacityBytes(core.environment.hasThreads), core.machine.memoryBytes);
    },
    get maxAllocationBytes() {
      return Math.floor(this.globalMemoryBytes / 2 / SLACK_BYTES) * SLACK_BYTES;
    },
    get target() {
      target ??= {
        hasFma: core.compiler.hasFma,
        subGroupSize: CPU_SUB_GROUP_SIZE,
        maxWorkGroupSize: MAX_WORK_GROUP_SIZE,
      };
      return target;
    },
  };
}

function loadProgram(core: DeviceCore, program: CompiledProgram, threads: number): DeviceProgram | undefined {
  const { memory, queue } = core.started;
  const variables = placeVariables(program.module, memory);
  if (!variables) return undefined;
  const kernels = new Map<string, DeviceKernel>();
  const allVariants: KernelVariants[] = [];

  const loadKernel = (kernelName: string): DeviceKernel => {
    const found = program.module.kernels.find(({ signature }) => signature.name === kernelName);
    const source = defined(found, `kernel ${kernelName}`);
    const { signature } = source;
    const { prints, ignoresGroups, ...memoryNeeds } = findKernelNeeds(source.fn);
    const variants = new KernelVariants(
      core.compiler,
      { program, kernelName, addressOf: variables.addressOf },
      signature,
    );
    allVariants.push(variants);
    const hasLocalArguments = signature.params.some(({ kind }) => kind === "local");
    const mayRegroup = ignoresGroups && !hasLocalArguments && !signature.requiredWorkGroupSize && !source.isSequential;
    const kernel = new LoadedKernel(signature, variants, { prints, threads, mayRegroup });
    return {
      ...memoryNeeds,
      preferredGroupMultiple: GANG_ITEMS,
      chooseLocalSize: (globalSize) => signature.requiredWorkGroupSize ?? kernel.localSizeFor(globalSize),
      launch: (launch, done, interest) => {
        const result = interest === "none" && queue.repeat(kernel, launch);
        if (result) done(result);
        else queue.add({ kernel, launch, isAwaited: interest !== "none", done });
      },
    };
  };

  return {
    kernel: (name) => {
      const kernel = kernels.get(name) ?? loadKernel(name);
      kernels.set(name, kernel);
      return kernel;
    },
    addressOf: variables.addressOf,
    release: () => {
      queue.discard(allVariants.splice(0).flatMap((variants) => variants.release()));
      variables.release();
    },
  };
}
