// Turns a kernel and some facts about its launches into code that threads can run.

import { emitC, REQUIRED_FLAGS } from "../../backends/c/emit.ts";
import { emitWasm } from "../../backends/wasm/emit.ts";
import { probeRelaxedSimd } from "../../backends/wasm/probe.ts";
import { compileForCpu } from "../../compiler/pipelines/compile-for-cpu.ts";
import type { CpuKernel, CpuRequest, Strategy } from "../../compiler/pipelines/cpu-kernel.ts";
import type { CompiledProgram } from "../../compiler/program/program.ts";
import { countInsts } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import { createFunc, type Variable } from "../../ir/core/module.ts";
import { I32, I64, VOID } from "../../ir/core/types.ts";
import type { Environment, NativeCode, NativeToolchain } from "../../os/environment.ts";
import { LimitError } from "../../support/limit-error.ts";
import { AVX2_TARGET, type CpuTarget, WASM_TARGET } from "../../target/cpu.ts";
import type { Executable } from "../wasm/executable.ts";

/** Optimising more code than this keeps a launch waiting too long; the engine does it later if it is hot. */
const MAX_EAGER_INSTS = 16_000;
/** A C compiler's time and memory grow faster than the size of a function does. */
const MAX_NATIVE_INSTS = 30_000;

export interface CompileTask extends Pick<CpuRequest, "kernelName" | "facts"> {
  readonly addressOf: (variable: Variable) => bigint;
  readonly program: CompiledProgram;
  /** In place of the strategy of the options. */
  readonly isScalar?: boolean;
}

export interface Compiled extends Pick<CpuKernel, "scratch" | "workPerItem" | "mayLoseToScalar"> {
  readonly executable: Executable;
  /** It is slow code, which only spares the first launches a wait. */
  readonly isBaseline?: boolean;
  /** For when no thread will run it again. */
  unload(): void;
}

/** A kernel that has been spelled in C. Each method may fail, with an error that says why. */
export interface NativeSource {
  readonly sizeBytes: number;
  build(): Compiled;
  findBuilt(): Compiled | undefined;
  buildInBackground(): Promise<Compiled>;
}

export interface CompilerOptions {
  /** `auto` starts on WebAssembly. `native` falls back to it if there can be no native code. */
  readonly backend?: "auto" | "wasm" | "native";
  readonly strategy?: Strategy;
  /** Checks the IR, and fails a launch rather than hide a failure to improve its code. */
  readonly verify?: boolean;
  readonly disabledPasses?: readonly string[];
  readonly forbidFma?: boolean;
  /** How long a kernel runs before it gets better code. By default, about what compiling it again would take. */
  readonly repayNanoseconds?: number;
}

let hasRelaxedSimd: boolean | undefined;
let lastExecutableId = 0;

export class KernelCompiler {
  readonly options: CompilerOptions;
  private readonly environment: Environment;
  private toolchain: NativeToolchain | Error | undefined;

  constructor(environment: Environment, options: CompilerOptions) {
    this.environment = environment;
    this.options = options;
  }

  get hasFma(): boolean {
    if (this.options.forbidFma) return false;
    hasRelaxedSimd ??= probeRelaxedSimd((bytes) => this.environment.compileWasm(bytes, false));
    return hasRelaxedSimd;
  }

  /** If a launch of `waitingItems` waits for it, a large kernel is compiled by the baseline tier. */
  toWasm(task: CompileTask, waitingItems?: number): Compiled {
    const { functions, entry, scratch, workPerItem, mayLoseToScalar, isBaseline } = this.lower(
      task,
      WASM_TARGET,
      waitingItems,
    );
    const { hasThreads: sharedMemory, wasmNeedsSchedulingBarriers } = this.environment;
    const eagerly = !isBaseline && functions.reduce((sum, fn) => sum + countInsts(fn), 0) <= MAX_EAGER_INSTS;
    const options = {
      sharedMemory,
      relaxedSimd: this.hasFma,
      schedulingBarriers: eagerly && wasmNeedsSchedulingBarriers,
    };
    const module = this.environment.compileWasm(emitWasm(functions, entry, options), eagerly);
    const executable: Executable = { id: ++lastExecutableId, kind: "wasm", module };
    return { executable, scratch, workPerItem, mayLoseToScalar, isBaseline, unload() {} };
  }

  get hasNativeTier(): boolean {
    return !(this.openToolchain() instanceof Error);
  }

  /** Throws if there is no native tier, or the kernel is too large for it. */
  toNative(task: CompileTask): NativeSource {
    const toolchain = this.openToolchain();
    if (toolchain instanceof Error) throw toolchain;
    const { functions, entry, scratch, workPerItem, mayLoseToScalar } = this.lower(
      task,
      toolchain.lanes === 8 ? AVX2_TARGET : WASM_TARGET,
    );
    if (functions.some((fn) => countInsts(fn) > MAX_NATIVE_INSTS)) {
      throw new LimitError(`native code has a limit of ${MAX_NATIVE_INSTS} instructions in a function`);
    }
    const source = emitC(functions, entry, toolchain.lanes);
    const wrap = ({ entry, unload }: NativeCode): Compiled => ({
      executable: { id: ++lastExecutableId, kind: "native", entry },
      scratch,
      workPerItem,
      mayLoseToScalar,
      unload,
    });
    return {
      sizeBytes: source.length,
      build: () => wrap(toolchain.build(source, REQUIRED_FLAGS)),
      findBuilt: () => {
        const code = toolchain.findBuilt(source, REQUIRED_FLAGS);
        return code && wrap(code);
      },
      buildInBackground: () => toolchain.buildInBackground(source, REQUIRED_FLAGS).then(wrap),
    };
  }

  /** A line for each back end. It compiles something, so as to be sure of the native one. */
  describe(): string[] {
    const wasm = `wasm: 128-bit vectors, ${this.hasFma ? "with" : "without"} fused multiply-add`;
    try {
      const toolchain = this.openToolchain();
      if (toolchain instanceof Error) throw toolchain;
      const empty = createFunc("empty", "internal", [I32, I32, I64, I32], VOID);
      Builder.define(empty).return();
      toolchain.build(emitC([empty], empty, toolchain.lanes), REQUIRED_FLAGS).unload();
      const when = this.options.backend === "native" ? "from the first launch" : "for kernels that run long";
      return [wasm, `native, ${when}: ${toolchain.description}`];
    } catch (error) {
      return [wasm, `no native code: ${asError(error).message}`];
    }
  }

  private openToolchain(): NativeToolchain | Error {
    try {
      this.toolchain ??=
        this.options.backend === "wasm" ? new Error("the back end is set to wasm") : this.environment.openToolchain();
    } catch (error) {
      this.toolchain = asError(error);
    }
    return this.toolchain;
  }

  private lower(
    { program, isScalar, addressOf, ...request }: CompileTask,
    target: CpuTarget,
    waitingItems?: number,
  ): CpuKernel {
    const { strategy = "auto", verify, disabledPasses } = this.options;
    return compileForCpu(program, {
      ...request,
      offsetOf: (variable) => Number(addressOf(variable)),
      target,
      disabledPasses,
      strategy: isScalar ? "scalar" : strategy,
      waitingItems,
      verify,
    });
  }
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
