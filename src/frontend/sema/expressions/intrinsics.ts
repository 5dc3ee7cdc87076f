// Checks calls of Clang's `__builtin_*` functions. Most are rows of the built-in library; this file has
// those that must give a constant or whose types no row can state, and maps C's math functions to OpenCL's.

import type { Builtin, BuiltinLibrary } from "../../../builtins/overload.ts";
import type { ScalarName } from "../../../ir/core/debug.ts";
import type { Span } from "../../../support/source.ts";
import { evaluate, evaluateInteger } from "../../evaluate/evaluate.ts";
import type { Expr } from "../../tree.ts";
import { sameType } from "../../types/compare.ts";
import { quote } from "../../types/print.ts";
import {
  BOOL,
  ERROR_TYPE,
  INT,
  isInteger,
  isScalarNumber,
  LONG,
  numberType,
  SIZE_T,
  VECTOR_WIDTHS,
  VOID_TYPE,
} from "../../types/type.ts";
import { errorExpr, hasFailed, type Sema } from "../sema.ts";
import { checkDereference } from "./access.ts";
import { checkAssignment } from "./assignment.ts";
import { callBuiltin, candidatesOf, checkCall, wrongCount } from "./calls.ts";
import { convert, convertImplicitly, requireInteger, toValue } from "./conversions.ts";
import { constantExpr } from "./literals.ts";
import { checkComma } from "./operators.ts";

const PREFIX = "__builtin_";

interface Intrinsic {
  readonly arity: readonly [min: number, max: number];
  check(sema: Sema, args: readonly Expr[], span: Span, name: string): Expr;
}

function taking(min: number, check: Intrinsic["check"], max = min): Intrinsic {
  return { arity: [min, max], check };
}

const trap = taking(0, (_, __, span) => ({ kind: "trap", type: VOID_TYPE, span }));
const ignored = taking(1, (_, __, span) => convert(constantExpr(INT, 0n, span), VOID_TYPE), 3);
const checkedArithmetic = taking(3, checkOverflowOperands);

function roundingToLong(name: string, scalar: ScalarName): Intrinsic {
  return taking(1, (sema, [x], span) => {
    const rounded = callByName(sema, name, [convertImplicitly(sema, x, numberType(scalar), "pass")], span);
    return convertImplicitly(sema, rounded, LONG, "return");
  });
}

const INTRINSICS: ReadonlyMap<string, Intrinsic> = new Map(
  Object.entries({
    trap,
    debugtrap: trap,
    unreachable: trap,
    assume: ignored,
    prefetch: ignored,
    expect: taking(2, checkExpect),
    expect_with_probability: taking(3, checkExpect),
    unpredictable: taking(1, (sema, [value]) => convertImplicitly(sema, value, LONG, "pass")),
    assume_aligned: taking(2, (sema, [pointer]) => toValue(sema, pointer), 3),
    constant_p: taking(1, (sema, [value], span) => constantExpr(INT, evaluate(toValue(sema, value)) ? 1n : 0n, span)),
    choose_expr: taking(3, (sema, [condition, a, b]) => (requireInteger(sema, condition, "condition") ? a : b)),
    shufflevector: taking(3, shuffleVector, Infinity),
    nontemporal_load: taking(1, (sema, [pointer], span) => toValue(sema, checkDereference(sema, pointer, span))),
    nontemporal_store: taking(2, (sema, [value, pointer], span) =>
      convert(checkAssignment(sema, checkDereference(sema, pointer, span), value), VOID_TYPE),
    ),
    strlen: taking(1, checkStrlen),
    strcmp: taking(2, checkComparison),
    strncmp: taking(3, checkComparison),
    memcmp: taking(3, checkComparison),
    LINE: taking(0, (_, __, span) =>
      constantExpr(numberType("uint"), BigInt(span.file.position(span.start).line), span),
    ),
    lround: roundingToLong("round", "double"),
    lroundf: roundingToLong("round", "float"),
    lrint: roundingToLong("rint", "double"),
    lrintf: roundingToLong("rint", "float"),
    add_overflow: checkedArithmetic,
    sub_overflow: checkedArithmetic,
    mul_overflow: checkedArithmetic,
  }),
);

const FLOAT_CONSTANT = /^(inf|huge_val|nans?)(f|f16)?$/;
/** The type that each suffix of a C function's name stands for. */
const FLOAT_TYPES: Readonly<Record<string, ScalarName>> = { "": "double", f: "float", f16: "half" };
const C_SYNONYMS: ReadonlyMap<string, string> = new Map(
  Object.entries({ nearbyint: "rint", roundeven: "rint", scalbn: "ldexp", powi: "pown" }),
);
/** These have no suffixes in C, and take their argument's type. */
const TYPE_GENERIC = /^(is[a-z]+|signbit|min|max|clamp|elementwise_\w+)$/;

/** The elementwise built-ins that mean the same as the OpenCL C function. */
const ELEMENTWISE = /^elementwise_(ceil|floor|trunc|roundeven|round|sqrt|fma|copysign|add_sat|sub_sat)$/;

/** For `__has_builtin`. */
export function isKnownIntrinsic(name: string, library: BuiltinLibrary): boolean {
  if (!name.startsWith(PREFIX)) return false;
  const bare = name.slice(PREFIX.length);
  return INTRINSICS.has(bare) || FLOAT_CONSTANT.test(bare) || findFunction(bare, library) !== undefined;
}

