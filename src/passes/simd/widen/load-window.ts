// Loads lanes whose addresses are irregular but close together, as after dividing or resampling an index.
// If the active lanes fit a window of one or two vectors, masked loads and a permutation replace the gather. The loads
// cover only the aligned words from the lowest active lane to the highest, so they reach no other page.

import { constant, type Value } from "../../../ir/core/module.ts";
import { I32, I64 } from "../../../ir/core/types.ts";
import { isIndexExtension } from "../../scalar/fold/patterns.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";
import { addressAt, type LinearAddress, linearAddress } from "./linear-address.ts";
import type { WordLoad } from "./load-packed.ts";
import { shuffle } from "./shuffles.ts";

const MAX_WINDOW_VECTORS = 2;

export interface Window {
  readonly linear: LinearAddress;
  readonly vectors: number;
  /** Whether every lane loads a whole word of the window. */
  readonly isWordAligned: boolean;
}

/** The lowest and highest term in the active lanes of one vector. */
interface TermRange {
  readonly lowest: Value;
  readonly highest: Value;
}

export class WindowLoader {
  private readonly values: GangValues;
  private readonly workspace: Value;

  constructor(values: GangValues, workspace: Value) {
    this.workspace = workspace;
    this.values = values;
  }

  /** The window that a load is likely to fit, if it is worth testing for. */
  choose({ address: { source, widened }, sizeBytes, access }: WordLoad): Window | undefined {
    const { values } = this;
    const { divergence, gang } = values;
    if (!source || widened.shape.kind !== "varying" || access.volatile) return undefined;
    if (!values.target.hasPermute || !values.isEnabled("load-windows")) return undefined;
    const { stride, spread } = divergence.likelyPattern(source);
    const linear = linearAddress(source, values);
    const isWordAligned = sizeBytes === 4 && linear.factor % 4 === 0;
    const vectors = Math.ceil((spread + sizeBytes + (isWordAligned ? 0 : 3)) / (4 * gang.lanes));
    if (!(vectors <= MAX_WINDOW_VECTORS) || linear.term.type !== I32 || linear.factor <= 0) return undefined;
    // Testing whether it is contiguous is cheaper than finding a window.
    return stride === sizeBytes ? undefined : { linear, vectors, isWordAligned };
  }

  /** Returns each lane's bytes at the low end of an `i32`. `gather` gives the same, for lanes that do not fit. */
  load(load: WordLoad, window: Window, gather: () => Parts): Parts {
    const { values } = this;
    const ranges = this.rangesOf(window.linear.term, load.mask);
    const fits = values.all(ranges.flatMap((range, vector) => this.testFit(load, window, range, vector)));
    return values.branch(
      fits,
      () => ranges.map((range, vector) => this.loadVector(load, window, range, vector)),
      gather,
    );
  }

  /** Butterfly reductions. Value numbering shares them among the accesses that have the same term. */
  private rangesOf(term: Value, mask: Mask): TermRange[] {
    const { values } = this;
    const { build, gang } = values;
    const reduce = (op: "smin" | "smax", neutral: number): Parts =>
      values.eachDistinct([values.vectors(values.of(term)), values.maskParts(mask)], ([part, active]) => {
        let result = mask ? build.select(active, part, constant(part.type, neutral)) : part;
        for (let distance = gang.lanes / 2; distance >= 1; distance /= 2) {
          const partners = shuffle(build, result, result, gang.lanes, (lane) => lane ^ distance);
          result = build.op(op, result, partners);
        }
        return build.extract(result, 0);
      });
    const [lowest, highest] = [reduce("smin", 2 ** 31 - 1), reduce("smax", -(2 ** 31))];
    return values.eachVector((vector) => ({ lowest: lowest[vector], highest: highest[vector] }));
  }

  private testFit({ sizeBytes }: WordLoad, window: Window, { lowest, highest }: TermRange, vector: number): Value[] {
    const { values } = this;
    const { build } = values;
    const { linear } = window;
    const roomBytes = 4 * values.gang.lanes * window.vectors - sizeBytes - (window.isWordAligned ? 0 : 3);
    const span = build.op("sub", highest, lowest);
    const isNear = build.op("ule", span, Math.floor(roomBytes / linear.factor));
    if (linear.steps.every((step) => !isIndexExtension(step) || step.attr)) return [isNear];
    // In a large buffer, an index may wrap between two valid addresses.
    const [start, end] = [lowest, highest].map((term) => addressAt(linear, term, vector, values));
    const spanBytes = build.op("mul", build.convert("zext", span, I64), linear.factor);
    return [isNear, build.op("eq", build.op("sub", end, start), spanBytes)];
  }

  private loadVector(load: WordLoad, window: Window, { lowest, highest }: TermRange, vector: number): Value {
    const { values } = this;
    const { build, gang } = values;
    const { address, sizeBytes, mask } = load;
    const { linear, isWordAligned } = window;
    const first = values.plus(addressAt(linear, lowest, vector, values), address.displacementBytes ?? 0);
    let start = isWordAligned ? first : build.op("and", first, -4);
    const skipped = isWordAligned ? constant(I32, 0) : build.op("and", build.convert("trunc", first, I32), 3);
    const offsetOf = (term: Value): Value => {
      const [origin, bias] = [lowest, skipped].map((scalar) => build.splat(scalar, term.type.lanes));
      return build.op("add", build.op("mul", build.op("sub", term, origin), linear.factor), bias);
    };

    let endBytes = values.plus(offsetOf(highest), sizeBytes);
    if (mask) {
      // A masked load from an unmapped page is slow, even with no active lane.
      const isActive = values.anyLane([mask[vector]]);
      [start, endBytes] = [
        build.select(isActive, start, this.workspace),
        build.select(isActive, endBytes, constant(I32, 0)),
      ];
    }
    const access = { space: load.access.space, alignBytes: 1 };
    const parts = Array.from({ length: window.vectors }, (_, part) => {
      const wordOffsets = Array.from({ length: gang.lanes }, (_, lane) => 4 * (part * gang.lanes + lane));
      const isNeeded = build.op("slt", values.integers(wordOffsets), values.splat(endBytes));
      return build.emit("maskedLoad", values.vectorType(I32), [values.plus(start, wordOffsets[0]), isNeeded], access);
    });
    const wordsAt = (indices: Value): Value => {
      const [low, high] = parts.map((part) => build.emit("permute", part.type, [part, indices], undefined));
      return high ? build.select(build.op("slt", indices, gang.lanes), low, high) : low;
    };

    const offsets = offsetOf(values.vectors(values.of(linear.term))[vector]);
    const indices = build.op("lshr", offsets, 2);
    if (isWordAligned) return wordsAt(indices);
    const shifts = build.op("shl", build.op("and", offsets, 3), 3);
    const low = build.op("lshr", wordsAt(indices), shifts);
    if (sizeBytes === 1) return low;
    // A shift by 32 would be one by 0.
    const high = build.op("shl", build.op("shl", wordsAt(values.plus(indices, 1)), 1), build.op("xor", shifts, 31));
    return build.op("or", low, high);
  }
}
