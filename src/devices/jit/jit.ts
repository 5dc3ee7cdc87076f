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
import { type Prefetchable, Prefetcher } from "./prefetcher.ts";
import { ProvisionalProfile } from "./provisional.ts";
import { KernelVariants } from "./variants.ts";

export interface JitOptions extends CompilerOptions, VariantOptions {
  /** Whether kernels are compiled ahead of their launches. It takes compiler threads. */
  readonly prefetches?: boolean;
  /** How often the program has waited for commands so far. Without it, no code is provisional. */
  readonly countWaits?: () => number;
}

/** Where a device has put a program's global and constant variables. */
export interface PlacedVariables extends Pick<CpuRequest, "offsetOf"> {
  readonly address: bigint;
  release(): void;
}

interface JitKernel<Code> extends Prefetchable {
  readonly compiler: KernelCompiler<Code>;
  readonly variants: KernelVariants<Code>;
  /** Once the program has asked for it. */
  launcher?: DeviceKernel;
}

export class Jit<Code> {
  private readonly services: JitServices<Code>;
  private readonly dispatcher: Dispatcher<Code>;
  private readonly prefetcher: Prefetcher | undefined;
  private readonly countWaits: JitOptions["countWaits"];

  constructor(executor: Executor<Code>, options: JitOptions) {
    const dispatcher = new Dispatcher(executor);
    this.dispatcher = dispatcher;
    this.countWaits = options.countWaits;
    this.services = { executor, options, compiler: new Compiler(options), compiled: () => dispatcher.advance() };
    const prefetches = options.prefetches && options.compilerThreads && !options.blocksLaunches;
    this.prefetcher = prefetches ? new Prefetcher(this.services.compiler) : undefined;
  }

  /** Whether launches wait in the JIT. They are pending too, and the executor must run no other ahead of them. */
  get isHolding(): boolean {
    return this.dispatcher.isHolding;
  }

  /** Takes over `variables`. The program's launches use at most `threads`. */
  load(program: CompiledProgram, variables: PlacedVariables, threads: number): DeviceProgram {
    const { address, offsetOf } = variables;
    const opened = new Map<Kernel, JitKernel<Code>>();
    let isReleased = false;
    const open = (kernel: Kernel): JitKernel<Code> => {
      const known = opened.get(kernel);
      if (known) return known;
      const compiler = new KernelCompiler(this.services, { program, kernel, offsetOf });
      const variants = new KernelVariants(compiler, this.countWaits && new ProvisionalProfile(this.countWaits));
      const prefetch: Prefetchable["prefetch"] = (tier) => {
        if (!isReleased) variants.prefetch(likelyFacts(kernel.signature), tier);
      };
      const created = { kernel, compiler, variants, prefetch };
      opened.set(kernel, created);
      return created;
    };
    this.prefetcher?.built(program.module.kernels, open);
    return {
      kernel: (name) => {
        const found = program.module.kernels.find(({ signature }) => signature.name === name);
        const each = open(defined(found, `kernel ${name}`));
        if (!each.launcher) this.prefetcher?.askedAbout(each);
        each.launcher ??= createKernel(each.kernel, each.variants, (launch) => this.enqueue(each, launch), {
          threads,
          variablesAddress: address,
        });
        return each.launcher;
      },
      addressOf: (variable) => address + BigInt(offsetOf(variable)),
      release: () => {
        isReleased = true;
        for (const { compiler } of opened.values()) compiler.release();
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
    this.services.compiler.close();
    this.dispatcher.close();
  }

  private enqueue(kernel: Prefetchable, launch: PendingLaunch<Code>): void {
    this.prefetcher?.launched(kernel, launch.isProfiled);
    this.dispatcher.add(launch);
  }
}
