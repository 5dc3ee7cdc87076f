// Overload resolution.
//
// As in Clang, each argument's conversion gets a rank, and the winner is no worse than any other
// candidate in any argument. Where there is no winner, as for `rotate(aUint, 5)` or `pow(aFloat, 2.0)`,
// Clang rejects the call but some GPU compilers accept it. We accept it if a candidate takes every
// argument with its value unchanged, and the result does not depend on which such candidate is chosen.

import { evaluate, evaluateScalar } from "../../evaluate/evaluate.ts";
import { precisionBits } from "../../evaluate/floats.ts";
import { convertScalar, isFloatName, isRepresentable } from "../../evaluate/scalars.ts";
import type { Expr } from "../../tree.ts";
import { dropsQualifiers, sameQualifiers, sameType, spaceHolds } from "../../types/compare.ts";
import { type CType, isInteger, type NumberType, type PointerType, SCALARS, spaceOf } from "../../types/type.ts";
import { isNullConstant } from "./conversions.ts";

export interface Signature {
  readonly params: readonly CType[];
  readonly variadic: boolean;
}

const RANK = {
  exact: 0,
  addsQualifiers: 1,
  promotion: 2,
  conversion: 3,
  splat: 4,
  /** Allowed, with a warning. */
  dropsQualifiers: 5,
  wrongPointee: 6,
  impossible: 7,
} as const;

/** How a call is resolved when ranks leave several candidates. */
export type TieBreak =
  /** The candidates differ in what they compute, so exactly one of the tied ones must keep the values. */
  | "unique"
  /** All compute one function, so the nearest that keeps the values is taken, even if it is wider than the tied ones. */
  | "widen"
  /** The nearest is taken, whatever it does to the values. Only for program binaries of format 1. */
  | "lossy";

interface Viable<S> {
  readonly candidate: S;
  readonly ranks: readonly number[];
}

/** One candidate if the call is good, none if nothing fits, and several if it is ambiguous. */
export function resolveOverload<S extends Signature>(
  candidates: readonly S[],
  args: readonly Expr[],
  tieBreak: TieBreak,
): S[] {
  let viable: Viable<S>[] = [];
  let bestDefect: number = RANK.impossible;
  for (const candidate of candidates) {
    const ranks = rankArguments(candidate, args);
    if (!ranks) continue;
    if (ranks.every((rank) => rank === RANK.exact)) return [candidate];
    // A pointer conversion that needs a warning loses to any candidate without one, whatever the other arguments.
    const defect = Math.max(RANK.splat, ...ranks);
    if (defect < bestDefect) [viable, bestDefect] = [[], defect];
    if (defect === bestDefect) viable.push({ candidate, ranks });
  }
  const tied = undominated(viable);
  // To choose among mismatched pointers would treat memory as another type: `atomic_add(floats, 1.5f)` as integers.
  const mayBreakTie = tied.length > 1 && bestDefect !== RANK.wrongPointee;
  const chosen = mayBreakTie ? breakTie(tied, viable, args, tieBreak) : [];
  return (chosen.length > 0 ? chosen : tied).map(({ candidate }) => candidate);
}

/** The candidates that no other beats, in their order. Those that rank alike are compared as one. */
function undominated<S>(viable: readonly Viable<S>[]): Viable<S>[] {
  let front: (readonly number[])[] = [];
  for (const { ranks } of viable) {
    if (front.some((other) => isNoWorse(other, ranks))) continue;
    front = [...front.filter((other) => !isNoWorse(ranks, other)), ranks];
  }
  return viable.filter(({ ranks }) => front.some((best) => isNoWorse(ranks, best)));
}

function breakTie<S extends Signature>(
  tied: readonly Viable<S>[],
  viable: readonly Viable<S>[],
  args: readonly Expr[],
  tieBreak: TieBreak,
): Viable<S>[] {
  if (tieBreak === "lossy") return nearest(tied, args);
  const hasFloat = args.some(({ type }) => type.kind === "number" && SCALARS[type.scalar].isFloat);
  const keepsValues = ({ candidate }: Viable<S>): boolean =>
    candidate.params.every((param, index) => {
      // A conversion that every tied candidate makes, such as of an offset to `size_t`, is no part of the choice.
      const isCommon = tied.every((other) => sameType(other.candidate.params[index], param));
      if (isCommon || param.kind !== "number") return true;
      // As in C's <tgmath.h>, a function of integers alone is computed in double precision.
      const isTooNarrow = !hasFloat && (param.scalar === "half" || param.scalar === "float");
      return !isTooNarrow && keepsValue(args[index], param);
    });
  if (tieBreak === "widen") return nearest(viable.filter(keepsValues), args);

  const exact = tied.filter(keepsValues);
  const params = exact[0]?.candidate.params ?? [];
  const numbersAgree = exact.every(({ candidate }) =>
    candidate.params.every((param, index) => param.kind !== "number" || sameType(param, params[index])),
  );
  // The first argument sets the width of the operation, so `any(aUint)` must not become `any(aLong)`.
  const changesWidth = params[0]?.kind === "number" && !sameType(params[0], args[0].type) && !evaluate(args[0]);
  return numbersAgree && !changesWidth ? nearest(exact, args) : [];
}

