// Divergence analysis: finds the shape of every value, and where a gang's lanes diverge and reconverge.
//
// The two depend on each other. A branch on a value that is not uniform diverges, and a block that lanes reach by
// different paths has varying parameters. So this is an optimistic data-flow analysis: it starts from the most precise
// shapes, and traverses the function in the lineariser's order until it reaches a fixed point.
//
// A shape describes only the active lanes. The counter of a loop that lanes leave one by one is uniform inside the
// loop, and is varying only in the block parameter that carries it out.

import { dependentsOf } from "../../../ir/analysis/dependents.ts";
import type { Loop } from "../../../ir/analysis/loops.ts";
import type { Nesting } from "../../../ir/analysis/structure.ts";
import { type Block, type Edge, type Func, isLiteral, type Value } from "../../../ir/core/module.ts";
import { defined } from "../../../support/assert.ts";
import { inferShape, literalShape } from "./infer-shape.ts";
import { either, inferPattern, type LikelyPattern, NO_PATTERN } from "./likely-pattern.ts";
import { mustWait, outside, type Pending, Worklist, withPoints } from "./reconvergence.ts";
import { type Shape, type Shapes, sameShape, VARYING } from "./shape.ts";

interface ReconvergencePoint {
  readonly depth: number;
  pendingOnArrival: Pending<ReconvergencePoint>;
}

/** Widening: after this many iterations, a parameter whose shape changes loses its known zero bits at once. */
const WIDEN_ALIGNMENT_AFTER = 3;
/** A chain of loop-carried values takes an iteration per link. After this many, all that depends on a change is varying. */
const WIDEN_DEPENDENTS_AFTER = 16;
/** The chain may also run through control dependences. After this many, every loop header's parameters are varying. */
const WIDEN_ALL_AFTER = 32;

export class Divergence {
  readonly shapes: Shapes;
  readonly nesting: Nesting;
  private readonly known = new Map<Value, Shape>();
  private readonly likelyPatterns = new Map<Value, LikelyPattern>();
  private readonly masked = new Set<Block>();
  private readonly onBases = new Set<Value>();
  /** For each loop, the targets of its divergent exits. Undefined stands for the return. */
  private readonly divergentExitsByLoop = new Map<Loop, Set<Block | undefined>>();
  /** The reconvergence point for each edge target. A loop's header stands for the end of that loop's body. */
  private readonly points = new Map<Block | undefined, ReconvergencePoint>();
  private readonly worklist = new Worklist();
  /** The parameters of loops whose shapes changed in this iteration. */
  private changedParams: Value[] = [];
  private iterations = 0;
  private changed = true;

  /** Needs loop-closed SSA form. */
  constructor(fn: Func, paramShapes: readonly Shape[], nesting: Nesting, shapes: Shapes) {
    this.nesting = nesting;
    this.shapes = shapes;
    const entry = fn.blocks[0];
    for (let i = 0; i < entry.params.length; i++) this.known.set(entry.params[i], paramShapes[i]);
    for (; this.changed; this.iterations++) {
      this.changed = false;
      this.points.set(undefined, { depth: 0, pendingOnArrival: [] });
      this.visit(entry, 1, []);
      this.worklist.run();
      if (this.changed && this.iterations >= WIDEN_DEPENDENTS_AFTER) this.widen(fn);
      this.changedParams = [];
    }
  }

  shapeOf(value: Value): Shape {
    return isLiteral(value) ? literalShape(value, this.shapes) : defined(this.known.get(value), "a shape");
  }

  /** The step from lane to lane that a value has, or if it is varying, probably has. */
  likelyStride(value: Value): number | undefined {
    return this.likelyPattern(value).stride;
  }

  likelyPattern(value: Value): LikelyPattern {
    const shape = this.shapeOf(value);
    if (shape.kind === "varying") return this.likelyPatterns.get(value) ?? NO_PATTERN;
    return { stride: this.shapes.stride(shape), spread: this.shapes.spread(shape) };
  }

  /** Whether some lanes may be inactive in a block, other than those that have returned. */
  mayBeMasked(block: Block): boolean {
    return this.masked.has(block);
  }

  /** See `Inference.on`. */
  appliesToBases(inst: Value): boolean {
    return this.onBases.has(inst);
  }

  /** The targets of the exits that some lanes may take while others iterate again. Undefined stands for the return. */
  divergentExits(loop: Loop): (Block | undefined)[] {
    return [...(this.divergentExitsByLoop.get(loop) ?? [])];
  }

  private widen(fn: Func): void {
    const widened = this.iterations < WIDEN_ALL_AFTER ? dependentsOf(fn, this.changedParams) : undefined;
    for (const { header } of this.nesting.loops.loops) {
      for (const param of header.params) if (!widened || widened.has(param)) this.known.set(param, VARYING);
    }
  }

  private visit(block: Block, depth: number, pending: Pending<ReconvergencePoint>): void {
    const loop = this.nesting.loops.loopHeadedBy(block);
    if (!loop) {
      this.visitBody(block, depth, pending);
      return;
    }
    const inner = this.openPoints(this.nesting.mergeNodesAfterLoop(block), depth);
    this.points.set(block, { depth: inner, pendingOnArrival: [] });
    const exits = this.divergentExits(loop).map((label) => defined(this.points.get(label)));
    const inside = withPoints(pending, exits);
    this.skipToPending(inside);
    this.visitBody(block, inner + 1, inside);
  }

