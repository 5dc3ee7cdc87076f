// Declares variables: which address space each lives in, its linkage, and how it may be initialised (OpenCL C §6.7
// and §6.10).

import type { AddressSpace } from "../../ir/core/types.ts";
import type { Span } from "../../support/source.ts";
import { evaluateInitializer } from "../evaluate/evaluate.ts";
import { createVariable, type StaticData, type VariableSymbol } from "../symbols.ts";
import type { Expr, Initializer } from "../tree.ts";
import { sameType } from "../types/compare.ts";
import { isComplete } from "../types/layout.ts";
import { quote } from "../types/print.ts";
import { type CType, ERROR_TYPE, pointerTo, qualify, unqualified } from "../types/type.ts";
import { type Declaration, hasAttribute, innermostElement, isMaybeUnused, requestedAlignment } from "./declaration.ts";
import { hasFailed, previousDefinition, type Sema } from "./sema.ts";

/** An initialiser, with the object's type once it has given an array its length. */
export interface Initialization {
  readonly type: CType;
  readonly initializer: Initializer;
}

const ALL_ZERO: StaticData = { bytes: new Uint8Array(0), pointers: [] };

export function declareVariable(sema: Sema, declaration: Declaration): VariableSymbol {
  const { name, span, storage } = declaration;
  if (declaration.isKernel || declaration.isInline) {
    sema.error(span, `'${declaration.isKernel ? "kernel" : "inline"}' can only appear on functions`);
  }
  const hasLinkage = sema.scope === sema.fileScope || storage === "extern";
  const space = hasLinkage || storage === "static" ? staticSpace(sema, declaration) : functionSpace(sema, declaration);
  const type = qualify(checkObjectType(sema, declaration, space), { space });
  const linkage = sema.isLibrary ? "library" : hasLinkage && storage !== "static" ? "linked" : "internal";
  const fresh = createVariable(name, type, span, linkage);
  const symbol = hasLinkage ? link(sema, fresh) : fresh;
  symbol.alignBytes = requestedAlignment(sema, declaration.attributes) ?? symbol.alignBytes;
  symbol.isWeak ||= hasAttribute(declaration.attributes, "weak") && !sema.isFormat1;
  if (isMaybeUnused(declaration.attributes)) symbol.mentions = Infinity;
  sema.bind(name, symbol, span);
  return symbol;
}

/** The type of an `__auto_type` variable. `pattern` is as declared, with `void` in place of the deduced part. */
export function deduceType(sema: Sema, pattern: CType, value: Expr): CType {
  const match = (written: CType, actual: CType): CType | undefined => {
    if (written.kind === "void") return qualify(actual, { ...written, space: actual.space ?? written.space });
    const pointee = written.kind === "pointer" && actual.kind === "pointer" && match(written.pointee, actual.pointee);
    return pointee ? qualify(pointerTo(pointee), written) : undefined;
  };
  const type = hasFailed(value) ? ERROR_TYPE : match(pattern, value.type);
  if (!type) sema.error(value.span, `cannot deduce '__auto_type' from an initializer of type ${quote(value.type)}`);
  return type ?? ERROR_TYPE;
}

/** Ends a declaration, with its initialiser if it has one. */
export function defineVariable(
  sema: Sema,
  symbol: VariableSymbol,
  { span, storage }: Declaration,
  initialization: Initialization | undefined,
): void {
  if (initialization) initialise(sema, symbol, initialization, span);
  if (storage === "extern" || symbol.type.kind === "error") return;
  const { type } = symbol;
  if (!isComplete(type)) {
    const needsLength = "definition of variable with array type needs an explicit size or an initializer";
    sema.error(span, type.kind === "array" ? needsLength : `variable has incomplete type ${quote(unqualified(type))}`);
    symbol.type = ERROR_TYPE;
  } else if (type.space === "constant" && !symbol.hasInitializer) {
    sema.error(span, "variable in constant address space must be initialized");
  } else if (type.space === "global") symbol.data ??= ALL_ZERO;
}

