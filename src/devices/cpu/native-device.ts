// The native CPU device: kernels are compiled to machine code, and run on a thread pool in the host program.

import { environment } from "#os";
import { NATIVE_BACKENDS } from "../../backends/native-backends.ts";
import type { Device, DeviceKernel, DeviceMemory, DeviceProgram } from "../../runtime/device.ts";
import type { InstructionSet } from "../../target/cpu.ts";
import { Jit, type JitOptions } from "../jit/jit.ts";
import { cpuDeviceInfo } from "../shared/cpu-info.ts";
import { placeVariables } from "../shared/program-variables.ts";
import { FlatMemory } from "./flat-memory.ts";
import type { MachineCode } from "./machine-code.ts";
import { NativeExecutor } from "./native-executor.ts";
import type { Pool } from "./pool.ts";
import { NativeToolMemory } from "./tool-memory.ts";

export interface NativeDeviceOptions extends JitOptions {
  /** By default, the cores that the process may use. */
  readonly threads?: number;
  readonly instructionSet: InstructionSet;
  readonly forbidFma?: boolean;
}

export interface NativeDevice extends Device {
  /** Memory that this process can view and the host program can map, for a GPU's driver. */
  readonly sharedMemory: DeviceMemory;
  readonly pool: Pool;
}

interface Resources {
  readonly executor: NativeExecutor;
  readonly jit: Jit<MachineCode>;
}

/** The device takes over the pool. */
export function createNativeDevice(pool: Pool, options: NativeDeviceOptions): NativeDevice {
  const { threads: allThreads = environment.countCores(), instructionSet, forbidFma } = options;
  const traits = {
    environment,
    capacityBytes: Infinity,
    hasFma: () => !forbidFma,
  };
  const info = cpuDeviceInfo({ ...traits, threads: allThreads });
  const capacityBytes = (): number => info.globalMemoryBytes;
  const memory = new FlatMemory(pool, capacityBytes);
  const sharedMemory = new FlatMemory(pool, capacityBytes, (sizeBytes) => pool.mapShared(sizeBytes));
  const toolMemory = new NativeToolMemory(pool, sharedMemory);
  pool.ring.maxThreads = allThreads;

  // A program that only asks about the device pays for none of this.
  let resources: Resources | undefined;
  const started = (): Resources => {
    if (resources) return resources;
    const executor = new NativeExecutor(pool, memory, { kind: "native", instructionSet });
    resources = { executor, jit: new Jit(executor, options) };
    return resources;
  };
  const ring: Device["ring"] = {
    get endJob() {
      return resources?.executor.endJob ?? 0;
    },
    get hasDeferredWork() {
      return resources !== undefined && (resources.executor.hasDeferredWork || resources.jit.isHolding);
    },
  };

  const withThreads = (threads: number): Device => ({
    info: threads === allThreads ? info : cpuDeviceInfo({ ...traits, threads }),
    memory,
    toolMemory,
    ring,
    load: (program) => {
      const { jit, executor } = started();
      const variables = placeVariables(program.module, memory);
      return variables && withReplays(jit.load(program, variables, threads), executor);
    },
    partition: (computeUnits) => withThreads(Math.min(computeUnits, threads)),
    describeBackends: () => [`native: ${NATIVE_BACKENDS[instructionSet].description}`],
    poll: () => resources !== undefined && (resources.executor.poll() || resources.jit.isHolding),
    abort: async (reason) => resources?.jit.abort(reason),
    close: () => {
      resources?.jit.close();
      toolMemory.close();
      if (resources) resources.executor.close();
      else pool.close();
    },
  });
  return { ...withThreads(allThreads), sharedMemory, pool };
}

function withReplays(program: DeviceProgram, executor: NativeExecutor): DeviceProgram {
  const replayOf: DeviceKernel["replayOf"] = (launch) => executor.replayOf(launch);
  return { ...program, kernel: (name) => ({ ...program.kernel(name), replayOf }) };
}
