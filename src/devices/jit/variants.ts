// The variants of one kernel and the profiles of its shapes. tiering.ts decides; this keeps the state,
// and asks the compiler.

import type { CpuRequest, LaunchFacts } from "../../compiler/pipelines/cpu-kernel.ts";
import { LimitError } from "../../support/limit-error.ts";
import { fasterCode, isScalarTurn } from "./autotune.ts";
import type { GeneratedCode } from "./generate-code.ts";
import { agree, type Integers, implies } from "./launch-facts.ts";
import type { ProvisionalProfile } from "./provisional.ts";
import {
  countValues,
  type Decision,
  firstVariant,
  nextVariant,
  profiledVariant,
  rankVariants,
  type ShapeProfile,
  type Tier,
  thresholdNanoseconds,
  type VariantKey,
} from "./tiering.ts";

/** An argument that has changed is steady again after so many launches with one value. */
const LAUNCHES_TO_SETTLE = 16;
/** The oldest profile is dropped to make room. */
const MAX_SHAPES = 64;

export interface Variant<Code> extends Omit<GeneratedCode, "bytes"> {
  readonly key: VariantKey;
  readonly code: Code;
}

/** What the compiler is told of a launch that waits for it. */
export type Waiting = Pick<CpuRequest, "waitingItems" | "maxProvisionalTrips" | "isProfiled">;

export interface VariantSource<Code> {
  /** Calls `done` now or later. */
  compile(decision: Decision, waiting: Waiting | undefined, done: (result: Variant<Code> | Error) => void): void;
  /** False once the prefetch has ended, or has been dropped. */
  readonly isPrefetching: boolean;
  /** Drops a prefetch that has not been sent to a thread. Says whether a launch is to wait for one that has. */
  awaitPrefetch(isWanted: boolean): boolean;
  /** Reports a compiler error that fails no launch. */
  report(error: Error): void;
  /** Overrides the tiering policy's threshold. */
  readonly thresholdNanoseconds: number | undefined;
}

interface Comparison<Code> {
  readonly simd: Variant<Code>;
  readonly scalar: Variant<Code>;
  readonly simdTimes: number[];
  readonly scalarTimes: number[];
  turns: number;
}

/** The launches of a kernel that have the same facts. */
export class Shape<Code> implements ShapeProfile {
  readonly facts: LaunchFacts;
  specialisations = 0;
  faster: ShapeProfile["faster"];
  /** On one thread, as last measured. */
  nanosecondsPerItem: number | undefined;
  /** The expected time of what has been submitted and has not ended. */
  submittedNanoseconds = 0;
  /** Its run time since its code last changed. */
  spentNanoseconds = 0;
  state: "idle" | "compiling" | "failed" = "idle";
  hasWaitedForProfiling = false;
  /** Why it has no code. */
  error: Error | undefined;
  comparison: Comparison<Code> | undefined;
  ranked: readonly Variant<Code>[] = [];
  /** The kernel's version when `ranked` was made. */
  rankedVersion = -1;
  latestIntegers: Integers = [];
  /** For each argument, the launches to go until it counts as steady. */
  private readonly unsettled: number[] = [];

  constructor(facts: LaunchFacts) {
    this.facts = facts;
  }

  get steadyIntegers(): Integers {
    return this.latestIntegers.map((value, index) => (this.unsettled[index] === 0 ? value : undefined));
  }

  noteLaunch(integers: Integers): void {
    const { latestIntegers, unsettled } = this;
    for (let index = 0; index < integers.length; index++) {
      if (index === unsettled.length) unsettled.push(0);
      else if (latestIntegers[index] !== integers[index]) unsettled[index] = LAUNCHES_TO_SETTLE;
      else if (unsettled[index] > 0) unsettled[index]--;
    }
    this.latestIntegers = integers;
  }
}

