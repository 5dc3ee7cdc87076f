// Puts a varying 64-bit address in the form that gathers and scatters take: a scalar base for each vector, plus a
// scaled index in each lane. The indices are 32 bits wide wherever that reaches every valid address exactly, and sends
// no index that is far out of range back into its buffer. Otherwise they are 64 bits wide.

import { constant, type Value } from "../../../ir/core/module.ts";
import { I32, I64, type Type } from "../../../ir/core/types.ts";
import { expandAddress } from "../../lower/address-terms.ts";
import { isIndexExtension } from "../../scalar/fold/patterns.ts";
import type { Ranges } from "../../scalar/fold/ranges.ts";
import { VARYING } from "../analysis/shape.ts";
import type { GangValue, GangValues, Parts } from "./gang-values.ts";

export interface IndexedAddress {
  readonly bases: Parts;
  readonly indices: GangValue;
  readonly scaleBytes: number;
}

/** A varying value, and what it is multiplied by in the index. */
type IndexTerm = readonly [value: Value, factor: bigint];

const SIGN_BIT = 2 ** 31;

export function indexAddress(address: Value, values: GangValues, ranges: Ranges): IndexedAddress {
  const { build, gang } = values;
  const { terms, offsetBytes } = expandAddress(address, (value) => values.shapeOf(value).kind === "affine");
  const start = constant(I64, offsetBytes);
  let bases: Parts = values.eachVector(() => start);
  /** What the affine terms add in each lane of the gang, beyond their value in the first lane of its vector. */
  let laneBytes = values.shapes.noOffsets.map(BigInt);
  const varying: IndexTerm[] = [];
  for (const [term, coefficient] of terms) {
    const widened = values.of(term);
    if (widened.shape.kind === "varying") {
      varying.push([term, coefficient]);
      continue;
    }
    const { offsets, bases: shared } = values.shapes.rebased(widened.shape);
    const firsts = values.eachBase({ bases: shared }, (k) => build.op("mul", values.lane(widened, k, 0), coefficient));
    bases = values.eachDistinct([bases, firsts], ([base, first]) => build.op("add", first, base));
    laneBytes = laneBytes.map((bytes, lane) => bytes + coefficient * BigInt(offsets[lane]));
  }

  const multiples = [...laneBytes, ...varying.map(([, coefficient]) => coefficient)];
  const scale = [8n, 4n, 2n].find((candidate) => multiples.every((bytes) => bytes % candidate === 0n)) ?? 1n;
  const scaleBytes = Number(scale);
  const indexTerms = varying.map(([term, coefficient]): IndexTerm => [term, coefficient / scale]);
  const laneIndices = laneBytes.map((bytes) => bytes / scale);
  const hasLaneIndices = laneIndices.some((index) => index !== 0n);

  const sum = (type: Type, vectorsOf: (term: Value) => Parts): IndexedAddress => {
    const first = values.eachVector((k) =>
      values.integers(laneIndices.slice(k * gang.lanes, (k + 1) * gang.lanes), type),
    );
    const addTerm = (sums: Parts, [term, factor]: IndexTerm): Parts =>
      values.eachDistinct([sums, vectorsOf(term)], ([rest, part]) =>
        build.op("add", build.op("mul", part, factor), rest),
      );
    return { bases, indices: { shape: VARYING, parts: indexTerms.reduce(addTerm, first) }, scaleBytes };
  };
  const lowHalves = (term: Value): Parts =>
    values.eachDistinct([values.of(term).parts], ([part]) => build.convert("trunc", part, values.vectorType(I32)));

  const [only, factor] = indexTerms.length === 1 ? indexTerms[0] : [];
  if (only && isIndexExtension(only) && factor === 1n && !hasLaneIndices) {
    const indices = values.of(only.args[0]);
    if (only.op === "sext" || ranges.isNonNegative(only.args[0])) return { bases, indices, scaleBytes };
    // Gathers extend their indices as signed, and zext(x) is sext(x - 2^31) + 2^31.
    const bias = (parts: Parts, by: number): Parts => values.eachDistinct([parts], ([part]) => values.plus(part, by));
    const biased = { shape: indices.shape, parts: bias(indices.parts, -SIGN_BIT) };
    return { bases: bias(bases, SIGN_BIT * scaleBytes), indices: biased, scaleBytes };
  }
  if (largestIndex(indexTerms, laneIndices, ranges) < SIGN_BIT) return sum(I32, lowHalves);
  if (only?.op === "sext" && only.attr === "inbounds" && factor !== undefined) {
    if (factor === 1n) return sum(I32, lowHalves);
    // A valid index is under 2 GiB away. Clamping keeps the product of any other from wrapping.
    const limit = Math.floor(SIGN_BIT / 2 / Math.abs(Number(factor)));
    const clamp = ([part]: Value[]): Value => build.op("smax", build.op("smin", part, limit), -limit);
    if (scaleBytes > 1) return sum(I32, (term) => values.eachDistinct([lowHalves(term)], clamp));
  }
  return sum(I64, (term) => values.of(term).parts);
}

/** An upper bound on the magnitude of a lane's index. */
function largestIndex(terms: readonly IndexTerm[], laneIndices: readonly bigint[], ranges: Ranges): number {
  const largest = terms.map(([term, factor]) => {
    const { min, max } = ranges.of(term);
    return Math.max(-min, max) * Math.abs(Number(factor));
  });
  return largest.reduce((a, b) => a + b, Math.max(...laneIndices.map((index) => Math.abs(Number(index)))));
}
