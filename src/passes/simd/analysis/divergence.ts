// Uniformity analysis: the shape of every value, and where a gang's lanes part and meet.
//
// The two depend on each other. A branch on a value that is not uniform parks lanes, and a block
// that lanes reach at different times has varying parameters. So the function is walked, as
// emission will walk it, from the most hopeful guess until nothing changes.
//
// A shape speaks only of the lanes that are active. The counter of a loop that lanes leave one by
// one is uniform inside it, and varies only in the parameter that carries it out.

import { dependentsOf } from "../../../ir/analysis/dependents.ts";
import type { Loop } from "../../../ir/analysis/loops.ts";
import type { Nesting } from "../../../ir/analysis/structure.ts";
import { type Block, type Edge, type Func, isLiteral, type Value } from "../../../ir/core/module.ts";
import { I32, I64 } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import { guessStride, inferShape, literalShape } from "./infer-shape.ts";
import { Agenda, mustWait, outside, type Parked, withStops } from "./reconvergence.ts";
import { type Shape, type Shapes, sameShape, VARYING } from "./shape.ts";

interface Stop {
  readonly depth: number;
  onArrival: Parked<Stop>;
}

/** After this many walks, an alignment that is still shrinking is given up rather than followed bit by bit. */
const PATIENT_WALKS = 3;
/** A loop that hands values down a line of variables takes a walk for each. Past this, the whole line varies. */
const EXACT_WALKS = 16;
/** The line may also run through branches. Past this, all that any loop carries varies. */
const HOPEFUL_WALKS = 32;

export class Divergence {
  readonly shapes: Shapes;
  readonly nesting: Nesting;
  private readonly known = new Map<Value, Shape>();
  private readonly guesses = new Map<Value, number | undefined>();
  private readonly masked = new Set<Block>();
  private readonly onBases = new Set<Value>();
  /** For each loop, the labels outside it where its lanes get parked; undefined stands for the return. */
  private readonly parkedExits = new Map<Loop, Set<Block | undefined>>();
  /** By the block that edges name: a follower, or a header for the end of its loop's body. */
  private readonly stops = new Map<Block | undefined, Stop>();
  private readonly agenda = new Agenda();
  /** The parameters of loops whose shapes changed in this walk. */
  private unsettled: Value[] = [];
  private walks = 0;
  private changed = true;

  /** Needs closed loops. */
  constructor(fn: Func, paramShapes: readonly Shape[], nesting: Nesting, shapes: Shapes) {
    this.nesting = nesting;
    this.shapes = shapes;
    const entry = fn.blocks[0];
    for (let i = 0; i < entry.params.length; i++) this.known.set(entry.params[i], paramShapes[i]);
    for (; this.changed; this.walks++) {
      this.changed = false;
      this.stops.set(undefined, { depth: 0, onArrival: [] });
      this.walk(entry, 1, []);
      this.agenda.run();
      if (this.changed && this.walks >= EXACT_WALKS) this.stopHoping(fn);
      this.unsettled = [];
    }
  }

  shapeOf(value: Value): Shape {
    return isLiteral(value) ? literalShape(value, this.shapes) : defined(this.known.get(value), "a shape");
  }

  /** The step from lane to lane that a value has, or if it is varying, probably has. */
  likelyStride(value: Value): number | undefined {
    const shape = this.shapeOf(value);
    return shape.kind === "varying" ? this.guesses.get(value) : this.shapes.stride(shape);
  }

  /** Whether lanes that have not yet returned may be elsewhere while a block runs. */
  mayBeMasked(block: Block): boolean {
    return this.masked.has(block);
  }

  /** See `Inference.on`. */
  appliesToBases(inst: Value): boolean {
    return this.onBases.has(inst);
  }

  /** Where lanes wait while others go round the loop again. None means that they all leave together. */
  exitsWithParkedLanes(loop: Loop): (Block | undefined)[] {
    return [...(this.parkedExits.get(loop) ?? [])];
  }

  private stopHoping(fn: Func): void {
    const doomed = this.walks < HOPEFUL_WALKS ? dependentsOf(fn, this.unsettled) : undefined;
    for (const { header } of this.nesting.loops.loops) {
      for (const param of header.params) if (!doomed || doomed.has(param)) this.known.set(param, VARYING);
    }
  }

  private walk(block: Block, depth: number, parked: Parked<Stop>): void {
    const loop = this.nesting.loops.loopHeadedBy(block);
    if (!loop) {
      this.walkBody(block, depth, parked);
      return;
    }
    const inner = this.openStops(this.nesting.mergeNodesAfterLoop(block), depth);
    this.stops.set(block, { depth: inner, onArrival: [] });
    const exits = this.exitsWithParkedLanes(loop).map((label) => defined(this.stops.get(label)));
    const inside = withStops(parked, exits);
    this.moveOn(inside);
    this.walkBody(block, inner + 1, inside);
  }

