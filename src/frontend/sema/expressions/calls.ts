// Checks calls: to the program's functions, to their overloads, and to built-ins.

import type { Builtin, Overload } from "../../../builtins/overload.ts";
import type { Span } from "../../../support/source.ts";
import type { FunctionSymbol } from "../../symbols.ts";
import type { Expr, ExprOf } from "../../tree.ts";
import { fromBuiltinType } from "../../types/builtin-types.ts";
import { isComplete } from "../../types/layout.ts";
import { printType, quote } from "../../types/print.ts";
import { type CType, pointerTo, qualify, SCALARS, spaceOf, unqualified } from "../../types/type.ts";
import { isGroupCall } from "../../warnings/barriers.ts";
import { errorExpr, hasFailed, type Sema } from "../sema.ts";
import { sourceText } from "../suggest.ts";
import { checkReinterpret } from "./casts.ts";
import { convertImplicitly, promoteArgument, toValue } from "./conversions.ts";
import { reinterpretedType } from "./names.ts";
import { resolveOverload, type Signature } from "./overloads.ts";

interface BuiltinCandidate extends Signature {
  readonly overload: Overload;
}

interface ProgramCandidate extends Signature {
  readonly symbol: FunctionSymbol;
}

type Candidate = BuiltinCandidate | ProgramCandidate;

const MAX_CANDIDATE_NOTES = 4;
const builtinCandidates = new WeakMap<Builtin, readonly BuiltinCandidate[]>();
const ownCandidates = new WeakMap<readonly FunctionSymbol[], ProgramCandidate[]>();

export function candidatesOf(builtin: Builtin): readonly BuiltinCandidate[] {
  let candidates = builtinCandidates.get(builtin);
  if (!candidates) {
    candidates = builtin.overloads.map((overload) => ({
      params: overload.params.map(fromBuiltinType),
      variadic: overload.variadic,
      overload,
    }));
    builtinCandidates.set(builtin, candidates);
  }
  return candidates;
}

/** Cached. A name's list of overloads only grows, so only its new entries are converted. */
function ownCandidatesOf(overloads: readonly FunctionSymbol[]): readonly ProgramCandidate[] {
  if (overloads.length === 0) return [];
  const candidates = ownCandidates.get(overloads) ?? [];
  ownCandidates.set(overloads, candidates);
  for (const symbol of overloads.slice(candidates.length)) {
    candidates.push({ params: symbol.type.params.map(({ type }) => type), variadic: false, symbol });
  }
  return candidates;
}

/** Before 2.0 there is no generic space, though a later built-in that is used anyway may need it. */
function candidatesInVersion(sema: Sema, builtin: Builtin): readonly BuiltinCandidate[] {
  const all = sema.isFormat1
    ? candidatesOf(builtin).filter(({ overload }) => !overload.isRecent)
    : candidatesOf(builtin);
  if (sema.version >= 200 || builtin.since >= 200) return all;
  const isGeneric = (param: CType): boolean => param.kind === "pointer" && param.pointee.space === "generic";
  return all.some(({ params }) => params.some(isGeneric)) ? all.filter(({ params }) => !params.some(isGeneric)) : all;
}

export function checkCall(sema: Sema, callee: Expr, operands: readonly Expr[], span: Span): Expr {
  const args = operands.map((operand) => toValue(sema, operand));
  if (callee.kind !== "function") {
    if (hasFailed(callee)) return errorExpr(span);
    return sema.fail(callee.span, `called object type ${quote(callee.type)} is not a function`);
  }
  if (args.some(hasFailed)) return errorExpr(span);
  const { name, overloads } = callee;
  // A function that is not `overloadable` hides the built-in of its name.
  if (overloads.length === 1 && !overloads[0].isOverloadable) return callFunction(sema, overloads[0], args, span);
  const reinterpreted = overloads.length === 0 ? reinterpretedType(name) : undefined;
  if (reinterpreted) {
    if (args.length !== 1) return wrongCount(sema, 1, args.length, span);
    return checkReinterpret(sema, reinterpreted, args[0], span);
  }

  const builtin = sema.builtin(name);
  const own = ownCandidatesOf(overloads);
  const standard = builtin ? candidatesInVersion(sema, builtin) : [];
  const candidates: readonly Candidate[] = own.length === 0 ? standard : builtin ? [...own, ...standard] : own;
  const isOneFunction = own.length === 0 && !builtin?.dependsOnWidth;
  const best = resolveOverload(candidates, args, sema.isFormat1 ? "lossy" : isOneFunction ? "widen" : "unique");
  const [chosen] = best;
  // The program's own overloads come first, and win a tie with a built-in.
  const isClear = best.length === 1 || (best.length > 1 && "symbol" in chosen && !("symbol" in best[1]));
  if (!isClear) return reportOverloadFailure(sema, callee, best.length > 0 ? best : candidates, best.length > 0, args);
  if ("symbol" in chosen) return callFunction(sema, chosen.symbol, args, span);
  if (builtin && builtin.since > sema.version) {
    const version = (builtin.since / 100).toFixed(1);
    sema.warn("opencl-extensions", callee.span, `'${name}' is not part of OpenCL C before version ${version}`, {
      hint: `build with -cl-std=CL${version}`,
    });
  }
  return callBuiltin(sema, chosen, args, span);
}

