// Emits a function's control flow for a gang, by the rule in stops.ts. Uniform branches stay
// branches; the others become masks, and code that no lane is active in is skipped.
//
// Masks are dear mostly for stores, and most branches that could split a gang do not. So where the
// whole gang may take one side, that side is emitted a second time with no mask.
//
// Parked masks and block parameters are kept in slots, and SSA form is rebuilt at the end.

import type { Loop } from "../../ir/analysis/loops.ts";
import type { Nesting } from "../../ir/analysis/structure.ts";
import type { Builder } from "../../ir/core/builder.ts";
import {
  type Block,
  constant,
  type Edge,
  type Func,
  type Terminator,
  undef,
  type Value,
} from "../../ir/core/module.ts";
import { resolveSlots, Slot } from "../../ir/core/ssa.ts";
import { I1, type Type } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { Agenda, mustWait, outside, type Parked, withStops } from "./analysis/reconvergence.ts";
import type { WholeVectors } from "./analysis/whole-vectors.ts";
import { CopyBudget } from "./copy-budget.ts";
import { holdsThroughout } from "./uniform-conditions.ts";
import type { GangValues, Mask, Parts } from "./widen/gang-values.ts";
import { widenBlock } from "./widen/widen-inst.ts";
import type { MemoryWidener } from "./widen/widen-memory.ts";

interface Stop {
  readonly depth: number;
  readonly outer: Stop | undefined;
  /** Where the gang resumes. */
  readonly block: Block;
  /** The lanes that have come so far. */
  readonly lanes: Slot[];
  /** The lanes that entered the construct which this stop ends. */
  readonly entered: Mask;
  /** Whether some of those may have been parked further out. */
  leaks: boolean;
  reached: boolean;
  onArrival: Parked<Stop>;
  /** At the end of a loop's body: starts the next iteration. */
  goRound?: (place: Place) => void;
}

/** Where the gang stands. There is a mask exactly when some lanes may be parked. */
interface Place {
  readonly mask: Mask;
  readonly parked: Parked<Stop>;
  readonly scope: Stop;
}

/** The source's condition behind a mask. */
interface Test {
  readonly condition: Value;
  readonly truth: boolean;
}

export class Lineariser {
  private readonly values: GangValues;
  private readonly memory: MemoryWidener;
  private readonly whole: WholeVectors;
  private readonly build: Builder;
  private readonly nesting: Nesting;
  private readonly budget: CopyBudget;
  private readonly agenda = new Agenda();
  private readonly slots: Slot[] = [];
  /** By the block that edges name; undefined stands for the return. */
  private readonly stops = new Map<Block | undefined, Stop>();
  private readonly paramSlots = new Map<Value, Slot[]>();

  constructor(values: GangValues, memory: MemoryWidener, whole: WholeVectors) {
    this.values = values;
    this.memory = memory;
    this.whole = whole;
    this.build = values.build;
    this.nesting = values.divergence.nesting;
    this.budget = new CopyBudget(this.nesting.loops.dominators);
  }

  /** The entry's parameters must be bound already. */
  emit(source: Func): void {
    const exit = this.openStop(undefined, undefined);
    this.stops.set(undefined, exit);
    this.emitBody(source.blocks[0], { mask: undefined, parked: [], scope: exit });
    this.agenda.run();
    this.build.block = exit.block;
    this.build.return();
    resolveSlots(this.build.fn, this.slots);
  }

  private emitBlock(block: Block, place: Place): void {
    const loop = this.nesting.loops.loopHeadedBy(block);
    if (loop) this.emitLoop(loop, this.openFollowers(this.nesting.mergeNodesAfterLoop(block), place));
    else this.emitBody(block, place);
  }

  private emitBody(block: Block, outerPlace: Place): void {
    const { values } = this;
    const place = this.openFollowers(this.nesting.mergeNodes(block), outerPlace);
    for (const param of block.params) {
      const slots = this.paramSlots.get(param);
      if (slots) values.bind(param, this.read(slots));
    }
    widenBlock(block, place.mask, values, this.memory, this.whole);
    const { terminator } = block;
    this.build.location = terminator.location;
    if (terminator.kind === "trap") this.build.trap();
    else if (terminator.kind === "return") this.leave(undefined, place);
    else if (terminator.kind === "jump") this.agenda.next([() => this.follow(block, terminator.edges[0], place)]);
    else if (values.shapes.isUniform(values.shapeOf(terminator.args[0]))) this.emitUniformBranch(block, place);
    else this.emitSplit(block, place);
  }

  /** Plans the followers, and gives the place inside their stops. */
  private openFollowers(followers: readonly Block[], place: Place): Place {
    let { scope } = place;
    for (const follower of followers.toReversed()) {
      const stop = this.openStop(scope, place.mask);
      this.stops.set(follower, stop);
      // Without this, what an earlier iteration of an outer loop passed would stay alive.
      for (const slot of follower.params.flatMap((param) => this.slotsOf(param))) {
        slot.write(this.build.block, undef(slot.type));
      }
      this.agenda.next([() => this.resume(stop, follower, (arrival) => this.emitBlock(follower, arrival))]);
      scope = stop;
    }
    return { ...place, scope };
  }

