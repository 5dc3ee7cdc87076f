// Links the modules of separately compiled sources into one, and checks that every symbol is resolved.
//
// A compiled object may be linked many times, so the result is made of copies. Each `linked`
// function or variable is replaced by its definition if a module has one, and otherwise by its
// first declaration.

import { cloneFunc } from "../../ir/core/clone.ts";
import type { Location } from "../../ir/core/debug.ts";
import type { Func, Module, Value, Variable } from "../../ir/core/module.ts";
import { sameTypes } from "../../ir/verify/verify-types.ts";
import { defined } from "../../support/assert.ts";
import type { Report } from "../../support/diagnostic.ts";

type Entity = Func | Variable;

function isFunc(entity: Entity): entity is Func {
  return "blocks" in entity;
}

function isDefined(entity: Entity): boolean {
  if (isFunc(entity)) return entity.blocks.length > 0;
  return entity.initializer !== undefined || entity.space === "local" || entity.space === "private";
}

/** The instructions that name a function or a variable. */
function referencesIn(fn: Func): Value[] {
  const references: Value[] = [];
  for (const { insts } of fn.blocks) {
    for (const inst of insts) {
      if (inst.op === "call" || (inst.op === "address" && inst.attr.space !== "private")) references.push(inst);
    }
  }
  return references;
}

export function linkModules(modules: readonly Module[], report: Report): Module {
  const { chosen, weakNames } = chooseDefinitions(modules, report);
  const resolve = <T extends Entity>(entity: T): T => {
    const other = entity.linkage === "linked" ? chosen.get(entity.name) : undefined;
    return other && isCompatible(entity, other) ? other : entity;
  };

  const functions = new Map<Func, Func>();
  const variables = new Map<Variable, Variable>();
  for (const module of modules) {
    for (const fn of module.functions) if (resolve(fn) === fn) functions.set(fn, cloneFunc(fn));
    for (const variable of module.variables)
      if (resolve(variable) === variable) variables.set(variable, { ...variable });
  }
  const copyOfFunc = (fn: Func) => defined(functions.get(resolve(fn)), `function ${fn.name}`);
  const copyOfVariable = (variable: Variable) => defined(variables.get(resolve(variable)), `variable ${variable.name}`);

  for (const inst of [...functions.values()].flatMap(referencesIn)) {
    if (inst.op === "call") inst.attr = copyOfFunc(inst.attr);
    if (inst.op === "address") inst.attr = copyOfVariable(inst.attr);
  }
  for (const variable of variables.values()) {
    if (!variable.initializer) continue;
    const { bytes, relocations } = variable.initializer;
    const moved = relocations.map((relocation) => ({ ...relocation, target: copyOfVariable(relocation.target) }));
    variable.initializer = { bytes, relocations: moved };
  }
  return {
    functions: [...functions.values()],
    variables: [...variables.values()],
    kernels: modules
      .flatMap(({ kernels }) => kernels.filter(({ fn }) => resolve(fn) === fn))
      .map(({ fn, signature }) => ({ fn: copyOfFunc(fn), signature })),
    weakNames,
  };
}

/** A strong definition beats a weak one, and the first of several weak ones wins. */
function chooseDefinitions(
  modules: readonly Module[],
  report: Report,
): { chosen: Map<string, Entity>; weakNames: Set<string> } {
  const chosen = new Map<string, Entity>();
  const weakNames = new Set<string>();
  for (const module of modules) {
    for (const entity of [...module.functions, ...module.variables]) {
      if (entity.linkage !== "linked") continue;
      const { name } = entity;
      const earlier = chosen.get(name);
      const isWeak = isDefined(entity) && module.weakNames?.has(name) === true;
      const redefines = earlier && isDefined(earlier) && isDefined(entity);
      const isDuplicate = redefines && !isWeak && !weakNames.has(name);
      if (earlier && (isDuplicate || !isCompatible(earlier, entity))) {
        report({
          severity: "error",
          message: isDuplicate ? `multiple definitions of '${name}'` : `conflicting types for '${name}'`,
          span: entity.location?.span,
          notes: [{ message: "the other is here", span: earlier.location?.span }],
        });
      } else if (!earlier || (isDefined(entity) && !(redefines && isWeak))) {
        chosen.set(name, entity);
        if (isWeak) weakNames.add(name);
        else weakNames.delete(name);
      }
    }
  }
  return { chosen, weakNames };
}

/** Sizes are not compared, since `extern constant int table[]` gives none. */
function isCompatible<T extends Entity>(a: T, b: Entity): b is T {
  if (isFunc(a)) return isFunc(b) && a.resultType === b.resultType && sameTypes(a.paramTypes, b.paramTypes);
  return !isFunc(b) && a.space === b.space;
}

/**
 * Reports what would stop a kernel from running: a use of something that no source defines, and recursion, which may
 * span several sources. Code that no kernel reaches is not checked.
 */
export function checkExecutable(module: Module, report: Report): void {
  const missing = new Set<Entity>();
  const use = (entity: Entity, location: Location | undefined): void => {
    if (isDefined(entity) || missing.has(entity)) return;
    missing.add(entity);
    const message = `undefined ${isFunc(entity) ? "function" : "variable"} '${entity.name}'`;
    const notes = entity.location && [{ message: "it is declared here", span: entity.location.span }];
    report({ severity: "error", message, span: location?.span, notes });
  };
  for (const { initializer, location } of module.variables) {
    for (const { target } of initializer?.relocations ?? []) use(target, location);
  }

  // A depth-first walk of the calls. A call to a function that is still on the path closes a cycle.
  const states = new Map<Func, "on path" | "done">();
  const path: { readonly fn: Func; readonly pending: Value[] }[] = [];
  const enter = (fn: Func): void => {
    if (states.has(fn)) return;
    states.set(fn, "on path");
    path.push({ fn, pending: referencesIn(fn).reverse() });
  };
  for (const kernel of module.kernels) {
    enter(kernel.fn);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const inst = top.pending.pop();
      if (!inst) {
        states.set(top.fn, "done");
        path.pop();
      } else if (inst.op === "address") {
        use(inst.attr, inst.location);
      } else if (inst.op === "call") {
        use(inst.attr, inst.location);
        if (states.get(inst.attr) === "on path") {
          const message = `recursive call to '${inst.attr.name}'; OpenCL C does not allow recursion`;
          report({ severity: "error", message, span: inst.location?.span });
        }
        enter(inst.attr);
      }
    }
  }
}
