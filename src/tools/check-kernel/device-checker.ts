// What all the checked programs of a device and its sub-devices share.

import type { LaunchCommand } from "../../runtime/commands/command.ts";
import type { Allocation, Device } from "../../runtime/device.ts";
import type { MemoryObject } from "../../runtime/memory/memory.ts";
import type { KernelCheckOptions } from "../check/kernel-checks.ts";
import { LaunchQueue } from "./launch/launch-queue.ts";
import { ShadowMemory } from "./launch/shadow-memory.ts";

const MAX_SPILL_BYTES = 2 ** 27;

export interface LaunchOrigin {
  readonly command: LaunchCommand;
  /** The SVM allocations of its context. */
  readonly sharedMemory: readonly MemoryObject[];
}

export class DeviceChecker {
  readonly options: KernelCheckOptions;
  readonly memory: ShadowMemory;
  readonly queue = new LaunchQueue();
  /** Of the launch that the runtime is about to give the device. */
  upcoming: LaunchOrigin | undefined;
  private readonly device: Device;
  private spillArea: Allocation | undefined;

  constructor(device: Device, options: KernelCheckOptions) {
    this.device = device;
    this.options = options;
    this.memory = new ShadowMemory(device.memory, options.kinds);
  }

  /** Launches run one after another, so all can spill into one area. Only what they use of it is ever touched. */
  get spills(): Allocation | undefined {
    const { memory, info } = this.device;
    const sizeBytes = Math.min(MAX_SPILL_BYTES, 2 ** Math.floor(Math.log2(info.globalMemoryBytes / 16)));
    this.spillArea ??= memory.allocate(sizeBytes, true);
    return this.spillArea;
  }
}
