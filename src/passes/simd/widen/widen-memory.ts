// Emits a load or store for a whole gang, in the cheapest form that its address allows: one scalar
// access, a contiguous vector, or a gather or scatter. An address that is only likely to be
// contiguous, such as a clamped index, is tested at run time.

import { SLACK_BYTES } from "../../../ir/core/launch-block.ts";
import { constant, type Inst, type Value } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { I32, sizeBytes, type Type, VOID } from "../../../ir/core/types.ts";
import { TUNING } from "../../../target/tuning.ts";
import { VARYING } from "../analysis/shape.ts";
import type { GangValues, Mask, Parts, Spread } from "./gang-values.ts";

const WORKSPACE_ACCESS: Access = { space: "private", alignBytes: 4, volatile: true };

export interface Address {
  readonly spread: Spread;
  /** A term of a varying address that has all of its variation within a vector, and its likely stride. */
  readonly guess?: { readonly term: Value; readonly stride: number };
}

export class MemoryWidener {
  private readonly values: GangValues;
  /** The address of 4 bytes for each lane of the gang, which hold nothing between instructions. */
  private readonly workspace: Value;
  private testsLeft: number = TUNING.maxTestedAccesses;

  constructor(values: GangValues, workspace: Value) {
    this.values = values;
    this.workspace = workspace;
  }

  load(inst: Inst<"load">, mask: Mask): Parts {
    const { values } = this;
    const address = this.addressOf(inst.args[0]);
    const result = values.shapeOf(inst);
    if (result.kind === "varying") return this.loadVectors(inst.type, address, mask, inst.attr);
    const starts = this.readableStarts(address.spread, mask);
    return values.eachBase(result, (vector) => values.build.load(inst.type, starts[vector], inst.attr));
  }

  store(inst: Inst<"store">, mask: Mask): void {
    const { values } = this;
    const { shapes, build } = values;
    const [address, stored] = inst.args.map((arg) => values.of(arg));
    if (shapes.stride(address.shape) !== 0 || shapes.stride(stored.shape) !== 0) {
      this.storeVectors(this.addressOf(inst.args[0]), stored, mask, inst.attr);
      return;
    }
    const store = (vector: number): void =>
      build.store(values.lane(address, vector, 0), values.lane(stored, vector, 0), inst.attr);
    if (shapes.isUniform(address.shape) && shapes.isUniform(stored.shape)) store(0);
    else if (mask) values.eachVector((vector) => build.when(values.anyLane([mask[vector]]), () => store(vector)));
    else values.eachVector(store);
  }

  loadVectors(scalar: Type, address: Address, mask: Mask, access: Access): Parts {
    const { values } = this;
    const { build } = values;
    const type = values.vectorType(scalar);
    const contiguous = (): Parts =>
      values.eachDistinct([this.readableStarts(address.spread, mask)], ([start]) => build.load(type, start, access));
    const gathered = (): Parts =>
      values.eachDistinct([values.vectors(this.readable(address, mask))], ([addresses]) =>
        build.emit("gather", type, [constant(I32, 0), addresses, values.maskParts(undefined)[0]], {
          ...access,
          scaleBytes: 1,
        }),
      );
    const stride = values.shapes.stride(address.spread.shape);
    if (stride === sizeBytes(scalar)) return contiguous();
    if (stride && stride > 0 && stride < 4 && scalar.bits <= 32 && values.target.hasVariableShift && !access.volatile) {
      const starts = this.readableStarts(address.spread, mask);
      return values.eachDistinct([starts], ([start]) => this.loadCloseTogether(type, start, stride, access));
    }
    if (address.guess?.stride !== sizeBytes(scalar)) return gathered();
    if (scalar.bits >= 32) return this.ifAsGuessed(address, contiguous, gathered);
    // A block's parameter cannot be a small integer.
    const widened = (load: () => Parts) => (): Parts =>
      load().map((part) => build.convert("zext", part, values.vectorType(I32)));
    return this.ifAsGuessed(address, widened(contiguous), widened(gathered)).map((part) =>
      build.convert("trunc", part, type),
    );
  }

  storeVectors(address: Address, stored: Spread, mask: Mask, access: Access): void {
    const { values } = this;
    const { build } = values;
    const parts = values.vectors(stored);
    const size = parts[0].type.bits / 8;
    const contiguous = (): Parts => {
      for (const [vector, part] of parts.entries()) {
        const start = values.lane(address.spread, vector, 0);
        if (mask) build.emit("maskedStore", VOID, [start, part, mask[vector]], access);
        else build.store(start, part, access);
      }
      return [];
    };
    const scattered = (): Parts => {
      const addresses = values.vectors(this.writable(address, mask));
      const all = values.maskParts(undefined);
      for (const [vector, part] of parts.entries())
        build.emit("scatter", VOID, [constant(I32, 0), addresses[vector], part, all[vector]], {
          ...access,
          scaleBytes: 1,
        });
      return [];
    };
    // A target without masked stores would branch on each lane.
    const isShared = access.space !== "local" && access.space !== "private";
    if (mask && isShared && !values.target.hasMaskedStore) scattered();
    else if (values.shapes.stride(address.spread.shape) === size) contiguous();
    else if (address.guess?.stride === size) this.ifAsGuessed(address, contiguous, scattered);
    else scattered();
  }