  /**
   * A loop that lanes leave at different times keeps its mask in slots. If the whole gang enters
   * it, a copy with no mask may run until the first lane leaves.
   */
  private emitLoop(loop: Loop, place: Place): void {
    const { build, values } = this;
    const exits = values.divergence.exitsWithParkedLanes(loop).map((label) => defined(this.stops.get(label)));
    const start = build.newBlock();
    if (exits.length === 0) {
      build.jump(start);
      this.emitIteration(loop, start, place, () => build.jump(start));
      return;
    }
    const lanes = this.newSlots(values.vectorType(I1));
    const goRound = ({ mask }: Place): void => {
      this.write(lanes, values.maskParts(mask));
      build.jump(start);
    };
    const emitMasked = (): void => {
      build.block = start;
      for (const exit of exits) this.markLeak(exit, place.scope);
      this.emitIteration(
        loop,
        start,
        { ...place, mask: this.read(lanes), parked: withStops(place.parked, exits) },
        goRound,
      );
    };
    this.agenda.next([emitMasked]);
    if (!place.mask && this.budget.allowsLoop(loop)) {
      const unmasked = build.newBlock();
      build.jump(unmasked);
      this.emitIteration(loop, unmasked, place, (end) => (end.mask ? goRound(end) : build.jump(unmasked)));
    } else {
      goRound(place);
    }
  }

  private emitIteration(loop: Loop, start: Block, place: Place, goRound: (place: Place) => void): void {
    this.build.block = start;
    const end = this.openStop(place.scope, place.mask);
    this.stops.set(loop.header, end);
    end.goRound = goRound;
    this.agenda.next([() => this.resume(end, undefined, goRound)]);
    this.emitBody(loop.header, { ...place, scope: end });
  }

  private emitUniformBranch(from: Block, place: Place): void {
    const { build } = this;
    const { kind, args, edges, cases } = from.terminator;
    const condition = this.values.of(args[0]).parts[0];
    const sides = edges.map(() => build.newBlock());
    if (kind === "branch") build.branch(condition, sides[0], sides[1]);
    else build.switch(condition, cases, sides);
    this.agenda.next(
      edges.map((edge, i) => () => {
        build.block = sides[i];
        this.follow(from, edge, place);
      }),
    );
  }

  /** Lanes that only break out are parked at once; each other side then runs in turn. */
  private emitSplit(from: Block, place: Place): void {
    let { parked } = place;
    const sides: { edge: Edge; mask: Parts; test?: Test }[] = [];
    for (const [i, mask] of this.edgeMasks(from.terminator, place.mask).entries()) {
      const edge = from.terminator.edges[i];
      const test =
        from.terminator.kind === "branch" ? { condition: from.terminator.args[0], truth: i === 0 } : undefined;
      if (this.nesting.route(from, edge.to) === "inline") sides.push({ edge, mask, test });
      else parked = this.park(edge, { ...place, mask, parked });
    }
    if (sides.length === 0) this.moveOn(parked);
    const laterStarts = sides.slice(1).map(() => this.openStop(place.scope, undefined));
    this.agenda.next(
      sides.map(({ edge, mask, test }, i) => () => {
        const start: Stop | undefined = laterStarts[i - 1];
        const next: Stop | undefined = laterStarts[i];
        if (start) this.build.block = start.block;
        const waiting = withStops(start?.onArrival ?? parked, next ? [next] : []);
        const side = { mask, parked: waiting, scope: next ?? place.scope };
        const copy = !place.mask && this.budget.allowsSubtree(edge.to);
        this.ifAnyActive(side, copy, (at) => this.follow(from, edge, at), test);
      }),
    );
  }

  private edgeMasks({ kind, args, cases }: Terminator, mask: Mask): Parts[] {
    const { build, values } = this;
    const tested = values.vectors(values.of(args[0]));
    const taken =
      kind === "branch" ? [tested] : cases.map((value) => tested.map((part) => build.op("eq", part, value)));
    const none = values.eachDistinct(taken, (hits) => build.not(hits.reduce((a, b) => build.op("or", a, b))));
    const within = (side: Parts): Parts =>
      mask ? values.eachDistinct([mask, side], ([a, b]) => build.op("and", a, b)) : side;
    return [...taken, none].map(within);
  }