/** Whether the conversion is exact: for the constant, if the argument is one, and otherwise for its whole type. */
function keepsValue(arg: Expr, { scalar }: NumberType): boolean {
  if (arg.type.kind !== "number") return false;
  if (arg.type.scalar === scalar) return true;
  const value = evaluateScalar(arg);
  if (value !== undefined) return isRepresentable(value, scalar);
  const [source, target] = [SCALARS[arg.type.scalar], SCALARS[scalar]];
  if (source.isFloat) return target.isFloat && target.bits > source.bits;
  if (isFloatName(scalar)) return source.bits <= precisionBits(scalar);
  return arg.type.scalar === "bool" || (target.bits > source.bits && (target.isSigned || !source.isSigned));
}

function nearest<S extends Signature>(viable: readonly Viable<S>[], args: readonly Expr[]): Viable<S>[] {
  const costs = viable.map(({ candidate, ranks }) => conversionCost(candidate, ranks, args));
  const least = Math.min(...costs);
  return viable.filter((_, index) => costs[index] === least);
}

function rankArguments({ params, variadic }: Signature, args: readonly Expr[]): number[] | undefined {
  if (variadic ? args.length < params.length : args.length !== params.length) return undefined;
  const ranks: number[] = [];
  for (let index = 0; index < params.length; index++) {
    const rank = rankConversion(args[index], params[index]);
    if (rank === RANK.impossible) return undefined;
    ranks.push(rank);
  }
  return ranks;
}

function isNoWorse(a: readonly number[], b: readonly number[]): boolean {
  return a.every((rank, index) => rank <= b[index]);
}

function rankConversion(arg: Expr, to: CType): number {
  const from = arg.type;
  switch (to.kind) {
    case "number":
      if (from.kind === "number") return rankNumbers(from, to);
      return from.kind === "pointer" && to.scalar === "bool" ? RANK.conversion : RANK.impossible;
    case "pointer":
      if (isNullConstant(arg)) return sameType(from, to) ? RANK.exact : RANK.conversion;
      return from.kind === "pointer" ? rankPointers(from, to) : RANK.impossible;
    case "image":
      return from.kind === "image" && from.image === to.image && to.access.includes(from.access[0])
        ? RANK.exact
        : RANK.impossible;
    default:
      if (sameType(from, to)) return RANK.exact;
      if (to.kind === "sampler" && isInteger(from)) return RANK.conversion;
      return to.kind === "event" && isNullConstant(arg) ? RANK.conversion : RANK.impossible;
  }
}

function rankNumbers(from: NumberType, to: NumberType): number {
  if (from.lanes > 1) return from.lanes === to.lanes && from.scalar === to.scalar ? RANK.exact : RANK.impossible;
  if (to.lanes > 1) return RANK.splat;
  if (from.scalar === to.scalar) return RANK.exact;
  const source = SCALARS[from.scalar];
  const isPromotion = source.isFloat
    ? SCALARS[to.scalar].rank === source.rank + 1
    : to.scalar === "int" && source.rank < SCALARS.int.rank;
  return isPromotion ? RANK.promotion : RANK.conversion;
}

function rankPointers({ pointee: from }: PointerType, { pointee: to }: PointerType): number {
  const space = spaceOf(from);
  // A built-in's parameter with no space takes any that allows the access.
  const fits = to.space ? spaceHolds(to.space, space) : to.isConst || space !== "constant";
  if (!fits) return RANK.impossible;
  const samePointee = sameType(from, to);
  if (!samePointee && to.kind !== "void") return RANK.wrongPointee;
  if (dropsQualifiers({ ...from, isVolatile: false }, to)) return RANK.dropsQualifiers;
  if (!samePointee) return RANK.conversion;
  if (to.space && to.space !== space) return RANK.promotion;
  return sameQualifiers(from, { ...to, space }) ? RANK.exact : RANK.addsQualifiers;
}

function conversionCost(candidate: Signature, ranks: readonly number[], args: readonly Expr[]): number {
  let total = 0;
  for (const [index, param] of candidate.params.entries()) {
    const arg = args[index];
    if (arg.type.kind === "number" && param.kind === "number") total += numberCost(arg, arg.type, param);
    else total += ranks[index] * (ranks[index] > RANK.splat ? 10_000 : 100);
  }
  return total;
}

/** A splat costs most, then narrowing, then widening, then converting a literal. The distance in rank breaks ties. */
function numberCost(arg: Expr, from: NumberType, to: NumberType): number {
  const splat = from.lanes === to.lanes ? 0 : 5000;
  if (from.scalar === to.scalar) return splat;
  const [source, target] = [SCALARS[from.scalar], SCALARS[to.scalar]];
  const intoHalf = to.scalar === "half";
  const distance = intoHalf ? 20 : Math.abs(builtinRank(to) - builtinRank(from));
  const literal = arg.kind === "constant" ? arg.lanes[0] : undefined;
  const literalFits = literal !== undefined && (target.isFloat || convertScalar(literal, to.scalar) === literal);
  if (literalFits) return splat + 100 + distance;
  return splat + (target.rank > source.rank && !intoHalf ? 300 : 1000) + distance;
}

/** No built-in takes a `long long`, so its two ranks do not count towards the distance from integers to floats. */
function builtinRank({ scalar }: NumberType): number {
  const { rank, isFloat } = SCALARS[scalar];
  return isFloat ? rank - 2 : rank;
}
