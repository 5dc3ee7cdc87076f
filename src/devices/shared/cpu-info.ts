// What the two CPU devices tell a program about themselves.

import { SLACK_BYTES } from "../../ir/core/launch-block.ts";
import type { Environment, Machine } from "../../os/environment.ts";
import type { DeviceInfo } from "../../runtime/device.ts";
import { CPU_SUB_GROUP_SIZE, CPU_SUB_GROUP_SIZES } from "../../target/cpu.ts";
import type { Target } from "../../target/target.ts";
import { PRINTF_BUFFER_BYTES } from "./printf-buffer.ts";

const MAX_WORK_GROUP_SIZE = 4096;
/** Programs size their tiles by this, so it is about what a core's own caches hold. */
const LOCAL_MEMORY_BYTES = 2 ** 19;
const MIN_RESERVED_BYTES = 2 ** 28;

export interface CpuTraits {
  readonly environment: Environment;
  readonly threads: number;
  /** The most that the device can address. */
  readonly capacityBytes: number;
  hasFma(): boolean;
}

export function cpuLanguageTarget(hasFma: boolean): Target {
  return {
    hasFma,
    subGroupSize: CPU_SUB_GROUP_SIZE,
    subGroupSizes: CPU_SUB_GROUP_SIZES,
    maxWorkGroupSize: MAX_WORK_GROUP_SIZE,
  };
}

/** Nothing costly is found out until it is asked for. */
export function cpuDeviceInfo({ environment, threads, capacityBytes, hasFma }: CpuTraits): DeviceInfo {
  let described: Machine | undefined;
  let target: Target | undefined;
  const machine = (): Machine => {
    described ??= environment.describeMachine();
    return described;
  };
  return {
    type: "cpu",
    computeUnits: threads,
    localMemoryBytes: LOCAL_MEMORY_BYTES,
    printfBufferBytes: PRINTF_BUFFER_BYTES,
    get name() {
      return `Cleat on ${machine().processorName}`;
    },
    get clockMegahertz() {
      return machine().clockMegahertz;
    },
    get globalMemoryBytes() {
      return Math.min(capacityBytes, usableBytes(machine().memoryBytes));
    },
    get maxAllocationBytes() {
      return Math.floor((0.75 * this.globalMemoryBytes) / SLACK_BYTES) * SLACK_BYTES;
    },
    get target() {
      target ??= cpuLanguageTarget(hasFma());
      return target;
    },
  };
}

/** The program and the compiler need some too, and a container that exceeds its limit is killed without an error. */
function usableBytes(memoryBytes: number): number {
  const reservedBytes = Math.min(memoryBytes / 2, Math.max(MIN_RESERVED_BYTES, memoryBytes / 16));
  return Math.floor((memoryBytes - reservedBytes) / 2 ** 20) * 2 ** 20;
}