export class KernelVariants<Code> {
  /** Changes whenever a launch might get other code than before. */
  version = 0;
  /** For as long as the kernel may run on provisional code. */
  provisional: ProvisionalProfile | undefined;
  private readonly source: VariantSource<Code>;
  private variants: Variant<Code>[] = [];
  private readonly shapes: Shape<Code>[] = [];
  /** The keys of all that launches have waited for. */
  private demanded: VariantKey[] = [];
  /** Those of them that are still being compiled. */
  private readonly pending = new Set<VariantKey>();
  private prefetched: VariantKey | undefined;
  private prefetchTier: Tier | undefined;
  private hadProvisionalCode = false;
  /** Whether a launch's interest in its times is the program's own. It is known only where code can be provisional. */
  readonly seesProfiling: boolean;

  constructor(source: VariantSource<Code>, provisional?: ProvisionalProfile) {
    this.source = source;
    this.provisional = provisional;
    this.seesProfiling = provisional !== undefined;
  }

  shapeFor(facts: LaunchFacts): Shape<Code> {
    const known = this.shapes.findLast((shape) => implies(shape.facts, facts) && implies(facts, shape.facts));
    if (known) return known;
    const shape = new Shape<Code>(facts);
    if (this.shapes.push(shape) > MAX_SHAPES) this.shapes.shift();
    return shape;
  }

  /** Starts on a variant before any launch needs it. */
  prefetch(facts: LaunchFacts, tier: Tier): void {
    const hasCode = this.variants.some(({ isProvisional }) => tier === "baseline" || !isProvisional);
    if (hasCode || this.shapes.length > 0 || this.source.isPrefetching) return;
    this.prefetched = { facts, integers: [], isScalar: false };
    this.prefetchTier = tier;
    const waiting = {
      waitingItems: Infinity,
      maxProvisionalTrips: tier === "baseline" ? Infinity : undefined,
      isProfiled: tier === "profiled",
    };
    this.source.compile({ key: this.prefetched, reason: "prefetch" }, waiting, (result) => this.addOrReport(result));
  }

  /** The best code for a launch. If there is none yet, this sees to it that some is being compiled. */
  select(shape: Shape<Code>, integers: Integers, waiting: Waiting): Variant<Code> | undefined {
    const known = this.best(shape, integers);
    if (known && waiting.isProfiled)
      return this.isImproving(shape, known, waiting) ? undefined : this.best(shape, integers);
    if (known || shape.error) return known;
    this.demand(shape, waiting);
    return this.best(shape, integers);
  }

  /** From now on, a launch waits for optimised code. */
  dropProvisionalCode(): void {
    this.provisional = undefined;
    const dropped = this.variants.filter(({ isProvisional }) => isProvisional).map(({ key }) => key);
    if (dropped.length === 0) return;
    this.variants = this.variants.filter(({ isProvisional }) => !isProvisional);
    this.demanded = this.demanded.filter((key) => !dropped.includes(key));
    this.hadProvisionalCode = true;
    this.version++;
  }

  /** While two variants are being compared, gives the one whose turn it is in place of `best`. */
  takeTurn({ comparison }: Shape<Code>, best: Variant<Code>): Variant<Code> {
    if (comparison?.simd !== best) return best;
    return isScalarTurn(comparison.turns++) ? comparison.scalar : best;
  }

  /** Takes note of a run's time for each work-item, on one thread. */
  measure(shape: Shape<Code>, variant: Variant<Code>, nanosecondsPerItem: number): void {
    const { comparison } = shape;
    if (variant !== comparison?.scalar) shape.nanosecondsPerItem = nanosecondsPerItem;
    if (!comparison) return;
    if (variant === comparison.scalar) comparison.scalarTimes.push(nanosecondsPerItem);
    else if (variant === comparison.simd && comparison.turns > 0) comparison.simdTimes.push(nanosecondsPerItem);
    shape.faster = fasterCode(comparison.simdTimes, comparison.scalarTimes);
    // The arguments may have moved on from what the two assume.
    if (shape.faster || this.best(shape, shape.latestIntegers) !== comparison.simd) {
      shape.comparison = undefined;
      this.version++;
    }
  }

