// The checker's state for one device and its sub-devices, which all of their programs share.

import type { Variable } from "../../ir/core/module.ts";
import type { LaunchCommand } from "../../runtime/commands/command.ts";
import type { Allocation, Device } from "../../runtime/device.ts";
import type { KernelCheckOptions } from "../check/kernel-checks.ts";
import type { InstrumentedProgram } from "../instrument/instrumented-program.ts";
import { LaunchQueue } from "./launch/launch-queue.ts";
import { RaceShadow, ShadowMemory } from "./launch/shadow-memory.ts";

const MAX_SPILL_BYTES = 2 ** 27;

export class DeviceChecker {
  readonly options: KernelCheckOptions;
  readonly memory: ShadowMemory;
  readonly queue = new LaunchQueue();
  /** The launch that the runtime is about to give the device. */
  upcoming: LaunchCommand | undefined;
  /** Stays set once any launch may race on SVM, so that the SVM table is not rebuilt as kernels alternate. */
  tracksSvmRaces = false;
  private readonly device: Device;
  private readonly variableShadows = new WeakMap<InstrumentedProgram, Map<Variable, RaceShadow>>();
  private spillArea: Allocation | undefined;

  constructor(device: Device, options: KernelCheckOptions) {
    this.device = device;
    this.options = options;
    this.memory = new ShadowMemory(device.memory, options.kinds);
  }

  /** Allocates the race shadow of a program-scope variable on first use. Throws if there is no room. */
  raceShadowOf(program: InstrumentedProgram, variable: Variable): RaceShadow {
    const shadows = this.variableShadows.get(program) ?? new Map<Variable, RaceShadow>();
    const shadow = shadows.get(variable) ?? RaceShadow.allocate(this.device.memory, variable.sizeBytes);
    if (!shadow) throw new Error(`the device has no memory left for the checker's shadow of '${variable.name}'`);
    if (!shadows.has(variable)) program.onRelease(() => shadow.allocation.free());
    this.variableShadows.set(program, shadows.set(variable, shadow));
    return shadow;
  }

  /** Launches run one after another, so all share one spill area. Only the pages that they use are committed. */
  get spills(): Allocation | undefined {
    const { memory, info } = this.device;
    const sizeBytes = Math.min(MAX_SPILL_BYTES, 2 ** Math.floor(Math.log2(info.globalMemoryBytes / 16)));
    this.spillArea ??= memory.allocate(sizeBytes, true);
    return this.spillArea;
  }
}
