// Launches one kernel with its checks, and reports what they found.
//
// A launch goes to the speculator first, which runs most of those that have no defect. The scalar checker takes the
// rest. Its kernel is specialised for the checks that its launches have needed so far. An input that is fully initialised
// and only read then costs just a bounds check. The needs only grow, so recompiling is rare.

import { displayName } from "../../ir/core/kernel.ts";
import { alignUp } from "../../ir/core/launch-block.ts";
import type { Kernel } from "../../ir/core/module.ts";
import { nowNanoseconds } from "../../os/clock.ts";
import { SpinLoops } from "../../passes/workgroup/spin-loops.ts";
import type { LaunchCommand } from "../../runtime/commands/command.ts";
import type { DeviceKernel, Interest, Launch, LaunchArgument, LaunchResult } from "../../runtime/device.ts";
import { messageOf } from "../../support/message-of.ts";
import { resultOf } from "../../support/result-of.ts";
import { argumentMemory } from "../check/kernel-checks.ts";
import { flatten } from "../instrument/flatten.ts";
import { GLOBAL_PARAM, type InstrumentedProgram, LOCAL_PARAM } from "../instrument/instrumented-program.ts";
import { inLockstep } from "../instrument/lockstep.ts";
import { bufferArgument } from "../instrument/memory.ts";
import { PointsToAnalysis } from "./analysis/points-to.ts";
import { boundWork } from "./analysis/work-bound.ts";
import { type CheckPlan, type Instrumented, NEEDS, needsItemState } from "./check-plan.ts";
import type { DeviceChecker } from "./device-checker.ts";
import { instrument } from "./instrument/instrument.ts";
import { type Binding, type BoundObject, bindObjects } from "./launch/bind-objects.ts";
import { takeFootprints } from "./launch/footprints.ts";
import { markWritten } from "./launch/host-commands.ts";
import type { Turn } from "./launch/launch-queue.ts";
import { LaunchState } from "./launch/launch-state.ts";
import { MAX_SERIALS } from "./launch/race-shadows.ts";
import { COPY, FIRST_ARGUMENT_OBJECT, GROUP, ITEM_STATE, LIMITS, RECORD } from "./layout.ts";
import { KERNEL_KINDS } from "./problems.ts";
import { describeViolations } from "./report/findings.ts";
import { describeNotices } from "./report/notices.ts";
import { Speculator } from "./speculate/speculator.ts";
import { findSubject } from "./speculate/subject.ts";

/** A first launch of this size gains less from specialised code than a later one would lose by compiling again. */
const SMALL_LAUNCH_ITEMS = 2 ** 14;
const SERIALS_PER_SMALL_LAUNCH = 2 ** 24;

type Done = (result: LaunchResult) => void;

interface Request {
  readonly launch: Launch;
  readonly command: LaunchCommand | undefined;
  readonly interest: Interest | undefined;
  readonly turn: Turn;
  readonly isChecked: boolean;
  /** Whether it is checked for any kind that a kernel can have. */
  readonly hasChecks: boolean;
  readonly wantsFootprint: boolean;
}

interface Variant {
  readonly code: Instrumented;
  readonly kernel: DeviceKernel;
}

export class CheckedKernel {
  private readonly program: InstrumentedProgram;
  private readonly checker: DeviceChecker;
  private readonly source: Kernel;
  private readonly plain: DeviceKernel;
  private analysis: PointsToAnalysis | undefined;
  private variant: Variant | undefined;
  private speculation: { readonly speculator: Speculator | undefined } | undefined;

  constructor(checker: DeviceChecker, program: InstrumentedProgram, source: Kernel, plain: DeviceKernel) {
    this.program = program;
    this.checker = checker;
    this.source = source;
    this.plain = plain;
  }

  launch(launch: Launch, done: Done, interest?: Interest): void {
    const { checker } = this;
    const { options, upcoming: command } = checker;
    checker.upcoming = undefined;
    const wantsFootprint = command !== undefined && options.wantsFootprint(command);
    const isChecked = command === undefined || options.checksLaunch(command);
    const hasChecks = isChecked && KERNEL_KINDS.some((kind) => options.kinds.has(kind));
    checker.queue.add(wantsFootprint, (turn) => {
      if (command && hasChecks) this.followHostStores(command);
      this.run({ launch, command, interest, turn, isChecked, hasChecks, wantsFootprint }, (result) => {
        done(result);
        checker.queue.end(turn);
      });
    });
  }