  /** Plans the followers, and gives the depth inside them. */
  private openStops(followers: readonly Block[], depth: number): number {
    const visits = followers.map((label, i) => {
      const stop: Stop = { depth: depth + followers.length - 1 - i, onArrival: [] };
      this.stops.set(label, stop);
      return () => {
        this.moveOn(stop.onArrival);
        this.walk(label, stop.depth, stop.onArrival);
      };
    });
    this.agenda.next(visits);
    return depth + followers.length;
  }

  private walkBody(block: Block, outerDepth: number, parked: Parked<Stop>): void {
    const depth = this.openStops(this.nesting.mergeNodes(block), outerDepth);
    if (parked.some((stop) => stop.depth > 0)) this.masked.add(block);
    for (const inst of block.insts) {
      const operands = inst.args.map((arg) => this.shapeOf(arg));
      const { shape, on } = inferShape(inst, operands, this.shapes);
      this.known.set(inst, shape);
      if (shape.kind === "varying" && (inst.type === I32 || inst.type === I64)) {
        const strides = inst.args.map((arg) => this.likelyStride(arg));
        this.guesses.set(inst, guessStride(inst, strides));
      }
      if (on === "bases") this.onBases.add(inst);
      else this.onBases.delete(inst);
    }
    const { kind, args, edges } = block.terminator;
    if (kind === "return") this.leave(block, undefined, parked);
    else if (args.length > 0 && !this.shapes.isUniform(this.shapeOf(args[0]))) this.split(block, depth, parked);
    else this.agenda.next(edges.map((edge) => () => this.follow(block, edge, depth, parked)));
  }

  private follow(from: Block, edge: Edge, depth: number, parked: Parked<Stop>): void {
    if (this.nesting.route(from, edge.to) === "inline") {
      this.pass(edge, false);
      this.walk(edge.to, depth, parked);
    } else {
      this.leave(from, edge, parked);
    }
  }

  private leave(from: Block, edge: Edge | undefined, parked: Parked<Stop>): void {
    const target = defined(this.stops.get(edge?.to));
    if (mustWait(target, parked)) {
      this.moveOn(this.park(from, edge, parked));
      return;
    }
    if (edge) this.pass(edge, parked.includes(target));
    this.reach(target, parked);
  }

  /** A branch on which lanes may disagree: those that only break out are parked, and each other side runs in turn. */
  private split(from: Block, depth: number, before: Parked<Stop>): void {
    let parked = before;
    const sides: Edge[] = [];
    for (const edge of from.terminator.edges) {
      if (this.nesting.route(from, edge.to) === "inline") sides.push(edge);
      else parked = this.park(from, edge, parked);
    }
    if (sides.length === 0) this.moveOn(parked);
    const starts = sides.map((_, i): Stop => ({ depth, onArrival: i === 0 ? parked : [] }));
    this.agenda.next(
      sides.map((edge, i) => () => {
        const waiting = withStops(starts[i].onArrival, starts.slice(i + 1, i + 2));
        this.moveOn(waiting);
        this.follow(from, edge, depth + 1, waiting);
      }),
    );
  }

  private park(from: Block, edge: Edge | undefined, parked: Parked<Stop>): Parked<Stop> {
    const label = edge?.to;
    const target = defined(this.stops.get(label));
    if (edge) this.pass(edge, parked.includes(target));
    const { loops } = this.nesting;
    for (let loop = loops.loopOf(from); loop && !(label && loops.contains(loop, label)); loop = loop.parent) {
      const exits = this.parkedExits.get(loop) ?? new Set();
      if (!exits.has(label)) this.changed = true;
      this.parkedExits.set(loop, exits.add(label));
    }
    return withStops(parked, [target]);
  }

  /** With no lane active, the gang goes to the nearest stop that may have some. */
  private moveOn(parked: Parked<Stop>): void {
    if (parked.length > 0) this.reach(parked[parked.length - 1], parked);
  }

  private reach(stop: Stop, parked: Parked<Stop>): void {
    stop.onArrival = withStops(stop.onArrival, outside(stop, parked));
  }

  /** `blended` says that other lanes may already have passed their own arguments. */
  private pass(edge: Edge, blended: boolean): void {
    const isHeader = this.nesting.loops.loopHeadedBy(edge.to) !== undefined;
    edge.to.params.forEach((param, i) => {
      const old = this.known.get(param);
      // A parameter's guess stands only while every argument agrees with it.
      const guess = this.likelyStride(edge.args[i]);
      this.guesses.set(param, !old || this.guesses.get(param) === guess ? guess : undefined);
      const incoming = blended ? VARYING : this.shapeOf(edge.args[i]);
      let shape = old ? this.shapes.meet(old, incoming) : incoming;
      if (old && sameShape(old, shape)) return;
      if (old && shape.kind === "affine" && this.walks >= PATIENT_WALKS) shape = { ...shape, zeroBits: 0 };
      this.known.set(param, shape);
      // Any other block has yet to be walked, and will see the new shape then.
      if (!old || !isHeader) return;
      this.changed = true;
      this.unsettled.push(param);
    });
  }
}
