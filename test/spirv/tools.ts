// Makes SPIR-V with Debian's clang, llvm-spirv and spirv-as, and builds it.

import { execFileSync } from "node:child_process";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { verifyModule } from "../../src/ir/verify/verify.ts";
import { renderDiagnostics } from "../../src/support/render.ts";
import { deviceFor, TestProgram } from "../support/run-kernel.ts";

function run(command, args, input) {
  return execFileSync(command, args, { input, maxBuffer: 2 ** 26, stdio: "pipe" });
}

/** `source` is a path, or the text of an OpenCL C program. */
export function compileToSpirv(source: string, options: string, translatorOptions = ""): Uint8Array {
  const words = (text) => text.split(" ").filter(Boolean);
  const isPath = !source.includes("\n");
  const input = isPath ? [source] : ["-x", "cl", "-"];
  // This version of llvm-spirv needs typed pointers.
  const common = words("-c -emit-llvm -target spir64 -w -cl-std=CL3.0 -Xclang -no-opaque-pointers -o -");
  const bitcode = run("clang-15", [...common, ...words(options), ...input], isPath ? "" : source);
  return run("llvm-spirv-15", ["--spirv-ext=+all", ...words(translatorOptions), "-o", "-"], bitcode);
}

export function assemble(text: string): Uint8Array {
  return run("spirv-as", ["--target-env", "spv1.4", "-o", "-", "-"], text);
}

/**
 * A module with the kernel `k(global long *out)`, whose body is `code`, and with the common types and constants.
 * `%c0` to `%c9` are `int`s, and `%out0` to `%out7` point to the elements of `out`.
 */
export function kernelModule({
  imports = "",
  code = "",
  decorations = "",
  globals = "",
  functions = "",
  modes = "",
}): Uint8Array {
  const upTo = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
  return assemble(`
    OpCapability Addresses
    OpCapability Kernel
    %std = OpExtInstImport "OpenCL.std"
    ${imports}
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    ${modes}
    ${decorations}
    %void = OpTypeVoid
    %bool = OpTypeBool
    %char = OpTypeInt 8 0
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %float = OpTypeFloat 32
    %global_long = OpTypePointer CrossWorkgroup %long
    %kernel = OpTypeFunction %void %global_long
    ${upTo(10, (index) => `%c${index} = OpConstant %int ${index}`)}
    ${globals}
    ${functions}
    %k = OpFunction %void None %kernel
    %out = OpFunctionParameter %global_long
    %entry = OpLabel
    ${upTo(8, (index) => `%out${index} = OpPtrAccessChain %global_long %out %c${index}`)}
    ${code}
    OpReturn
    OpFunctionEnd`);
}

export function tryBuildIl(il: Uint8Array, { tier, specialisation = new Map(), readFile } = {}) {
  const input = { il, specialisation, options: tier?.buildOptions ?? "", readFile };
  const result = buildProgram(input, deviceFor({ tier }).info.target);
  if (result.status === "built") verifyModule(result.program.module);
  return result;
}

export function buildIl(il: Uint8Array, setup = {}): TestProgram {
  const result = tryBuildIl(il, setup);
  if (result.status !== "built") throw new Error(`the build failed:\n${renderDiagnostics(result.diagnostics)}`);
  return new TestProgram(result.program, deviceFor(setup));
}
