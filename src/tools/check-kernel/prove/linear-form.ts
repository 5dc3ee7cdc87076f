// The prover's abstract domain: linear forms over atoms, with intervals from the conditions that guard the code.
//
// Numbers are exact up to 2^52. A bound past that becomes infinite, and an operation whose coefficients would pass it
// has no form.

const MAX_EXACT = 2 ** 52;
/** Only so many of the innermost facts are used, which keeps long chains of branches linear. */
const MAX_FACTS = 48;

export interface Interval {
  readonly low: number;
  readonly high: number;
}

/** An integer that is not a linear function of others. */
export interface Atom extends Interval {
  /** Set on a work-item's id in one dimension, and on the quotients and remainders that are taken from it. */
  readonly splits?: Split[];
  readonly partOf?: Split;
}

/** `whole = divisor * quotient + remainder`. A global id is split like this into a group's id and a local id. */
export class Split {
  readonly whole: Atom;
  readonly divisor: number;
  readonly quotient: Atom;
  readonly remainder: Atom;

  constructor(whole: Atom, divisor: number) {
    this.whole = whole;
    this.divisor = divisor;
    this.quotient = { low: 0, high: Math.floor(whole.high / divisor), splits: [], partOf: this };
    this.remainder = { low: 0, high: Math.min(whole.high, divisor - 1), splits: [], partOf: this };
  }
}

export interface Term {
  readonly atom: Atom;
  readonly factor: number;
}

export interface LinearForm {
  readonly constant: number;
  /** No atom occurs twice, and no factor is 0. */
  readonly terms: readonly Term[];
}

/** What holds at a place in the code, innermost first: the sum of `terms` lies in the interval. */
export interface Facts extends Interval {
  readonly terms: readonly Term[];
  readonly outer: Facts | undefined;
}

const NO_TERMS: readonly Term[] = [];
export const NO_FACTS: Facts = { terms: NO_TERMS, low: 0, high: 0, outer: undefined };

export function interval(low: number, high: number): Interval {
  return { low: Math.abs(low) <= MAX_EXACT ? low : -Infinity, high: Math.abs(high) <= MAX_EXACT ? high : Infinity };
}

export function constantForm(constant: number): LinearForm {
  return { constant, terms: NO_TERMS };
}

export function atomForm(atom: Atom): LinearForm {
  return { constant: 0, terms: [{ atom, factor: 1 }] };
}

/** A new atom, unless the interval has only one value. */
export function someValueIn(low: number, high: number): LinearForm {
  const range = interval(low, high);
  return range.low === range.high ? constantForm(low) : atomForm(range);
}

export function splitOf(whole: Atom, divisor: number): Split {
  let split = whole.splits?.find((each) => each.divisor === divisor);
  if (!split) {
    split = new Split(whole, divisor);
    whole.splits?.push(split);
  }
  return split;
}

export function factorOf(terms: readonly Term[], atom: Atom): number {
  for (let i = 0; i < terms.length; i++) if (terms[i].atom === atom) return terms[i].factor;
  return 0;
}

/** `a + factor * b`. A quotient and a remainder that make up a whole are joined again. */
export function addScaled(a: LinearForm, b: LinearForm, factor: number): LinearForm | undefined {
  const constant = a.constant + factor * b.constant;
  if (!isExact(factor * b.constant) || !isExact(constant)) return undefined;
  const terms = factor === 0 || b.terms.length === 0 ? a.terms : joinSplits(addTerms(a.terms, b.terms, factor));
  return terms.every((term) => isExact(term.factor)) ? { constant, terms } : undefined;
}

function addTerms(a: readonly Term[], b: readonly Term[], factor: number): Term[] {
  const terms: Term[] = [];
  for (const { atom, factor: own } of a) {
    const sum = own + product(factor, factorOf(b, atom));
    if (sum !== 0) terms.push({ atom, factor: sum });
  }
  for (const term of b) {
    if (factorOf(a, term.atom) === 0) terms.push({ atom: term.atom, factor: product(factor, term.factor) });
  }
  return terms;
}

function joinSplits(terms: Term[]): Term[] {
  for (const { atom, factor } of terms) {
    const split = atom.partOf;
    if (split?.remainder !== atom || factorOf(terms, split.quotient) !== factor * split.divisor) continue;
    const rest = terms.filter((term) => term.atom.partOf !== split);
    return joinSplits(addTerms(rest, [{ atom: split.whole, factor }], 1));
  }
  return terms;
}

