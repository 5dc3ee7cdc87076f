// Makes a kernel body into the entry point that a thread calls, by putting it inside work-item loops: over work-groups,
// and within each over its gangs.
//
// A body that suspends at barriers is a coroutine, and the gangs are scheduled round-robin: in each round, every gang
// runs to its next barrier. So a gang that returns early, or waits at a different barrier, blocks no other.
// Needs: a kernel body in machine form, suspended if it has barriers.
// Gives: the entry described by `CpuKernel`. It may be irreducible.

import { Builder } from "../../ir/core/builder.ts";
import { LAUNCH } from "../../ir/core/launch-block.ts";
import { constant, FALSE, type Func, TRUE, type Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { resolveSlots, Slot } from "../../ir/core/ssa.ts";
import { I32, I64, type Type, VOID } from "../../ir/core/types.ts";
import { type Input, type KernelBody, kernelBodyOf, type States } from "../../ir/workgroup/kernel-body.ts";
import { HEADER_ACCESS, SCRATCH_HEADER } from "../../ir/workgroup/scratch-layout.ts";
import { gangCount, runExtent } from "../../ir/workgroup/tiling.ts";
import { defined, unreachable } from "../../support/assert.ts";
import { EXCHANGE_ACCESS } from "./lower-sub-groups.ts";

export interface ScheduleOptions {
  readonly smallIds: boolean;
  readonly subGroupSize: number;
  /** Runs each row of work-items across all the groups that lie side by side, before the next row. */
  readonly byRows: boolean;
}

export function scheduleGangs(fn: Func, options: ScheduleOptions): void {
  new Scheduler(fn, options).emit();
}

const LAUNCH_ACCESS: Access = { space: "constant", alignBytes: 4, invariant: true };
const STATE_ACCESS: Access = { space: "private", alignBytes: 4 };

/** An assignable variable in the generated loops. */
interface LoopVariable {
  get(): Value;
  set(value: Value): void;
}

interface GangContext {
  readonly position: readonly Value[];
  readonly frame: Value;
}

type Repeat = (body: () => void) => void;
/** Runs a gang if it is in the given state or, given none, if it is not done. */
type Step = (gang: GangContext, wanted?: Value) => void;

class Scheduler {
  private readonly schedule: KernelBody & ScheduleOptions;
  /** The kernel body as it was, before its function became the entry. */
  private readonly source: Func;
  private readonly build: Builder;
  private readonly slots: Slot[] = [];
  private readonly launchBlock: Value;
  private readonly scratch: Value;
  private readonly stateOffset: number;
  private readonly firstFrame: Value;
  private readonly extent: readonly Value[];
  private readonly fields = new Map<Input, Value>();
  private groupId: readonly Value[] = [];

  constructor(fn: Func, options: ScheduleOptions) {
    const schedule = { ...kernelBodyOf(fn), ...options };
    const { inputs, layout, tiling } = schedule;
    this.source = { ...fn };
    fn.paramTypes = [layout.addressType, layout.addressType, I64, I32];
    fn.resultType = VOID;
    fn.kernelBody = undefined;
    const build = Builder.define(fn);
    this.schedule = schedule;
    this.build = build;
    [this.launchBlock, this.scratch] = build.block.params;
    this.stateOffset = schedule.states ? layout.frame.reserve(4, 4) : 0;
    for (const input of inputs) {
      if (input.kind === "launchField") this.fields.set(input, this.field(input.offsetBytes, input.type));
    }
    const pastArguments = build.advance(this.scratch, this.field(LAUNCH.localArgumentBytes, I32));
    const roundedUp = build.op("add", pastArguments, layout.framesOffset + layout.frameAlignBytes - 1);
    this.firstFrame = build.op("and", roundedUp, -layout.frameAlignBytes);
    this.extent = tiling.localSize
      ? runExtent(tiling.localSize, tiling.groupRun).map((size) => constant(I32, size))
      : [0, 1, 2].map((dimension) => this.field(LAUNCH.localSize + 4 * dimension, I32));
    this.writeHeader(build.op("add", pastArguments, layout.localArgumentsOffset));
  }

  emit(): void {
    const { build } = this;
    const { states, operandOffset } = this.schedule;
    this.forEachRowOfGroups((forEachGroup) => {
      const run = (gang: GangContext): void => void this.runBody(gang, undefined);
      if (this.schedule.byRows) this.forEachGang(run, forEachGroup);
      else if (!states) forEachGroup(() => this.forEachGang(run));
      else {
        const round = (step: Step): void => {
          if (operandOffset !== undefined) this.forEachSubGroup(states, operandOffset, step);
          else if (states.lastNonBarrier > 0) this.untilNoneYields(states, step);
          else this.forEachGang(step);
        };
        forEachGroup(() => this.inRounds(states, round));
      }
    });
    build.return();
    resolveSlots(build.fn, this.slots);
  }

  private writeHeader(localEnd: Value): void {
    const { build, scratch } = this;
    const { layout, tiling, states } = this.schedule;
    const write = (field: keyof typeof SCRATCH_HEADER, value: Value): void =>
      build.store(build.op("add", scratch, SCRATCH_HEADER[field]), value, HEADER_ACCESS);
    write("programVariables", this.field(LAUNCH.programVariables, I64));
    if (scratch.type !== I64) return;
    const gangs = states ? gangCount(tiling) : 1;
    const frames = gangs
      ? constant(I32, gangs)
      : build.op("udiv", build.op("add", this.itemCount(), tiling.items - 1), tiling.items);
    write("localStart", build.op("add", scratch, layout.localsOffset));
    write("localEnd", localEnd);
    write("end", build.advance(this.firstFrame, build.op("mul", frames, layout.frame.strideBytes)));
  }

  /** Divides the groups of this call into rows along x. */
  private forEachRowOfGroups(body: (forEachGroup: Repeat) => void): void {
    const { build } = this;
    const { tiling, smallIds } = this.schedule;
    const idType = smallIds ? I32 : I64;
    const [, , first, count] = build.fn.blocks[0].params;
    const starts = [0, 1, 2].map((dimension) => this.field(LAUNCH.firstGroup + 8 * dimension, idType));
    const counts = [0, 1].map((dimension) => this.field(LAUNCH.partGroupCount + 8 * dimension, I64));
    const row = build.op("udiv", first, counts[0]);
    const offsets = [
      build.op("urem", first, counts[0]),
      build.op("urem", row, counts[1]),
      build.op("udiv", row, counts[1]),
    ];
    const [x, y, z] = offsets.map((offset, d) =>
      this.variable(build.op("add", starts[d], build.resize(offset, idType, false))),
    );
    const ends = counts.map((size, d) => build.op("add", starts[d], build.resize(size, idType, false)));
    const left = this.variable(count);

    this.repeat(() => {
      const ids = [x.get(), y.get(), z.get()];
      const room = build.op("umin", build.op("sub", ends[0], ids[0]), build.resize(left.get(), idType, false));
      const rowLength = build.resize(room, I32, false);
      body((group) =>
        this.countTo(rowLength, tiling.groupRun, (along) => {
          this.groupId = [build.op("add", ids[0], build.resize(along, idType, false)), ids[1], ids[2]];
          group();
        }),
      );
      const nextY = build.op("add", ids[1], 1);
      const isLastRow = build.op("eq", nextY, ends[1]);
      x.set(starts[0]);
      y.set(build.select(isLastRow, starts[1], nextY));
      z.set(build.op("add", ids[2], build.convert("zext", isLastRow, idType)));
      left.set(build.op("sub", left.get(), rowLength));
      return build.op("ne", left.get(), 0);
    });
  }

  /** `aroundRow` may put a further loop around each row of gangs. */
  private forEachGang(body: (gang: GangContext) => void, aroundRow: Repeat = (row) => row()): void {
    const { build, extent } = this;
    const { tiling, states, layout } = this.schedule;
    const frame = this.variable(this.firstFrame);
    const visit = (position: Value[]): void => {
      body({ position, frame: frame.get() });
      // Gangs that never suspend can all use one frame.
      if (states) frame.set(build.op("add", frame.get(), layout.frame.strideBytes));
    };
    if (tiling.kind === "linear") {
      aroundRow(() => this.countTo(this.itemCount(), tiling.items, (linear) => visit([linear])));
      return;
    }
    const { tile } = tiling;
    this.countTo(extent[2], tile[2], (z) =>
      this.countTo(extent[1], tile[1], (y) =>
        aroundRow(() => this.countTo(extent[0], tile[0], (x) => visit([x, y, z]))),
      ),
    );
  }

  private inRounds(states: States, round: (step: Step) => void): void {
    const { build } = this;
    this.forEachGang(({ frame }) => build.store(this.stateAddress(frame), constant(I32, 0), STATE_ACCESS));
    this.repeat(() => {
      const waiting = this.variable(FALSE);
      round((gang, wanted) => {
        const state = this.stateOf(gang.frame);
        const isWanted = wanted && build.op("or", build.op("eq", wanted, state), build.op("slt", wanted, 0));
        const isAlive = build.op("ne", state, states.done);
        build.when(isWanted ? build.op("and", isAlive, isWanted) : isAlive, () => {
          const next = this.runBody(gang, state);
          build.store(this.stateAddress(gang.frame), next, STATE_ACCESS);
          waiting.set(build.op("or", waiting.get(), build.op("ne", next, states.done)));
        });
      });
      return waiting.get();
    });
  }

  /** Runs every work-item, and then again those that have yielded, until all are at a barrier or done. */
  private untilNoneYields(states: States, step: Step): void {
    const { build } = this;
    const isFirstTurn = this.variable(TRUE);
    const hasYielded = ({ frame }: GangContext): Value => build.op("sle", this.stateOf(frame), states.lastNonBarrier);
    this.repeat(() => {
      const anyYielded = this.variable(FALSE);
      this.forEachGang((gang) => {
        build.when(build.op("or", isFirstTurn.get(), hasYielded(gang)), () => step(gang));
        anyYielded.set(build.op("or", anyYielded.get(), hasYielded(gang)));
      });
      isFirstTurn.set(FALSE);
      return anyYielded.get();
    });
  }

  /** Runs each sub-group of single work-items until all of it is at a barrier or done; see lower-sub-groups.ts. */
  private forEachSubGroup(states: States, operandOffset: number, step: Step): void {
    const { build } = this;
    const { subGroupSize } = this.schedule;
    const itemCount = this.itemCount();
    this.countTo(itemCount, subGroupSize, (start) => {
      const size = build.op("smin", build.op("sub", itemCount, start), subGroupSize);
      const forEachItem = (body: (gang: GangContext, lane: Value) => void): void =>
        this.countTo(size, 1, (lane) => {
          const linear = build.op("add", start, lane);
          const frame = build.advance(this.firstFrame, build.op("mul", linear, this.schedule.layout.frame.strideBytes));
          body({ position: [linear], frame }, lane);
        });
      const deliver = (lane: Value, value: Value): void =>
        build.store(build.advance(this.scratch, build.op("shl", lane, 2)), value, EXCHANGE_ACCESS);
      const zero = constant(I32, 0);
      // A negative state stands for any, which releases the whole sub-group from the last barrier.
      const wanted = this.variable(constant(I32, -1));
      this.repeat(() => {
        const released = wanted.get();
        wanted.set(constant(I32, states.done));
        forEachItem((gang) => {
          step(gang, released);
          wanted.set(build.op("smin", wanted.get(), this.stateOf(gang.frame)));
        });
        for (let lane = 0; lane < subGroupSize; lane++) deliver(constant(I32, lane), zero);
        forEachItem(({ frame }, lane) => {
          const operand = build.load(I32, build.op("add", frame, operandOffset), EXCHANGE_ACCESS);
          deliver(lane, build.select(build.op("eq", this.stateOf(frame), wanted.get()), operand, zero));
        });
        return build.op("sle", wanted.get(), states.lastNonBarrier);
      });
    });
  }

  /** Moves the kernel body's blocks here, so it may be called only once. */
  private runBody(gang: GangContext, state: Value | undefined): Value {
    const { build } = this;
    const fn = this.source;
    const { inputs } = this.schedule;
    const args = inputs.map((input) => this.supply(input, gang, state));
    build.jump(fn.blocks[0], args);
    const after = build.newBlock(fn.resultType === VOID ? [] : [fn.resultType]);
    for (const block of fn.blocks) {
      build.fn.blocks.push(block);
      if (block.terminator.kind === "return") new Builder(build.fn, block).jump(after, block.terminator.args);
    }
    build.block = after;
    return after.params[0];
  }

  private supply(input: Input, gang: GangContext, state: Value | undefined): Value {
    switch (input.kind) {
      case "launchBlock":
        return this.launchBlock;
      case "launchField":
        return defined(this.fields.get(input));
      case "scratch":
        return this.scratch;
      case "frame":
        return gang.frame;
      case "lane":
        return constant(I32, 0);
      case "position":
        return gang.position[input.dimension];
      case "groupId":
        return this.groupId[input.dimension];
      case "state":
        return defined(state);
      default:
        return unreachable(input);
    }
  }

  private field(offsetBytes: number, type: Type): Value {
    return this.build.load(type, this.build.op("add", this.launchBlock, offsetBytes), LAUNCH_ACCESS);
  }

  private itemCount(): Value {
    return this.extent.reduce((a, b) => this.build.op("mul", a, b));
  }

  private stateAddress(frame: Value): Value {
    return this.build.op("add", frame, this.stateOffset);
  }

  private stateOf(frame: Value): Value {
    return this.build.load(I32, this.stateAddress(frame), STATE_ACCESS);
  }

  private variable(initial: Value): LoopVariable {
    const { build } = this;
    const slot = new Slot(initial.type);
    this.slots.push(slot);
    slot.write(build.block, initial);
    return { get: () => slot.read(build.block), set: (value) => slot.write(build.block, value) };
  }

  /** `do … while (body())`. */
  private repeat(body: () => Value): void {
    const { build } = this;
    const header = build.newBlock();
    build.jump(header);
    build.block = header;
    const again = body();
    const after = build.newBlock();
    build.branch(again, header, after);
    build.block = after;
  }

  /** Runs `body` for 0, `step`, and so on below `end`, which is above 0. */
  private countTo(end: Value, step: number, body: (index: Value) => void): void {
    const { build } = this;
    if (end.op === "const" && end.attr <= step) {
      body(constant(I32, 0));
      return;
    }
    const index = this.variable(constant(I32, 0));
    this.repeat(() => {
      body(index.get());
      index.set(build.op("add", index.get(), step));
      return build.op("ult", index.get(), end);
    });
  }
}
