// The prover's transfer functions. A value's form equals it modulo 2^bits, so sums and products need no proof that they
// do not wrap. An operation that reads a value as signed or unsigned does, and else gets a new atom.

import type { Op } from "../../../ir/core/ops.ts";
import {
  type Atom,
  addScaled,
  atomForm,
  constantForm,
  constrain,
  type Facts,
  type Interval,
  interval,
  type LinearForm,
  rangeOf,
  someValueIn,
  splitOf,
} from "./linear-form.ts";

const ZERO = constantForm(0);

export function anyValue(bits: number): LinearForm {
  return someValueIn(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1);
}

export class Arithmetic {
  /** The atoms that stand for forms that may wrap, by width, which is negative for a signed reading. */
  private readonly wrapped = new Map<LinearForm, Map<number, LinearForm>>();

  /** A form that equals the value exactly. */
  exact(form: LinearForm, bits: number, isSigned: boolean, facts: Facts): LinearForm {
    const size = 2 ** bits;
    const least = isSigned ? -size / 2 : 0;
    const { low, high } = rangeOf(form, facts);
    if (low >= least && high < least + size) return form;
    const shift = Math.floor((low - least) / size) * size;
    const shifted = high - shift < least + size ? addScaled(form, constantForm(shift), -1) : undefined;
    if (shifted) return shifted;
    const signed = isSigned ? undefined : this.wrapped.get(form)?.get(-bits);
    if (signed && rangeOf(signed, facts).low >= 0) return signed;
    return this.atomFor(form, isSigned ? -bits : bits, least, least + size - 1);
  }

  /** Undefined for an operation that it knows nothing about. */
  apply(op: Op, a: LinearForm, b: LinearForm, bits: number, facts: Facts): LinearForm | undefined {
    const read = (form: LinearForm, isSigned: boolean): LinearForm => this.exact(form, bits, isSigned, facts);
    const count = b.terms.length === 0 ? ((b.constant % bits) + bits) % bits : undefined;
    switch (op) {
      case "add":
        return addScaled(a, b, 1);
      case "sub":
        return addScaled(a, b, -1);
      case "mul":
        if (a.terms.length === 0) return addScaled(ZERO, b, a.constant);
        return b.terms.length === 0 ? addScaled(ZERO, a, b.constant) : multiply(read(a, true), read(b, true), facts);
      case "shl":
        return count === undefined ? undefined : addScaled(ZERO, a, 2 ** count);
      case "lshr":
      case "ashr": {
        const divisor = count === undefined ? someValueIn(1, Infinity) : constantForm(2 ** count);
        return divide(read(a, op === "ashr"), divisor, false, facts);
      }
      case "udiv":
      case "sdiv":
      case "urem":
      case "srem":
        return divide(read(a, op[0] === "s"), read(b, op[0] === "s"), op.endsWith("rem"), facts);
      case "smin":
      case "smax":
      case "umin":
      case "umax":
        return extreme(read(a, op[0] === "s"), read(b, op[0] === "s"), op.endsWith("max"), facts);
      case "and":
      case "or":
      case "xor":
        return bitwise(op, read(a, true), read(b, true), facts);
      default:
        return undefined;
    }
  }

  /** The facts once `a - b` is known to be at most `gap`. Undefined if it cannot be. */
  assumeOrder(a: LinearForm, b: LinearForm, gap: number, bits: number, isSigned: boolean, facts: Facts) {
    const bound = this.exact(b, bits, isSigned, facts);
    // What is below a small unsigned number is not negative.
    const isSmall = !isSigned && rangeOf(bound, facts).high < 2 ** (bits - 1);
    const value = this.exact(a, bits, isSigned || isSmall, facts);
    const known = isSmall ? constrain(value, 0, Infinity, facts) : facts;
    const difference = addScaled(value, bound, -1);
    return known && difference ? constrain(difference, -Infinity, gap, known) : known;
  }

  assumeEquality(a: LinearForm, b: LinearForm, isEqual: boolean, bits: number, facts: Facts): Facts | undefined {
    const difference = addScaled(this.exact(a, bits, true, facts), this.exact(b, bits, true, facts), -1);
    if (!difference) return facts;
    if (isEqual) return constrain(difference, 0, 0, facts);
    const { low, high } = rangeOf(difference, facts);
    if (low === 0) return constrain(difference, 1, Infinity, facts);
    return high === 0 ? constrain(difference, -Infinity, -1, facts) : facts;
  }

  private atomFor(form: LinearForm, width: number, low: number, high: number): LinearForm {
    const atoms = this.wrapped.get(form) ?? new Map<number, LinearForm>();
    const atom = atoms.get(width) ?? someValueIn(low, high);
    this.wrapped.set(form, atoms.set(width, atom));
    return atom;
  }
}

