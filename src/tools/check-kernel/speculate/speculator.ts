// Runs a kernel's launches without the scalar checker, where that can be shown to find nothing.
//
// A launch whose checks are all proved runs the plain kernel. Any other runs speculatively, as in the LRPD test of
// Rauchwerger and Padua: a vectorised copy of the kernel makes the remaining checks, and traps if one may have failed.
// Memory is then rolled back, and the scalar checker runs the launch and reports.

import { findKernelNeeds } from "../../../devices/shared/kernel-needs.ts";
import { type KernelParam, volume } from "../../../ir/core/kernel.ts";
import { SMALL_BUFFER_BYTES } from "../../../ir/core/launch-block.ts";
import type { Kernel } from "../../../ir/core/module.ts";
import type { DeviceKernel, Interest, Launch, LaunchArgument, LaunchResult } from "../../../runtime/device.ts";
import type { MemoryObject } from "../../../runtime/memory/memory.ts";
import { defined } from "../../../support/assert.ts";
import type { Footprint } from "../../check/kernel-checks.ts";
import { type InstrumentedProgram, LOCAL_PARAM } from "../../instrument/instrumented-program.ts";
import type { Region } from "../analysis/accesses.ts";
import type { DeviceChecker } from "../device-checker.ts";
import type { Turn } from "../launch/launch-queue.ts";
import type { Extent } from "../prove/extents.ts";
import { pixelBytesOf } from "../prove/images.ts";
import { Prover, sizeOf, type Unproved } from "../prove/prover.ts";
import type { Overlap } from "../prove/races.ts";
import {
  type BoundArgument,
  bindArguments,
  bindBits,
  findOverlaps,
  mustEndFirst,
  settleBits,
  type Use,
  usesOf,
} from "./bind-arguments.ts";
import { buildSpeculative, hasFixedChecks } from "./emit/build.ts";
import { Marks } from "./marks.ts";
import { boundOffset, covers, EMPTY_PLAN, mayRace, type Plan, SHADOWS, shadowBytesOf, union } from "./plan.ts";
import type { Subject } from "./subject.ts";
import { UndoLog } from "./undo-log.ts";

/** After a failure, memory is as it was before, and the launch is to be tried `again` or given to the `scalar` checker. */
type Done = (outcome: LaunchResult | "again" | "scalar") => void;

interface Request {
  readonly launch: Launch;
  /** For each argument, its memory object if that is known. */
  readonly objects: readonly (MemoryObject | undefined)[];
  readonly interest: Interest | undefined;
  readonly turn: Turn;
  /** If it is wanted, is given the footprint just before the result. */
  readonly touched: ((footprints: readonly Footprint[]) => void) | undefined;
}

/** One way to run a launch. */
interface Attempt {
  readonly kernel: DeviceKernel;
  readonly launch: Launch;
  readonly mayTrap: boolean;
  readonly log?: UndoLog;
  readonly marks?: Marks;
}

interface Variant {
  readonly plan: Plan;
  readonly kernel: DeviceKernel;
}

interface Speculated {
  readonly checker: DeviceChecker;
  readonly program: InstrumentedProgram;
  readonly source: Kernel;
  readonly plain: DeviceKernel;
}

export class Speculator {
  private readonly speculated: Speculated;
  private readonly subject: Subject;
  private readonly prover: Prover;
  private readonly uses: readonly Use[];
  private readonly localPositions: readonly number[];
  private readonly hasFixedChecks: boolean;
  /** If it has, a second run need not store where the first did. */
  private readonly readsAtomics: boolean;
  /** Its plan only grows, which bounds the recompiles. */
  private variant: Variant | undefined;
  /** Exponential backoff, for a kernel that keeps trapping. */
  private penalty = 0;
  private launchesToSkip = 0;

  constructor(speculated: Speculated, subject: Subject) {
    const { fn, forest, accesses } = subject;
    this.speculated = speculated;
    this.subject = subject;
    this.prover = new Prover(fn, forest, accesses, speculated.checker.options);
    this.uses = accesses.regions.flatMap(usesOf);
    this.localPositions = speculated.source.signature.params.flatMap(({ kind }, position) =>
      kind === "local" ? position : [],
    );
    this.hasFixedChecks = hasFixedChecks(subject);
    const isAtomic = ({ op }: { readonly op: string }): boolean => op === "atomic";
    this.readsAtomics = fn.blocks.some(({ insts, terminator }) =>
      [...insts, terminator, ...terminator.edges].some(({ args }) => args.some(isAtomic)),
    );
  }

