// From source or SPIR-V to program: the compiler's side of clBuildProgram, clCompileProgram and clLinkProgram.
// The result is unoptimised IR. A device compiles each kernel further when it is launched.

import { builtinLibrary } from "../../builtins/library.ts";
import { preprocess } from "../../frontend/preprocess/preprocess.ts";
import { translateSpirv } from "../../frontend/spirv/translate.ts";
import { translate } from "../../frontend/translate.ts";
import { displayName } from "../../ir/core/kernel.ts";
import type { Func, Kernel, Module } from "../../ir/core/module.ts";
import { Folder } from "../../passes/scalar/fold/folder.ts";
import { assert } from "../../support/assert.ts";
import type { Diagnostic, Report } from "../../support/diagnostic.ts";
import { messageOf } from "../../support/message-of.ts";
import { SourceFile } from "../../support/source.ts";
import { subGroupSizesOf, type Target } from "../../target/target.ts";
import { BuildLog } from "./build-log.ts";
import { type BuildOptions, parseBuildOptions } from "./build-options.ts";
import { IncludedFiles } from "./included-files.ts";
import { checkExecutable, linkModules } from "./link.ts";
import {
  type BuildResult,
  type CompiledProgram,
  type IlInput,
  type ProgramInput,
  type SourceInput,
  wholeModuleOf,
} from "./program.ts";

export function buildProgram(input: ProgramInput, target: Target): BuildResult {
  return runStage(input.options, "compile", (options, log) => {
    const object = compile(input, options, target, log);
    if (object) checkExecutable(object.module, log.report);
    return object && { ...object, kind: "executable" };
  });
}

export function compileProgram(input: ProgramInput, target: Target): BuildResult {
  return runStage(input.options, "compile", (options, log) => compile(input, options, target, log));
}

export function linkPrograms(programs: readonly CompiledProgram[], optionText: string, _target: Target): BuildResult {
  return runStage(optionText, "link", (options, log) => {
    // An executable is never linked again, so it needs only what its kernels reach.
    const isAlone = programs.length === 1 && !options.createsLibrary;
    const module = isAlone
      ? programs[0].module
      : linkModules(
          programs.map((program) => wholeModuleOf(program, log.report)),
          log.report,
        );
    if (!options.createsLibrary && !log.hasErrors) checkExecutable(module, log.report);
    return {
      kind: options.createsLibrary ? "library" : "executable",
      units: programs.flatMap((program) => program.units),
      module,
      optimise: programs.every((program) => program.optimise),
      exactDivision: programs.some((program) => program.exactDivision),
      uniformWorkGroups: programs.some((program) => program.uniformWorkGroups),
      keepsArgumentInfo: programs.some((program) => program.keepsArgumentInfo),
    };
  });
}

function compile(
  input: ProgramInput,
  options: BuildOptions,
  target: Target,
  log: BuildLog,
): CompiledProgram | undefined {
  const object = "il" in input ? compileIl(input, options, target, log) : compileSource(input, options, target, log);
  for (const kernel of object?.module.kernels ?? []) checkSubGroupSize(kernel, target, log);
  return object;
}

function checkSubGroupSize({ fn, signature }: Kernel, target: Target, log: BuildLog): void {
  const { requiredSubGroupSize: size } = signature;
  const sizes = subGroupSizesOf(target);
  if (size === undefined || sizes.includes(size)) return;
  const message = `kernel '${displayName(signature)}' requires sub-groups of ${size}, but the device has only ${sizes.join(", ")}`;
  log.report({ severity: "error", message, span: fn.location?.span });
}

function compileIl(input: IlInput, options: BuildOptions, target: Target, log: BuildLog): CompiledProgram | undefined {
  const { readFile, ...unit } = input;
  const context = {
    target,
    library: builtinLibrary,
    relaxedMath: options.language.fastRelaxedMath,
    specialisation: input.specialisation,
    readFile,
    createFolder: (fn: Func) => new Folder(fn, fn.blocks[0]),
  };
  const translated = translateSpirv(input.il, context, log.report);
  if (!translated) return undefined;
  const { optimise, exactDivision, keepsArgumentInfo } = options;
  const uniformWorkGroups = translated.allowsNonUniformGroups
    ? options.asksForUniformGroups
    : options.uniformWorkGroups;
  return {
    kind: "object",
    units: [unit],
    module: translated.module,
    optimise,
    exactDivision,
    uniformWorkGroups,
    keepsArgumentInfo,
  };
}

function compileSource(
  input: SourceInput,
  options: BuildOptions,
  target: Target,
  log: BuildLog,
): CompiledProgram | undefined {
  const { name, text, isFormat1 } = input;
  const included = new IncludedFiles(input);
  const context = { options: { ...options.language, isFormat1 }, target, report: log.report };
  const tokens = preprocess(new SourceFile(name, text), { ...context, include: (path) => included.find(path) });
  const lower = translate(tokens, { ...context, library: builtinLibrary });
  const module = log.hasErrors ? undefined : lower?.("kernels", log.report);
  if (log.hasErrors) return undefined;
  assert(lower && module, "the front end failed without a message");
  const lowerWholeModule = (report: Report): Module | undefined => lower("linked", report);
  const { optimise, exactDivision, uniformWorkGroups, keepsArgumentInfo } = options;
  const units = [{ name, text, options: input.options, files: included.texts, isFormat1 }];
  return {
    kind: "object",
    units,
    module,
    lowerWholeModule,
    optimise,
    exactDivision,
    uniformWorkGroups,
    keepsArgumentInfo,
  };
}

/** An exception in `work` becomes an internal compiler error in the log. */
function runStage(
  optionText: string,
  stage: "compile" | "link",
  work: (options: BuildOptions, log: BuildLog) => CompiledProgram | undefined,
): BuildResult {
  const parsed = parseBuildOptions(optionText, stage);
  if (!parsed.valid) return { status: "invalid-options", diagnostics: parsed.diagnostics };
  const log = new BuildLog(parsed.options.warnings);
  const { diagnostics } = log;
  try {
    const program = work(parsed.options, log);
    return program && !log.hasErrors ? { status: "built", program, diagnostics } : { status: "failed", diagnostics };
  } catch (error) {
    return { status: "failed", diagnostics: [...diagnostics, describeBug(error)] };
  }
}

export function describeBug(error: unknown): Diagnostic {
  const stack = error instanceof Error ? error.stack : undefined;
  return {
    severity: "error",
    message: `internal compiler error: ${messageOf(error)}`,
    hint: "this is a bug in Cleat, not in your program; please report it with the source",
    notes: stack ? [{ message: stack }] : [],
  };
}
