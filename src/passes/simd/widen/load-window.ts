// Loads lanes whose addresses are irregular but close together. If they fit a window of a few vectors, contiguous loads
// and a permutation replace the gather. No load may reach a page that no active lane does, which is ensured in two ways:
//
// - A small table, whose index has a known range, is loaded whole if it lies in one page.
// - Otherwise, as after dividing or resampling an index, masked loads cover only the aligned words from the lowest
//   active lane to the highest.

import { constant, type Value } from "../../../ir/core/module.ts";
import { I32, I64 } from "../../../ir/core/types.ts";
import { TUNING } from "../../../target/tuning.ts";
import { isIndexExtension } from "../../scalar/fold/patterns.ts";
import { fitsSigned } from "../../scalar/fold/ranges.ts";
import type { GangAddresses } from "./gang-addresses.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";
import { addressAt, type LinearAddress, linearAddress } from "./linear-address.ts";
import type { WordLoad } from "./load-packed.ts";
import { shuffle } from "./shuffles.ts";

const MIN_PAGE_BYTES = 4096;

/** The lowest and highest term in the active lanes of one vector. */
interface TermRange {
  readonly lowest: Value;
  readonly highest: Value;
}

export interface Window {
  readonly linear: LinearAddress;
  readonly vectors: number;
  /** Whether the window starts at the aligned word before its first byte. */
  readonly isRealigned: boolean;
  /** The constant range of a table's index. */
  readonly table?: TermRange;
}

export class WindowLoader {
  private readonly values: GangValues;
  private readonly addresses: GangAddresses;

  constructor(values: GangValues, addresses: GangAddresses) {
    this.values = values;
    this.addresses = addresses;
  }

  /** The window that a load is likely to fit, if it is worth testing for. */
  choose({ address: { source, widened }, sizeBytes, access }: WordLoad): Window | undefined {
    const { values } = this;
    if (!source || widened.shape.kind !== "varying" || access.volatile) return undefined;
    if (!values.target.hasPermute || !values.isEnabled("load-windows")) return undefined;
    const { stride, spread } = values.divergence.likelyPattern(source);
    const linear = linearAddress(source, values);
    // Testing whether it is contiguous is cheaper than loading a window.
    if (stride === sizeBytes || linear.term.type !== I32 || linear.factor <= 0) return undefined;
    const vectorsFor = (bytes: number): number => Math.ceil((bytes + sizeBytes) / (4 * values.gang.lanes));

    const range = this.addresses.ranges.of(linear.term);
    const tableVectors = vectorsFor((range.max - range.min) * linear.factor);
    if (tableVectors <= TUNING.maxTableVectors && fitsSigned(range, 32)) {
      const table = { lowest: constant(I32, range.min), highest: constant(I32, range.max) };
      return { linear, vectors: tableVectors, isRealigned: false, table };
    }
    const isRealigned = sizeBytes < 4 || linear.factor % 4 !== 0;
    const vectors = vectorsFor(spread + (isRealigned ? 3 : 0));
    return vectors <= TUNING.maxWindowVectors ? { linear, vectors, isRealigned } : undefined;
  }