  /** Gives what starts the launch, or undefined if it is for the scalar checker. Throws if there is no room. */
  prepare(request: Request, done: Done): (() => void) | undefined {
    const { checker, plain } = this.speculated;
    const { launch } = request;
    const bound = bindArguments(this.uses, launch, request.objects, checker.memory);
    if (!bound) return undefined;
    const overlaps = findOverlaps(bound);
    if (this.subject.hadCopies && overlaps.length > 0) return undefined;
    const proof = this.prover.prove(launch, overlaps);
    const isDense = (extent: Extent): boolean => this.prover.isDense(extent, launch);
    if (!proof || !bindBits(bound, proof, overlaps, isDense)) return undefined;
    const marks = request.touched && Marks.plan(bound, proof, volume(launch.globalSize), isDense);
    if (request.touched && !marks) return undefined;
    const hasShadows = bound.some((each) => each.bits !== 0 || marks?.isNeededFor(each));
    const isProved = proof.unproved.size === 0 && !this.hasFixedChecks && !hasShadows;
    if (!isProved && this.launchesToSkip-- > 0) return undefined;
    const attempt = isProved
      ? { kernel: plain, launch, mayTrap: false, marks }
      : this.speculate(launch, bound, overlaps, proof.unproved, marks);
    return attempt && (() => this.start(attempt, bound, request, done));
  }

  /** A launch behind one that may trap is chained to it, so that it does not run on what is then rolled back. */
  private start(
    { kernel, launch, mayTrap, log, marks }: Attempt,
    bound: readonly BoundArgument[],
    { interest, turn, touched }: Request,
    done: Done,
  ): void {
    const { checker, plain } = this.speculated;
    const { queue, stops, options } = checker;
    const isChained = queue.followsSpeculation(turn);
    turn.isSpeculative = mayTrap || isChained;
    turn.hasState = false;
    if (bound.some((each) => mustEndFirst(each, log !== undefined && log.recordsOf(each) !== 0))) queue.hold();
    const ended = (result: LaunchResult): void => {
      const hasFailed = result.failure !== undefined && checker.stops === stops && !launch.signal?.aborted;
      const isOver = !hasFailed || (!isChained && !mayTrap);
      if (isOver && marks) touched?.(marks.read());
      marks?.free();
      if (isOver) {
        options.noteWay?.(kernel === plain ? "proved" : "speculated");
        if (mayTrap) this.penalty = 0;
        for (const each of bound) settleBits(each, checker.memory);
        done(result);
        return;
      }
      if (!isChained) {
        options.noteWay?.("rolled back");
        this.launchesToSkip = this.penalty;
        this.penalty = 2 * this.penalty + 1;
      }
      const retry = (failed?: LaunchResult): void => done(failed ?? (isChained ? "again" : "scalar"));
      queue.whenOldest(turn, () => (log ? log.rollBack(retry) : retry()));
    };
    kernel.launch(isChained ? { ...launch, isChained } : launch, ended, interest);
  }

  private speculate(
    launch: Launch,
    bound: readonly BoundArgument[],
    overlaps: readonly Overlap[],
    unproved: Unproved,
    marks: Marks | undefined,
  ): Attempt | undefined {
    const { checker, program } = this.speculated;
    const mayTrap =
      this.hasFixedChecks ||
      unproved.size + (this.variant?.plan.unproved.size ?? 0) > 0 ||
      bound.some(({ use, bits }) => use.reads && bits !== 0);
    const mayRaceNow = ({ use }: BoundArgument): boolean => mayRace({ ...EMPTY_PLAN, unproved }, use.region);
    const log = UndoLog.open(
      program,
      checker,
      this.subject,
      launch,
      aliasSetsOf(bound, overlaps).filter((set) => {
        const isRead = this.readsAtomics || set.some(({ use }) => use.reads);
        return set.some(mayRaceNow) || (mayTrap && isRead && set.some(({ use }) => use.writes));
      }),
    );
    if (!log) return undefined;

    const shadows = new Map<Region, number>();
    for (const each of bound) {
      const needed =
        (each.bits ? SHADOWS.bits : 0) |
        (log.recordsOf(each) ? SHADOWS.records : 0) |
        (marks?.isNeededFor(each) ? SHADOWS.marks : 0);
      if (needed) shadows.set(each.use.region, needed | (shadows.get(each.use.region) ?? 0));
    }
    const { kernel } = this.variantFor({ unproved, shadows });
    marks?.allocate(program.memory);
    return { kernel, launch: this.withHiddenArguments(launch, bound, log, marks), mayTrap, log, marks };
  }

