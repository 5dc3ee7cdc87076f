// Emits an SLP tree (see whole-vectors.ts) and its store, in slices of one hardware vector each.

import { cloneInst } from "../../../ir/core/clone.ts";
import type { Inst, Value } from "../../../ir/core/module.ts";
import { sizeBytes } from "../../../ir/core/types.ts";
import { TUNING } from "../../../target/tuning.ts";
import type { Components, WholeStore } from "../analysis/whole-vectors.ts";
import type { GangValues } from "./gang-values.ts";

/** Stores in order of address, which suits hardware prefetchers. */
export function storeWhole({ stores, stored }: WholeStore, values: GangValues): void {
  const [first] = stores;
  const access = { space: first.attr.space, alignBytes: 1 };
  const slices = values.eachVector((vector) => stores.map((_, index) => new Slice(values, vector, index))).flat();
  const steps = inOrder(stored, new Set());
  const batchSize = (32 * TUNING.interleavedVectors) / Math.max(32, first.args[1].type.bits);
  for (let start = 0; start < slices.length; start += batchSize) {
    const batch = slices.slice(start, start + batchSize);
    for (const step of steps) for (const slice of batch) slice.of(step);
    for (const slice of batch) values.build.store(slice.addressFor(first), slice.of(stored), access);
  }
}

/** Adds operands before their users. */
function inOrder(components: Components, steps: Set<Components>): Set<Components> {
  if (steps.has(components)) return steps;
  if (components.kind === "computed") for (const operand of components.operands) inOrder(operand, steps);
  return steps.add(components);
}

/** The work-items of one of the gang's vectors make a flat array, which has as many slices as there are components. */
class Slice {
  private readonly values: GangValues;
  private readonly vector: number;
  /** For each lane, its index in that array. */
  private readonly indices: readonly number[];
  private readonly made = new Map<Components, Value>();

  constructor(values: GangValues, vector: number, index: number) {
    const { lanes } = values.gang;
    this.values = values;
    this.vector = vector;
    this.indices = Array.from({ length: lanes }, (_, lane) => index * lanes + lane);
  }

  of(components: Components): Value {
    const value = this.made.get(components) ?? this.emit(components);
    this.made.set(components, value);
    return value;
  }

  /** `access` is that of the first component. */
  addressFor(access: Inst<"load"> | Inst<"store">): Value {
    const { type } = access.op === "load" ? access : access.args[1];
    return this.values.plus(this.inFirstLane(access.args[0]), this.indices[0] * sizeBytes(type));
  }

  private inFirstLane(value: Value): Value {
    return this.values.lane(this.values.of(value), this.vector, 0);
  }

  private emit(components: Components): Value {
    const { values, indices } = this;
    const { build } = values;
    const [first] = components.values;
    const width = components.values.length;
    const type = values.vectorType(first.type);
    switch (components.kind) {
      case "same": {
        if (values.shapes.stride(values.shapeOf(first)) === 0) return values.splat(this.inFirstLane(first));
        const part = values.vectors(values.of(first))[this.vector];
        const items = indices.map((element) => Math.floor(element / width));
        return build.emit("shuffle", type, [part, part], items);
      }
      case "uniform": {
        const scalars = components.values.map((value) => this.inFirstLane(value));
        return build.vector(indices.map((element) => scalars[element % width]));
      }
      case "loaded": {
        const load = first as Inst<"load">;
        const { space, invariant } = load.attr;
        return build.load(type, this.addressFor(load), { space, invariant, alignBytes: 1 });
      }
      case "computed": {
        const args = components.operands.map((operand) => this.of(operand));
        const clone = cloneInst(first, args, type);
        build.block.insts.push(clone);
        return clone;
      }
    }
  }
}
