// The code for launches of one kernel that differ only in their arguments, and when it is improved.
//
// The first variant is compiled at once. When the family has run for longer than compiling again
// would take, it gets a better one: for the integer arguments that have held steady, and native if
// that can be had. The C compiler runs in the background, and only after a still longer run, unless
// the native back end was asked for or the cache has the code.
//
// A large kernel's first variant is compiled by the baseline tier, and its first improvement is to be compiled well.
// When there is nothing left to improve, vector code that is in doubt is put on trial against scalar code.

import { nowNanoseconds } from "../../os/clock.ts";
import { LimitError } from "../../support/limit-error.ts";
import type { Runner } from "../wasm/executable.ts";
import type { ProbeTimes } from "../wasm/job-ring.ts";
import { Trial, type Verdict } from "./autotune.ts";
import type { Compiled, CompileTask, KernelCompiler, NativeSource } from "./kernel-compiler.ts";
import { agree, type Integers, withIntegers } from "./launch-facts.ts";

const MAX_IMPROVEMENTS = 4;
/** A trial is cut short when its current is improved. */
const MAX_CHALLENGES = 3;
/** An argument that has changed is steady again after so many launches with one value. */
const LAUNCHES_TO_SETTLE = 16;
const REPAY_NANOSECONDS = { recompiling: 10e6, askedForNative: 2e6, startingCc: 20e6, perByteOfC: 250 };

export interface Variant extends Compiled {
  /** The arguments that it assumes. */
  readonly integers: Integers;
  /** As last measured. */
  nanosecondsPerGroup: number | undefined;
  /** For the main thread, once that has run it. */
  runner: Runner | undefined;
}

export interface Challenge {
  readonly current: Variant;
  readonly rival: Variant;
  readonly trial: Trial;
}

/** C that has been written, but is not yet worth starting the C compiler for. */
interface Draft {
  readonly source: NativeSource;
  readonly integers: Integers;
  readonly use: (variant: Variant) => void;
}

export class Family {
  readonly task: CompileTask;
  private readonly compiler: KernelCompiler;
  /** Each was made because those before it were not good enough, so later is better. */
  private readonly variants: Variant[] = [];
  private repayNanoseconds: number;
  private readonly integerParams: readonly number[];
  private latest: Integers | undefined;
  /** For each argument, the launches to go until it counts as steady. */
  private readonly unsettled: number[];
  private spentNanoseconds = 0;
  private improvements = 0;
  private challenges = 0;
  private draft: Draft | undefined;
  private challenge: Challenge | undefined;
  /** Kept even if it loses, since launches that were prepared earlier may yet run it. */
  private readonly rivals: Variant[] = [];
  private verdict: Verdict | undefined;
  private state: "idle" | "building" | "released" = "idle";
  private hasNativeFailed = false;
  private isBaseline: boolean;

  /** `items` is the size of its first launch. */
  constructor(compiler: KernelCompiler, task: CompileTask, integerParams: readonly number[], items: number) {
    this.compiler = compiler;
    this.task = task;
    this.integerParams = integerParams;
    this.unsettled = integerParams.map(() => 0);
    const start = nowNanoseconds();
    const wantsNative = compiler.options.backend === "native" && compiler.hasNativeTier;
    if (wantsNative) this.attempt(() => this.add(compiler.toNative(task).build()));
    if (this.variants.length === 0) this.add(compiler.toWasm(task, items));
    this.isBaseline = this.variants[0].isBaseline === true;
    const isNative = this.variants[0].executable.kind === "native";
    const usual = isNative ? REPAY_NANOSECONDS.askedForNative : repayFor(start, this.isBaseline);
    this.repayNanoseconds = compiler.options.repayNanoseconds ?? usual;
  }

  /** Takes note of a launch that is about to run, and gives the code for it. */
  choose(integers: Integers): Variant {
    const { latest = integers, unsettled } = this;
    for (let index = 0; index < integers.length; index++) {
      if (latest[index] !== integers[index]) unsettled[index] = LAUNCHES_TO_SETTLE;
      else if (unsettled[index] > 0) unsettled[index]--;
    }
    this.latest = integers;
    if (this.spentNanoseconds >= this.repayNanoseconds) this.improve();
    return this.best(integers);
  }

  /** Takes note of time that its launches have run for. */
  charge(nanoseconds: number): void {
    this.spentNanoseconds += nanoseconds;
  }

  best(integers: Integers): Variant {
    let index = this.variants.length - 1;
    while (!agree(this.variants[index].integers, integers)) index--;
    return this.variants[index];
  }

  challengeTo(variant: Variant): Challenge | undefined {
    return this.challenge?.current === variant ? this.challenge : undefined;
  }

  /** Takes note of how the two codes did in one launch. */
  judge(challenge: Challenge, times: ProbeTimes): void {
    if (challenge !== this.challenge) return;
    this.verdict = challenge.trial.record(times);
    if (this.verdict) this.challenge = undefined;
    if (this.verdict === "won") this.variants.push(challenge.rival);
  }