  private variantFor(needed: Plan): Variant {
    const { program, source } = this.speculated;
    const compiled = this.variant?.plan ?? EMPTY_PLAN;
    if (this.variant && covers(compiled.unproved, needed.unproved) && covers(compiled.shadows, needed.shadows))
      return this.variant;
    const plan = {
      unproved: union(compiled.unproved, needed.unproved),
      shadows: union(compiled.shadows, needed.shadows),
    };
    const fn = buildSpeculative(this.subject, plan, this.localPositions.length);
    const sizeBytes = boundOffset(source.signature.params.length, "size");
    const boundParam: KernelParam = { ...LOCAL_PARAM, kind: "value", sizeBytes, alignBytes: 8 };
    const hidden = [boundParam, ...this.localPositions.map(() => LOCAL_PARAM)];
    const traits = { ignoresGroups: findKernelNeeds(source.fn).ignoresGroups };
    this.variant = { plan, kernel: program.add(source, fn, hidden, traits) };
    return this.variant;
  }

  private withHiddenArguments(
    launch: Launch,
    bound: readonly BoundArgument[],
    log: UndoLog,
    marks: Marks | undefined,
  ): Launch {
    const { args } = launch;
    const words = new Uint32Array(boundOffset(args.length, "size") / 4);
    const set = (offset: number, value: number): void => {
      words[offset / 4] = value;
      words[offset / 4 + 1] = value / 2 ** 32;
    };
    set(0, log.firstSerial);
    for (let position = 0; position < args.length; position++) {
      const arg = args[position];
      const region = this.subject.accesses.regionOf(position);
      if (region) set(boundOffset(position, "size"), Math.floor(sizeOf(position, args) / region.granuleBytes));
      if (arg.kind === "image") set(boundOffset(position, "pixelBytes"), pixelBytesOf(arg.layout));
    }
    for (const each of bound) {
      set(boundOffset(each.use.position, "bits"), each.bits);
      set(boundOffset(each.use.position, "records"), log.recordsOf(each));
      set(boundOffset(each.use.position, "marks"), marks?.addressOf(each) ?? 0);
    }
    const hidden: LaunchArgument[] = [{ kind: "value", bytes: new Uint8Array(words.buffer) }];
    for (const position of this.localPositions) {
      const region = defined(this.subject.accesses.regionOf(position));
      hidden.push({ kind: "local", sizeBytes: shadowBytesOf(region, sizeOf(position, args)) });
    }
    const extended = { ...launch, args: [...args, ...hidden] };
    // The compiler must not take an offset in a shadow to fit 32 bits because one in the buffer does.
    const hasLargeMarks = marks && bound.some(({ range }) => 2 * range.sizeBytes > SMALL_BUFFER_BYTES);
    return hasLargeMarks || log.largestBytes > SMALL_BUFFER_BYTES
      ? { ...extended, reachesSharedMemory: true, isSharedMemorySmall: false }
      : extended;
  }
}

/** Groups the arguments that overlap, directly or through others. */
function aliasSetsOf(bound: readonly BoundArgument[], overlaps: readonly Overlap[]): BoundArgument[][] {
  let sets = bound.map((each) => [each]);
  for (const { first, second } of overlaps) {
    const isJoined = (set: readonly BoundArgument[]): boolean =>
      set.some(({ use }) => use.position === first || use.position === second);
    sets = [...sets.filter((set) => !isJoined(set)), sets.filter(isJoined).flat()];
  }
  return sets;
}
