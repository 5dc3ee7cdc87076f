// The analysis behind the language server and the playground's editor. It runs the compiler's own
// preprocessor, parser and semantic analysis over the whole unit, and stops before lowering.
//
// The other files of this folder answer questions about an `Analysis`. They do no I/O and speak in
// offsets; src/cli/lsp turns their answers into the Language Server Protocol.

import { builtinLibrary } from "../../builtins/library.ts";
import { describeBug } from "../../compiler/program/build.ts";
import { BuildLog } from "../../compiler/program/build-log.ts";
import { parseBuildOptions } from "../../compiler/program/build-options.ts";
import type { LanguageOptions } from "../../frontend/language-options.ts";
import { FatalError } from "../../frontend/limits.ts";
import { preprocess } from "../../frontend/preprocess/preprocess.ts";
import { checkUnit } from "../../frontend/translate.ts";
import { assert } from "../../support/assert.ts";
import type { Diagnostic, Report } from "../../support/diagnostic.ts";
import { LimitError } from "../../support/limit-error.ts";
import { SourceFile, type Span } from "../../support/source.ts";
import { CPU_SUB_GROUP_SIZE, CPU_SUB_GROUP_SIZES } from "../../target/cpu.ts";
import type { Target } from "../../target/target.ts";
import { SourceIndex } from "./source-index.ts";

export interface AnalysisInput {
  readonly name: string;
  readonly text: string;
  readonly options: string;
  /** Finds a header. Every path to one file must give the same `name`. */
  include?(path: string): { readonly name: string; readonly text: string } | undefined;
  /** Whether to keep the diagnostics at a place. The default is all of them. */
  reportsAt?(span: Span): boolean;
}

export interface Analysis {
  readonly main: SourceFile;
  /** The main file and its headers, by name. */
  readonly files: ReadonlyMap<string, SourceFile>;
  readonly language: LanguageOptions;
  readonly diagnostics: readonly Diagnostic[];
  readonly index: SourceIndex;
}

/** A place in one of a unit's files. */
export interface Cursor {
  readonly analysis: Analysis;
  readonly file: SourceFile;
  readonly offset: number;
}

/** Before lowering, the target decides only whether `FP_FAST_FMA` is defined. */
export const EDITOR_TARGET: Target = {
  hasFma: true,
  subGroupSize: CPU_SUB_GROUP_SIZE,
  subGroupSizes: CPU_SUB_GROUP_SIZES,
  maxWorkGroupSize: 1024,
};
/** The longest file that is analysed. */
export const MAX_CHARACTERS = 2 ** 22;
/** More than a build allows, so that a missing header does not leave the rest of the file unindexed. */
const MAX_ERRORS = 500;

/** Never throws: whatever ends the analysis early becomes a diagnostic, and the index so far is kept. */
export function analyse(input: AnalysisInput): Analysis {
  const requested = parseBuildOptions(input.options, "compile");
  const parsed = requested.valid ? requested : parseBuildOptions("", "compile");
  assert(parsed.valid, "the default options are valid");
  const { language, warnings } = parsed.options;
  const log = new BuildLog(warnings);
  const report: Report = (diagnostic) => {
    if (!diagnostic.span || (input.reportsAt?.(diagnostic.span) ?? true)) log.report(diagnostic);
  };
  for (const { message } of requested.valid ? [] : requested.diagnostics) {
    report({ severity: "error", message: `in the build options: ${message}` });
  }

  const main = new SourceFile(input.name, input.text);
  const files = new Map([[main.name, main]]);
  const include = (path: string): SourceFile | undefined => {
    const found = input.include?.(path);
    if (!found) return undefined;
    const file = files.get(found.name) ?? new SourceFile(found.name, found.text);
    files.set(file.name, file);
    return checkSize(file);
  };
  const index = new SourceIndex();
  try {
    const context = { options: language, target: EDITOR_TARGET, report, observer: index };
    const tokens = preprocess(checkSize(main), { ...context, include });
    checkUnit(tokens, { ...context, library: builtinLibrary, maxErrors: MAX_ERRORS });
  } catch (error) {
    report(describeFailure(error));
  }
  return { main, files, language, diagnostics: log.diagnostics, index };
}

export function hasErrors({ diagnostics }: Analysis): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}

function checkSize(file: SourceFile): SourceFile {
  if (file.text.length <= MAX_CHARACTERS) return file;
  throw new LimitError(`'${file.name}' is longer than the editor's limit of ${MAX_CHARACTERS} characters`);
}

function describeFailure(error: unknown): Diagnostic {
  if (error instanceof FatalError) return error.diagnostic;
  if (error instanceof LimitError) return { severity: "warning", message: `not analysed: ${error.message}` };
  return describeBug(error);
}
