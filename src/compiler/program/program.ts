// What the runtime asks of the compiler, and what it gets back.

import type { Module } from "../../ir/core/module.ts";
import type { Diagnostic, Report } from "../../support/diagnostic.ts";

export interface SourceInput {
  /** The file name in diagnostics. */
  readonly name: string;
  readonly text: string;
  /** As given to clBuildProgram or clCompileProgram. */
  readonly options: string;
  /** Headers given to clCompileProgram, by include name. */
  readonly headers?: ReadonlyMap<string, string>;
  /** Reads an included file, taking a relative path from the host's working directory. */
  readonly readFile?: (path: string) => string | undefined;
  /** See `LanguageOptions`. */
  readonly isFormat1?: boolean;
}

/** A module of SPIR-V. */
export interface IlInput {
  readonly il: Uint8Array;
  /** The bits of each specialisation constant that has been set, by its id. */
  readonly specialisation: ReadonlyMap<number, bigint>;
  readonly options: string;
  /** Reads a source file that the module's debug information names. */
  readonly readFile?: (path: string) => string | undefined;
}

export type ProgramInput = SourceInput | IlInput;

export type ProgramKind = "object" | "library" | "executable";

/** One input with all that it needs to compile again, which is what a program binary stores. */
export type TranslationUnit = SourceUnit | Omit<IlInput, "readFile">;

export function isSourceUnit(unit: TranslationUnit): unit is SourceUnit {
  return "text" in unit;
}

export interface SourceUnit {
  readonly name: string;
  readonly text: string;
  readonly options: string;
  /** Every file that it included, keyed by the path at which it was found. */
  readonly files: ReadonlyMap<string, string>;
  readonly isFormat1?: boolean;
}

export interface CompiledProgram {
  readonly kind: ProgramKind;
  readonly units: readonly TranslationUnit[];
  readonly module: Module;
  /** Gives the module with all its functions. Headers define many, so `module` may have only those that its kernels reach. */
  readonly lowerWholeModule?: (report: Report) => Module | undefined;
  /** False under -cl-opt-disable. */
  readonly optimise: boolean;
  /** Whether single-precision division and square roots must be correctly rounded. */
  readonly exactDivision: boolean;
  /** Whether the local size must divide the global size. */
  readonly uniformWorkGroups: boolean;
  /** Whether -cl-kernel-arg-info was given. */
  readonly keepsArgumentInfo: boolean;
}

/** With the functions that no kernel calls, unless they exceed a limit, which is then reported or thrown. */
export function wholeModuleOf({ module, lowerWholeModule }: CompiledProgram, report: Report = throwError): Module {
  return lowerWholeModule?.(report) ?? module;
}

function throwError({ message }: Diagnostic): never {
  throw new Error(message);
}

export type BuildResult = { readonly diagnostics: readonly Diagnostic[] } & (
  | { readonly status: "built"; readonly program: CompiledProgram }
  | { readonly status: "failed" | "invalid-options" | "invalid-binary" }
);
