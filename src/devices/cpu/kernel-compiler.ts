// Turns a kernel and some facts about its launches into code that threads can run.

import { emitWasm, WASM_LANES } from "../../backends/wasm/emit.ts";
import { probeRelaxedSimd } from "../../backends/wasm/probe.ts";
import { compileForCpu } from "../../compiler/compile-for-cpu.ts";
import type { CpuKernel, CpuRequest, Strategy } from "../../compiler/cpu-kernel.ts";
import type { CompiledProgram } from "../../compiler/program.ts";
import type { Host } from "../../host/host.ts";
import type { Executable } from "./executable.ts";

/** Optimising more code than this keeps a launch waiting too long; the engine does it later if it is hot. */
const MAX_EAGER_BYTES = 2 ** 17;

export interface CompileTask extends Pick<CpuRequest, "kernelName" | "facts" | "addressOf"> {
  readonly program: CompiledProgram;
}

export interface Compiled extends Pick<CpuKernel, "scratch" | "workPerItem"> {
  readonly executable: Executable;
}

export interface CompilerOptions {
  readonly strategy?: Strategy;
  readonly verify?: boolean;
  readonly forbidFma?: boolean;
}

let hasRelaxedSimd: boolean | undefined;
let lastExecutableId = 0;

export class KernelCompiler {
  private readonly host: Host;
  private readonly options: CompilerOptions;

  constructor(host: Host, options: CompilerOptions) {
    this.host = host;
    this.options = options;
  }

  get hasFma(): boolean {
    if (this.options.forbidFma) return false;
    hasRelaxedSimd ??= probeRelaxedSimd((bytes) => this.host.compileWasm(bytes, false));
    return hasRelaxedSimd;
  }

  toWasm(task: CompileTask): Compiled {
    const { functions, entry, scratch, workPerItem } = this.lower(task, WASM_LANES);
    const bytes = emitWasm(functions, entry, { sharedMemory: this.host.hasThreads, relaxedSimd: this.hasFma });
    const module = this.host.compileWasm(bytes, bytes.length <= MAX_EAGER_BYTES);
    return { executable: { id: ++lastExecutableId, module }, scratch, workPerItem };
  }

  private lower({ program, ...request }: CompileTask, lanes: number): CpuKernel {
    const { strategy = "auto", verify } = this.options;
    return compileForCpu(program, { ...request, lanes, strategy, verify });
  }
}