export function rangeOf({ constant, terms }: LinearForm, facts: Facts): Interval {
  let { low, high } = sumOfRanges(terms, facts);
  const digits = inDigits(terms);
  if (digits !== terms) {
    const bound = sumOfRanges(digits, facts);
    low = Math.max(low, bound.low);
    high = Math.min(high, bound.high);
  }
  for (let fact = facts, depth = 0; fact.outer && terms.length > 0 && depth < MAX_FACTS; fact = fact.outer, depth++) {
    if (fact.terms.length < 2) continue;
    let tried = 0;
    for (const term of fact.terms) {
      const multiple = factorOf(terms, term.atom) / term.factor;
      if (multiple === 0 || multiple === tried || !Number.isInteger(multiple)) continue;
      tried = multiple;
      const bound = addIntervals(sumOfRanges(addTerms(terms, fact.terms, -multiple), facts), fact, multiple);
      low = Math.max(low, bound.low);
      high = Math.min(high, bound.high);
    }
  }
  return interval(low + constant, high + constant);
}

/** Where a whole occurs beside one of its own digits, writes it in those digits. */
function inDigits(terms: readonly Term[]): readonly Term[] {
  for (const { atom } of terms) {
    for (let split = atom.partOf; split; split = split.whole.partOf) {
      if (factorOf(terms, split.whole) !== 0) return inDigits(expand(terms, split));
    }
  }
  return terms;
}

/** Replaces a split's whole by its quotient and its remainder. */
export function expand(terms: readonly Term[], { whole, divisor, quotient, remainder }: Split): readonly Term[] {
  const factor = factorOf(terms, whole);
  const zero = [
    { atom: whole, factor: -1 },
    { atom: quotient, factor: divisor },
    { atom: remainder, factor: 1 },
  ];
  return factor === 0 ? terms : addTerms(terms, zero, factor);
}

export function rangeOfAtom(atom: Atom, facts: Facts): Interval {
  let { low, high } = atom;
  const split = atom.partOf;
  if (split) {
    const whole = rangeOfAtom(split.whole, facts);
    const [first, last] = [Math.floor(whole.low / split.divisor), Math.floor(whole.high / split.divisor)];
    if (atom === split.quotient) [low, high] = [first, last];
    else if (first === last) [low, high] = [whole.low % split.divisor, whole.high % split.divisor];
  }
  for (let fact = facts, depth = 0; fact.outer && depth < MAX_FACTS; fact = fact.outer, depth++) {
    if (fact.terms.length > 1 || fact.terms[0].atom !== atom) continue;
    const { factor } = fact.terms[0];
    low = Math.max(low, Math.ceil((factor > 0 ? fact.low : fact.high) / factor));
    high = Math.min(high, Math.floor((factor > 0 ? fact.high : fact.low) / factor));
  }
  return { low, high };
}

/** The facts once a form is known to lie in an interval. Undefined if it cannot. */
export function constrain(form: LinearForm, low: number, high: number, facts: Facts): Facts | undefined {
  const known = rangeOf(form, facts);
  if (Math.max(known.low, low) > Math.min(known.high, high)) return undefined;
  if (low <= known.low && known.high <= high) return facts;
  const bounds = interval(low - form.constant, high - form.constant);
  return { terms: form.terms, low: bounds.low, high: bounds.high, outer: facts };
}

/** `a + factor * b`. */
export function addIntervals(a: Interval, b: Interval, factor: number): Interval {
  const scaled = factor > 0 ? interval(factor * b.low, factor * b.high) : interval(factor * b.high, factor * b.low);
  return interval(a.low + scaled.low, a.high + scaled.high);
}

function sumOfRanges(terms: readonly Term[], facts: Facts): Interval {
  let sum: Interval = NO_FACTS;
  for (const { atom, factor } of terms) sum = addIntervals(sum, rangeOfAtom(atom, facts), factor);
  return sum;
}

/** NaN if it is not exact, so that no sum with it can seem to be. */
function product(a: number, b: number): number {
  return isExact(a * b) ? a * b : Number.NaN;
}

function isExact(value: number): boolean {
  return Math.abs(value) <= MAX_EXACT;
}
