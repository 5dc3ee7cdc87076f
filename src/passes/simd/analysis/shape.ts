// The lattice of the divergence analysis: a value's *shape* says how it differs between the work-items of a gang.
//
// A gang is a few hardware vectors. A *varying* value needs those vectors. An *affine* value does not: in each lane it
// is a scalar base plus an offset that is known at compile time. That covers values that are the same in every lane
// (uniform), that step from lane to lane (strided), and that change only from one row of a tile to the next, for which
// each vector may have its own base.

export interface Gang {
  /** The lanes in one hardware vector. */
  readonly lanes: number;
  readonly vectors: number;
}

export interface Affine {
  readonly kind: "affine";
  /** For each vector, the first vector that has the same base. */
  readonly bases: readonly number[];
  /** Each lane's offset from its base. Those of an `i32` wrap, those of an `i64` are small, and other types have only zeros. */
  readonly offsets: readonly number[];
  /** For an `i32`, how many low bits of every base are known to be zero. */
  readonly zeroBits: number;
}

export type Shape = Affine | { readonly kind: "varying" };

export const VARYING: Shape = { kind: "varying" };

export function trailingZeros(value: number): number {
  return value === 0 ? 32 : 31 - Math.clz32(value & -value);
}

/** Makes and compares the shapes of one gang. Its lists are interned, so `===` compares them. */
export class Shapes {
  readonly gang: Gang;
  readonly noOffsets: readonly number[];
  readonly oneBase: readonly number[];
  private readonly lists = new Map<string, readonly number[]>();

  constructor(gang: Gang) {
    this.gang = gang;
    this.noOffsets = this.intern(new Array<number>(gang.lanes * gang.vectors).fill(0));
    this.oneBase = this.intern(new Array<number>(gang.vectors).fill(0));
  }

  uniform(zeroBits = 0): Affine {
    return { kind: "affine", bases: this.oneBase, offsets: this.noOffsets, zeroBits };
  }

  affine(bases: readonly number[], offsets: readonly number[], zeroBits: number): Affine {
    return { kind: "affine", bases, offsets: this.intern(offsets), zeroBits: Math.max(0, Math.min(32, zeroBits)) };
  }

  isUniform(shape: Shape): boolean {
    return shape.kind === "affine" && shape.bases === this.oneBase && shape.offsets === this.noOffsets;
  }

  /** The step from each lane to the next, if it is the same throughout every vector. */
  stride(shape: Shape): number | undefined {
    if (shape.kind === "varying") return undefined;
    const { offsets } = shape;
    if (offsets === this.noOffsets) return 0;
    const step = (offsets[1] - offsets[0]) | 0;
    const regular = offsets.every((offset, i) => i % this.gang.lanes === 0 || ((offset - offsets[i - 1]) | 0) === step);
    return regular ? step : undefined;
  }

  /** The difference between the highest and the lowest lane of the first vector. */
  spread({ offsets }: Affine): number {
    if (offsets === this.noOffsets) return 0;
    const first = offsets.slice(0, this.gang.lanes);
    return Math.max(...first) - Math.min(...first);
  }

  /** Each lane's distance from the first of its vector, if those are the same in every vector. */
  laneOffsets(shape: Affine): readonly number[] | undefined {
    const { offsets } = this.rebased(shape);
    const { lanes } = this.gang;
    return offsets.every((offset, i) => offset === offsets[i % lanes]) ? offsets.slice(0, lanes) : undefined;
  }

  firstOffset(shape: Affine, vector: number): number {
    return shape.offsets[vector * this.gang.lanes];
  }

  /** The lowest and highest offset in the vectors that have the same base as `vector`. */
  offsetRange({ bases, offsets }: Affine, vector: number): { low: number; high: number } {
    const shared = offsets.filter((_, lane) => bases[Math.floor(lane / this.gang.lanes)] === bases[vector]);
    return { low: Math.min(...shared), high: Math.max(...shared) };
  }

  /** Two vectors share a base in the result only if they do in every one of `shapes`. */
  commonBases(shapes: readonly Affine[]): readonly number[] {
    if (shapes.every((shape) => shape.bases === this.oneBase)) return this.oneBase;
    const firstAlike = (vector: number): number =>
      this.oneBase.findIndex((_, other) => shapes.every(({ bases }) => bases[other] === bases[vector]));
    return this.intern(this.oneBase.map((_, vector) => firstAlike(vector)));
  }

  /** The same value, with each vector's first offset moved into its base. */
  rebased(shape: Affine): Affine {
    if (shape.offsets === this.noOffsets) return shape;
    const firsts = shape.bases.map((_, vector) => this.firstOffset(shape, vector));
    const bases = shape.bases.map((base, vector) =>
      shape.bases.findIndex((other, i) => other === base && firsts[i] === firsts[vector]),
    );
    const offsets = shape.offsets.map((offset, i) => (offset - firsts[Math.floor(i / this.gang.lanes)]) | 0);
    return this.affine(this.intern(bases), offsets, Math.min(shape.zeroBits, ...firsts.map(trailingZeros)));
  }

  /** The lattice's meet: the most precise shape that can hold a value of either. */
  meet(a: Shape, b: Shape): Shape {
    if (a.kind === "varying" || b.kind === "varying") return VARYING;
    const both = a.offsets === b.offsets ? [a, b] : [this.rebased(a), this.rebased(b)];
    if (both[0].offsets !== both[1].offsets) return VARYING;
    return { ...both[0], bases: this.commonBases(both), zeroBits: Math.min(both[0].zeroBits, both[1].zeroBits) };
  }

  private intern(list: readonly number[]): readonly number[] {
    const key = list.join();
    const known = this.lists.get(key);
    if (!known) this.lists.set(key, list);
    return known ?? list;
  }
}

/** Whether the offsets lie wholly in the zero bits of the base, so that adding one never carries. */
export function isCarryFree({ offsets, zeroBits }: Affine): boolean {
  const room = 2 ** Math.min(zeroBits, 31);
  return offsets.every((offset) => offset >= 0 && offset < room);
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a.kind === "varying" || b.kind === "varying") return a.kind === b.kind;
  return a.bases === b.bases && a.offsets === b.offsets && a.zeroBits === b.zeroBits;
}
