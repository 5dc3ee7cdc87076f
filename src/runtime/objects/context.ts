// A context: some devices, and the memory that they share.

import { HostCopies } from "../commands/host-copies.ts";
import type { Allocation, DeviceMemory } from "../device.ts";
import { SharedMemory } from "../memory/shared-memory.ts";
import type { Platform, PlatformDevice } from "./platform.ts";
import { Resource } from "./resource.ts";

export interface ContextOptions {
  /** As the host program gave them, for queries. */
  readonly properties?: readonly bigint[];
  /** Is called for the errors that happen after a call has returned. */
  readonly onError?: (message: string) => void;
  /** Keeps those errors off the platform's output. */
  readonly isQuiet?: boolean;
}

export class Context extends Resource {
  readonly platform: Platform;
  readonly devices: readonly PlatformDevice[];
  readonly options: ContextOptions;
  readonly sharedMemory: SharedMemory;
  readonly hostCopies: HostCopies;
  readonly hasGpu: boolean;
  /** Sub-devices share the CPU's, and a GPU's allocations can be brought there. */
  readonly memory: DeviceMemory;

  constructor(platform: Platform, devices = platform.devices, options: ContextOptions = {}) {
    super();
    this.platform = platform;
    this.devices = devices.map((device) => device.retain());
    this.options = options;
    const gpu = devices.find(({ info }) => info.type === "gpu");
    this.hasGpu = gpu !== undefined;
    this.sharedMemory = new SharedMemory(platform.observers);
    this.hostCopies = new HostCopies(this.hasGpu);
    this.memory = (gpu ?? devices[0]).driver.memory;
  }

  get maxAllocationBytes(): number {
    return Math.max(...this.devices.map((device) => device.info.maxAllocationBytes));
  }

  /** Whether kernels can reach all of the host program's memory. */
  get hasSystemSvm(): boolean {
    return this.memory.wrapHostMemory !== undefined;
  }

  /** Undefined without system SVM. */
  wrapHostMemory(address: bigint, sizeBytes: number): Allocation | undefined {
    return this.memory.wrapHostMemory?.(address, sizeBytes);
  }

  /** Why an allocation failed. */
  describeShortage(what: string, { shortageNote } = this.memory): string {
    return `the device has no room for ${what}${shortageNote ? `: ${shortageNote}` : ""}`;
  }

  reportError(message: string): void {
    if (!this.options.isQuiet) this.platform.output.warn(message);
    this.options.onError?.(message);
  }

  protected destroy(): void {
    for (const device of this.devices) device.release();
  }
}
