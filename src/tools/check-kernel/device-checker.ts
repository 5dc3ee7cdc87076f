// What all the checked programs of a device and its sub-devices share.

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
  /** Of the launch that the runtime is about to give the device. */
  upcoming: LaunchCommand | undefined;
  /** Set for good once a launch may race on SVM, so that the table of SVM is not bound again and again. */
  tracksSvmRaces = false;
  private readonly device: Device;
  private readonly variableShadows = new WeakMap<InstrumentedProgram, Map<Variable, RaceShadow>>();
  private spillArea: Allocation | undefined;

  constructor(device: Device, options: KernelCheckOptions) {
    this.device = device;
    this.options = options;
    this.memory = new ShadowMemory(device.memory, options.kinds);
  }

  /** Of a program-scope variable. Throws if there is no room. */
  raceShadowOf(program: InstrumentedProgram, variable: Variable): RaceShadow {
    const shadows = this.variableShadows.get(program) ?? new Map<Variable, RaceShadow>();
    const shadow = shadows.get(variable) ?? RaceShadow.allocate(this.device.memory, variable.sizeBytes);
    if (!shadow) throw new Error(`the device has no memory left for the checker's shadow of '${variable.name}'`);
    if (!shadows.has(variable)) program.onRelease(() => shadow.allocation.free());
    this.variableShadows.set(program, shadows.set(variable, shadow));
    return shadow;
  }

  /** Launches run one after another, so all can spill into one area. Only what they use of it is ever touched. */
  get spills(): Allocation | undefined {
    const { memory, info } = this.device;
    const sizeBytes = Math.min(MAX_SPILL_BYTES, 2 ** Math.floor(Math.log2(info.globalMemoryBytes / 16)));
    this.spillArea ??= memory.allocate(sizeBytes, true);
    return this.spillArea;
  }
}
