// The options of clBuildProgram, clCompileProgram and clLinkProgram.

import type { LanguageOptions } from "../../frontend/language-options.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { splitOptions } from "./split-options.ts";

export interface BuildOptions {
  readonly language: LanguageOptions;
  readonly warnings: "shown" | "hidden" | "errors";
  readonly optimise: boolean;
  readonly exactDivision: boolean;
  readonly uniformWorkGroups: boolean;
  /** Whether that is by its own option, and not by the version of the language. */
  readonly asksForUniformGroups: boolean;
  readonly keepsArgumentInfo: boolean;
  readonly createsLibrary: boolean;
}

export type ParsedOptions =
  | { readonly valid: true; readonly options: BuildOptions }
  | { readonly valid: false; readonly diagnostics: readonly Diagnostic[] };

const DEFAULT_VERSION = 120;
const VERSIONS: ReadonlyMap<string, number> = new Map([
  ["CL", 100],
  ["CL1.0", 100],
  ["CL1.1", 110],
  ["CL1.2", 120],
  ["CL2.0", 200],
  ["CL3.0", 300],
  ["CL3.1", 310],
]);

const FLAGS = [
  "-w",
  "-Werror",
  "-cl-single-precision-constant",
  "-cl-finite-math-only",
  "-cl-fast-relaxed-math",
  "-cl-opt-disable",
  "-cl-uniform-work-group-size",
  "-cl-kernel-arg-info",
  "-create-library",
  "-enable-link-options",
  // The rest have no effect: each permits an optimisation that Cleat does not make, or asks for its default.
  "-g",
  "-cl-denorms-are-zero",
  "-cl-fp32-correctly-rounded-divide-sqrt",
  "-cl-strict-aliasing",
  "-cl-no-subgroup-ifp",
  "-cl-mad-enable",
  "-cl-no-signed-zeros",
  // The linker's form of the option before OpenCL 3.0.
  "-cl-no-signed-zeroes",
  "-cl-unsafe-math-optimizations",
] as const;
type Flag = (typeof FLAGS)[number];

const LINK_ONLY: readonly Flag[] = ["-create-library", "-enable-link-options"];

/** What programs pass to other vendors' compilers. None changes what a correct kernel computes. */
const FOREIGN_OPTION =
  /^-(O[0-5sz]?|g[0-3]|cl-(nv|intel|arm)-.+|nv-.+|f(no-)?bin-\w+|save-temps(=.*)?|f(no-)?(inline|unroll-loops|strict-aliasing|signed-zeros|builtin))$/;

const MACRO = /^([A-Za-z_$][\w$]*(?:\([^()]*\))?)(?:=(.*))?$/s;

/** Linking takes the compiler's options too, and ignores them: hosts pass one string to both. */
export function parseBuildOptions(text: string, stage: "compile" | "link"): ParsedOptions {
  const problems: string[] = [];
  const flags = new Set<Flag>();
  const macros: { name: string; value?: string }[] = [];
  const includeDirectories: string[] = [];
  const warningFlags: string[] = [];
  let version = DEFAULT_VERSION;

  const words = splitOptions(text);
  if (!words) problems.push("a quote in the options is not closed");
  for (let next = 0; words && next < words.length; next++) {
    const word = words[next];
    const flag = FLAGS.find((candidate) => candidate === word);
    const prefix = word.slice(0, 2);
    if (flag) {
      if (stage === "compile" && LINK_ONLY.includes(flag)) problems.push(`'${flag}' is an option for linking only`);
      flags.add(flag);
    } else if (prefix === "-D" || prefix === "-U" || prefix === "-I") {
      const operand = word === prefix ? words.at(++next) : word.slice(2);
      const macro = MACRO.exec(operand ?? "");
      if (operand === undefined)
        problems.push(`'${prefix}' needs ${prefix === "-I" ? "a folder" : "a macro"} after it`);
      else if (prefix === "-I") includeDirectories.push(operand || ".");
      else if (!macro) problems.push(`'${operand}' after '${prefix}' is not NAME or NAME=VALUE`);
      else macros.push(prefix === "-U" ? { name: macro[1] } : { name: macro[1], value: macro[2] ?? "1" });
    } else if (/^-W[a-z][\w=+-]*$/.test(word)) {
      warningFlags.push(word.slice(2));
    } else if (word.startsWith("-cl-std=")) {
      const chosen = VERSIONS.get(word.slice("-cl-std=".length).toUpperCase());
      if (!chosen) problems.push(`'${word}' is not supported; choose CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1`);
      version = chosen ?? version;
    } else if (word !== "" && !FOREIGN_OPTION.test(word)) {
      problems.push(`unknown option '${word}'`);
    }
  }
  if (stage === "link" && flags.has("-enable-link-options") && !flags.has("-create-library")) {
    problems.push("'-enable-link-options' needs '-create-library'");
  }
  if (problems.length > 0) {
    return { valid: false, diagnostics: problems.map((message) => ({ severity: "error", message })) };
  }
  return { valid: true, options: interpret(flags, { version, macros, includeDirectories, warningFlags }) };
}

function interpret(
  flags: ReadonlySet<Flag>,
  language: Pick<LanguageOptions, "version" | "macros" | "includeDirectories" | "warningFlags">,
): BuildOptions {
  const fastRelaxedMath = flags.has("-cl-fast-relaxed-math");
  return {
    language: {
      ...language,
      warningFlags: flags.has("-w") ? ["no-everything"] : language.warningFlags,
      singlePrecisionConstant: flags.has("-cl-single-precision-constant"),
      fastRelaxedMath,
      finiteMathOnly: fastRelaxedMath || flags.has("-cl-finite-math-only"),
    },
    warnings: flags.has("-w") ? "hidden" : flags.has("-Werror") ? "errors" : "shown",
    optimise: !flags.has("-cl-opt-disable"),
    exactDivision: flags.has("-cl-fp32-correctly-rounded-divide-sqrt"),
    uniformWorkGroups: language.version < 200 || flags.has("-cl-uniform-work-group-size"),
    asksForUniformGroups: flags.has("-cl-uniform-work-group-size"),
    keepsArgumentInfo: flags.has("-cl-kernel-arg-info"),
    createsLibrary: flags.has("-create-library"),
  };
}