  /** For each lane, the lane of `source` that `indices` names in the gang. */
  permute(source: Parts, indices: Parts): Parts {
    const { values } = this;
    const { build, gang } = values;
    for (const [vector, part] of source.entries()) {
      build.store(values.plus(this.workspace, vector * gang.lanes * 4), part, WORKSPACE_ACCESS);
    }
    return indices.map((part) => {
      const addresses = build.op("add", build.splat(this.workspace, gang.lanes), build.op("shl", part, 2));
      return build.emit("gather", part.type, [constant(I32, 0), addresses, values.maskParts(undefined)[0]], {
        ...WORKSPACE_ACCESS,
        scaleBytes: 1,
      });
    });
  }

  addressOf(value: Value): Address {
    const { values } = this;
    const spread = values.of(value);
    const stride = spread.shape.kind === "varying" ? values.divergence.likelyStride(value) : undefined;
    if (stride === undefined) return { spread };
    // Accesses to several rows often share this term, and so its test.
    let term = value;
    while (term.op === "add") {
      const steady = term.args.findIndex((arg) => values.shapes.stride(values.shapeOf(arg)) === 0);
      if (steady < 0) break;
      term = term.args[1 - steady];
    }
    return { spread, guess: { term, stride } };
  }

  displaced({ spread, guess }: Address, bytes: number): Address {
    const parts = this.values.eachDistinct([spread.parts], ([part]) => this.values.plus(part, bytes));
    return { spread: { ...spread, parts }, guess };
  }

  /** The address, with every inactive lane sent where a read does no harm. */
  readable({ spread }: Address, mask: Mask): Spread {
    return this.isCompact(spread) ? spread : this.redirected(spread, mask, constant(I32, 0));
  }

  /** Sending the inactive lanes to the workspace costs less than a branch on each. */
  writable({ spread }: Address, mask: Mask): Spread {
    return this.redirected(spread, mask, this.workspace);
  }

  /** Each vector's first address, or 0 for one that has no active lane to vouch for it. */
  readableStarts(address: Spread, mask: Mask): Parts {
    const { values } = this;
    const rows =
      address.shape.kind === "affine" ? values.shapes.rebased(address.shape).bases : values.eachVector((k) => k);
    return values.eachBase({ bases: rows }, (vector) => {
      const start = values.lane(address, vector, 0);
      if (!mask || this.isCompact(address)) return start;
      const active = values.anyLane(mask.filter((_, other) => rows[other] === vector));
      return values.build.select(active, start, constant(I32, 0));
    });
  }

  /** Whether every lane's address is within the slack around any other's, so that one active lane vouches for all. */
  private isCompact({ shape }: Spread): boolean {
    if (shape.kind === "varying" || shape.bases !== this.values.shapes.oneBase) return false;
    return Math.max(...shape.offsets) - Math.min(...shape.offsets) + 16 <= SLACK_BYTES;
  }

  /** Lanes that are less than a word apart, as the pixels of an RGB image are, all lie within one vector. */
  private loadCloseTogether(type: Type, start: Value, strideBytes: number, { space }: Access): Value {
    const { values } = this;
    const { build } = values;
    const words = build.load(values.vectorType(I32), start, { space, alignBytes: 1 });
    const offsets = Array.from({ length: type.lanes }, (_, lane) => lane * strideBytes);
    const [low, high] = [0, 1].map((next) =>
      build.emit(
        "shuffle",
        words.type,
        [words, words],
        offsets.map((offset) => (offset >> 2) + next),
      ),
    );
    const shifts = offsets.map((offset) => 8 * (offset % 4));
    // A shift by 32 would be one by 0.
    const upper = build.op("shl", build.op("shl", high, 1), values.integers(shifts.map((shift) => 31 - shift)));
    const word = build.op("or", build.op("lshr", low, values.integers(shifts)), upper);
    return build.convert(type.bits < 32 ? "trunc" : "bitcast", word, type);
  }

  private redirected(address: Spread, mask: Mask, harmless: Value): Spread {
    if (!mask) return address;
    const { values } = this;
    const fallback = values.build.splat(harmless, values.gang.lanes);
    const parts = values.eachDistinct([mask, values.vectors(address)], ([active, part]) =>
      values.build.select(active, part, fallback),
    );
    return { shape: VARYING, parts };
  }

  private ifAsGuessed({ guess }: Address, likely: () => Parts, otherwise: () => Parts): Parts {
    if (!guess || this.testsLeft-- <= 0) return otherwise();
    const { values } = this;
    const { build, gang } = values;
    const steps = values.integers(Array.from({ length: gang.lanes }, (_, lane) => lane * guess.stride));
    const agree = values.eachDistinct([values.vectors(values.of(guess.term))], ([part]) =>
      build.op("eq", build.op("sub", part, steps), build.splat(build.extract(part, 0), gang.lanes)),
    );
    const sides = [build.newBlock(), build.newBlock()];
    build.branch(values.allLanes(agree), sides[0], sides[1]);
    const outcomes = [likely, otherwise].map((emit, i) => {
      build.block = sides[i];
      return { parts: emit(), end: build.block };
    });
    const after = build.newBlock(outcomes[0].parts.map((part) => part.type));
    for (const { parts, end } of outcomes) {
      build.block = end;
      build.jump(after, [...parts]);
    }
    build.block = after;
    return [...after.params];
  }
}
