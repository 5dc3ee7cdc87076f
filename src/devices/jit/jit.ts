// The JIT that both CPU devices share. It compiles a kernel when it is launched, recompiles it as its profile
// grows (tiering.ts), and turns launches into prepared launches for the device's executor (executor.ts).

import type { CpuRequest } from "../../compiler/pipelines/cpu-kernel.ts";
import type { CompiledProgram } from "../../compiler/program/program.ts";
import type { Kernel } from "../../ir/core/module.ts";
import type { DeviceKernel, DeviceProgram } from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import { Compiler, type CompilerOptions } from "./compiler/compiler.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Executor } from "./executor.ts";
import { createKernel } from "./jit-kernel.ts";
import { type JitServices, KernelCompiler, type VariantOptions } from "./kernel-compiler.ts";
import { likelyFacts } from "./launch-facts.ts";
import type { PendingLaunch } from "./pending-launch.ts";
import { KernelVariants } from "./variants.ts";

/** A program that launches sooner than this gains more from code for the facts of that launch. */
const PREFETCH_DELAY_MILLISECONDS = 10;
/** A program with more kernels is a library, most of which is never launched. */
const MAX_PREFETCHED_KERNELS = 8;

export interface JitOptions extends CompilerOptions, VariantOptions {
  /**
   * Whether kernels are compiled, for the likely facts, while the program prepares its first launch. After that
   * launch the cores have work that is sure to be needed, and programs that go on building launch few of their kernels.
   */
  readonly prefetches?: boolean;
}

/** Where a device has put a program's global and constant variables. */
export interface PlacedVariables extends Pick<CpuRequest, "offsetOf"> {
  readonly address: bigint;
  release(): void;
}

interface JitKernel<Code> {
  readonly compiler: KernelCompiler<Code>;
  readonly variants: KernelVariants<Code>;
  readonly launcher: DeviceKernel;
}

export class Jit<Code> {
  private readonly services: JitServices<Code>;
  private readonly dispatcher: Dispatcher<Code>;
  private prefetches: boolean;

  constructor(executor: Executor<Code>, options: JitOptions) {
    const dispatcher = new Dispatcher(executor);
    this.dispatcher = dispatcher;
    this.services = { executor, options, compiler: new Compiler(options), compiled: () => dispatcher.advance() };
    this.prefetches = options.prefetches === true && options.compilerThreads !== undefined && !options.blocksLaunches;
  }

  /** Whether launches wait in the JIT. They are pending too, and the executor must run no other ahead of them. */
  get isHolding(): boolean {
    return this.dispatcher.isHolding;
  }

  /** Takes over `variables`. The program's launches use at most `threads`. */
  load(program: CompiledProgram, variables: PlacedVariables, threads: number): DeviceProgram {
    const { address, offsetOf } = variables;
    const { kernels } = program.module;
    const loaded = new Map<Kernel, JitKernel<Code>>();
    const load = (kernel: Kernel): JitKernel<Code> => {
      const known = loaded.get(kernel);
      if (known) return known;
      const compiler = new KernelCompiler(this.services, { program, kernel, offsetOf });
      const variants = new KernelVariants(compiler);
      const launcher = createKernel(kernel, variants, this.enqueue, { threads, variablesAddress: address });
      loaded.set(kernel, { compiler, variants, launcher });
      return { compiler, variants, launcher };
    };
    const prefetch = (): void => {
      if (!this.prefetches) return;
      for (const kernel of kernels.filter(isPredictable)) load(kernel).variants.prefetch(likelyFacts(kernel.signature));
    };
    const isPrefetched = this.prefetches && kernels.length <= MAX_PREFETCHED_KERNELS;
    const timer = isPrefetched ? setTimeout(prefetch, PREFETCH_DELAY_MILLISECONDS) : undefined;
    return {
      kernel: (name) => {
        const found = kernels.find(({ signature }) => signature.name === name);
        return load(defined(found, `kernel ${name}`)).launcher;
      },
      addressOf: (variable) => address + BigInt(offsetOf(variable)),
      release: () => {
        clearTimeout(timer);
        for (const { compiler } of loaded.values()) compiler.release();
        variables.release();
      },
    };
  }

  /** See `Device.abort`. */
  abort(reason: string): Promise<void> {
    return this.dispatcher.abort(reason);
  }

  /** Fails the launches that wait, and all later ones. The device itself fails those that it has been given. */
  close(): void {
    this.prefetches = false;
    this.services.compiler.close();
    this.dispatcher.close();
  }

  private readonly enqueue = (launch: PendingLaunch<Code>): void => {
    if (this.prefetches) this.services.compiler.dropPrefetches();
    this.prefetches = false;
    this.dispatcher.add(launch);
  };
}

/** Code for an unknown image format or sampler is too large and slow to be worth having early. */
function isPredictable({ signature }: Kernel): boolean {
  return signature.params.every(({ kind }) => kind !== "image" && kind !== "sampler");
}
