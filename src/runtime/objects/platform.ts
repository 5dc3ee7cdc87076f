// The platform and its devices, as programs see them.

import { hasActiveCommands, hasDeferredWork } from "../commands/progress.ts";
import type { Device, DeviceInfo } from "../device.ts";
import type { Hooks } from "../hooks.ts";
import type { Output } from "../output.ts";
import { Resource } from "./resource.ts";

export class Platform {
  readonly devices: readonly PlatformDevice[];
  readonly output: Output;
  readonly observers: readonly Hooks[];
  /** Added to the options of every build from source. */
  readonly buildOptions: string;
  /** Whether the latest work that `poll` saw was all on a GPU, which leaves the cores free. The CPU is the first device. */
  isUsingGpu = false;

  constructor(devices: readonly PlatformDevice[], output: Output, observers: readonly Hooks[] = [], buildOptions = "") {
    this.observers = observers;
    this.buildOptions = buildOptions;
    this.devices = devices;
    this.output = output;
  }

  /** Completes the launches that have ended, and says whether any are pending. See `Device.poll`. */
  poll(): boolean {
    if (!hasActiveCommands()) return false;
    let busy: Device | undefined;
    for (const { driver } of this.devices) {
      if (driver.poll()) busy ??= driver;
    }
    if (busy) this.isUsingGpu = busy.info.type === "gpu";
    return busy !== undefined;
  }

  /** Whether a launch that the host program replayed now could overtake something; see progress.ts. */
  get hasDeferredWork(): boolean {
    return hasDeferredWork() || this.devices[0].driver.ring?.hasDeferredWork === true;
  }

  close(): void {
    for (const device of this.devices) device.driver.close();
  }
}

export interface Partition {
  readonly parent: PlatformDevice;
  /** The scheme that made it, for queries. */
  readonly properties: readonly bigint[];
}

export type DeviceType = DeviceInfo["type"] | "any";

/** The type that programs see, which options can change. */
export interface ReportedType {
  /** Its CL_DEVICE_TYPE. */
  readonly claims: DeviceType;
  /** The requests that it answers, besides those for its real type. */
  readonly answers: DeviceType;
}

/** A root device or a sub-device. */
export class PlatformDevice extends Resource {
  readonly driver: Device;
  readonly reportedType: ReportedType;
  readonly partition: Partition | undefined;
  /** Devices with the same root share their memory and their order of launches. */
  readonly root: PlatformDevice;

  constructor(driver: Device, reportedType?: ReportedType, partition?: Partition) {
    super();
    this.driver = driver;
    this.reportedType = reportedType ?? { claims: driver.info.type, answers: driver.info.type };
    this.partition = partition;
    this.root = partition?.parent.retain().root ?? this;
  }

  get info(): DeviceInfo {
    return this.driver.info;
  }

  subDevice(computeUnits: number, properties: readonly bigint[]): PlatformDevice {
    return new PlatformDevice(this.driver.partition(computeUnits), this.reportedType, { parent: this, properties });
  }

  /** Whether this is `other`, or was partitioned from it. */
  isWithin(other: PlatformDevice): boolean {
    return this === other || (this.partition?.parent.isWithin(other) ?? false);
  }

  protected destroy(): void {
    this.partition?.parent.release();
  }
}