function callFunction(sema: Sema, callee: FunctionSymbol, values: readonly Expr[], span: Span): Expr {
  const { params, result } = callee.type;
  if (values.length !== params.length) return wrongCount(sema, params.length, values.length, span, callee);
  const args = values.map((value, index) => convertImplicitly(sema, value, params[index].type, "pass"));
  if (result.kind !== "void" && !isComplete(result)) {
    return sema.fail(span, `calling '${callee.name}' with incomplete return type ${quote(result)}`);
  }
  if (sema.currentFunction && !sema.currentFunction.calls.has(callee)) sema.currentFunction.calls.set(callee, span);
  return noteBarrier(sema, { kind: "call", type: result, span, callee, args });
}

export function callBuiltin(
  sema: Sema,
  { params, overload }: BuiltinCandidate,
  values: readonly Expr[],
  span: Span,
): Expr {
  const args = values.map((value, index) => {
    if (index < params.length) return convertImplicitly(sema, value, fitParameter(params[index], value.type), "pass");
    if (value.type.kind === "number" || value.type.kind === "pointer") return promoteArgument(value);
    return sema.fail(value.span, `cannot pass a value of type ${quote(value.type)} as a variadic argument`);
  });
  return noteBarrier(sema, {
    kind: "builtinCall",
    type: builtinResult(overload, values[0]?.type),
    span,
    overload,
    args,
  });
}

function noteBarrier({ currentFunction }: Sema, call: Expr): Expr {
  if (currentFunction) currentFunction.hasBarrier ||= isGroupCall(call);
  return call;
}

/**
 * Takes from the argument what a built-in's parameter leaves unspecified: an image's access, and a pointer's space
 * and `volatile`.
 */
function fitParameter(param: CType, arg: CType): CType {
  if (param.kind === "image") return arg;
  if (param.kind !== "pointer") return param;
  const actual = arg.kind === "pointer" ? arg.pointee : arg;
  const space = param.pointee.space ?? spaceOf(actual);
  return pointerTo(qualify(param.pointee, { space, isVolatile: actual.isVolatile }));
}

/**
 * A `void *` result points into the first argument. `to_global` and its like change the address space and keep the
 * pointee's type, and `__builtin_memcpy` and its like keep the address space.
 */
function builtinResult(overload: Overload, firstArg: CType | undefined): CType {
  const result = fromBuiltinType(overload.result);
  if (result.kind !== "pointer" || result.pointee.kind !== "void" || firstArg?.kind !== "pointer") return result;
  const { space } = result.pointee;
  return pointerTo(
    space ? qualify(firstArg.pointee, { space }) : qualify(result.pointee, { space: spaceOf(firstArg.pointee) }),
  );
}

export function wrongCount(sema: Sema, expected: number, given: number, span: Span, callee?: FunctionSymbol): Expr {
  const message = `too ${given < expected ? "few" : "many"} arguments to function call, expected ${expected}, have ${given}`;
  return sema.fail(
    span,
    message,
    callee && { notes: [{ message: `'${callee.name}' declared here`, span: callee.span }] },
  );
}

function reportOverloadFailure(
  sema: Sema,
  callee: ExprOf<"function">,
  candidates: readonly Candidate[],
  isAmbiguous: boolean,
  args: readonly Expr[],
): Expr {
  const signature = (types: readonly CType[]): string =>
    `${callee.name}(${types.map((type) => printType(unqualified(type))).join(", ")})`;
  const similarity = ({ params }: Candidate): number =>
    (params.length === args.length ? args.length : 0) +
    params.filter((param, index) => index < args.length && printType(param) === printType(args[index].type, false))
      .length;
  const closest = candidates.toSorted((a, b) => similarity(b) - similarity(a)).slice(0, MAX_CANDIDATE_NOTES);
  const notes = closest.map((candidate) => ({
    message: `candidate function: ${signature(candidate.params)}`,
    span: "symbol" in candidate ? candidate.symbol.span : undefined,
  }));
  const message = isAmbiguous
    ? `call to '${callee.name}' is ambiguous`
    : `no matching function for call to '${callee.name}'`;
  const wantsFabs = callee.name === "abs" && args[0]?.type.kind === "number" && SCALARS[args[0].type.scalar].isFloat;
  if (wantsFabs) {
    const fix = sourceText(callee.span) === "abs" ? { span: callee.span, text: "fabs" } : undefined;
    return sema.fail(callee.span, message, { hint: "'abs' takes integers; use fabs for floating point", fix });
  }
  const advice = isAmbiguous ? "; cast the arguments to the types of the overload that you mean" : "";
  return sema.fail(callee.span, message, {
    notes,
    hint: `the call is ${signature(args.map(({ type }) => type))}${advice}`,
  });
}
