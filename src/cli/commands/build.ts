// `cleat build`: compiles a source without running it, and shows what the compiler made of it.

import { isatty } from "node:tty";
import { type Command, Option } from "commander";
import { NATIVE_BACKENDS } from "../../backends/native-backends.ts";
import { emitPtx } from "../../backends/ptx/emit.ts";
import { emitWasm } from "../../backends/wasm/emit.ts";
import { compileForCpu } from "../../compiler/pipelines/compile-for-cpu.ts";
import { compileForGpu, type GpuRequest } from "../../compiler/pipelines/compile-for-gpu.ts";
import type { CpuRequest } from "../../compiler/pipelines/cpu-kernel.ts";
import { splitPassList } from "../../compiler/pipelines/pass-names.ts";
import { typicalLaunch } from "../../compiler/pipelines/typical-launch.ts";
import { buildProgram } from "../../compiler/program/build.ts";
import { type CompiledProgram, type ProgramInput, wholeModuleOf } from "../../compiler/program/program.ts";
import { joinOptions } from "../../compiler/program/split-options.ts";
import { type CodeTarget, cpuTargetOf } from "../../devices/jit/generate-code.ts";
import { layOutVariables } from "../../devices/shared/variable-layout.ts";
import { createWasmDevice } from "../../devices/wasm/wasm-device.ts";
import { isSpirv } from "../../frontend/spirv/read/binary.ts";
import { displayName } from "../../ir/core/kernel.ts";
import type { Func, Kernel, Variable } from "../../ir/core/module.ts";
import { printModule } from "../../ir/text/print.ts";
import { verifyModule } from "../../ir/verify/verify.ts";
import { typedModule } from "../../library/typed-module.ts";
import { Output, stderr, stdout } from "../../os/node/output.ts";
import { decodeSourceFile, findSourceFile, readInputFile } from "../../os/node/source-files.ts";
import { nativeInstructionSet } from "../../platform/cpu-device.ts";
import { optionsFromEnvironment, type Settings } from "../../platform/options.ts";
import { defined } from "../../support/assert.ts";
import { LimitError } from "../../support/limit-error.ts";
import { renderDiagnostics } from "../../support/render.ts";
import { GPU_TARGET } from "../../target/gpu.ts";
import { platformFlag } from "../platform-options.ts";

interface Flags {
  readonly emit?: "ir" | "asm" | "wasm" | "ptx" | "types";
  readonly output?: string;
  readonly kernel?: string;
  readonly verbose?: boolean;
  readonly dumpIr?: string;
  readonly verifyIr?: boolean;
  readonly disablePass?: string;
  readonly cpuFeatures?: Settings["cpuFeatures"];
}

/** Device memory keeps its first page empty. */
const FIRST_VARIABLE_ADDRESS = 2 ** 16;

export function define(command: Command): void {
  command
    .usage("[OPTIONS] FILE.cl")
    .argument(
      "<FILE.cl...>",
      "the source or SPIR-V module, or - for standard input, with any OpenCL build options (-D, -I, -cl-std=...)",
    )
    .allowUnknownOption()
    .addOption(
      new Option(
        "--emit <FORM>",
        "write the program's IR or a typed TypeScript module, or a kernel's machine code, WebAssembly or PTX",
      ).choices(["ir", "asm", "wasm", "ptx", "types"]),
    )
    .option("-o, --output <FILE>", "where --emit writes (default: standard output)")
    .option("--kernel <NAME>", "take only this kernel further than the IR")
    .option("--verbose", "say for each kernel whether it is vectorised, or why not")
    .option("--dump-ir <PASS>", "print each kernel's IR after this pass, or after 'all'")
    .option("--verify-ir", "check the IR after every pass")
    .addOption(platformFlag("disablePass"))
    .addOption(platformFlag("cpuFeatures"))
    .action((words: string[], flags: Flags) => {
      process.exitCode = build(words, flags) ? 0 : 1;
    });
}

/** False if the source has errors. A mistake in the command throws. */
function build(words: readonly string[], flags: Flags): boolean {
  if (flags.output !== undefined && !flags.emit) throw new Error("-o needs --emit to say what to write");
  const { path, options } = separateFile(words);
  const codeTarget = flags.emit === "ptx" ? undefined : cpuCodeTarget(flags);
  const target = codeTarget
    ? { ...createWasmDevice().info.target, hasFma: codeTarget.kind === "native" || codeTarget.relaxedSimd }
    : GPU_TARGET;
  const result = buildProgram(readInput(path, options), target);
  if (result.status === "invalid-options") throw new Error(result.diagnostics.map(({ message }) => message).join("; "));
  stderr.write(renderDiagnostics(result.diagnostics));
  if (result.status !== "built") return false;

  const { program } = result;
  if (flags.verifyIr) verifyModule(wholeModuleOf(program));
  const kernels = chooseKernels(program, flags);
  const goesFurther = emitsKernel(flags) || flags.verbose || flags.verifyIr || flags.dumpIr !== undefined;
  const texts = goesFurther ? compileKernels(program, kernels, flags, codeTarget) : [];
  if (!texts) return false;

  if (flags.emit === "ir") emit(printModule(wholeModuleOf(program)), flags);
  if (flags.emit === "types") emit(typedModule(program), flags);
  if (emitsKernel(flags)) emit(texts[0](), flags);
  return true;
}

function readInput(path: string, options: string): ProgramInput {
  const bytes = readInputFile(path === "-" ? undefined : path);
  const common = { options, readFile: findSourceFile };
  if (isSpirv(bytes) || path.endsWith(".spv")) return { ...common, il: bytes, specialisation: new Map() };
  return { ...common, name: path === "-" ? "<stdin>" : path, text: decodeSourceFile(bytes) };
}