function multiply(a: LinearForm, b: LinearForm, facts: Facts): LinearForm | undefined {
  const [x, y] = [rangeOf(a, facts), rangeOf(b, facts)];
  const corners = [x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high];
  return corners.every(Number.isFinite) ? someValueIn(Math.min(...corners), Math.max(...corners)) : undefined;
}

function divide(a: LinearForm, b: LinearForm, isRemainder: boolean, facts: Facts): LinearForm | undefined {
  const [x, y] = [rangeOf(a, facts), rangeOf(b, facts)];
  if (x.low < 0 || y.low < 1) return undefined;
  if (x.high < y.low) return isRemainder ? a : ZERO;
  if (y.low === y.high) {
    const id = idOf(a);
    if (id) {
      const split = splitOf(id, y.low);
      return atomForm(isRemainder ? split.remainder : split.quotient);
    }
    if (isRemainder && x.low === x.high) return constantForm(x.low % y.low);
  }
  if (isRemainder) return someValueIn(0, Math.min(x.high, y.high - 1));
  return someValueIn(Math.floor(x.low / y.high), Math.floor(x.high / y.low));
}

function extreme(a: LinearForm, b: LinearForm, isMax: boolean, facts: Facts): LinearForm {
  const [x, y] = [rangeOf(a, facts), rangeOf(b, facts)];
  if (x.high <= y.low) return isMax ? b : a;
  if (y.high <= x.low) return isMax ? a : b;
  const pick = isMax ? Math.max : Math.min;
  return someValueIn(pick(x.low, y.low), pick(x.high, y.high));
}

function bitwise(op: "and" | "or" | "xor", a: LinearForm, b: LinearForm, facts: Facts): LinearForm | undefined {
  if (a.terms.length === 0 && b.terms.length === 0) {
    const [x, y] = [BigInt(a.constant), BigInt(b.constant)];
    const result = Number(op === "and" ? x & y : op === "or" ? x | y : x ^ y);
    return someValueIn(result, result);
  }
  if (a.terms.length === 0) return bitwise(op, b, a, facts);
  const [x, y] = [rangeOf(a, facts), rangeOf(b, facts)];
  if (op === "and") return mask(a, x, y, facts);
  if (x.low < 0 || y.low < 0) return undefined;
  const shared = y.low === y.high ? bitField(a, y.low, facts) : undefined;
  const sum = shared && addScaled(a, b, 1);
  if (sum) return addScaled(sum, shared, op === "or" ? -1 : -2);
  const room = powerAbove(y.high);
  const hasRoom = a.constant % room === 0 && a.terms.every(({ factor }) => factor % room === 0);
  return hasRoom ? addScaled(a, b, 1) : someValueIn(0, Math.max(powerAbove(x.high), room) - 1);
}

/** A mask of low bits takes a remainder, and one of high bits takes it away. */
function mask(a: LinearForm, x: Interval, y: Interval, facts: Facts): LinearForm | undefined {
  const period = y.low < 0 ? -y.low : y.low + 1;
  if (x.low >= 0 && y.low === y.high && period === powerAbove(period - 1)) {
    const remainder = divide(a, constantForm(period), true, facts);
    if (y.low >= 0) return remainder;
    if (remainder?.terms[0]?.atom.partOf) return addScaled(a, remainder, -1);
  }
  if (x.low < 0 && y.low < 0) return undefined;
  const field = y.low === y.high ? bitField(a, y.low, facts) : undefined;
  return field ?? someValueIn(0, Math.min(x.low < 0 ? Infinity : x.high, y.low < 0 ? Infinity : y.high));
}

/** `id & ones`, for one run of ones, as a digit of the id. The partner in a butterfly network differs in such a digit. */
function bitField(id: LinearForm, ones: number, facts: Facts): LinearForm | undefined {
  const end = powerAbove(ones);
  const unit = end - ones;
  if (ones <= 0 || !idOf(id) || unit !== powerAbove(unit - 1)) return undefined;
  const upper = unit === 1 ? id : divide(id, constantForm(unit), false, facts);
  const digit = upper && divide(upper, constantForm(end / unit), true, facts);
  return digit && addScaled(ZERO, digit, unit);
}

/** The id, or the digit of one, that a form is. */
function idOf({ constant, terms }: LinearForm): Atom | undefined {
  return constant === 0 && terms.length === 1 && terms[0].factor === 1 && terms[0].atom.splits
    ? terms[0].atom
    : undefined;
}

function powerAbove(value: number): number {
  let power = 1;
  while (power <= value && power < Infinity) power *= 2;
  return power;
}

export function hull(ranges: readonly Interval[]): Interval {
  return ranges.reduce((a, b) => interval(Math.min(a.low, b.low), Math.max(a.high, b.high)));
}
