// A program on the checking device. The device under it gets the same module, to which a kernel's
// instrumented copy is added when the kernel is first launched.

import type { CompiledProgram } from "../../compiler/program/program.ts";
import type { KernelParam } from "../../ir/core/kernel.ts";
import type { Kernel, Module, Variable } from "../../ir/core/module.ts";
import type { Device, DeviceKernel, DeviceProgram } from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import { boundWork } from "./analysis/work-bound.ts";
import type { Instrumented } from "./check-plan.ts";
import { CheckedKernel } from "./checked-kernel.ts";
import type { DeviceChecker } from "./device-checker.ts";
import { RaceShadow } from "./launch/shadow-memory.ts";

const HIDDEN = {
  typeName: "void*",
  sourceType: { kind: "opaque", name: "void*", sizeBytes: 8 },
  qualifiers: [],
} as const;
const HIDDEN_PARAMS: readonly KernelParam[] = [
  { ...HIDDEN, name: "state", kind: "buffer", space: "global" },
  { ...HIDDEN, name: "group", kind: "local" },
];

export class CheckedProgram implements DeviceProgram {
  readonly checker: DeviceChecker;
  readonly device: Device;
  /** The global and constant ones. */
  readonly variables: readonly Variable[];
  private readonly module: Module;
  private readonly inner: DeviceProgram;
  private readonly kernels = new Map<string, DeviceKernel>();
  private readonly raceShadow = new Map<Variable, RaceShadow>();

  private constructor(checker: DeviceChecker, device: Device, module: Module, inner: DeviceProgram) {
    this.checker = checker;
    this.device = device;
    this.module = module;
    this.inner = inner;
    this.variables = module.variables.filter(({ space }) => space === "global" || space === "constant");
  }

  static load(checker: DeviceChecker, device: Device, program: CompiledProgram): CheckedProgram | undefined {
    const module = { ...program.module, kernels: [...program.module.kernels] };
    // The checks describe the source whatever is done to them afterwards.
    const inner = device.load({ ...program, module, optimise: true });
    return inner && new CheckedProgram(checker, device, module, inner);
  }

  kernel(name: string): DeviceKernel {
    let kernel = this.kernels.get(name);
    if (!kernel) {
      const source = defined(this.module.kernels.find(({ signature }) => signature.name === name));
      const plain = this.inner.kernel(name);
      const checked = new CheckedKernel(this, source, plain);
      kernel = { ...plain, launch: (launch, done) => checked.launch(launch, done) };
      this.kernels.set(name, kernel);
    }
    return kernel;
  }

  readonly addressOf = (variable: Variable): bigint => defined(this.inner.addressOf, "a CPU device")(variable);

  /** Throws if there is no room. */
  readonly raceShadowOf = (variable: Variable): RaceShadow => {
    const raceShadow = this.raceShadow.get(variable) ?? RaceShadow.allocate(this.device.memory, variable.sizeBytes);
    if (!raceShadow) throw new Error(`the device has no memory left for the checker's shadow of '${variable.name}'`);
    this.raceShadow.set(variable, raceShadow);
    return raceShadow;
  };

  add({ signature }: Kernel, { fn, plan }: Instrumented): DeviceKernel {
    const name = `${signature.name}.checked.${this.module.kernels.length}`;
    const params = [...signature.params, ...HIDDEN_PARAMS];
    const workPerItem = boundWork(plan.analysis);
    this.module.kernels.push({ fn, signature: { ...signature, name, params }, isSequential: true, workPerItem });
    return this.inner.kernel(name);
  }

  release(): void {
    for (const { allocation } of this.raceShadow.values()) allocation.free();
    this.inner.release();
  }
}
