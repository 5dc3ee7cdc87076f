// The SPIR-V front end: a binary module in, a module of IR out.
//
//   read/          splits the words into instructions, and indexes them
//   unit.ts        makes IR for the kernels, the exported symbols, and whatever they use
//   body.ts        translates control flow
//   instructions/  translates everything else, mostly by calling the built-ins of OpenCL C
//   debug/         recovers files, lines, scopes, variables and types
//
// It is lenient, because nearly every module from DPC++ fails validation: capabilities are not checked, and pointers
// may be cast freely. What it does check is enough to keep ill-formed IR from the passes.

import type { Func, Module, Variable } from "../../ir/core/module.ts";
import type { Report } from "../../support/diagnostic.ts";
import { libraryInstances } from "../library-instances.ts";
import { FatalError } from "../limits.ts";
import { addReferenced } from "../lower/module.ts";
import { translateKernel } from "./kernels.ts";
import { DECORATION } from "./read/enumerants.ts";
import { SpirvError, unsupported } from "./read/errors.ts";
import { SpirvModule } from "./read/module.ts";
import { asPointer } from "./types.ts";
import { type SpirvContext, UnitTranslator } from "./unit.ts";

export interface TranslatedModule {
  readonly module: Module;
  /** Whether its source language lets the last work-group of a launch be smaller. */
  readonly allowsNonUniformGroups: boolean;
}

/** Gives nothing if it reported an error. */
export function translateSpirv(bytes: Uint8Array, context: SpirvContext, report: Report): TranslatedModule | undefined {
  try {
    const spirv = new SpirvModule(bytes);
    if (spirv.missingFeature) unsupported(spirv.missingFeature);
    const instances = libraryInstances(context.library, context.target, context.relaxedMath);
    const unit = new UnitTranslator(spirv, context, (name, bindings) => instances.function(name, bindings));
    return { module: translateUnit(unit), allowsNonUniformGroups: (spirv.openClCVersion ?? 0) >= 200_000 };
  } catch (error) {
    if (error instanceof FatalError) report(error.diagnostic);
    else if (error instanceof SpirvError) report({ severity: "error", message: error.message });
    else throw error;
    return undefined;
  }
}

function translateUnit(unit: UnitTranslator): Module {
  const { module } = unit;
  const kernels = Array.from(module.entryPoints, ([name, id]) => translateKernel(unit, name, id));
  const functions = new Set<Func>(kernels.map(({ fn }) => fn));
  const variables = new Set<Variable>();
  const weakNames = new Set<string>();

  for (const id of [...module.bodies.keys(), ...module.globals.keys()]) {
    const inst = module.definition(id);
    // The host may use a variable that no kernel does.
    if (inst.op === "Variable" && module.hostNameOf(id) !== undefined) variables.add(unit.variableFor(inst));
    const linkage = inst.op === "Function" || inst.op === "Variable" ? module.linkageOf(id) : undefined;
    if (!linkage || linkage.type === "import" || module.entryPoints.has(linkage.name)) continue;
    if (linkage.type === "linkOnce") weakNames.add(linkage.name);
    if (inst.op === "Function") functions.add(unit.functionFor(id));
    else if (module.decoration(id, DECORATION.BuiltIn) === undefined) {
      const { space } = asPointer(unit.types.get(inst.typeId));
      if (space === "global" || space === "constant") variables.add(unit.variableFor(inst));
    }
  }
  unit.finish();
  addReferenced(functions, variables);
  return { functions: [...functions], variables: [...variables], kernels, weakNames };
}