  /** Opens a point for each merge node and schedules its visit. Returns the depth inside those points. */
  private openPoints(mergeNodes: readonly Block[], depth: number): number {
    const visits = mergeNodes.map((label, i) => {
      const point: ReconvergencePoint = { depth: depth + mergeNodes.length - 1 - i, pendingOnArrival: [] };
      this.points.set(label, point);
      return () => {
        this.skipToPending(point.pendingOnArrival);
        this.visit(label, point.depth, point.pendingOnArrival);
      };
    });
    this.worklist.next(visits);
    return depth + mergeNodes.length;
  }

  private visitBody(block: Block, outerDepth: number, pending: Pending<ReconvergencePoint>): void {
    const depth = this.openPoints(this.nesting.mergeNodes(block), outerDepth);
    if (pending.some((point) => point.depth > 0)) this.masked.add(block);
    for (const inst of block.insts) {
      const operands = inst.args.map((arg) => this.shapeOf(arg));
      const { shape, on } = inferShape(inst, operands, this.shapes);
      this.known.set(inst, shape);
      if (shape.kind === "varying" && inst.type.bits >= 32) {
        const patterns = inst.args.map((arg) => this.likelyPattern(arg));
        this.likelyPatterns.set(inst, inferPattern(inst, patterns));
      }
      if (on === "bases") this.onBases.add(inst);
      else this.onBases.delete(inst);
    }
    const { kind, args, edges } = block.terminator;
    if (kind === "return") this.leave(block, undefined, pending);
    else if (args.length > 0 && !this.shapes.isUniform(this.shapeOf(args[0]))) this.diverge(block, depth, pending);
    else this.worklist.next(edges.map((edge) => () => this.follow(block, edge, depth, pending)));
  }

  private follow(from: Block, edge: Edge, depth: number, pending: Pending<ReconvergencePoint>): void {
    if (this.nesting.route(from, edge.to) === "inline") {
      this.pass(edge, false);
      this.visit(edge.to, depth, pending);
    } else {
      this.leave(from, edge, pending);
    }
  }

  private leave(from: Block, edge: Edge | undefined, pending: Pending<ReconvergencePoint>): void {
    const target = defined(this.points.get(edge?.to));
    if (mustWait(target, pending)) {
      this.skipToPending(this.deactivate(from, edge, pending));
      return;
    }
    if (edge) this.pass(edge, pending.includes(target));
    this.reach(target, pending);
  }

  /** A divergent branch. Lanes that go straight to a point become inactive, and the other sides run in turn. */
  private diverge(from: Block, depth: number, before: Pending<ReconvergencePoint>): void {
    let pending = before;
    const sides: Edge[] = [];
    for (const edge of from.terminator.edges) {
      if (this.nesting.route(from, edge.to) === "inline") sides.push(edge);
      else pending = this.deactivate(from, edge, pending);
    }
    if (sides.length === 0) this.skipToPending(pending);
    const starts = sides.map((_, i): ReconvergencePoint => ({ depth, pendingOnArrival: i === 0 ? pending : [] }));
    this.worklist.next(
      sides.map((edge, i) => () => {
        const waiting = withPoints(starts[i].pendingOnArrival, starts.slice(i + 1, i + 2));
        this.skipToPending(waiting);
        this.follow(from, edge, depth + 1, waiting);
      }),
    );
  }

  private deactivate(
    from: Block,
    edge: Edge | undefined,
    pending: Pending<ReconvergencePoint>,
  ): Pending<ReconvergencePoint> {
    const label = edge?.to;
    const target = defined(this.points.get(label));
    if (edge) this.pass(edge, pending.includes(target));
    const { loops } = this.nesting;
    for (let loop = loops.loopOf(from); loop && !(label && loops.contains(loop, label)); loop = loop.parent) {
      const exits = this.divergentExitsByLoop.get(loop) ?? new Set();
      if (!exits.has(label)) this.changed = true;
      this.divergentExitsByLoop.set(loop, exits.add(label));
    }
    return withPoints(pending, [target]);
  }

  /** With no lane active, the gang skips to the innermost pending point. */
  private skipToPending(pending: Pending<ReconvergencePoint>): void {
    if (pending.length > 0) this.reach(pending[pending.length - 1], pending);
  }

  private reach(point: ReconvergencePoint, pending: Pending<ReconvergencePoint>): void {
    point.pendingOnArrival = withPoints(point.pendingOnArrival, outside(point, pending));
  }

  /** Meets each parameter's shape with its argument's. `blended`: other lanes may have passed different arguments. */
  private pass(edge: Edge, blended: boolean): void {
    const isHeader = this.nesting.loops.loopHeadedBy(edge.to) !== undefined;
    edge.to.params.forEach((param, i) => {
      const old = this.known.get(param);
      const pattern = this.likelyPattern(edge.args[i]);
      this.likelyPatterns.set(param, either(this.likelyPatterns.get(param) ?? pattern, pattern));
      const incoming = blended ? VARYING : this.shapeOf(edge.args[i]);
      let shape = old ? this.shapes.meet(old, incoming) : incoming;
      if (old && sameShape(old, shape)) return;
      if (old && shape.kind === "affine" && this.iterations >= WIDEN_ALIGNMENT_AFTER) shape = { ...shape, zeroBits: 0 };
      this.known.set(param, shape);
      // Only a loop header has been visited already, and so needs another iteration.
      if (!old || !isHeader) return;
      this.changed = true;
      this.changedParams.push(param);
    });
  }
}