  /** Returns each lane's bytes at the low end of an `i32`. `gather` gives the same, for lanes that do not fit. */
  load(load: WordLoad, window: Window, gather: () => Parts): Parts {
    const { values } = this;
    const { table } = window;
    const ranges = table ? values.eachVector(() => table) : this.rangesOf(window.linear.term, load.mask);
    const fits = values.all(ranges.flatMap((range, vector) => this.testFit(load, window, range, vector)));
    const permuted = (): Parts => ranges.map((range, vector) => this.loadVector(load, window, range, vector));
    return values.branch(fits, permuted, gather);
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

  private testFit(load: WordLoad, window: Window, { lowest, highest }: TermRange, vector: number): Value[] {
    const { values } = this;
    const { build } = values;
    const { linear, table } = window;
    const windowBytes = 4 * values.gang.lanes * window.vectors;
    const span = build.op("sub", highest, lowest);
    const start = this.firstByte(load, window, lowest, vector);
    const fits = table
      ? build.op("ule", build.op("and", start, MIN_PAGE_BYTES - 1), MIN_PAGE_BYTES - windowBytes)
      : build.op(
          "ule",
          span,
          Math.floor((windowBytes - load.sizeBytes - (window.isRealigned ? 3 : 0)) / linear.factor),
        );
    // An index may wrap between two valid addresses of a large buffer, or between a table's limits and its accesses.
    const mayWrap = (step: Value): boolean =>
      isIndexExtension(step) && (!step.attr || (!!table && step.attr !== "inbounds"));
    if (!linear.steps.some(mayWrap)) return [fits];
    const spanBytes = build.op("mul", build.convert("zext", span, I64), linear.factor);
    return [fits, build.op("eq", build.op("sub", this.firstByte(load, window, highest, vector), start), spanBytes)];
  }

  private firstByte({ address }: WordLoad, { linear }: Window, term: Value, vector: number): Value {
    return this.values.plus(addressAt(linear, term, vector, this.values), address.displacementBytes ?? 0);
  }

  private loadVector(load: WordLoad, window: Window, { lowest, highest }: TermRange, vector: number): Value {
    const { values } = this;
    const { build, gang } = values;
    const { sizeBytes, mask } = load;
    const { linear, isRealigned } = window;
    const first = this.firstByte(load, window, lowest, vector);
    let start = isRealigned ? build.op("and", first, -4) : first;
    const skipped = isRealigned ? build.op("and", build.convert("trunc", first, I32), 3) : constant(I32, 0);
    const offsetOf = (term: Value): Value => {
      const [origin, bias] = [lowest, skipped].map((scalar) => build.splat(scalar, term.type.lanes));
      return build.op("add", build.op("mul", build.op("sub", term, origin), linear.factor), bias);
    };

    let endBytes = values.plus(offsetOf(highest), sizeBytes);
    if (mask) {
      // A masked load from an unmapped page is slow, even with no active lane.
      const isActive = values.anyLane([mask[vector]]);
      start = build.select(isActive, start, this.addresses.workspace);
      endBytes = build.select(isActive, endBytes, constant(I32, 0));
    }
    const [type, access] = [values.vectorType(I32), { space: load.access.space, alignBytes: 1 }];
    const parts = Array.from({ length: window.vectors }, (_, part) => {
      const wordOffsets = Array.from({ length: gang.lanes }, (_, lane) => 4 * (part * gang.lanes + lane));
      const at = values.plus(start, wordOffsets[0]);
      if (window.table && !mask) return build.load(type, at, access);
      const isNeeded = build.op("slt", values.integers(wordOffsets), values.splat(endBytes));
      return build.emit("maskedLoad", type, [at, isNeeded], access);
    });
    const wordsAt = (indices: Value): Value =>
      parts
        .map((part) => build.emit("permute", type, [part, indices], undefined))
        .reduce((low, high, part) => build.select(build.op("slt", indices, part * gang.lanes), low, high));

    const offsets = offsetOf(values.vectors(values.of(linear.term))[vector]);
    const indices = build.op("lshr", offsets, 2);
    if (!isRealigned && linear.factor % 4 === 0) return wordsAt(indices);
    const shifts = build.op("shl", build.op("and", offsets, 3), 3);
    const low = build.op("lshr", wordsAt(indices), shifts);
    if (sizeBytes === 1 || (sizeBytes === 2 && !isRealigned && linear.factor % 2 === 0)) return low;
    // A shift by 32 would be one by 0.
    const high = build.op("shl", build.op("shl", wordsAt(values.plus(indices, 1)), 1), build.op("xor", shifts, 31));
    return build.op("or", low, high);
  }
}
