// The JIT that both CPU devices share. It compiles a kernel when it is launched, recompiles it as its profile
// grows (tiering.ts), and turns launches into prepared launches for the device's executor (executor.ts).

import type { CpuRequest, Strategy } from "../../compiler/pipelines/cpu-kernel.ts";
import type { CompiledProgram } from "../../compiler/program/program.ts";
import { type DeviceKernel, type DeviceProgram, failureOf } from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import { Compiler, type CompilerOptions, type CompileTask } from "./compiler/compiler.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Executor } from "./executor.ts";
import type { KernelSource } from "./generate-code.ts";
import { createKernel } from "./jit-kernel.ts";
import { integerParams, withIntegers } from "./launch-facts.ts";
import { describeCompilation } from "./trace.ts";
import { KernelVariants, type Variant, type VariantSource } from "./variants.ts";

export interface JitOptions extends CompilerOptions, Pick<CpuRequest, "verify" | "disabledPasses"> {
  readonly strategy?: Strategy;
  /** How long a kernel runs before it is compiled again. By default, about what that would take. */
  readonly thresholdNanoseconds?: number;
  /** Gets a line for each compilation. */
  readonly trace?: (line: string) => void;
  /** Hears of a bug in the compiler that fails no launch. By default it goes to the console. */
  readonly reportBug?: (message: string) => void;
}

/** Where a device has put a program's global and constant variables. */
export interface PlacedVariables extends Pick<CpuRequest, "offsetOf"> {
  readonly address: bigint;
  release(): void;
}

export class Jit<Code> {
  private readonly executor: Executor<Code>;
  private readonly options: JitOptions;
  private readonly compiler: Compiler;
  private readonly dispatcher: Dispatcher<Code>;

  constructor(executor: Executor<Code>, options: JitOptions) {
    this.executor = executor;
    this.options = options;
    this.compiler = new Compiler(options);
    this.dispatcher = new Dispatcher(executor);
  }

  /** Whether launches wait in the JIT. They are pending too, and the executor must run no other ahead of them. */
  get isHolding(): boolean {
    return this.dispatcher.isHolding;
  }

  /** Takes over `variables`. The program's launches use at most `threads`. */
  load(program: CompiledProgram, variables: PlacedVariables, threads: number): DeviceProgram {
    const { address, offsetOf } = variables;
    const kernels = new Map<string, DeviceKernel>();
    const releases: (() => void)[] = [];
    const loadKernel = (name: string): DeviceKernel => {
      const found = program.module.kernels.find(({ signature }) => signature.name === name);
      const kernel = defined(found, `kernel ${name}`);
      const { variants, release } = this.createVariants({ program, kernel, offsetOf });
      releases.push(release);
      const loaded = createKernel(kernel, variants, this.dispatcher, { threads, variablesAddress: address });
      kernels.set(name, loaded);
      return loaded;
    };
    return {
      kernel: (name) => kernels.get(name) ?? loadKernel(name),
      addressOf: (variable) => address + BigInt(offsetOf(variable)),
      release: () => {
        for (const release of releases.splice(0)) release();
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
    this.compiler.close();
    this.dispatcher.close();
  }

  private createVariants(source: KernelSource): { variants: KernelVariants<Code>; release(): void } {
    const { executor, compiler, options } = this;
    const { strategy = "auto", verify, disabledPasses, trace, reportBug = console.error } = options;
    const { signature } = source.kernel;
    const tasks = new Set<CompileTask>();
    let prefetch: CompileTask | undefined;

    const compile: VariantSource<Code>["compile"] = (decision, waitingItems, done) => {
      const { key, reason } = decision;
      const facts = withIntegers(key.facts, integerParams(signature), key.integers);
      const task: CompileTask = {
        source,
        request: {
          target: executor.target,
          facts,
          strategy: key.isScalar ? "scalar" : strategy,
          waitingItems,
          verify,
          disabledPasses,
        },
        priority: reason === "prefetch" ? "prefetch" : waitingItems === undefined ? "recompile" : "launch",
        done: (result, origin) => {
          tasks.delete(task);
          trace?.(describeCompilation(signature, decision, result, origin));
          let variant: Variant<Code> | Error;
          try {
            if (result instanceof Error) throw result;
            const { bytes: _, ...summary } = result;
            // Under that strategy there is no better tier to move to.
            const isBaseline = result.isBaseline && strategy !== "baseline";
            variant = { ...summary, isBaseline, key, code: executor.install(result, signature.name) };
          } catch (error) {
            variant = error as Error;
          }
          done(variant);
          this.dispatcher.advance();
        },
      };
      tasks.add(task);
      if (reason === "prefetch") prefetch = task;
      compiler.start(task);
    };

    const variants = new KernelVariants<Code>({
      compile,
      awaitPrefetch: () => !compiler.dropIfQueued(defined(prefetch)),
      report: (error) => reportBug(`kernel '${signature.name}' could not be optimised: ${failureOf(error)}`),
      thresholdNanoseconds: options.thresholdNanoseconds,
    });
    const release = (): void => {
      for (const task of tasks) compiler.cancel(task);
      for (const { code } of variants.variants) executor.uninstall(code);
    };
    return { variants, release };
  }
}
