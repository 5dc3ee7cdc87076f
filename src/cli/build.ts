// `cleat build`: compiles a source without running it, and shows what the compiler made of it.

import { readFileSync, writeFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { emitC } from "../backends/c/emit.ts";
import { emitWasm, WASM_LANES } from "../backends/wasm/emit.ts";
import { buildProgram } from "../compiler/build.ts";
import { compileForCpu } from "../compiler/compile-for-cpu.ts";
import type { CpuKernel, LaunchFacts } from "../compiler/cpu-kernel.ts";
import { LimitError } from "../compiler/optimise.ts";
import type { CompiledProgram } from "../compiler/program.ts";
import { joinOptions } from "../compiler/split-options.ts";
import { createCpuDevice } from "../devices/cpu/cpu-device.ts";
import { defined } from "../diagnostics/assert.ts";
import { renderDiagnostics } from "../diagnostics/render.ts";
import { describeProcessor } from "../host/native/processor.ts";
import type { KernelSignature } from "../ir/kernel.ts";
import { alignUp } from "../ir/launch-block.ts";
import type { Func, Kernel, Variable } from "../ir/module.ts";
import { printModule } from "../ir/print.ts";
import { verifyModule } from "../ir/verify.ts";

interface Flags {
  readonly emit?: "ir" | "wasm" | "c";
  readonly output?: string;
  readonly kernel?: string;
  readonly verbose?: boolean;
  readonly dumpIr?: string;
  readonly verifyIr?: boolean;
}

const TYPICAL_GROUP_SIZE = 64;
/** Device memory keeps its first page empty. */
const FIRST_VARIABLE_ADDRESS = 2 ** 16;

export function define(command: Command): void {
  command
    .usage("[OPTIONS] FILE.cl")
    .argument(
      "<FILE.cl...>",
      "the source, or - for standard input, with any OpenCL build options (-D, -I, -cl-std=...)",
    )
    .allowUnknownOption()
    .addOption(
      new Option("--emit <FORM>", "write the program's IR, or a kernel's WebAssembly or C").choices([
        "ir",
        "wasm",
        "c",
      ]),
    )
    .option("-o, --output <FILE>", "where --emit writes (default: standard output)")
    .option("--kernel <NAME>", "take only this kernel further than the IR")
    .option("--verbose", "say for each kernel whether it is vectorised, or why not")
    .option("--dump-ir <PASS>", "print each kernel's IR after this pass, or after 'all'")
    .option("--verify-ir", "check the IR after every pass")
    .action((words: string[], flags: Flags) => {
      process.exitCode = build(words, flags) ? 0 : 1;
    });
}

/** False if the source has errors. A mistake in the command throws. */
function build(words: readonly string[], flags: Flags): boolean {
  if (flags.output !== undefined && !flags.emit) throw new Error("-o needs --emit to say what to write");
  const { path, options } = separateFile(words);
  const { target } = createCpuDevice().info;
  const input = { name: path === "-" ? "<stdin>" : path, text: readSource(path), options, readFile: readIncluded };
  const result = buildProgram(input, target);
  if (result.status === "invalid-options") throw new Error(result.diagnostics.map(({ message }) => message).join("; "));
  process.stderr.write(renderDiagnostics(result.diagnostics));
  if (result.status !== "built") return false;

  const { program } = result;
  if (flags.verifyIr) verifyModule(program.module);
  const kernels = chooseKernels(program, flags);
  const goesFurther = emitsKernel(flags) || flags.verbose || flags.verifyIr || flags.dumpIr !== undefined;
  const compiled = goesFurther ? compileKernels(program, kernels, flags) : [];
  if (!compiled) return false;

  if (flags.emit === "ir") emit(printModule(program.module), flags);
  if (flags.emit === "wasm") {
    const [{ functions, entry }] = compiled;
    emit(emitWasm(functions, entry, { sharedMemory: true, relaxedSimd: target.hasFma }), flags);
  }
  if (flags.emit === "c") emit(emitC(compiled[0].functions, compiled[0].entry, lanesFor(flags)), flags);
  return true;
}

function emitsKernel({ emit }: Flags): boolean {
  return emit === "wasm" || emit === "c";
}

function lanesFor({ emit }: Flags): number {
  return emit === "c" ? describeProcessor().lanes : WASM_LANES;
}

/** The file is the one word that is neither a build option nor the operand of one. */
function separateFile(words: readonly string[]): { path: string; options: string } {
  const isFile = (word: string, index: number) => !/^-./.test(word) && !/^-[DUI]$/.test(words[index - 1] ?? "");
  const paths = words.filter(isFile);
  if (paths.length !== 1) throw new Error(`build takes one source file, but was given ${paths.join(", ") || "none"}`);
  return { path: paths[0], options: joinOptions(words.filter((word, index) => !isFile(word, index))) };
}

function readSource(path: string): string {
  try {
    return readFileSync(path === "-" ? 0 : path, "utf8");
  } catch (error) {
    throw new Error(`cannot read '${path}': ${error instanceof Error ? error.message : error}`);
  }
}

function readIncluded(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

function chooseKernels({ module }: CompiledProgram, flags: Flags): Kernel[] {
  const names = module.kernels.map(({ signature }) => signature.name).join(", ") || "none";
  const chosen = module.kernels.filter(({ signature }) => (flags.kernel ?? signature.name) === signature.name);
  if (flags.kernel !== undefined && chosen.length === 0) {
    throw new Error(`there is no kernel '${flags.kernel}'; the source has ${names}`);
  }
  if (emitsKernel(flags) && chosen.length !== 1) {
    throw new Error(`--emit ${flags.emit} writes one kernel, named with --kernel; the source has ${names}`);
  }
  return chosen;
}

/** Undefined, after an error message, if a kernel is beyond the compiler's limits. */
function compileKernels(program: CompiledProgram, kernels: readonly Kernel[], flags: Flags): CpuKernel[] | undefined {
  const out = flags.emit && flags.output === undefined ? process.stderr : process.stdout;
  const addressOf = placeVariables(program.module.variables);
  const passes = new Set(["all"]);
  const compiled: CpuKernel[] = [];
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
        verify: flags.verifyIr,
        afterPass,
      };
      const kernel = compileForCpu(program, { ...request, strategy: "auto", lanes: lanesFor(flags) });
      if (flags.verbose) out.write(`${name}: ${kernel.vectorised ? "" : "not "}vectorised: ${kernel.remark}\n`);
      compiled.push(kernel);
    } catch (error) {
      if (!(error instanceof LimitError)) throw error;
      process.stderr.write(renderDiagnostics([{ severity: "error", message: error.message, span: fn.location?.span }]));
      return undefined;
    }
  }
  if (flags.dumpIr !== undefined && kernels.length > 0 && !passes.has(flags.dumpIr)) {
    throw new Error(`no pass named '${flags.dumpIr}' ran; choose from ${[...passes].join(", ")}`);
  }
  return compiled;
}

/** Kernels are compiled for what is known at launch. Here there is no launch, so this stands in for one. */
function typicalLaunch({ requiredWorkGroupSize, params }: KernelSignature): LaunchFacts {
  return {
    localSize: requiredWorkGroupSize ?? [TYPICAL_GROUP_SIZE, 1, 1],
    groupRun: 1,
    uniformGroups: true,
    smallIds: true,
    noOffset: true,
    distinctBuffers: true,
    args: params.map(() => ({ kind: "unknown" })),
  };
}

function placeVariables(variables: readonly Variable[]): (variable: Variable) => bigint {
  const addresses = new Map<Variable, bigint>();
  let end = FIRST_VARIABLE_ADDRESS;
  for (const variable of variables) {
    const address = alignUp(end, variable.alignBytes);
    addresses.set(variable, BigInt(address));
    end = address + variable.sizeBytes;
  }
  return (variable) => defined(addresses.get(variable), `the address of ${variable.name}`);
}

function emit(data: string | Uint8Array, { output }: Flags): void {
  if (output !== undefined) writeFileSync(output, data);
  else if (typeof data === "string" || !process.stdout.isTTY) process.stdout.write(data);
  else throw new Error("WebAssembly is binary; give -o FILE, or redirect the output");
}
