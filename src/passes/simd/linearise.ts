// Partial control-flow linearisation (after Moll and Hack), in the order that reconvergence.ts describes. Uniform
// branches stay branches. Divergent ones become masks, and the gang skips code in which no lane is active.
//
// Masks are costly, above all for stores, and most divergent branches are uniform at run time. So where the whole gang
// may take one side, that side is emitted a second time with no mask, like ispc's coherent `cif`.
//
// The masks of inactive lanes and the block parameters are kept in slots, and SSA form is constructed at the end.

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
import { TUNING } from "../../target/tuning.ts";
import { mustWait, outside, type Pending, Worklist, withPoints } from "./analysis/reconvergence.ts";
import { CopyBudget } from "./copy-budget.ts";
import { holdsInAllLanes } from "./uniform-conditions.ts";
import type { GangValues, Mask, Parts } from "./widen/gang-values.ts";

interface ReconvergencePoint {
  readonly depth: number;
  readonly outer: ReconvergencePoint | undefined;
  /** Where the gang resumes. */
  readonly block: Block;
  /** The lanes that have arrived so far. */
  readonly lanes: Slot[];
  /** The lanes that entered the construct that ends here. */
  readonly entered: Mask;
  /** Whether some of those may have left for an enclosing point. */
  hasEscapes: boolean;
  reached: boolean;
  pendingOnArrival: Pending<ReconvergencePoint>;
  /** At the end of a loop's body: starts the next iteration. */
  nextIteration?: (state: GangState) => void;
}

/** There is a mask exactly when some point is pending. `scope` is the innermost enclosing point. */
interface GangState {
  readonly mask: Mask;
  readonly pending: Pending<ReconvergencePoint>;
  readonly scope: ReconvergencePoint;
}

/** The branch condition from which a mask was made. */
interface Test {
  readonly condition: Value;
  readonly truth: boolean;
}

export class Lineariser {
  private readonly values: GangValues<unknown>;
  private readonly widen: (block: Block, mask: Mask) => void;
  private readonly build: Builder;
  private readonly nesting: Nesting;
  private readonly budget: CopyBudget;
  private readonly worklist = new Worklist();
  private readonly slots: Slot[] = [];
  /** The reconvergence point for each edge target. Undefined stands for the return. */
  private readonly points = new Map<Block | undefined, ReconvergencePoint>();
  private readonly paramSlots = new Map<Value, Slot[]>();

  /** `widen` emits the instructions of a block, and binds their values. */
  constructor(values: GangValues<unknown>, widen: (block: Block, mask: Mask) => void) {
    this.values = values;
    this.widen = widen;
    this.build = values.build;
    this.nesting = values.divergence.nesting;
    this.budget = new CopyBudget(
      this.nesting.loops.dominators,
      values.isEnabled("unmasked-copies") ? TUNING.maxCopiedInsts : 0,
    );
  }

  /** The entry's parameters must be bound already. */
  emit(source: Func): void {
    const exit = this.openPoint(undefined, undefined);
    this.points.set(undefined, exit);
    this.emitBody(source.blocks[0], { mask: undefined, pending: [], scope: exit });
    this.worklist.run();
    this.build.block = exit.block;
    this.build.return();
    resolveSlots(this.build.fn, this.slots);
  }

  private emitBlock(block: Block, state: GangState): void {
    const loop = this.nesting.loops.loopHeadedBy(block);
    if (loop) this.emitLoop(loop, this.openMergeNodes(this.nesting.mergeNodesAfterLoop(block), state));
    else this.emitBody(block, state);
  }

  private emitBody(block: Block, outerState: GangState): void {
    const { values } = this;
    const state = this.openMergeNodes(this.nesting.mergeNodes(block), outerState);
    for (const param of block.params) {
      const slots = this.paramSlots.get(param);
      if (slots) values.bind(param, this.read(slots));
    }
    this.widen(block, state.mask);
    const { terminator } = block;
    this.build.location = terminator.location;
    if (terminator.kind === "trap") this.build.trap();
    else if (terminator.kind === "return") this.leave(undefined, state);
    else if (terminator.kind === "jump") this.worklist.next([() => this.follow(block, terminator.edges[0], state)]);
    else if (values.shapes.isUniform(values.shapeOf(terminator.args[0]))) this.emitUniformBranch(block, state);
    else this.emitDivergentBranch(block, state);
  }