  /** Adds to a shape's run time, and starts its next step if that is due. */
  charge(shape: Shape<Code>, nanoseconds: number): void {
    const current = shape.state === "idle" && !shape.comparison ? this.best(shape, shape.latestIntegers) : undefined;
    if (this.provisional && current?.isProvisional) {
      this.provisional.spentNanoseconds += nanoseconds;
      if (this.provisional.isOver(0)) this.dropProvisionalCode();
      return;
    }
    shape.spentNanoseconds += nanoseconds;
    if (!current || shape.spentNanoseconds < (this.source.thresholdNanoseconds ?? thresholdNanoseconds(current)))
      return;
    shape.spentNanoseconds = 0;
    const decision = nextVariant(current, shape, this.variants.length);
    if (decision) this.tierUp(shape, current, decision);
  }

  /** Whether better code may yet take over from `current`. */
  mayImprove(shape: Shape<Code>, current: Variant<Code>): boolean {
    return shape.state !== "failed" && nextVariant(current, shape, this.variants.length) !== undefined;
  }

  /** Says whether a profiled launch must wait for better code, and starts on that, once for each shape. */
  private isImproving(shape: Shape<Code>, current: Variant<Code>, waiting: Waiting): boolean {
    const decision = profiledVariant(current, shape, this.variants.length);
    if (decision && shape.state === "idle" && !shape.hasWaitedForProfiling) {
      shape.hasWaitedForProfiling = true;
      this.tierUp(shape, current, decision, waiting);
    }
    return decision !== undefined && shape.state === "compiling";
  }

  private best(shape: Shape<Code>, integers: Integers): Variant<Code> | undefined {
    if (shape.rankedVersion !== this.version) {
      shape.ranked = rankVariants(this.variants, shape);
      shape.rankedVersion = this.version;
    }
    const { ranked } = shape;
    for (let index = 0; index < ranked.length; index++) {
      if (agree(ranked[index].key.integers, integers)) return ranked[index];
    }
    return undefined;
  }

  private demand(shape: Shape<Code>, launch: Waiting): void {
    const serves = (key: VariantKey): boolean => implies(shape.facts, key.facts);
    if ([...this.pending].some(serves)) return;
    // Provisional code is ready long before the optimised code that a thread has begun, which then takes over.
    const isPrefetchSooner = !this.provisional || this.prefetchTier === "baseline";
    if (this.prefetched && this.source.awaitPrefetch(serves(this.prefetched) && isPrefetchSooner)) return;
    const first = firstVariant(this.demanded, shape.facts);
    const decision: Decision =
      this.hadProvisionalCode && this.demanded.length === 0 ? { ...first, reason: "optimise" } : first;
    // A kernel that has outgrown provisional code has much to do, however few work-items it has.
    const waiting = this.provisional
      ? launch
      : { waitingItems: this.hadProvisionalCode ? Infinity : launch.waitingItems, isProfiled: launch.isProfiled };
    this.demanded.push(decision.key);
    this.pending.add(decision.key);
    this.source.compile(decision, waiting, (result) => {
      this.pending.delete(decision.key);
      if (result instanceof Error) shape.error = result;
      else this.addOrReport(result);
    });
  }

  private tierUp(shape: Shape<Code>, current: Variant<Code>, decision: Decision, waiting?: Waiting): void {
    shape.state = "compiling";
    if (decision.reason === "specialise" && countValues(decision.key.integers) > 0) shape.specialisations++;
    this.source.compile(decision, waiting, (result) => {
      shape.state = result instanceof Error ? "failed" : "idle";
      shape.spentNanoseconds = 0;
      if (decision.reason === "autotune" && !(result instanceof Error)) {
        shape.comparison = { simd: current, scalar: result, simdTimes: [], scalarTimes: [], turns: 0 };
      }
      this.addOrReport(result);
    });
  }

  private addOrReport(result: Variant<Code> | Error): void {
    this.version++;
    if (result instanceof Error) {
      // Optimising can take a kernel past a limit that its present code is within. That is no bug.
      if (!(result instanceof LimitError)) this.source.report(result);
      return;
    }
    this.variants.push(result);
    if (!this.provisional || !result.isProvisional) this.dropProvisionalCode();
    else this.provisional.compileNanoseconds = Math.max(this.provisional.compileNanoseconds, result.compileNanoseconds);
  }
}
