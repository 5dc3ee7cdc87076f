// Compiles the variants of one kernel, and installs them in the executor.

import type { CpuRequest, Strategy } from "../../compiler/pipelines/cpu-kernel.ts";
import { failureOf } from "../../runtime/device.ts";
import { resultOf } from "../../support/result-of.ts";
import type { Compiler, CompileTask } from "./compiler/compiler.ts";
import type { Executor } from "./executor.ts";
import type { CodeRequest, GeneratedCode, KernelSource } from "./generate-code.ts";
import { integerParams, withIntegers } from "./launch-facts.ts";
import type { Decision, VariantKey } from "./tiering.ts";
import { describeCompilation } from "./trace.ts";
import type { Variant, VariantSource, Waiting } from "./variants.ts";

export interface VariantOptions extends Pick<CpuRequest, "verify" | "disabledPasses"> {
  readonly strategy?: Strategy;
  /** How long a kernel runs before it is compiled again. By default, about what that would take. */
  readonly thresholdNanoseconds?: number;
  /** Gets a line for each compilation. */
  readonly trace?: (line: string) => void;
  /** Hears of a bug in the compiler that fails no launch. By default it goes to the console. */
  readonly reportBug?: (message: string) => void;
}

/** What all the kernels of a device share. */
export interface JitServices<Code> {
  readonly executor: Executor<Code>;
  readonly compiler: Compiler;
  readonly options: VariantOptions;
  /** A compilation has ended, so a launch may be able to go on. */
  compiled(): void;
}

export class KernelCompiler<Code> implements VariantSource<Code> {
  readonly thresholdNanoseconds: number | undefined;
  private readonly services: JitServices<Code>;
  private readonly source: KernelSource;
  private readonly tasks = new Set<CompileTask>();
  private readonly installed: Code[] = [];
  private expectedNanoseconds = 0;

  constructor(services: JitServices<Code>, source: KernelSource) {
    this.services = services;
    this.source = source;
    this.thresholdNanoseconds = services.options.thresholdNanoseconds;
  }

  compile(decision: Decision, waiting: Waiting | undefined, done: (result: Variant<Code> | Error) => void): void {
    const { services, source } = this;
    const task: CompileTask = {
      source,
      request: this.requestFor(decision, waiting),
      priority: decision.reason === "prefetch" ? "prefetch" : waiting ? "launch" : "recompile",
      expectedNanoseconds: this.expectedNanoseconds,
      done: (result, origin) => {
        this.tasks.delete(task);
        services.options.trace?.(describeCompilation(source.kernel.signature, decision, result, origin));
        done(result instanceof Error ? result : resultOf(() => this.install(decision.key, result)));
        services.compiled();
      },
      dropped: () => this.tasks.delete(task),
    };
    this.tasks.add(task);
    services.compiler.start(task);
  }

  get isPrefetching(): boolean {
    return [...this.tasks].some(({ priority }) => priority === "prefetch");
  }

  awaitPrefetch(isWanted: boolean): boolean {
    const { compiler } = this.services;
    compiler.dropPrefetches(this.source);
    const waits = isWanted && this.isPrefetching;
    if (waits) compiler.helpWhileAwaiting(this.source);
    return waits;
  }

  report(error: Error): void {
    const { reportBug = console.error } = this.services.options;
    reportBug(`kernel '${this.source.kernel.signature.name}' could not be optimised: ${failureOf(error)}`);
  }

  release(): void {
    for (const task of this.tasks) this.services.compiler.cancel(task);
    for (const code of this.installed.splice(0)) this.services.executor.uninstall(code);
  }

  private requestFor({ key }: Decision, waiting: Waiting | undefined): CodeRequest {
    const { strategy = "auto", verify, disabledPasses } = this.services.options;
    return {
      target: this.services.executor.target,
      facts: withIntegers(key.facts, integerParams(this.source.kernel.signature), key.integers),
      strategy: key.isScalar ? "scalar" : strategy,
      ...waiting,
      verify,
      disabledPasses,
    };
  }

  private install(key: VariantKey, generated: GeneratedCode): Variant<Code> {
    const { bytes: _, ...summary } = generated;
    const code = this.services.executor.install(generated, this.source.kernel.signature.name);
    this.installed.push(code);
    // Under that strategy there is no better tier to move to.
    const isBaseline = generated.isBaseline && this.services.options.strategy !== "baseline";
    // Baseline code is for large kernels, and says little about the time that optimising them takes.
    this.expectedNanoseconds = isBaseline ? Infinity : generated.compileNanoseconds;
    return { ...summary, isBaseline, key, code };
  }
}