  /** Opens a point for each merge node and schedules its code. Returns the state inside those points. */
  private openMergeNodes(mergeNodes: readonly Block[], state: GangState): GangState {
    let { scope } = state;
    for (const mergeNode of mergeNodes.toReversed()) {
      const point = this.openPoint(scope, state.mask);
      this.points.set(mergeNode, point);
      // Otherwise the argument from an earlier iteration of an outer loop would stay live.
      for (const slot of mergeNode.params.flatMap((param) => this.slotsOf(param))) {
        slot.write(this.build.block, undef(slot.type));
      }
      this.worklist.next([() => this.resume(point, mergeNode, (arrival) => this.emitBlock(mergeNode, arrival))]);
      scope = point;
    }
    return { ...state, scope };
  }

  /**
   * A loop with divergent exits keeps its mask in slots. If the whole gang enters
   * it, a copy with no mask may run until the first lane leaves.
   */
  private emitLoop(loop: Loop, state: GangState): void {
    const { build, values } = this;
    const exits = values.divergence.divergentExits(loop).map((label) => defined(this.points.get(label)));
    const start = build.newBlock();
    if (exits.length === 0) {
      build.jump(start);
      this.emitIteration(loop, start, state, () => build.jump(start));
      return;
    }
    const lanes = this.newSlots(values.vectorType(I1));
    const nextIteration = ({ mask }: GangState): void => {
      this.write(lanes, values.maskParts(mask));
      build.jump(start);
    };
    const emitMasked = (): void => {
      build.block = start;
      for (const exit of exits) this.markEscape(exit, state.scope);
      this.emitIteration(
        loop,
        start,
        { ...state, mask: this.read(lanes), pending: withPoints(state.pending, exits) },
        nextIteration,
      );
    };
    this.worklist.next([emitMasked]);
    if (!state.mask && this.budget.allowsLoop(loop)) {
      const unmasked = build.newBlock();
      build.jump(unmasked);
      this.emitIteration(loop, unmasked, state, (end) => (end.mask ? nextIteration(end) : build.jump(unmasked)));
    } else {
      nextIteration(state);
    }
  }

  private emitIteration(loop: Loop, start: Block, state: GangState, nextIteration: (state: GangState) => void): void {
    this.build.block = start;
    const end = this.openPoint(state.scope, state.mask);
    this.points.set(loop.header, end);
    end.nextIteration = nextIteration;
    this.worklist.next([() => this.resume(end, undefined, nextIteration)]);
    this.emitBody(loop.header, { ...state, scope: end });
  }

  private emitUniformBranch(from: Block, state: GangState): void {
    const { build } = this;
    const { kind, args, edges, cases } = from.terminator;
    const condition = this.values.of(args[0]).parts[0];
    const sides = edges.map(() => build.newBlock());
    if (kind === "branch") build.branch(condition, sides[0], sides[1]);
    else build.switch(condition, cases, sides);
    this.worklist.next(
      edges.map((edge, i) => () => {
        build.block = sides[i];
        this.follow(from, edge, state);
      }),
    );
  }

