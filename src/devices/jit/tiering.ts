// The tiering policy: which variant of a kernel to compile next, and which to run. All of it is pure.
//
// A *variant* is the kernel compiled under some assumptions, which its key states. A *shape* is the class of
// launches that have the same facts (local size, image formats and so on), and it has a profile.
//
// A launch that is not profiled waits for the compiler only if no variant can run it. The first variant assumes the
// facts of the first launch. A later one that is waited for assumes only what all launches so far have in common, so
// facts are only ever dropped, and a kernel whose sizes keep changing waits about twice.
//
// A program that profiles a launch may tune itself by the time, so that launch waits for the kind of code that later ones
// will get: optimised, and vectorised if its groups allow.
//
// Other launches' code may be provisional (provisional.ts). When it is dropped, the kernel starts again as above.
//
// Everything else is compiled in the background, one step at a time, once a shape has run for long enough
// to repay the step:
//   1. optimised code in place of the baseline code of a large kernel;
//   2. code for exactly this shape, and for the integer arguments that have kept their values.
// If scalar code may beat SIMD code for the shape's facts, it is compiled before any argument is assumed, since it
// can gain more. The two are then timed against each other (autotune.ts).

import type { LaunchFacts } from "../../compiler/pipelines/cpu-kernel.ts";
import { volume } from "../../ir/core/kernel.ts";
import { JAMMED_GROUPS } from "../../passes/workgroup/jam-groups.ts";
import { GANG_ITEMS } from "../shared/launch-shape.ts";
import { agree, commonFacts, countAssumptions, type Integers, implies, withoutFormats } from "./launch-facts.ts";

/** Past this many, a kernel gets only the variants that it cannot do without. */
const MAX_VARIANTS = 24;
/** The limit for one shape. An argument that keeps settling on new values is not worth following. */
const MAX_SPECIALISATIONS = 3;
const MIN_THRESHOLD_NANOSECONDS = 10e6;

export interface VariantKey {
  readonly facts: LaunchFacts;
  /** The values that it assumes of the integer arguments. */
  readonly integers: Integers;
  /** Scalar code was asked for, where the compiler would have chosen SIMD code. */
  readonly isScalar: boolean;
}

export interface VariantSummary {
  readonly key: VariantKey;
  readonly isBaseline: boolean;
  readonly mayLoseToScalar: boolean;
  readonly needsLongerRuns: boolean;
  readonly isVeryLarge: boolean;
  readonly compileNanoseconds: number;
}

export interface ShapeProfile {
  readonly facts: LaunchFacts;
  /** The integer arguments of the latest launch, with those that have changed lately left open. */
  readonly steadyIntegers: Integers;
  /** How many of its variants assume the value of an argument. */
  readonly specialisations: number;
  /** Which kind of code was faster, once both have been timed. */
  readonly faster: "simd" | "scalar" | undefined;
}

/** For a prefetch. A large kernel gets baseline code in place of `optimised` code, but not for `profiled` launches. */
export type Tier = "baseline" | "optimised" | "profiled";

export type Reason = "prefetch" | "first launch" | "new shape" | "optimise" | "specialise" | "autotune";

export interface Decision {
  readonly key: VariantKey;
  readonly reason: Reason;
}

/** The variants that can run a shape if the integer arguments agree, best first. */
export function rankVariants<V extends VariantSummary>(variants: readonly V[], profile: ShapeProfile): V[] {
  const isOtherKind = ({ key }: V): number => Number(key.isScalar !== (profile.faster === "scalar"));
  const leavesLanesIdle = (variant: V): number => Number(variant.needsLongerRuns && fillsGang(profile.facts));
  const assumptions = ({ key }: V): number => countAssumptions(key.facts) + countValues(key.integers);
  return variants
    .filter(({ key }) => implies(profile.facts, key.facts))
    .sort(
      (a, b) =>
        Number(a.isBaseline) - Number(b.isBaseline) ||
        leavesLanesIdle(a) - leavesLanesIdle(b) ||
        isOtherKind(a) - isOtherKind(b) ||
        assumptions(b) - assumptions(a),
    );
}

/** For a launch that no variant can run. `earlier` holds the keys of all that launches have waited for. */
export function firstVariant(earlier: readonly VariantKey[], facts: LaunchFacts): Decision {
  const common = earlier.reduce((sum, key) => commonFacts(sum, key.facts), facts);
  // Code for unknown image formats is many times larger and slower, so it is the last resort.
  const general = earlier.length < MAX_VARIANTS / 2 ? common : withoutFormats(common);
  // A run this short can only be jammed, which doubles the time to compile. A later step does that.
  const groupRun =
    general.localSize && volume(general.localSize) * general.groupRun <= JAMMED_GROUPS ? 1 : general.groupRun;
  return {
    key: { facts: { ...general, groupRun }, integers: [], isScalar: false },
    reason: earlier.length === 0 ? "first launch" : "new shape",
  };
}

/** The next step for a shape that runs on `current`, or undefined if there is nothing to gain. */
export function nextVariant(
  current: VariantSummary,
  profile: ShapeProfile,
  variantCount: number,
): Decision | undefined {
  const { key } = current;
  const isFull = variantCount >= MAX_VARIANTS;
  if (current.isBaseline) return { key: isFull ? key : { ...key, facts: profile.facts }, reason: "optimise" };
  if (isFull) return undefined;

  const integers = profile.specialisations < MAX_SPECIALISATIONS ? profile.steadyIntegers : [];
  const isScalar = profile.faster === "scalar";
  const hasExactFacts = implies(key.facts, profile.facts);
  if (hasExactFacts && current.mayLoseToScalar && !profile.faster) {
    return { key: { ...key, isScalar: true }, reason: "autotune" };
  }
  const isFinal = hasExactFacts && agree(integers, key.integers) && key.isScalar === isScalar;
  return isFinal ? undefined : { key: { facts: profile.facts, integers, isScalar }, reason: "specialise" };
}

/** The step that a profiled launch waits for: from baseline code, or from code that leaves its small groups' lanes idle. */
export function profiledVariant(
  current: VariantSummary,
  { facts }: ShapeProfile,
  variantCount: number,
): Decision | undefined {
  const leavesLanesIdle = current.needsLongerRuns || (!current.key.facts.localSize && facts.groupRun > 1);
  const gains = current.isBaseline || (leavesLanesIdle && fillsGang(facts));
  if (!gains || current.isVeryLarge || variantCount >= MAX_VARIANTS) return undefined;
  return { key: { facts, integers: [], isScalar: false }, reason: "optimise" };
}

function fillsGang({ localSize, uniformGroups, groupRun }: LaunchFacts): boolean {
  return localSize !== undefined && uniformGroups && volume(localSize) * groupRun >= GANG_ITEMS;
}

/** How long a shape must have run on `current` before its next step is compiled. */
export function thresholdNanoseconds(variant: VariantSummary): number {
  const { key, compileNanoseconds, isBaseline, mayLoseToScalar, needsLongerRuns } = variant;
  // Compiling takes a core from the kernel, so the less that the step can gain, the longer it waits. Baseline code is
  // many times too slow, while code for the right local size can gain only by knowing its integer arguments.
  const gainsLittle = key.facts.localSize !== undefined && !mayLoseToScalar && !needsLongerRuns;
  return Math.max(MIN_THRESHOLD_NANOSECONDS, compileNanoseconds * (isBaseline ? 0.1 : gainsLittle ? 2 : 0.5));
}

export function countValues(integers: Integers): number {
  return integers.filter((value) => value !== undefined).length;
}
