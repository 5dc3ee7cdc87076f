// How a tool stands between the runtime and a device. The device under it loads the program's own module,
// and the tool adds an instrumented copy of a kernel to that module when the kernel is first launched.

import type { CompiledProgram } from "../../compiler/program/program.ts";
import type { KernelParam } from "../../ir/core/kernel.ts";
import { type Func, type Kernel, type Module, targetFor, type Variable } from "../../ir/core/module.ts";
import type { Device, DeviceKernel, DeviceProgram, ToolMemory } from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import type { Target } from "../../target/target.ts";
import { toolMemoryOf } from "./memory.ts";

const HIDDEN = {
  name: "",
  typeName: "void*",
  sourceType: { kind: "opaque", name: "void*", sizeBytes: 8 },
  qualifiers: [],
} as const;

/** Parameters through which an instrumented kernel reaches its tool's memory. */
export const GLOBAL_PARAM: KernelParam = { ...HIDDEN, kind: "buffer", space: "global" };
export const LOCAL_PARAM: KernelParam = { ...HIDDEN, kind: "local" };

/** Gives what launches one kernel under a tool. `plain` is the kernel as it runs without one. */
export type Interceptor = (program: InstrumentedProgram, source: Kernel, plain: DeviceKernel) => DeviceKernel["launch"];

/** Applies to the device's sub-devices too. `overrides` replaces other members, such as the memory. */
export function interceptLaunches(device: Device, intercept: Interceptor, overrides: Partial<Device> = {}): Device {
  return {
    ...device,
    load: (program) => InstrumentedProgram.load(device, program, intercept),
    partition: (computeUnits) => interceptLaunches(device.partition(computeUnits), intercept, overrides),
    ...overrides,
  };
}

export class InstrumentedProgram implements DeviceProgram {
  /** The one under the tool. */
  readonly device: Device;
  readonly compiled: CompiledProgram;
  /** The program-scope variables. */
  readonly variables: readonly Variable[];
  private readonly module: Module;
  private readonly inner: DeviceProgram;
  private readonly intercept: Interceptor;
  private readonly kernels = new Map<string, DeviceKernel>();
  private readonly cleanUps: (() => void)[] = [];

  private constructor(device: Device, compiled: CompiledProgram, inner: DeviceProgram, intercept: Interceptor) {
    this.device = device;
    this.compiled = compiled;
    this.module = compiled.module;
    this.inner = inner;
    this.intercept = intercept;
    this.variables = this.module.variables.filter(({ space }) => space === "global" || space === "constant");
  }

  static load(device: Device, program: CompiledProgram, intercept: Interceptor): InstrumentedProgram | undefined {
    const module = { ...program.module, kernels: [...program.module.kernels] };
    // Instrumentation comes first and so describes the source, whatever the optimiser then does.
    const compiled = { ...program, module, optimise: true };
    const inner = device.load(compiled);
    return inner && new InstrumentedProgram(device, compiled, inner, intercept);
  }

  kernel(name: string): DeviceKernel {
    let kernel = this.kernels.get(name);
    if (!kernel) {
      const source = defined(this.module.kernels.find(({ signature }) => signature.name === name));
      const plain = this.inner.kernel(name);
      kernel = { ...plain, launch: this.intercept(this, source, plain) };
      this.kernels.set(name, kernel);
    }
    return kernel;
  }

  get memory(): ToolMemory {
    return toolMemoryOf(this.device);
  }

  addressOf(variable: Variable): bigint {
    return defined(this.inner.addressOf?.(variable), "a CPU device");
  }

  /** What a tool's runtime is compiled for, to serve this kernel. */
  targetOf(kernel: Kernel): Target {
    return targetFor(kernel, this.device.info.target);
  }

  /** Adds a copy of `source` whose code is `fn`. By default its work-items run one at a time, in order. */
  add(
    { signature, warpSize }: Kernel,
    fn: Func,
    hiddenParams: readonly KernelParam[],
    traits: Pick<Kernel, "isSequential" | "workPerItem" | "ignoresGroups"> = { isSequential: true },
  ): DeviceKernel {
    const name = `${signature.name}.instrumented.${this.module.kernels.length}`;
    const params = [...signature.params, ...hiddenParams];
    this.module.kernels.push({
      fn,
      signature: { ...signature, name, params },
      ...traits,
      warpSize,
    });
    return this.inner.kernel(name);
  }

  onRelease(cleanUp: () => void): void {
    this.cleanUps.push(cleanUp);
  }

  release(): void {
    for (const cleanUp of this.cleanUps) cleanUp();
    this.inner.release();
  }
}
