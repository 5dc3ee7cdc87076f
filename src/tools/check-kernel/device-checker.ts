// The checker's state for one device and its sub-devices, which all of their programs share.

import type { LaunchCommand } from "../../runtime/commands/command.ts";
import type { Device } from "../../runtime/device.ts";
import type { KernelCheckOptions } from "../check/kernel-checks.ts";
import type { AddressRange } from "../instrument/memory.ts";
import { LaunchQueue } from "./launch/launch-queue.ts";
import { ShadowMemory } from "./launch/shadow-memory.ts";

/** The most of the device's memory that the spill area may take. */
const SPILL_SHARE = { spare: 1 / 2, scarce: 1 / 32 } as const;
const MIN_SPILL_BYTES = 2 ** 20;

export class DeviceChecker {
  readonly options: KernelCheckOptions;
  readonly memory: ShadowMemory;
  readonly queue = new LaunchQueue();
  /** The launch that the runtime is about to give the device. */
  upcoming: LaunchCommand | undefined;
  /** Stays set once any launch may race on SVM, so that the SVM table is not rebuilt as kernels alternate. */
  tracksSvmRaces = false;
  /** Counts the times that the device has been aborted or closed. A launch that fails for that is not run again. */
  stops = 0;
  private readonly device: Device;
  private spillArea: AddressRange | undefined;

  constructor(device: Device, options: KernelCheckOptions) {
    this.device = device;
    this.options = options;
    this.memory = new ShadowMemory(device, this.queue, options.kinds);
  }

  /** Launches run one after another, so all share one spill area. Only the pages that they use are committed. */
  get spills(): AddressRange | undefined {
    const { tool } = this.memory;
    if (this.spillArea) return this.spillArea;
    const maxBytes = this.device.info.globalMemoryBytes * SPILL_SHARE[tool.hasSpareAddresses ? "spare" : "scarce"];
    for (let sizeBytes = 2 ** Math.floor(Math.log2(maxBytes)); sizeBytes >= MIN_SPILL_BYTES; sizeBytes /= 4) {
      const reservation = tool.hasSpareAddresses ? tool.reserve(sizeBytes) : tool.allocate(sizeBytes);
      this.spillArea = reservation && { address: reservation.address, sizeBytes };
      if (reservation) break;
    }
    return this.spillArea;
  }
}
