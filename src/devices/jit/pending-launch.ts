// A launch on its way through the JIT, and the prepared launches that it becomes.
//
// Code is bound to a launch as late as that costs nothing. While a kernel's code may still improve, only a few
// milliseconds of its work are with the executor at a time: a long launch is cut into slices, and a long row of
// short ones waits here. So better code takes over at once, even in mid-launch, and an executor needs no
// means of changing a job. Once the code is final, launches go straight through.

import { volume } from "../../ir/core/kernel.ts";
import { type ArgumentLayout, alignUp } from "../../ir/core/launch-block.ts";
import { nowNanoseconds } from "../../os/clock.ts";
import { failureOf, type Interest, type Launch, type LaunchResult } from "../../runtime/device.ts";
import { LimitError } from "../../support/limit-error.ts";
import { writeValueArguments } from "../shared/write-launch-block.ts";
import type { Job, PreparedLaunch, Reuse } from "./executor.ts";
import { isShort, jobFor, nanosecondsPerGroup, type PartPlan, type Slice, scratchBytes } from "./jobs.ts";
import { type Integers, readIntegers } from "./launch-facts.ts";
import { maxProvisionalTrips } from "./provisional.ts";
import type { KernelVariants, Variant } from "./variants.ts";

/** A slice ends with all threads waiting for the last, and costs the JIT's thread a wake-up. */
const SLICE_NANOSECONDS = 4e6;
/** While two variants are compared, one of which may be many times slower. */
const AUTOTUNING_SLICE_NANOSECONDS = 0.5e6;
/** With two slices submitted, the threads still have work while the JIT handles the end of the first. */
const SLICES_AHEAD = 2;
const MIN_SLICE_RUNS_PER_THREAD = 2;
/** The first slice of a kernel that has not been timed is one in so many of its groups. */
const UNTIMED_SLICES = 64;
/** One slice in so many, on provisional code, takes about as long as all of them on optimised code. */
const MANY_SLICES = 8;

/** Code addresses scratch memory with signed 32-bit offsets. */
const MAX_SCRATCH_BYTES = 2 ** 31;
const TOO_MUCH_SCRATCH = "a work-group's private and local memory exceeds the limit of 2 GiB; try smaller work-groups";

export interface KernelTraits<Code> {
  readonly variants: KernelVariants<Code>;
  readonly layout: ArgumentLayout;
  /** The positions of its scalar integer parameters. */
  readonly integerParams: readonly number[];
  readonly prints: boolean;
}

export class PendingLaunch<Code> {
  readonly kernel: KernelTraits<Code>;
  readonly launch: Launch;
  readonly interest: Interest;
  /** Whether the program, and not a tool, wants its times. */
  readonly isProfiled: boolean;
  /** Once it is set, no more of the launch is submitted. */
  failure: string | undefined;
  isAllSubmitted = false;
  private readonly plans: readonly PartPlan<Code>[];
  private readonly integers: Integers;
  private readonly provisionalTrips: number | undefined;
  private readonly done: (result: LaunchResult) => void;
  /** The next group of the first part, which is the only one that is sliced. */
  private nextGroup = 0;
  private startNanoseconds: number | undefined;

  constructor(
    kernel: KernelTraits<Code>,
    plans: readonly PartPlan<Code>[],
    launch: Launch,
    done: (result: LaunchResult) => void,
    interest: Interest,
  ) {
    this.kernel = kernel;
    this.plans = plans;
    this.launch = launch;
    this.done = done;
    this.interest = interest;
    this.integers = readIntegers(kernel.integerParams, launch);
    const { variants } = kernel;
    this.isProfiled = interest === "times" && variants.seesProfiling;
    variants.provisional?.noteLaunch();
    // A program that profiles a launch wants the time of the kernel's real code.
    const mayBeProvisional = variants.provisional && !this.isProfiled;
    this.provisionalTrips = mayBeProvisional
      ? maxProvisionalTrips(launch, this.integers, this.hasManySlices)
      : undefined;
    if (variants.provisional && this.provisionalTrips === undefined) variants.dropProvisionalCode();
  }

