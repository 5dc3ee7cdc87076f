// Picks the overload that a call means.
//
// As in Clang, each argument's conversion gets a rank, and the winner is no worse than any rival
// in any argument. Where Clang finds none, as for `max(anInt, aUint)` or `pow(aFloat, 2.0)`, other
// compilers accept the call; so we take the candidate that loses least, if there is just one.

import { convertScalar } from "../../evaluate/scalars.ts";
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

/** Candidates whose arguments all rank alike. */
interface Tier<S> {
  readonly candidates: S[];
  readonly ranks: readonly number[];
}

/** One candidate if the call is good, none if nothing fits, and several if it is ambiguous. */
export function resolveOverload<S extends Signature>(candidates: readonly S[], args: readonly Expr[]): S[] {
  let unbeaten: Tier<S>[] = [];
  for (const candidate of candidates) {
    const ranks = rankArguments(candidate, args);
    if (!ranks) continue;
    if (ranks.every((rank) => rank === RANK.exact)) return [candidate];
    const rival = unbeaten.find((tier) => isNoWorse(tier.ranks, ranks));
    if (!rival)
      unbeaten = [...unbeaten.filter((tier) => !isNoWorse(ranks, tier.ranks)), { candidates: [candidate], ranks }];
    else if (isNoWorse(ranks, rival.ranks)) rival.candidates.push(candidate);
  }
  if (unbeaten.length === 1 && unbeaten[0].candidates.length === 1) return unbeaten[0].candidates;
  const losses = new Map(
    unbeaten.flatMap((tier) => tier.candidates.map((each) => [each, totalLoss(each, tier.ranks, args)])),
  );
  const least = Math.min(...losses.values());
  return candidates.filter((candidate) => losses.get(candidate) === least);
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

function totalLoss(candidate: Signature, ranks: readonly number[], args: readonly Expr[]): number {
  // To guess among these would treat memory as another type: `atomic_add(floats, 1.5f)` as an integer's addition.
  if (ranks.includes(RANK.wrongPointee)) return Number.POSITIVE_INFINITY;
  let total = 0;
  for (const [index, param] of candidate.params.entries()) {
    const arg = args[index];
    if (arg.type.kind === "number" && param.kind === "number") total += numberLoss(arg, arg.type, param);
    else total += ranks[index] * (ranks[index] > RANK.splat ? 10_000 : 100);
  }
  return total;
}

/** Hundreds say how much of the value may be lost, and units how far the type moves. */
function numberLoss(arg: Expr, from: NumberType, to: NumberType): number {
  const splat = from.lanes === to.lanes ? 0 : 5000;
  if (from.scalar === to.scalar) return splat;
  const [source, target] = [SCALARS[from.scalar], SCALARS[to.scalar]];
  const intoHalf = to.scalar === "half";
  const distance = intoHalf ? 20 : Math.abs(target.rank - source.rank);
  const literal = arg.kind === "constant" ? arg.lanes[0] : undefined;
  const literalFits = literal !== undefined && (target.isFloat || convertScalar(literal, to.scalar) === literal);
  if (literalFits) return splat + 100 + distance;
  return splat + (target.rank > source.rank && !intoHalf ? 300 : 1000) + distance;
}