  /** A divergent branch. Lanes that go straight to a point become inactive, and the other sides run in turn. */
  private emitDivergentBranch(from: Block, state: GangState): void {
    let { pending } = state;
    const sides: { edge: Edge; mask: Parts; test?: Test }[] = [];
    for (const [i, mask] of this.edgeMasks(from.terminator, state.mask).entries()) {
      const edge = from.terminator.edges[i];
      const test =
        from.terminator.kind === "branch" && this.values.isEnabled("uniform-conditions")
          ? { condition: from.terminator.args[0], truth: i === 0 }
          : undefined;
      if (this.nesting.route(from, edge.to) === "inline") sides.push({ edge, mask, test });
      else pending = this.deactivate(edge, { ...state, mask, pending });
    }
    if (sides.length === 0) this.skipToPending(pending);
    const laterStarts = sides.slice(1).map(() => this.openPoint(state.scope, undefined));
    this.worklist.next(
      sides.map(({ edge, mask, test }, i) => () => {
        const start: ReconvergencePoint | undefined = laterStarts[i - 1];
        const next: ReconvergencePoint | undefined = laterStarts[i];
        if (start) this.build.block = start.block;
        const waiting = withPoints(start?.pendingOnArrival ?? pending, next ? [next] : []);
        const side = { mask, pending: waiting, scope: next ?? state.scope };
        const copy = !state.mask && this.budget.allowsSubtree(edge.to);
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

  /** Emits `body` behind a test that some lane is active. With `copy`, also emits it unmasked for when all are. */
  private ifAnyActive(state: GangState, copy: boolean, body: (state: GangState) => void, test?: Test): void {
    const { build, values } = this;
    const whole: GangState = { mask: undefined, pending: [], scope: state.scope };
    if (!state.mask || state.pending.length === 0) {
      body(whole);
      return;
    }
    const bodyAt = (block: Block, at: GangState) => (): void => {
      build.block = block;
      body(at);
    };
    const some = build.newBlock();
    this.worklist.next([bodyAt(some, state)]);
    if (copy) {
      const [all, notAll] = [build.newBlock(), build.newBlock()];
      const provesAll = test && holdsInAllLanes(test.condition, test.truth, values);
      build.branch(provesAll ?? values.allLanes(state.mask), all, notAll);
      this.worklist.next([bodyAt(all, whole)]);
      build.block = notAll;
    }
    const none = build.newBlock();
    const provesNone = test && holdsInAllLanes(test.condition, !test.truth, values);
    if (provesNone) {
      const perhaps = build.newBlock();
      build.branch(provesNone, none, perhaps);
      build.block = perhaps;
    }
    build.branch(values.anyLane(state.mask), some, none);
    build.block = none;
    this.skipToPending(state.pending);
  }

  private follow(from: Block, edge: Edge, state: GangState): void {
    if (this.nesting.route(from, edge.to) !== "inline") {
      this.leave(edge, state);
      return;
    }
    this.passArguments(edge, undefined);
    this.emitBlock(edge.to, state);
  }

  private leave(edge: Edge | undefined, state: GangState): void {
    const target = defined(this.points.get(edge?.to));
    if (mustWait(target, state.pending)) {
      this.skipToPending(this.deactivate(edge, state));
      return;
    }
    this.arrive(target, edge, state);
    // Unless lanes are waiting at the end of a loop's body, the next iteration can start at once.
    if (target.nextIteration && !state.pending.includes(target)) target.nextIteration(state);
    else this.jumpTo(target, state.pending);
  }

  private deactivate(edge: Edge | undefined, state: GangState): Pending<ReconvergencePoint> {
    const target = defined(this.points.get(edge?.to));
    this.arrive(target, edge, state);
    this.markEscape(target, state.scope);
    return withPoints(state.pending, [target]);
  }

  private markEscape(target: ReconvergencePoint, scope: ReconvergencePoint): void {
    for (let point: ReconvergencePoint | undefined = scope; point && point.depth > target.depth; point = point.outer)
      point.hasEscapes = true;
  }

  private arrive(target: ReconvergencePoint, edge: Edge | undefined, { mask, pending }: GangState): void {
    const joining = pending.includes(target) ? mask : undefined;
    if (edge) this.passArguments(edge, joining);
    const merged = joining && this.read(target.lanes).map((earlier, i) => this.build.op("or", earlier, joining[i]));
    this.write(target.lanes, merged ?? this.values.maskParts(mask));
  }

  /** With a `joining` mask, the other lanes keep the arguments that they passed earlier. */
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

  private skipToPending(pending: Pending<ReconvergencePoint>): void {
    this.jumpTo(pending[pending.length - 1], pending);
  }

  private jumpTo(point: ReconvergencePoint, pending: Pending<ReconvergencePoint>): void {
    point.reached = true;
    point.pendingOnArrival = withPoints(point.pendingOnArrival, outside(point, pending));
    this.build.jump(point.block);
  }

  private resume(point: ReconvergencePoint, mergeNode: Block | undefined, body: (state: GangState) => void): void {
    if (!point.reached) return;
    this.build.block = point.block;
    const pending = point.pendingOnArrival;
    const scope = defined(point.outer);
    if (pending.length === 0) body({ mask: undefined, pending, scope });
    else if (!point.hasEscapes) body({ mask: point.entered, pending, scope });
    else {
      const copy = !point.entered && (!mergeNode || this.budget.allowsSubtree(mergeNode));
      this.ifAnyActive({ mask: this.read(point.lanes), pending, scope }, copy, body);
    }
  }

  private openPoint(outer: ReconvergencePoint | undefined, entered: Mask): ReconvergencePoint {
    const maskType = this.values.vectorType(I1);
    const lanes = this.newSlots(maskType);
    for (const slot of lanes) slot.write(this.build.block, constant(maskType, 0));
    const depth = outer ? outer.depth + 1 : 0;
    return {
      depth,
      outer,
      block: this.build.newBlock(),
      lanes,
      entered,
      hasEscapes: false,
      reached: false,
      pendingOnArrival: [],
    };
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
