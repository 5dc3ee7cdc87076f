// The vectoriser's value map: what each scalar value has become, with conversions between its affine and vector forms.

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, isLiteral, TRUE, type Value } from "../../../ir/core/module.ts";
import type { Constant } from "../../../ir/core/ops.ts";
import { I1, I32, type Type, typeOf, withLanes } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import type { CpuTarget } from "../../../target/cpu.ts";
import type { Divergence } from "../analysis/divergence.ts";
import type { Affine, Gang, Shape, Shapes } from "../analysis/shape.ts";

/** One value for each vector of the gang: its scalar base if the shape is affine, else the vector itself. */
export type Parts = readonly Value[];

/** A value in all the lanes of the gang. */
export interface GangValue {
  readonly shape: Shape;
  readonly parts: Parts;
}

/** The active lanes of each vector, or undefined when all are active. At least one lane of the gang is always active. */
export type Mask = Parts | undefined;

/** The vectoriser's optimisations that `--disable-pass` can switch off. */
type Optimisation =
  | "group-accesses"
  | "whole-vectors"
  | "interleave-accesses"
  | "load-packed"
  | "load-windows"
  | "test-strides"
  | "combine-atomics"
  | "unmasked-copies"
  | "uniform-conditions";

export interface VectoriserOptions<Target = CpuTarget> {
  readonly target: Target;
  readonly disabled: ReadonlySet<string>;
}

export class GangValues<Target = CpuTarget> {
  readonly build: Builder;
  readonly divergence: Divergence;
  readonly shapes: Shapes;
  readonly gang: Gang;
  readonly target: Target;
  private readonly disabled: ReadonlySet<string>;
  private readonly parts = new Map<Value, Parts>();

  constructor(build: Builder, divergence: Divergence, { target, disabled }: VectoriserOptions<Target>) {
    this.target = target;
    this.disabled = disabled;
    this.build = build;
    this.divergence = divergence;
    this.shapes = divergence.shapes;
    this.gang = divergence.shapes.gang;
  }

  isEnabled(optimisation: Optimisation): boolean {
    return !this.disabled.has(optimisation);
  }

  shapeOf(value: Value): Shape {
    return this.divergence.shapeOf(value);
  }

  bind(value: Value, parts: Parts): void {
    this.parts.set(value, parts);
  }

  of(value: Value): GangValue {
    const parts = isLiteral(value)
      ? this.eachVector(() => value)
      : defined(this.parts.get(value), "a vectorised value");
    return { shape: this.shapeOf(value), parts };
  }

  eachVector<Part>(make: (vector: number) => Part): Part[] {
    return this.shapes.oneBase.map((_, vector) => make(vector));
  }

  /** Makes one part for each distinct base of a shape. */
  eachBase(shape: Pick<Affine, "bases">, make: (vector: number) => Value): Parts {
    const parts: Value[] = [];
    for (const [vector, base] of shape.bases.entries()) parts.push(base === vector ? make(vector) : parts[base]);
    return parts;
  }

  /** Makes one part for each distinct list of operands. The rows of a tile often have the same ones. */
  eachDistinct(operands: readonly Parts[], make: (args: Value[], vector: number) => Value): Parts {
    const parts: Value[] = [];
    for (let vector = 0; vector < this.gang.vectors; vector++) {
      const same = parts.findIndex((_, other) => operands.every((operand) => operand[other] === operand[vector]));
      const args = operands.map((operand) => operand[vector]);
      parts.push(same >= 0 ? parts[same] : make(args, vector));
    }
    return parts;
  }

  /** For each vector, the first in which the value has the same lanes. */
  firstEqualVectors({ shape, parts }: GangValue): number[] {
    const { lanes } = this.gang;
    const offsets = parts.map((_, k) =>
      shape.kind === "affine" ? shape.offsets.slice(k * lanes, (k + 1) * lanes).join() : "",
    );
    return parts.map((part, k) => parts.findIndex((other, i) => other === part && offsets[i] === offsets[k]));
  }

