// A program that has been built and loaded on a device, and its kernels.

import type { CompiledProgram } from "../../compiler/program/program.ts";
import type { KernelSignature } from "../../ir/core/kernel.ts";
import type { Variable } from "../../ir/core/module.ts";
import { defined } from "../../support/assert.ts";
import type { DeviceKernel, DeviceProgram, MemoryRange } from "../device.ts";
import { Resource } from "./resource.ts";

export interface LoadedKernel {
  readonly executable: Executable;
  readonly signature: KernelSignature;
  readonly code: DeviceKernel;
}

/** Launches hold it, so it outlives a rebuild. */
export class Executable extends Resource {
  readonly compiled: CompiledProgram;
  readonly signatures: ReadonlyMap<string, KernelSignature>;
  private readonly loaded: DeviceProgram;
  private readonly kernels = new Map<string, LoadedKernel>();

  constructor(compiled: CompiledProgram, loaded: DeviceProgram) {
    super();
    this.compiled = compiled;
    this.signatures = new Map(compiled.module.kernels.map(({ signature }) => [signature.name, signature]));
    this.loaded = loaded;
  }

  kernel(name: string): LoadedKernel {
    let kernel = this.kernels.get(name);
    if (!kernel) {
      kernel = { executable: this, signature: defined(this.signatures.get(name)), code: this.loaded.kernel(name) };
      this.kernels.set(name, kernel);
    }
    return kernel;
  }

  /** Undefined if the device does not say. */
  addressOf(variable: Variable): bigint | undefined {
    return this.loaded.addressOf?.(variable);
  }

  /** Undefined unless the device is a GPU. */
  rangeOf(variable: Variable): MemoryRange | undefined {
    return this.loaded.rangeOf?.(variable);
  }

  protected destroy(): void {
    this.loaded.release();
  }
}