  private run(request: Request, done: Done): void {
    const { queue } = this.checker;
    start(() => {
      const speculation = this.prepareSpeculation(request, done);
      if (speculation) return speculation;
      const runScalar = (): void => this.runScalar(request, done);
      return queue.followsSpeculation(request.turn) ? () => queue.whenOldest(request.turn, runScalar) : runScalar;
    }, done);
  }

  private runScalar(request: Request, done: Done): void {
    const { launch, command, hasChecks, wantsFootprint } = request;
    // The checker will not see this launch's stores, so it must assume that they initialise everything.
    if (command && (!hasChecks || this.checker.options.quick)) this.assumeWritten(command);
    if (hasChecks || wantsFootprint) start(() => this.prepare(request, done), done);
    else this.plain.launch(launch, done);
  }

  private followHostStores({ bound }: LaunchCommand): void {
    const { fineGrained } = this.checker.memory;
    const analysis = fineGrained.isEmpty ? undefined : resultOf(() => this.analyse());
    if (!analysis || analysis instanceof Error) return;
    // A kernel that synchronises may read what the host stores while it runs.
    if (analysis.releases || new SpinLoops(analysis.fn, (callee) => callee).hasWaitLoop()) fineGrained.end();
    else fineGrained.scan(analysis.findsPointers ? undefined : bound.memory);
  }

  private assumeWritten({ bound, launch }: LaunchCommand): void {
    const { memory } = this.checker;
    for (const object of bound.written) markWritten(memory, object.contents);
    if (launch.reachesSharedMemory) memory.svm.forEachUnwritten(({ contents }) => markWritten(memory, contents));
  }

  /** Undefined if the launch needs the scalar checker from the start. */
  private prepareSpeculation(request: Request, done: Done): (() => void) | undefined {
    const { launch, command, interest, turn, hasChecks, wantsFootprint } = request;
    const { options } = this.checker;
    if (!hasChecks || options.quick || options.countsBackEdges || options.isScalar) return undefined;
    this.speculation ??= { speculator: this.createSpeculator() };
    const { speculator } = this.speculation;
    const objects = command ? argumentMemory(command) : [];
    const touched = command && wantsFootprint ? options.touched.bind(options, command) : undefined;
    return speculator?.prepare({ launch, objects, interest, turn, touched }, (outcome) => {
      if (outcome === "again") this.run(request, done);
      else if (outcome === "scalar") this.runScalar(request, done);
      else {
        if (command && !touched) options.mayWrite?.(command, this.analyse().writtenArguments);
        done(outcome);
      }
    });
  }

  private createSpeculator(): Speculator | undefined {
    const { checker, program, source, plain } = this;
    // The compiler adds lockstep to a speculative copy, as it does to a plain kernel.
    const analysis = source.warpSize ? new PointsToAnalysis(flatten(source.fn), source.signature) : this.analyse();
    const subject = findSubject(
      analysis,
      source.signature,
      checker.options.kinds,
      program.targetOf(source).subGroupSize,
    );
    return subject && new Speculator({ checker, program, source, plain }, subject);
  }

  private analyse(): PointsToAnalysis {
    this.analysis ??= new PointsToAnalysis(inLockstep(this.source, flatten(this.source.fn)), this.source.signature);
    return this.analysis;
  }

  private prepare(request: Request, done: Done): () => void {
    const { program, checker } = this;
    const { launch, command, wantsFootprint } = request;
    const items = serialCount(launch);
    if (items > MAX_SERIALS) throw new Error(`it has ${items} work-items, and at most ${MAX_SERIALS} can be checked`);
    const analysis = this.analyse();
    const { kinds, quick, countsBackEdges, outlinesAllChecks } = checker.options;
    const plan = {
      analysis,
      kinds,
      quick: quick && request.isChecked,
      countsBackEdges,
      outlinesAllChecks,
    };
    const lentBits = bitsLentToTicks(analysis, items);
    const firstSerial = checker.memory.raceShadows.takeSerials(items, lentBits);
    const binding = bindObjects({
      checker,
      program,
      plan,
      launch,
      wantsFootprint,
      argumentMemory: command ? argumentMemory(command) : [],
    });
    const { objects, svm } = binding;
    const { code, kernel } = this.variantFor(plan, objects, items <= SMALL_LAUNCH_ITEMS);
    const groupStride = launch.localSize.reduce((product, size) => product * size);
    const state = new LaunchState(program.memory, {
      code,
      objects,
      svm,
      wantsFootprint,
      items,
      groupStride,
      firstSerial,
      lentBits,
      reportsSameValues: checker.options.uniformWrites,
      spills: svm || objects.some(({ address, raceShadow }) => address && raceShadow) ? checker.spills : undefined,
    });

    const { allocation } = state;
    const args: LaunchArgument[] = [
      ...launch.args.map((arg, position) =>
        arg.kind === "local" ? { ...arg, sizeBytes: objects[FIRST_ARGUMENT_OBJECT + position].extent ?? 0 } : arg,
      ),
      bufferArgument(allocation),
      { kind: "local", sizeBytes: groupBytes(code.plan, groupStride) },
    ];
    // Shadows lie outside the arguments' bounds, so the compiler must not assume that accesses stay within them.
    const checked = { ...launch, args, reachesSharedMemory: true, isSharedMemorySmall: false };
    return () =>
      kernel.launch(checked, (result) => {
        if (request.isChecked) this.report(state, code, binding, request);
        if (command && wantsFootprint) checker.options.touched(command, takeFootprints(program.memory, state, binding));
        else if (command) checker.options.mayWrite?.(command, plan.analysis.writtenArguments);
        const failure = state.isDeadlocked ? "a work-item waits forever for another" : result.failure;
        allocation.free();
        binding.release();
        done({ ...result, failure });
      });
  }

