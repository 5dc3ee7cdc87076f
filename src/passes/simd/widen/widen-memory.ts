// Emits a load or store for a whole gang, in the cheapest form that its address allows: one scalar
// access, a contiguous vector, or a gather or scatter. An address that is only likely to be
// contiguous or compact, such as a clamped index, is tested at run time.

import type { Inst, Value } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { I32, isThreadOwned, sizeBytes, type Type, VOID } from "../../../ir/core/types.ts";
import { TUNING } from "../../../target/tuning.ts";
import { VARYING } from "../analysis/shape.ts";
import { type Address, GangAddresses } from "./gang-addresses.ts";
import type { GangValue, GangValues, Mask, Parts } from "./gang-values.ts";
import type { IndexedAddress } from "./index-address.ts";
import { loadPacked, type WordLoad } from "./load-packed.ts";
import { planTwoRuns } from "./load-two-runs.ts";
import { WindowLoader } from "./load-window.ts";
import { hasLikelyStride } from "./test-stride.ts";

const WORKSPACE_ACCESS: Access = { space: "private", alignBytes: 4, volatile: true };

export class MemoryWidener {
  readonly addresses: GangAddresses;
  private readonly values: GangValues;
  private readonly windows: WindowLoader;
  private testsLeft: number;

  constructor(values: GangValues, workspace: Value) {
    this.values = values;
    this.testsLeft = values.isEnabled("test-strides") ? TUNING.maxTestedAccesses : 0;
    this.addresses = new GangAddresses(values, workspace);
    this.windows = new WindowLoader(values, this.addresses);
  }

  load(inst: Inst<"load">, mask: Mask): Parts {
    const { values, addresses } = this;
    const address = addresses.of(inst.args[0]);
    const result = values.shapeOf(inst);
    if (result.kind === "varying") return this.loadVectors(inst.type, address, mask, inst.attr);
    const starts = addresses.readableStarts(address, mask, inst.attr);
    return values.eachBase(result, (vector) => values.build.load(inst.type, starts[vector], inst.attr));
  }

  store(inst: Inst<"store">, mask: Mask): void {
    const { values } = this;
    const { shapes, build } = values;
    const [address, stored] = inst.args.map((arg) => values.of(arg));
    if (shapes.stride(address.shape) !== 0 || shapes.stride(stored.shape) !== 0) {
      this.storeVectors(this.addresses.of(inst.args[0]), stored, mask, inst.attr);
      return;
    }
    const store = (vector: number): void =>
      build.store(values.lane(address, vector, 0), values.lane(stored, vector, 0), inst.attr);
    if (shapes.isUniform(address.shape) && shapes.isUniform(stored.shape)) store(0);
    else if (mask) values.eachVector((vector) => build.when(values.anyLane([mask[vector]]), () => store(vector)));
    else values.eachVector(store);
  }

  loadVectors(scalar: Type, address: Address, mask: Mask, access: Access): Parts {
    const { values, addresses } = this;
    const { build } = values;
    const type = values.vectorType(scalar);
    const size = sizeBytes(scalar);
    const contiguous = (): Parts => {
      const isMasked = mask && !addresses.hasSlack(access);
      const starts = addresses.readableStarts(address, isMasked ? undefined : mask, access);
      return isMasked
        ? values.eachDistinct([starts, mask], (args) => build.emit("maskedLoad", type, args, access))
        : values.eachDistinct([starts], ([start]) => build.load(type, start, access));
    };
    const gathered = (): Parts =>
      addresses.isFlat
        ? this.gather(type, addresses.indexed(address), mask, access)
        : this.gather(type, addresses.indexed(addresses.readable(address, mask, access)), undefined, access);
    if (values.shapes.stride(address.widened.shape) === size) return contiguous();
    // A block's parameter cannot be a small integer.
    const inWords = (load: () => Parts) => (): Parts =>
      load().map((part) => build.convert(size < 4 ? "zext" : "bitcast", part, values.vectorType(I32)));
    if (size > 4) return this.ifContiguous(address, size, mask, contiguous, gathered);
    const words =
      this.loadWithoutGather({ address, sizeBytes: size, mask, access }, inWords(gathered)) ??
      this.loadTwoRuns(type, address, mask, access, inWords(gathered)) ??
      this.ifContiguous(address, size, mask, inWords(contiguous), inWords(gathered));
    return words.map((word) => build.convert(size < 4 ? "trunc" : "bitcast", word, type));
  }