  /** Goes on with `body` unless the mask is empty; with `copy`, separately for a full mask. */
  private ifAnyActive(place: Place, copy: boolean, body: (place: Place) => void, test?: Test): void {
    const { build, values } = this;
    const whole: Place = { mask: undefined, parked: [], scope: place.scope };
    if (!place.mask || place.parked.length === 0) {
      body(whole);
      return;
    }
    const bodyAt = (block: Block, at: Place) => (): void => {
      build.block = block;
      body(at);
    };
    const some = build.newBlock();
    this.agenda.next([bodyAt(some, place)]);
    if (copy) {
      const [all, notAll] = [build.newBlock(), build.newBlock()];
      const surelyAll = test && holdsThroughout(test.condition, test.truth, values);
      build.branch(surelyAll ?? values.allLanes(place.mask), all, notAll);
      this.agenda.next([bodyAt(all, whole)]);
      build.block = notAll;
    }
    const none = build.newBlock();
    const surelyNone = test && holdsThroughout(test.condition, !test.truth, values);
    if (surelyNone) {
      const perhaps = build.newBlock();
      build.branch(surelyNone, none, perhaps);
      build.block = perhaps;
    }
    build.branch(values.anyLane(place.mask), some, none);
    build.block = none;
    this.moveOn(place.parked);
  }

  private follow(from: Block, edge: Edge, place: Place): void {
    if (this.nesting.route(from, edge.to) !== "inline") {
      this.leave(edge, place);
      return;
    }
    this.passArguments(edge, undefined);
    this.emitBlock(edge.to, place);
  }

  private leave(edge: Edge | undefined, place: Place): void {
    const target = defined(this.stops.get(edge?.to));
    if (mustWait(target, place.parked)) {
      this.moveOn(this.park(edge, place));
      return;
    }
    this.arrive(target, edge, place);
    // Unless lanes are waiting at the end of a loop's body, there is no need to stop there.
    if (target.goRound && !place.parked.includes(target)) target.goRound(place);
    else this.jumpTo(target, place.parked);
  }

  private park(edge: Edge | undefined, place: Place): Parked<Stop> {
    const target = defined(this.stops.get(edge?.to));
    this.arrive(target, edge, place);
    this.markLeak(target, place.scope);
    return withStops(place.parked, [target]);
  }

  private markLeak(target: Stop, scope: Stop): void {
    for (let stop: Stop | undefined = scope; stop && stop.depth > target.depth; stop = stop.outer) stop.leaks = true;
  }

  private arrive(target: Stop, edge: Edge | undefined, { mask, parked }: Place): void {
    const joining = parked.includes(target) ? mask : undefined;
    if (edge) this.passArguments(edge, joining);
    const merged = joining && this.read(target.lanes).map((earlier, i) => this.build.op("or", earlier, joining[i]));
    this.write(target.lanes, merged ?? this.values.maskParts(mask));
  }

  /** With `joining`, the other lanes keep what they passed earlier. */
  private passArguments(edge: Edge, joining: Mask): void {
    const { values, build } = this;
    edge.to.params.forEach((param, i) => {
      const shape = values.shapeOf(param);
      const slots = this.slotsOf(param);
      const parts = values.reshaped(values.of(edge.args[i]), shape);
      const earlier = joining && this.read(slots);
      this.write(slots, earlier ? parts.map((part, k) => build.select(joining[k], part, earlier[k])) : parts);
    });
  }

  private moveOn(parked: Parked<Stop>): void {
    this.jumpTo(parked[parked.length - 1], parked);
  }

  private jumpTo(stop: Stop, parked: Parked<Stop>): void {
    stop.reached = true;
    stop.onArrival = withStops(stop.onArrival, outside(stop, parked));
    this.build.jump(stop.block);
  }

  private resume(stop: Stop, follower: Block | undefined, body: (place: Place) => void): void {
    if (!stop.reached) return;
    this.build.block = stop.block;
    const parked = stop.onArrival;
    const scope = defined(stop.outer);
    if (parked.length === 0) body({ mask: undefined, parked, scope });
    else if (!stop.leaks) body({ mask: stop.entered, parked, scope });
    else {
      const copy = !stop.entered && (!follower || this.budget.allowsSubtree(follower));
      this.ifAnyActive({ mask: this.read(stop.lanes), parked, scope }, copy, body);
    }
  }

  private openStop(outer: Stop | undefined, entered: Mask): Stop {
    const maskType = this.values.vectorType(I1);
    const lanes = this.newSlots(maskType);
    for (const slot of lanes) slot.write(this.build.block, constant(maskType, 0));
    const depth = outer ? outer.depth + 1 : 0;
    return { depth, outer, block: this.build.newBlock(), lanes, entered, leaks: false, reached: false, onArrival: [] };
  }

  private slotsOf(param: Value): Slot[] {
    const known = this.paramSlots.get(param);
    if (known) return known;
    const shape = this.values.shapeOf(param);
    const fresh = this.newSlots(shape.kind === "varying" ? this.values.vectorType(param.type) : param.type);
    const slots = shape.kind === "varying" ? fresh : shape.bases.map((base) => fresh[base]);
    this.paramSlots.set(param, slots);
    return slots;
  }

  private newSlots(type: Type): Slot[] {
    const slots = this.values.eachVector(() => new Slot(type));
    this.slots.push(...slots);
    return slots;
  }

  private read(slots: readonly Slot[]): Parts {
    return slots.map((slot) => slot.read(this.build.block));
  }

  private write(slots: readonly Slot[], parts: Parts): void {
    for (const [i, slot] of slots.entries()) slot.write(this.build.block, parts[i]);
  }
}