  /** The code for each part, if all have some. Otherwise it is being compiled, or `failure` says why not. */
  selectCode(): Variant<Code>[] | undefined {
    const selected: Variant<Code>[] = [];
    for (const plan of this.plans) {
      const { shape, part } = plan;
      const waitingItems = volume(part.groupCount) * volume(part.localSize);
      const variant = this.kernel.variants.select(shape, this.integers, {
        waitingItems,
        maxProvisionalTrips: this.provisionalTrips,
        isProfiled: this.isProfiled,
      });
      if (variant && scratchBytes(plan, variant) < MAX_SCRATCH_BYTES) selected.push(variant);
      else if (variant) this.failure ??= TOO_MUCH_SCRATCH;
      else if (shape.error) this.failure ??= describeError(shape.error);
    }
    return selected.length === this.plans.length ? selected : undefined;
  }

  /** What to submit next. Undefined if it must wait for code, or for earlier work of its shape to end. */
  prepare(): Submission<Code> | undefined {
    const { variants } = this.kernel;
    if (variants.provisional?.isOver(this.nanosecondsLeft)) variants.dropProvisionalCode();
    const code = this.selectCode();
    if (!code) return undefined;
    const { plans, nextGroup: firstGroup } = this;
    const [bulk] = plans;
    const { shape } = bulk;
    const sliceNanoseconds = shape.comparison ? AUTOTUNING_SLICE_NANOSECONDS : SLICE_NANOSECONDS;
    if (shape.submittedNanoseconds >= SLICES_AHEAD * sliceNanoseconds && variants.mayImprove(shape, code[0])) {
      return undefined;
    }
    if (firstGroup === 0) for (const plan of plans) plan.shape.noteLaunch(this.integers);

    const groups = this.groupsInSlice(code[0], sliceNanoseconds);
    const slices = [{ plan: bulk, variant: variants.takeTurn(shape, code[0]), firstGroup, groups }];
    this.nextGroup += groups;
    this.isAllSubmitted = this.nextGroup === volume(bulk.part.groupCount);
    for (let index = 1; this.isAllSubmitted && index < plans.length; index++) {
      const plan = plans[index];
      slices.push({ plan, variant: code[index], firstGroup: 0, groups: volume(plan.part.groupCount) });
    }
    return new Submission(this, slices, Math.min(sliceNanoseconds * SLICES_AHEAD, expectedNanoseconds(slices[0])));
  }

  /** Takes note of how a submission went, and reports the launch if that was its last. */
  record(result: LaunchResult, isLast: boolean): void {
    this.failure ??= result.failure;
    this.startNanoseconds ??= result.startNanoseconds;
    if (isLast) this.done({ ...result, failure: this.failure, startNanoseconds: this.startNanoseconds });
  }

  /** Reports a launch that failed before all of it was submitted. */
  reportFailure(): void {
    const now = nowNanoseconds();
    this.record({ startNanoseconds: now, endNanoseconds: now }, true);
  }

  /** 0 if its shape has not been timed. */
  private get nanosecondsLeft(): number {
    const [{ part, shape, maxThreads }] = this.plans;
    const groups = volume(part.groupCount) - this.nextGroup;
    return (groups * volume(part.localSize) * (shape.nanosecondsPerItem ?? 0)) / Math.min(maxThreads, groups);
  }

  private get hasManySlices(): boolean {
    const [plan] = this.plans;
    return !this.kernel.prints && volume(plan.part.groupCount) >= MANY_SLICES * minSliceGroups(plan);
  }

  private groupsInSlice(variant: Variant<Code>, sliceNanoseconds: number): number {
    const [plan] = this.plans;
    const left = volume(plan.part.groupCount) - this.nextGroup;
    const each = nanosecondsPerGroup(plan, variant);
    const wanted = Number.isFinite(each) ? (sliceNanoseconds * plan.maxThreads) / each : left / UNTIMED_SLICES;
    const groups = alignUp(Math.max(1, wanted), minSliceGroups(plan));
    // One printf buffer serves the whole launch.
    const isSliced = 2 * groups <= left && !this.kernel.prints && this.kernel.variants.mayImprove(plan.shape, variant);
    return isSliced ? groups : left;
  }
}

