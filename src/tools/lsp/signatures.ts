// Declarations as an editor shows them, and the signature help for a call that is being typed.

import { builtinLibrary } from "../../builtins/library.ts";
import type { Overload } from "../../builtins/overload.ts";
import type { Macro } from "../../frontend/preprocess/macro.ts";
import type { FunctionSymbol } from "../../frontend/symbols.ts";
import { fromBuiltinType } from "../../frontend/types/builtin-types.ts";
import { printDeclaration, printType } from "../../frontend/types/print.ts";
import type { Cursor } from "./analyse.ts";
import { enclosingBracket, lastBefore, rawTokens } from "./raw-tokens.ts";
import { occurrencesAt } from "./resolve.ts";
import type { Occurrence } from "./source-index.ts";

export interface Signature {
  /** All that comes before the opening bracket. */
  readonly head: string;
  readonly params: readonly string[];
  readonly isVariadic: boolean;
}

export interface SignatureHelp {
  readonly signatures: readonly Signature[];
  readonly activeSignature: number;
  readonly activeParameter: number;
}

const MAX_BRACKETS_SEARCHED = 32;

export function signatureText({ head, params }: Signature): string {
  return `${head}(${params.join(", ")})`;
}

export function functionSignature({ name, type, isKernel, isStatic }: FunctionSymbol): Signature {
  const head = `${isKernel ? "kernel " : isStatic ? "static " : ""}${printDeclaration(type.result, name)}`;
  return { head, params: type.params.map((param) => printDeclaration(param.type, param.name)), isVariadic: false };
}

export function macroSignature({ name, params = [], variadic }: Macro): Signature {
  const last = params.at(-1) === "__VA_ARGS__" ? "..." : `${params.at(-1)}...`;
  return { head: name, params: variadic ? [...params.slice(0, -1), last] : params, isVariadic: variadic };
}

/** All the ways to call a name, and the one that this occurrence resolved to. */
export function signaturesOf({ entity, call, macro }: Occurrence): { all: Signature[]; chosen?: Signature } {
  const { name, meaning } = entity;
  if (meaning.kind === "macro") {
    const definition = macro ?? meaning.macro;
    return { all: definition.params ? [macroSignature(definition)] : [] };
  }
  if (meaning.kind !== "functions" && meaning.kind !== "undeclared") return { all: [] };
  const own = meaning.kind === "functions" ? meaning.overloads : [];
  const seesBuiltin = !name.startsWith("__") && own.every(({ isOverloadable }) => isOverloadable);
  const builtins = (seesBuiltin && builtinLibrary.builtin(name)?.overloads) || [];
  const all = [...own.map(functionSignature), ...builtins.map((overload) => builtinSignature(name, overload))];
  if (call?.kind === "call") return { all, chosen: all[own.indexOf(call.callee)] };
  return { all, chosen: call?.kind === "builtinCall" ? all[own.length + builtins.indexOf(call.overload)] : undefined };
}

/** For the innermost call whose brackets are open at the cursor. */
export function signatureHelpAt(cursor: Cursor): SignatureHelp | undefined {
  const tokens = rawTokens(cursor.file);
  let position = lastBefore(tokens, cursor.offset);
  for (let depth = 0; depth < MAX_BRACKETS_SEARCHED; depth++) {
    const { at, commas } = enclosingBracket(tokens, position);
    if (at < 1 || tokens[at].text === "{") return undefined;
    position = at - 1;
    if (tokens[at].text !== "(" || tokens[position].kind !== "identifier") continue;
    const [callee] = occurrencesAt({ ...cursor, offset: tokens[position].span.start });
    const { all, chosen } = callee ? signaturesOf(callee) : { all: [], chosen: undefined };
    if (all.length === 0) continue;
    const hasRoom = ({ params, isVariadic }: Signature): boolean => isVariadic || commas < params.length;
    const active = chosen ?? all.find(hasRoom) ?? all[0];
    const activeParameter = active.isVariadic ? Math.min(commas, active.params.length - 1) : commas;
    return { signatures: all, activeSignature: all.indexOf(active), activeParameter };
  }
  return undefined;
}

function builtinSignature(name: string, { result, params, variadic }: Overload): Signature {
  const types = params.map((param) => printType(fromBuiltinType(param)));
  const head = printDeclaration(fromBuiltinType(result), name);
  return { head, params: variadic ? [...types, "..."] : types, isVariadic: variadic };
}