  vectorType(scalar: Type): Type {
    return withLanes(scalar, this.gang.lanes);
  }

  /** One lane as a scalar. */
  lane({ shape, parts }: GangValue, vector: number, lane: number): Value {
    const part = parts[vector];
    if (shape.kind === "varying") return this.build.extract(part, lane);
    return this.plus(part, shape.offsets[vector * this.gang.lanes + lane]);
  }

  vectors({ shape, parts }: GangValue): Parts {
    if (shape.kind === "varying") return parts;
    const splats = this.eachBase(shape, (vector) => this.splat(parts[vector]));
    if (shape.offsets === this.shapes.noOffsets) return splats;
    const { lanes } = this.gang;
    const made = new Map<string, Value>();
    return this.eachVector((vector) => {
      const offsets = shape.offsets.slice(vector * lanes, (vector + 1) * lanes);
      const key = `${shape.bases[vector]}:${offsets}`;
      const sum = made.get(key) ?? this.build.op("add", splats[vector], this.integers(offsets, parts[0].type));
      made.set(key, sum);
      return sum;
    });
  }

  /** The parts that a value has under a less precise shape. */
  reshaped(value: GangValue, target: Shape): Parts {
    const { shape, parts } = value;
    if (target.kind === "varying" || shape.kind === "varying") return this.vectors(value);
    const gap = (vector: number): number =>
      this.shapes.firstOffset(shape, vector) - this.shapes.firstOffset(target, vector);
    return this.eachBase(target, (vector) => this.plus(parts[vector], gap(vector)));
  }

  integers(lanes: readonly Constant[], type = I32): Value {
    if (lanes.every((lane) => lane === lanes[0])) return constant(this.vectorType(type), lanes[0]);
    return this.build.vector(lanes.map((lane) => constant(type, lane)));
  }

  plus(value: Value, addend: number): Value {
    return addend === 0 ? value : this.build.op("add", value, addend);
  }

  /** A mask as vectors, even if all lanes are active. */
  maskParts(mask: Mask): Parts {
    const all = constant(typeOf("i1", this.gang.lanes), 1);
    return mask ?? this.eachVector(() => all);
  }

  /** The conjunction of scalar conditions. */
  all(conditions: readonly Value[]): Value {
    return conditions.reduce((a, b) => this.build.op("and", a, b), TRUE);
  }

  /** Emits both sides of a branch on a scalar condition, and returns the results of the side that is taken. */
  branch(condition: Value, ifTrue: () => Parts, ifFalse: () => Parts): Parts {
    const { build } = this;
    const sides = [build.newBlock(), build.newBlock()];
    build.branch(condition, sides[0], sides[1]);
    const outcomes = [ifTrue, ifFalse].map((emit, i) => {
      build.block = sides[i];
      return { parts: emit(), end: build.block };
    });
    const after = build.newBlock(outcomes[0].parts.map((part) => part.type));
    for (const { parts, end } of outcomes) {
      build.block = end;
      build.jump(after, [...parts]);
    }
    build.block = after;
    return [...after.params];
  }

  anyLane(mask: Parts): Value {
    const merged = [...new Set(mask)].reduce((a, b) => this.build.op("or", a, b));
    return this.gang.lanes === 1 ? merged : this.build.emit("anyLane", I1, [merged], undefined);
  }

  allLanes(mask: Parts): Value {
    const merged = [...new Set(mask)].reduce((a, b) => this.build.op("and", a, b));
    return this.gang.lanes === 1 ? merged : this.build.emit("allLanes", I1, [merged], undefined);
  }

  splat(scalar: Value): Value {
    const { build, gang } = this;
    const type = this.vectorType(scalar.type);
    if (scalar.op === "const" || (type.bits !== 8 && type.bits !== 16)) return build.splat(scalar, gang.lanes);
    // Machine form has no `splat` of a small integer.
    return build.convert("trunc", build.splat(build.convert("zext", scalar, I32), gang.lanes), type);
  }
}
