// Reads and formats the numbers of an output.

import type { Output } from "../../protocol.ts";

export interface ValueRange {
  readonly min: number | bigint;
  readonly max: number | bigint;
  /** Maps the range to 0 to 1. */
  scale(value: number): number;
}

export function lengthOf({ values, stride }: Output): number {
  return values.length / stride;
}

/** The shortest text that gives the value back. */
export function format(value: number | bigint, { values }: Output): string {
  if (typeof value === "number" && values instanceof Float32Array) {
    for (let digits = 1; digits <= 9; digits++) {
      const rounded = Number(value.toPrecision(digits));
      if (Math.fround(rounded) === value) return String(rounded);
    }
  }
  return String(value);
}

/** Of the finite values in the first `lanes` components, if there are any; and a count of the other values. */
export function rangeOf({ values, stride }: Output, lanes: number): { range?: ValueRange; notFinite: number } {
  let min: number | bigint = Number.POSITIVE_INFINITY;
  let max: number | bigint = Number.NEGATIVE_INFINITY;
  let notFinite = 0;
  for (let start = 0; start < values.length; start += stride) {
    for (let index = start; index < start + lanes; index++) {
      const value = values[index];
      if (!Number.isFinite(Number(value))) notFinite++;
      else [min, max] = [value < min ? value : min, value > max ? value : max];
    }
  }
  if (min > max) return { notFinite };
  // Halved, since the difference of two doubles may overflow.
  const [low, span] = [Number(min) / 2, Number(max) / 2 - Number(min) / 2];
  return { range: { min, max, scale: (value) => (span > 0 ? (value / 2 - low) / span : 0.5) }, notFinite };
}

export function describeNotFinite(count: number): string {
  return `${count} ${count === 1 ? "value is" : "values are"} NaN or infinite`;
}
