// The dependence test: can two different work-items touch the same byte through two accesses?
//
// The difference of the two offsets is a linear form over bounded variables, among them the differences of the two
// work-items' ids. Branch and bound, from the largest factor down, looks for a solution in which some id differs. An
// index that is a mixed-radix number, as most are, leaves one or two candidates for each digit.

import {
  type Atom,
  addIntervals,
  expand,
  type Facts,
  factorOf,
  type Interval,
  type LinearForm,
  rangeOfAtom,
  type Split,
  type Term,
} from "./linear-form.ts";

/** A search that takes more steps counts as having found a solution. */
const MAX_STEPS = 256;
const NOTHING: Interval = { low: 0, high: 0 };

export interface Reference {
  readonly offset: LinearForm;
  readonly sizeBytes: number;
  readonly facts: Facts;
}

interface Unknown extends Interval {
  /** Not negative. */
  readonly factor: number;
  /** Whether the work-items differ unless it is 0. */
  readonly isId: boolean;
}

/** `distanceBytes` is from the start of `a`'s object to that of `b`'s. */
export function mayOverlap(
  a: Reference,
  b: Reference,
  distanceBytes: number,
  ids: readonly Split[],
  isInOneGroup: boolean,
): boolean {
  const equation = new Equation(a, b, distanceBytes);
  for (const split of ids) {
    if (isInOneGroup) {
      equation.expand(split);
      equation.addId(split.quotient, true);
      equation.addDigits(split.remainder);
    } else equation.addDigits(split.whole);
  }
  return equation.isSolvable();
}

class Equation {
  private readonly a: Reference;
  private readonly b: Reference;
  /** The terms of each side that are not unknowns yet. */
  private left: readonly Term[];
  private right: readonly Term[];
  private readonly unknowns: Unknown[] = [];
  /** Where the sum of the unknowns must lie. */
  private target: Interval;
  /** Whether the work-items may differ in a way that no unknown shows. */
  private mayDiffer = false;
  private steps = 0;

  constructor(a: Reference, b: Reference, distanceBytes: number) {
    this.a = a;
    this.b = b;
    this.left = a.offset.terms;
    this.right = b.offset.terms;
    const gap = b.offset.constant - a.offset.constant;
    this.target = addIntervals(
      { low: distanceBytes - a.sizeBytes + 1, high: distanceBytes + b.sizeBytes - 1 },
      { low: gap, high: gap },
      1,
    );
  }

  /** Adds an id, as the finest digits that either offset takes from it. */
  addDigits(id: Atom): void {
    const split = id.splits?.find((each) => [...this.left, ...this.right].some(({ atom }) => isWithin(atom, each)));
    if (!split) {
      this.addId(id, false);
      return;
    }
    this.expand(split);
    this.addDigits(split.quotient);
    this.addDigits(split.remainder);
  }

  expand(split: Split): void {
    this.left = expand(this.left, split);
    this.right = expand(this.right, split);
  }

  addId(id: Atom, isEqual: boolean): void {
    const [x, y] = [rangeOfAtom(id, this.a.facts), rangeOfAtom(id, this.b.facts)];
    const [left, right] = [factorOf(this.left, id), factorOf(this.right, id)];
    // On a side where the id has only one value, it can be given the other side's factor.
    if (left !== right && x.low !== x.high && y.low !== y.high) {
      this.mayDiffer ||= !isEqual;
      return;
    }
    const factor = y.low === y.high ? left : right;
    if (left !== right) this.target = addIntervals(this.target, y.low === y.high ? y : x, right - left);
    this.left = this.left.filter(({ atom }) => atom !== id);
    this.right = this.right.filter(({ atom }) => atom !== id);
    if (!isEqual) this.add(factor, addIntervals(x, y, -1), true);
  }

  isSolvable(): boolean {
    for (const { atom, factor } of this.left) this.add(factor, rangeOfAtom(atom, this.a.facts), false);
    for (const { atom, factor } of this.right) this.add(-factor, rangeOfAtom(atom, this.b.facts), false);
    const unknowns = this.unknowns.sort((p, q) => q.factor - p.factor);
    const reaches = [NOTHING];
    for (const each of unknowns.toReversed()) reaches.unshift(addIntervals(reaches[0], each, each.factor));
    const bounds = addIntervals(this.target, reaches[0], -1);
    if (!Number.isFinite(bounds.low) || !Number.isFinite(bounds.high)) return true;
    return this.search(0, this.target.low, this.target.high, this.mayDiffer, reaches);
  }

  private add(factor: number, range: Interval, isId: boolean): void {
    if (factor === 0) {
      this.mayDiffer ||= range.low !== 0 || range.high !== 0;
      return;
    }
    const size = Math.abs(factor);
    const index = isId ? -1 : this.unknowns.findIndex((each) => !each.isId && each.factor === size);
    const [earlier = NOTHING] = index < 0 ? [] : this.unknowns.splice(index, 1);
    const { low, high } = addIntervals(earlier, range, Math.sign(factor));
    this.unknowns.push({ factor: size, low, high, isId });
  }

  /** `reaches[i]` bounds the sum of the unknowns from `i` on. */
  private search(index: number, low: number, high: number, differs: boolean, reaches: readonly Interval[]): boolean {
    if (index === this.unknowns.length) return differs && low <= 0 && high >= 0;
    const { factor, isId, low: least, high: most } = this.unknowns[index];
    const rest = reaches[index + 1];
    const last = Math.min(most, Math.floor((high - rest.low) / factor));
    for (let value = Math.max(least, Math.ceil((low - rest.high) / factor)); value <= last; value++) {
      if (++this.steps > MAX_STEPS) return true;
      const part = factor * value;
      if (this.search(index + 1, low - part, high - part, differs || (isId && value !== 0), reaches)) return true;
    }
    return false;
  }
}

function isWithin(atom: Atom, split: Split): boolean {
  for (let part = atom.partOf; part; part = part.whole.partOf) if (part === split) return true;
  return false;
}