  /** Does whatever step towards better code is due. `best` gives the result, when there is one. */
  improve(): void {
    const { latest } = this;
    if (this.state !== "idle" || !latest) return;
    if (this.draft && !agree(this.draft.integers, latest)) this.draft = undefined;
    if (this.draft) this.buildDraft(this.draft);
    if (this.draft || this.state !== "idle" || this.spentNanoseconds < this.repayNanoseconds) return;
    this.spentNanoseconds = 0;
    if (this.isBaseline) this.attempt(() => this.compileWell());
    else this.attempt(() => this.recompile(latest) || this.raiseChallenge(this.best(latest)));
  }

  release(): Compiled[] {
    this.state = "released";
    return [...new Set([...this.variants, ...this.rivals])];
  }

  private compileWell(): void {
    const start = nowNanoseconds();
    this.isBaseline = false;
    this.add(this.compiler.toWasm(this.task));
    this.repayNanoseconds = this.compiler.options.repayNanoseconds ?? repayFor(start, false);
  }

  /** Says whether there was anything to gain. */
  private recompile(latest: Integers): boolean {
    if (this.improvements === MAX_IMPROVEMENTS) return false;
    // The last improvement assumes no argument, so that it serves however they go on to change.
    const isLast = this.improvements === MAX_IMPROVEMENTS - 1;
    const integers = latest.map((value, index) => (this.unsettled[index] === 0 && !isLast ? value : undefined));
    const current = this.best(latest);
    const goesNative = !this.hasNativeFailed && this.compiler.hasNativeTier;
    const learnsMore = integers.some((value, index) => value !== undefined && current.integers[index] === undefined);
    const isWasm = current.executable.kind === "wasm";
    if (!(goesNative ? learnsMore || isWasm : learnsMore && isWasm)) return false;

    this.improvements++;
    this.challenge = undefined;
    const task = { ...this.taskFor(integers), isScalar: this.verdict === "won" };
    this.compile(task, goesNative, integers, (variant) => this.variants.push(variant));
    return true;
  }

  private raiseChallenge(current: Variant): void {
    // Only workers can hold a trial, and a variant has no measure until it has gone to them.
    if (!current.mayLoseToScalar || current.nanosecondsPerGroup === undefined) return;
    if (this.verdict || this.challenge || this.challenges === MAX_CHALLENGES) return;
    const isNative = current.executable.kind === "native";
    if (isNative && this.hasNativeFailed) return;
    this.challenges++;
    this.compile({ ...this.taskFor(current.integers), isScalar: true }, isNative, current.integers, (rival) => {
      this.rivals.push(rival);
      this.challenge = { current, rival, trial: new Trial() };
    });
  }

  private taskFor(integers: Integers): CompileTask {
    return { ...this.task, facts: withIntegers(this.task.facts, this.integerParams, integers) };
  }

  /** Calls `use` now, later or never. */
  private compile(task: CompileTask, isNative: boolean, integers: Integers, use: Draft["use"]): void {
    if (!isNative) {
      use(variantOf(this.compiler.toWasm(task), integers));
      return;
    }
    const source = this.compiler.toNative(task);
    const compiled = this.compiler.options.backend === "native" ? source.build() : source.findBuilt();
    if (compiled) use(variantOf(compiled, integers));
    else this.draft = { source, integers, use };
  }

  private buildDraft({ source, integers, use }: Draft): void {
    if (this.spentNanoseconds < REPAY_NANOSECONDS.startingCc + source.sizeBytes * REPAY_NANOSECONDS.perByteOfC) return;
    this.draft = undefined;
    this.state = "building";
    const conclude = (compiled?: Compiled): void => {
      this.hasNativeFailed = !compiled;
      if (this.state === "released") {
        compiled?.unload();
        return;
      }
      this.state = "idle";
      if (compiled) use(variantOf(compiled, integers));
    };
    source.buildInBackground().then(conclude, () => conclude());
  }

  /** The code that there is still works, whatever went wrong with the new. */
  private attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.hasNativeFailed = true;
      if (this.compiler.options.verify && !(error instanceof LimitError)) throw error;
    }
  }

  private add(compiled: Compiled): void {
    this.variants.push(variantOf(compiled, []));
  }
}

function variantOf(compiled: Compiled, integers: Integers): Variant {
  return { ...compiled, integers, nanosecondsPerGroup: undefined, runner: undefined };
}

/** How long a family has to run for, after a compilation that began at `start`, to earn another. */
function repayFor(start: number, wasBaseline: boolean): number {
  // The next is quicker now that the compiler is warm, unless this one left out most of the work.
  return Math.max(REPAY_NANOSECONDS.recompiling, (nowNanoseconds() - start) * (wasBaseline ? 1 : 0.5));
}
