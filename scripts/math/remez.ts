// Finds the polynomial, or ratio of polynomials, with the least worst-case weighted error, by Remez's
// exchange on a fixed grid.
//
// With n unknown coefficients, the best fit is the one whose error reaches its worst size at n + 1
// points with alternating signs. Each round solves for the fit whose error alternates evenly on the
// current points, then moves the points to where that fit's error peaks.

import { type Real, real } from "./real.ts";

export interface Problem {
  readonly from: number;
  readonly to: number;
  /** For a long interval from 0: the scale on which the function changes, where points are densest. */
  readonly knee?: number;
  target(x: Real): Real;
  /** What an error of 1 in the fit costs at x, given the target there. Relative error, if absent. */
  weight?(x: number, target: number): number;
}

/** A polynomial's, or those of a numerator and a denominator. */
export type Degree = number | readonly [number, number];

export interface Fit {
  /** Coefficients, from the constant one up. The denominator's first is 1. */
  readonly numerator: readonly Real[];
  readonly denominator: readonly Real[];
  readonly worstError: number;
}

interface Point {
  readonly x: Real;
  readonly target: Real;
  readonly weight: number;
}

const POINTS_PER_PEAK = 16;
const MAX_ROUNDS = 40;

export function fit(problem: Problem, degree: Degree): Fit {
  const [above, below] = typeof degree === "number" ? [degree, 0] : degree;
  const peakCount = above + below + 2;
  const grid = makeGrid(problem, peakCount * POINTS_PER_PEAK);
  let peaks = Array.from({ length: peakCount }, (_, index) => index * POINTS_PER_PEAK + POINTS_PER_PEAK / 2);
  let denominator = [real(1)];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const points = peaks.map((index) => grid[index]);
    const unknowns = solve(points.map((point, index) => equation(point, (-1) ** index, above, below, denominator)));
    const numerator = unknowns.slice(0, above + 1);
    denominator = [real(1), ...unknowns.slice(above + 1, -1)];
    const errors = grid.map(({ x, target, weight }) => {
      return evaluate(numerator, x).over(evaluate(denominator, x)).minus(target).toNumber() * weight;
    });
    peaks = alternatingPeaks(errors, peakCount);
    const heights = peaks.map((index) => Math.abs(errors[index]));
    const worstError = Math.max(...heights);
    if (worstError < 1.01 * Math.min(...heights)) return { numerator, denominator, worstError };
  }
  throw new Error(`a fit of degree ${degree} did not settle`);
}

/** Points that crowd towards the ends, as the peaks do. Only exactly rounded operations place them. */
function makeGrid({ from, to, knee, target, weight }: Problem, count: number): Point[] {
  return Array.from({ length: count }, (_, index) => {
    const even = (index + 0.5) / count;
    const share = even * even * (3 - 2 * even);
    const x = knee === undefined ? from + (to - from) * share : (knee * share * to) / (knee + to - share * to);
    const value = target(real(x));
    return { x: real(x), target: value, weight: Math.abs(weight?.(x, value.toNumber()) ?? 1 / value.toNumber()) };
  });
}

/**
 * P(x) - target * Q(x) = sign * error * Q(x) / weight, as a row of a linear system in the coefficients
 * and the error. The last round's Q stands in on the right, which would otherwise not be linear.
 */
function equation({ x, target, weight }: Point, sign: number, above: number, below: number, lastQ: Real[]): Real[] {
  const powers = [real(1)];
  while (powers.length <= Math.max(above, below)) powers.push(powers[powers.length - 1].times(x));
  return [
    ...powers.slice(0, above + 1),
    ...powers.slice(1, below + 1).map((power) => power.times(target).negated()),
    evaluate(lastQ, x).times(sign / weight),
    target,
  ];
}

/** Gauss-Jordan elimination. Each row ends in its right-hand side. */
function solve(rows: Real[][]): Real[] {
  for (let column = 0; column < rows.length; column++) {
    const candidates = rows.splice(column).sort((a, b) => Math.sign(b[column].magnitude - a[column].magnitude));
    rows.push(...candidates);
    const pivot = rows[column].map((entry) => entry.over(candidates[0][column]));
    for (const [index, row] of rows.entries()) {
      rows[index] = index === column ? pivot : row.map((entry, at) => entry.minus(pivot[at].times(row[column])));
    }
  }
  return rows.map((row) => row[rows.length]);
}

function evaluate(coefficients: readonly Real[], x: Real): Real {
  return coefficients.reduceRight((sum, coefficient) => sum.times(x).plus(coefficient));
}

/** The highest point of each run of one sign, less the lower ones at the ends if there are too many. */
function alternatingPeaks(errors: readonly number[], count: number): number[] {
  const height = (index: number): number => Math.abs(errors[index]);
  const peaks = [0];
  for (const [index, error] of errors.entries()) {
    const last = peaks[peaks.length - 1];
    if (error < 0 !== errors[last] < 0) peaks.push(index);
    else if (height(index) > height(last)) peaks[peaks.length - 1] = index;
  }
  if (peaks.length < count) throw new Error("the error of a fit does not alternate");
  while (peaks.length > count) {
    if (height(peaks[0]) < height(peaks[peaks.length - 1])) peaks.shift();
    else peaks.pop();
  }
  return peaks;
}