  /** Each lane's bytes at the low end of an `i32`, if the lanes are close together. `gather` is for when they turn out not to be. */
  loadWithoutGather(load: WordLoad, gather: () => Parts): Parts | undefined {
    const packed = loadPacked(load, this.values, this.addresses);
    const window = !packed && this.windows.choose(load);
    return window && this.testsLeft-- > 0 ? this.windows.load(load, window, gather) : packed;
  }

  /** Whether a load would be a permutation of a small table. */
  isInTable(load: WordLoad): boolean {
    return this.testsLeft > 1 && this.windows.choose(load)?.table !== undefined;
  }

  storeVectors(address: Address, stored: GangValue, mask: Mask, access: Access): void {
    const { values, addresses } = this;
    const { build } = values;
    const parts = values.vectors(stored);
    const size = parts[0].type.bits / 8;
    const contiguous = (): Parts => {
      for (const [vector, part] of parts.entries()) {
        const start = addresses.lane(address, vector, 0);
        if (mask) build.emit("maskedStore", VOID, [start, part, mask[vector]], access);
        else build.store(start, part, access);
      }
      return [];
    };
    const scattered = (): Parts => {
      const { isFlat } = addresses;
      const { bases, indices, scaleBytes } = addresses.indexed(isFlat ? address : addresses.writable(address, mask));
      const active = values.maskParts(isFlat ? mask : undefined);
      for (const [k, index] of values.vectors(indices).entries()) {
        build.emit("scatter", VOID, [bases[k], index, parts[k], active[k]], { ...access, scaleBytes });
      }
      return [];
    };
    // A target without masked stores would branch on each lane.
    if (mask && !isThreadOwned(access.space) && !values.target.hasMaskedStore) scattered();
    else if (values.shapes.stride(address.widened.shape) === size) contiguous();
    else this.ifContiguous(address, size, mask, contiguous, scattered);
  }

  /** For each lane, the lane of `source` that `indices` names in the gang, which is in its own sub-group. */
  permute(source: Parts, indices: Parts): Parts {
    const { values } = this;
    const { build, gang } = values;
    const { workspace, isFlat } = this.addresses;
    if (values.target.hasPermute && values.target.subGroupSize <= gang.lanes) {
      return source.map((part, vector) => build.emit("permute", part.type, [part, indices[vector]], undefined));
    }
    for (const [vector, part] of source.entries()) {
      build.store(values.plus(workspace, vector * gang.lanes * 4), part, WORKSPACE_ACCESS);
    }
    const inArena = (part: Value): Value => build.op("add", values.splat(workspace), build.op("shl", part, 2));
    const address = isFlat
      ? { bases: values.eachVector(() => workspace), indices: { shape: VARYING, parts: indices }, scaleBytes: 4 }
      : this.addresses.indexed({ widened: { shape: VARYING, parts: indices.map(inArena) } });
    return this.gather(source[0].type, address, undefined, WORKSPACE_ACCESS);
  }

  /** Each lane's bytes in an `i32`, if the lanes are likely to be contiguous but for one break, and masked loads are cheap. */
  private loadTwoRuns(
    type: Type,
    address: Address,
    mask: Mask,
    access: Access,
    gather: () => Parts,
  ): Parts | undefined {
    const { values } = this;
    const { target } = values;
    const size = type.bits / 8;
    const pattern = address.source && values.divergence.likelyPattern(address.source);
    if (!pattern?.hasBreak || pattern.stride !== size || access.volatile) return undefined;
    if (!target.hasPermute || (size < 4 && !target.hasFastMaskedStore) || this.testsLeft-- <= 0) return undefined;
    const indexed = this.addresses.indexed(address);
    if (size % indexed.scaleBytes !== 0) return undefined;
    const { fits, load } = planTwoRuns({ type, address: indexed, mask, access }, values);
    return values.branch(fits, load, gather);
  }

  private gather(type: Type, { bases, indices, scaleBytes }: IndexedAddress, mask: Mask, access: Access): Parts {
    const { values } = this;
    return values.eachDistinct([bases, values.vectors(indices), values.maskParts(mask)], (args) =>
      values.build.emit("gather", type, args, { ...access, scaleBytes }),
    );
  }

  /** Emits both forms behind a run-time test if the address is likely to be contiguous, and else only `otherwise`. */
  private ifContiguous(
    { source }: Address,
    size: number,
    mask: Mask,
    likely: () => Parts,
    otherwise: () => Parts,
  ): Parts {
    const { values } = this;
    const pattern = source && values.divergence.likelyPattern(source);
    if (!source || pattern?.stride !== size || pattern.hasBreak || this.testsLeft-- <= 0) return otherwise();
    return values.branch(hasLikelyStride(source, mask, values), likely, otherwise);
  }
}