/** A prepared launch, with what the JIT must do when it ends. */
export class Submission<Code> implements PreparedLaunch<Code> {
  readonly launch: Launch;
  readonly jobs: readonly Job<Code>[];
  readonly continues: boolean;
  readonly prints: boolean;
  readonly isShort: boolean;
  readonly isLast: boolean;
  private readonly pending: PendingLaunch<Code>;
  private readonly slices: readonly Slice<Code>[];
  private readonly expectedNanoseconds: number;
  private readonly version: number;

  constructor(pending: PendingLaunch<Code>, slices: readonly Slice<Code>[], expectedNanoseconds: number) {
    const { launch, kernel } = pending;
    this.launch = launch;
    this.jobs = slices.map((slice) => {
      const launchBlock = slice.plan.launchBlock.slice();
      writeValueArguments(launchBlock, 0, launch, kernel.layout);
      return jobFor(slice, launchBlock);
    });
    this.continues = slices[0].firstGroup > 0 || launch.isChained === true;
    this.prints = kernel.prints;
    this.isShort = slices.every(isShort);
    this.isLast = pending.isAllSubmitted;
    this.pending = pending;
    this.slices = slices;
    this.expectedNanoseconds = expectedNanoseconds;
    this.version = kernel.variants.version;
    slices[0].plan.shape.submittedNanoseconds += expectedNanoseconds;
  }

  /** Whether an earlier slice of its launch has. */
  get hasFailed(): boolean {
    return this.pending.failure !== undefined;
  }

  get reuse(): Reuse | undefined {
    const { variants, layout, integerParams } = this.pending.kernel;
    const [{ plan, variant, firstGroup }] = this.slices;
    if (firstGroup > 0 || !this.isLast || this.prints || this.launch.signal) return undefined;
    // The JIT would not see the program's steps, which matters little only where a launch costs next to nothing.
    if (variant.isProvisional && !this.isShort) return undefined;
    const isAssumed = (position: number): boolean =>
      this.slices.some(({ variant }) => variant.key.integers[integerParams.indexOf(position)] !== undefined);
    return {
      argumentOffsets: this.launch.args.map(({ kind }, position) =>
        kind === "value" && !isAssumed(position) ? layout.offsets[position] : undefined,
      ),
      isCurrent: () => variants.version === this.version && !plan.shape.comparison,
      record: (nanoseconds) => {
        if (variants.provisional) variants.provisional.steps = Infinity;
        variants.charge(plan.shape, nanoseconds);
      },
    };
  }

  /** The edges of a launch are small, so all the time counts as its first part's. */
  ended(result: LaunchResult): void {
    const { variants } = this.pending.kernel;
    const [{ plan, variant, groups }] = this.slices;
    const { shape } = plan;
    const nanoseconds = Math.max(1, result.endNanoseconds - result.startNanoseconds);
    shape.submittedNanoseconds -= this.expectedNanoseconds;
    if (result.failure === undefined) {
      const items = groups * volume(plan.part.localSize);
      variants.measure(shape, variant, (nanoseconds * this.jobs[0].threads) / items);
      variants.charge(shape, nanoseconds);
    }
    this.pending.record(result, this.isLast);
  }
}

function minSliceGroups<Code>({ maxThreads, part }: PartPlan<Code>): number {
  return MIN_SLICE_RUNS_PER_THREAD * maxThreads * part.groupRun;
}

/** A whole number, so that adding it to a sum and taking it away again leaves no residue. */
function expectedNanoseconds<Code>({ plan, variant, groups }: Slice<Code>): number {
  return Math.ceil((groups * nanosecondsPerGroup(plan, variant)) / Math.min(plan.maxThreads, groups));
}

function describeError(error: Error): string {
  return error instanceof LimitError ? error.message : failureOf(error);
}