export function checkIntrinsic(sema: Sema, fullName: string, args: readonly Expr[], span: Span): Expr {
  const written = fullName.slice(PREFIX.length);
  const name = sema.isFormat1 ? written.replace(/^(clz|ctz|popcount)ll$/, "$1l") : written;
  const intrinsic = INTRINSICS.get(name);
  if (intrinsic) {
    const [min, max] = intrinsic.arity;
    if (args.length >= min && args.length <= max) return intrinsic.check(sema, args, span, fullName);
    return wrongCount(sema, args.length < min ? min : max, args.length, span);
  }
  const float = FLOAT_CONSTANT.exec(name);
  if (float)
    return constantExpr(
      numberType(FLOAT_TYPES[float[2] ?? ""]),
      float[1].startsWith("nan") ? Number.NaN : Infinity,
      span,
    );

  const found = findFunction(name, sema.context.library);
  if (!found) return sema.fail(span, `use of unknown builtin '${fullName}'`);
  const values = args.map((arg) => toValue(sema, arg));
  // C's math functions are not overloaded: the suffix says the type.
  const hasFixedType = found.suffix !== "" || (!sema.isFormat1 && !TYPE_GENERIC.test(name));
  const type = hasFixedType && values.length > 0 && isScalarNumber(values[0].type) && FLOAT_TYPES[found.suffix];
  const fixed = candidatesOf(found.builtin).find(
    ({ params }) => type && params.length === values.length && sameType(params[0], numberType(type)),
  );
  return fixed ? callBuiltin(sema, fixed, values, span) : callByName(sema, found.builtin.name, values, span);
}

/** The row of that name, or else the OpenCL C function that it names, perhaps with one of C's suffixes. */
function findFunction(name: string, library: BuiltinLibrary): { builtin: Builtin; suffix: string } | undefined {
  const own = library.builtin(PREFIX + name);
  if (own) return { builtin: own, suffix: "" };
  const elementwise = ELEMENTWISE.exec(name)?.[1];
  if (elementwise) return findFunction(elementwise, library);
  for (const suffix of Object.keys(FLOAT_TYPES)) {
    const stem = name.slice(0, name.length - suffix.length);
    const builtin = name.endsWith(suffix) && !stem.startsWith("_") && library.builtin(C_SYNONYMS.get(stem) ?? stem);
    if (builtin) return { builtin, suffix };
  }
  return undefined;
}

/** Calls a built-in, whatever the program has declared under its name. */
export function callByName(sema: Sema, name: string, args: readonly Expr[], span: Span): Expr {
  return checkCall(sema, { kind: "function", type: ERROR_TYPE, span, name, overloads: [] }, args, span);
}

function checkExpect(sema: Sema, [tested, expected]: readonly Expr[]): Expr {
  const value = convertImplicitly(sema, tested, LONG, "pass");
  return expected.kind === "constant" ? value : checkComma(sema, [convert(toValue(sema, expected), VOID_TYPE), value]);
}

function checkStrlen(sema: Sema, args: readonly Expr[], span: Span, name: string): Expr {
  const [text] = args;
  const bytes = text.kind === "string" ? text.symbol.data?.bytes : undefined;
  return bytes ? constantExpr(SIZE_T, BigInt(bytes.indexOf(0)), span) : callByName(sema, name, args, span);
}

/** A comparison of two string literals is a constant. */
function checkComparison(sema: Sema, args: readonly Expr[], span: Span, name: string): Expr {
  const [a, b] = args.map((arg) => (arg.kind === "string" ? arg.symbol.data?.bytes : undefined));
  const count = args.length > 2 ? evaluateInteger(toValue(sema, args[2])) : Infinity;
  for (let index = 0; a && b && count !== undefined && index < Math.min(a.length, b.length); index++) {
    const isEnd = index >= count || a[index] !== b[index] || (a[index] === 0 && !name.endsWith("memcmp"));
    if (isEnd) return constantExpr(INT, BigInt(index >= count ? 0 : a[index] - b[index]), span);
  }
  return callByName(sema, name, args, span);
}

function checkOverflowOperands(sema: Sema, args: readonly Expr[], span: Span, name: string): Expr {
  const values = args.map((arg) => toValue(sema, arg));
  if (values.some(hasFailed)) return errorExpr(span);
  const wrong = values.slice(0, 2).find(({ type }) => !isInteger(type));
  if (wrong) return sema.fail(wrong.span, `operand of '${name}' must be an integer (${quote(wrong.type)} invalid)`);
  const { type } = values[2];
  const result = type.kind === "pointer" ? type.pointee : VOID_TYPE;
  if (!isInteger(result) || sameType(result, BOOL) || result.isConst || result.space === "constant") {
    return sema.fail(
      values[2].span,
      `result of '${name}' must be a pointer to a writable integer (${quote(type)} invalid)`,
    );
  }
  return callByName(sema, name, values, span);
}

function shuffleVector(sema: Sema, args: readonly Expr[], span: Span): Expr {
  const parts = [toValue(sema, args[0]), toValue(sema, args[1])];
  const { type } = parts[0];
  if (parts.some(hasFailed)) return errorExpr(span);
  if (type.kind !== "number" || type.lanes === 1 || !sameType(type, parts[1].type)) {
    return sema.fail(span, "the first two arguments to '__builtin_shufflevector' must be vectors of one type");
  }
  const lanes = args.slice(2).map((arg) => Number(requireInteger(sema, arg, "shuffle index") ?? 0));
  if (lanes.some((lane) => lane < -1 || lane >= 2 * type.lanes))
    return sema.fail(span, "shuffle index is out of range");
  if (!VECTOR_WIDTHS.includes(lanes.length)) return sema.fail(span, "a vector must have 2, 3, 4, 8 or 16 elements");
  return {
    kind: "swizzle",
    type: numberType(type.scalar, lanes.length),
    span,
    base: { kind: "vector", type: numberType(type.scalar, 2 * type.lanes), span, parts },
    // -1 asks for any lane.
    lanes: lanes.map((lane) => Math.max(lane, 0)),
  };
}