export function checkCompoundLiteral(sema: Sema, { type: written, initializer }: Initialization, span: Span): Expr {
  const staticDefault = sema.version >= 200 ? "global" : "constant";
  const space = sema.currentFunction ? "private" : (written.space ?? staticDefault);
  if (written.space && written.space !== space) {
    return sema.fail(span, "compound literal in function scope may not be qualified with an address space");
  }
  if (space !== "global" && space !== "constant" && !sema.currentFunction) {
    return sema.fail(span, "compound literal at program scope must reside in global or constant address space");
  }
  if (!isComplete(written)) return sema.fail(span, `compound literal has incomplete type ${quote(written)}`);
  const type = qualify(written, { space });
  const symbol = createVariable("", type, span, sema.isLibrary ? "library" : "internal");
  if (!sema.currentFunction) symbol.data = requireData(sema, initializer);
  return { kind: "compoundLiteral", type, span, symbol, initializer };
}

function initialise(sema: Sema, symbol: VariableSymbol, { type, initializer }: Initialization, span: Span): void {
  if (symbol.hasInitializer) sema.error(span, `redefinition of '${symbol.name}'`, previousDefinition(symbol));
  symbol.hasInitializer = true;
  symbol.type = type;
  if (type.space === "local") sema.error(span, "'__local' variable cannot have an initializer");
  else if (type.space !== "private") symbol.data = requireData(sema, initializer);
  else if (type.isConst) {
    const data = evaluateInitializer(initializer);
    if ("bytes" in data) symbol.data = data;
  }
}

function requireData(sema: Sema, initializer: Initializer): StaticData {
  const data = evaluateInitializer(initializer);
  if ("bytes" in data) return data;
  if (!hasFailed(data)) sema.error(data.span, "initializer element is not a compile-time constant");
  return ALL_ZERO;
}

/** The address space of a variable with static storage duration. */
function staticSpace(sema: Sema, { type, span, storage }: Declaration): AddressSpace {
  if (type.kind === "sampler" && (type.isConst || type.space === "constant")) return "constant";
  if (type.space === "constant" || type.kind === "error") return "constant";
  const what = sema.scope === sema.fileScope ? "program scope" : storage === "static" ? "static local" : "extern";
  if (sema.version >= 200) {
    if (type.space && type.space !== "global") {
      sema.error(span, `${what} variable must reside in global or constant address space`);
    }
    return "global";
  }
  const message = `${what} variable must reside in constant address space`;
  // Some GPU compilers take `const` to mean `constant` here, and kernels have come to rely on it.
  if (type.isConst && !type.space) {
    sema.warn("opencl-extensions", span, message, { hint: "write '__constant'; it is placed there" });
    return "constant";
  }
  sema.error(span, message, { hint: "write '__constant', or build with -cl-std=CL3.0 for a variable that changes" });
  return "global";
}

function functionSpace(sema: Sema, { type, span }: Declaration): AddressSpace {
  const { space = "private" } = type;
  if (space === "global" || space === "generic") {
    sema.error(span, `function scope variable cannot be declared in ${space} address space`);
    return "private";
  }
  if (space !== "local" || sema.isLibrary) return space;
  if (!sema.currentFunction?.isKernel) {
    sema.error(span, "non-kernel function variable cannot be declared in local address space", {
      hint: "declare it in the kernel, and pass a pointer",
    });
  } else if (sema.scope.parent !== sema.fileScope) {
    sema.warn(
      "opencl-extensions",
      span,
      "variables in the local address space should be declared in the outermost scope of a kernel",
    );
  }
  return space;
}

function checkObjectType(sema: Sema, { type, span }: Declaration, space: AddressSpace): CType {
  const element = innermostElement(type);
  if (element.kind === "image") sema.error(span, `type ${quote(element)} can only be used as a function parameter`);
  else if (element.kind === "event" && space !== "private") {
    sema.error(span, "the event_t type can only be used with __private address space qualifier");
  } else if (element.kind === "sampler" && (space === "global" || space === "local")) {
    sema.error(span, "a sampler must be const, or in the __constant or __private address space");
  } else return type;
  return ERROR_TYPE;
}

/** Merges a declaration with earlier ones of the same variable. */
function link(sema: Sema, fresh: VariableSymbol): VariableSymbol {
  const { name, type, span } = fresh;
  const previous = sema.linked.get(name);
  if (previous?.kind !== "variable") {
    if (!previous) sema.linked.set(name, fresh);
    return fresh;
  }
  if (type.kind === "error" || previous.type.kind === "error") return previous;
  if (!sameType(previous.type, type) || previous.type.space !== type.space) {
    const types = `${quote(type)} vs ${quote(previous.type)}`;
    sema.error(span, `redefinition of '${name}' with a different type: ${types}`, previousDefinition(previous));
  } else if (isComplete(type)) previous.type = type;
  return previous;
}