function emitsKernel({ emit }: Flags): boolean {
  return emit !== undefined && emit !== "ir" && emit !== "types";
}

type Request = Omit<CpuRequest, "strategy" | "target"> & Pick<GpuRequest, "addressOf">;
type Emitter = () => string | Uint8Array;

/** What the CPU device would compile for here, unless --emit asks for something else. */
function cpuCodeTarget({ emit, cpuFeatures }: Flags): CodeTarget {
  const settings = optionsFromEnvironment(process.env);
  const limit = cpuFeatures ?? settings.cpuFeatures;
  const own = emit === "wasm" ? undefined : nativeInstructionSet({ ...settings, cpuFeatures: limit });
  // A listing is not run, so it may be for any processor.
  const instructionSet = emit === "asm" ? (limit ?? own ?? (process.arch === "arm64" ? "neon" : "avx2")) : own;
  if (instructionSet) return { kind: "native", instructionSet };
  return { kind: "wasm", sharedMemory: true, relaxedSimd: createWasmDevice().info.target.hasFma };
}

/** Gives a remark on how the kernel will run, and a function that emits its code. With no `target`, it is for a GPU. */
function compileKernel(program: CompiledProgram, request: Request, target: CodeTarget | undefined): [string, Emitter] {
  if (!target) {
    const localSize = defined(request.facts.localSize);
    const kernel = compileForGpu(program, {
      ...request,
      facts: { ...request.facts, localSize, smallBuffers: true },
    });
    return ["one work-item for each thread of the GPU", () => emitPtx(kernel)];
  }
  const kernel = compileForCpu(program, { ...request, strategy: "auto", target: cpuTargetOf(target) });
  const { functions, entry, vectorised, remark } = kernel;
  const emitter: Emitter = () =>
    target.kind === "native" ? NATIVE_BACKENDS[target.instructionSet].list(kernel) : emitWasm(functions, entry, target);
  return [`${vectorised ? "" : "not "}vectorised: ${remark}`, emitter];
}

/** The file is the one word that is neither a build option nor the operand of one. */
function separateFile(words: readonly string[]): { path: string; options: string } {
  const isFile = (word: string, index: number) => !/^-./.test(word) && !/^-[DUI]$/.test(words[index - 1] ?? "");
  const paths = words.filter(isFile);
  if (paths.length !== 1) throw new Error(`build takes one source file, but was given ${paths.join(", ") || "none"}`);
  return { path: paths[0], options: joinOptions(words.filter((word, index) => !isFile(word, index))) };
}

function chooseKernels({ module }: CompiledProgram, flags: Flags): Kernel[] {
  const names = module.kernels.map(({ signature }) => displayName(signature)).join(", ") || "none";
  const chosen = module.kernels.filter(({ signature }) =>
    [undefined, signature.name, displayName(signature)].includes(flags.kernel),
  );
  if (flags.kernel !== undefined && chosen.length === 0) {
    throw new Error(`there is no kernel '${flags.kernel}'; the source has ${names}`);
  }
  if (emitsKernel(flags) && chosen.length !== 1) {
    throw new Error(`--emit ${flags.emit} writes one kernel, named with --kernel; the source has ${names}`);
  }
  return chosen;
}

/** Undefined, after an error message, if a kernel is beyond the compiler's limits. */
function compileKernels(
  program: CompiledProgram,
  kernels: readonly Kernel[],
  flags: Flags,
  target: CodeTarget | undefined,
): Emitter[] | undefined {
  const out = flags.emit && flags.output === undefined ? stderr : stdout;
  const variables = layOutVariables(program.module);
  const addressOf = (variable: Variable): bigint => BigInt(FIRST_VARIABLE_ADDRESS + variables.offsetOf(variable));
  const passes = new Set(["all"]);
  const compiled: Emitter[] = [];
  for (const { fn, signature } of kernels) {
    const { name } = signature;
    const afterPass = (pass: string, result: Func): void => {
      passes.add(pass);
      if (flags.dumpIr !== pass && flags.dumpIr !== "all") return;
      out.write(`// ${name}, after ${pass}\n${printModule({ functions: [result], variables: [], kernels: [] })}\n`);
    };
    try {
      const request = {
        kernelName: name,
        facts: typicalLaunch(signature),
        addressOf,
        offsetOf: variables.offsetOf,
        verify: flags.verifyIr,
        disabledPasses: splitPassList(flags.disablePass ?? optionsFromEnvironment(process.env).disablePass),
        afterPass,
      };
      const [remark, emitter] = compileKernel(program, request, target);
      if (flags.verbose) out.write(`${displayName(signature)}: ${remark}\n`);
      compiled.push(emitter);
    } catch (error) {
      if (!(error instanceof LimitError)) throw error;
      stderr.write(renderDiagnostics([{ severity: "error", message: error.message, span: fn.location?.span }]));
      return undefined;
    }
  }
  if (flags.dumpIr !== undefined && kernels.length > 0 && !passes.has(flags.dumpIr)) {
    throw new Error(`no pass named '${flags.dumpIr}' ran; choose from ${[...passes].join(", ")}`);
  }
  return compiled;
}

function emit(data: string | Uint8Array, { output }: Flags): void {
  if (output !== undefined) Output.open(output, { isSource: /\.m?ts$/.test(output) }).write(data);
  else if (typeof data === "string" || !isatty(1)) stdout.write(data);
  else throw new Error("WebAssembly is binary; give -o FILE, or redirect the output");
}