  private variantFor(plan: Omit<CheckPlan, "needs">, objects: readonly BoundObject[], isSmall: boolean): Variant {
    const compiled = this.variant?.code.plan.needs;
    const needs = this.source.signature.params.map((_, position) => {
      const { bits, raceShadow, argumentOffset } = objects[FIRST_ARGUMENT_OBJECT + position];
      return (
        (compiled?.[position] ?? (isSmall ? NEEDS.bits | NEEDS.offset : 0)) |
        (bits ? NEEDS.bits : 0) |
        (raceShadow ? NEEDS.raceShadow : 0) |
        (argumentOffset ? NEEDS.offset : 0)
      );
    });
    if (!this.variant || needs.some((need, position) => need !== compiled?.[position])) {
      const code = instrument({ ...plan, needs }, this.program.targetOf(this.source));
      const kernel = this.program.add(this.source, code.fn, [GLOBAL_PARAM, LOCAL_PARAM], {
        isSequential: true,
        workPerItem: boundWork(plan.analysis),
      });
      this.variant = { code, kernel };
    }
    return this.variant;
  }

  private report(state: LaunchState, code: Instrumented, binding: Binding, request: Request): void {
    const { checker } = this;
    const { launch, command } = request;
    if (state.isClean) return;
    const kernel = displayName(this.source.signature);
    const objects = [...binding.objects, ...(binding.svm?.objects ?? [])];
    for (const { finding, memory } of describeViolations(state.readViolations(), { kernel, code, objects, launch })) {
      if (checker.options.kinds.has(finding.kind)) checker.options.report(finding, command, memory);
    }
    for (const notice of describeNotices(state.notices, kernel, checker.options.kinds)) {
      checker.options.notice?.(notice, command);
    }
  }
}

/** A launch that cannot be prepared fails with the reason. */
function start(prepare: () => () => void, done: Done): void {
  let run: () => void;
  try {
    run = prepare();
  } catch (error) {
    const now = nowNanoseconds();
    const failure = messageOf(error);
    run = () => done({ failure, startNanoseconds: now, endNanoseconds: now });
  }
  run();
}

/** A partial group at the edge of a launch takes as many serial numbers as a whole one. */
function serialCount({ globalSize, localSize }: Launch): number {
  return globalSize.reduce((product, size, axis) => product * alignUp(size, localSize[axis]), 1);
}

/**
 * A group's ticks count its barriers and releases. The fewer the work-items, the more of those each may make, so a
 * small launch spaces out its serial numbers and lets the ticks use the bits between.
 */
function bitsLentToTicks(analysis: PointsToAnalysis, items: number): number {
  if (!analysis.releases && !analysis.hasBarriers) return 0;
  // A tick must still fit in 31 bits.
  return Math.max(0, Math.min(Math.floor(Math.log2(SERIALS_PER_SMALL_LAUNCH / items)), RECORD.SITE_SHIFT - 1));
}

function groupBytes(plan: CheckPlan, items: number): number {
  const copyBytes = plan.analysis.hasCopies || plan.countsBackEdges ? LIMITS.MAX_COPIES * COPY.bytes : 0;
  return (
    alignUp(GROUP.bytes + (needsItemState(plan) ? items * ITEM_STATE.bytes : 0), 16) +
    copyBytes +
    (plan.countsBackEdges ? 4 * items : 0)
  );
}
