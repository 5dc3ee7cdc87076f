// Emits a load or store for a whole gang, in the cheapest form that its address's shape allows.

import { SLACK_BYTES } from "../../ir/launch-block.ts";
import { constant, type Inst, type Value } from "../../ir/module.ts";
import type { Access } from "../../ir/ops.ts";
import { I32, sizeBytes, VOID } from "../../ir/types.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";
import type { Affine } from "./shape.ts";

const WORKSPACE_ACCESS: Access = { space: "private", alignBytes: 4, volatile: true };

export class MemoryWidener {
  private readonly values: GangValues;
  /** The address of 4 bytes for each lane of the gang, which hold nothing between instructions. */
  private readonly workspace: Value;

  constructor(values: GangValues, workspace: Value) {
    this.values = values;
    this.workspace = workspace;
  }

  load(inst: Inst<"load">, mask: Mask): Parts {
    const { values } = this;
    const { build } = values;
    const [address] = inst.args;
    const shape = values.shapeOf(address);
    const result = values.shapeOf(inst);
    if (shape.kind === "affine" && result.kind === "affine") {
      const starts = this.readableStarts(address, shape, mask);
      return values.eachBase(result, (vector) => build.load(inst.type, starts[vector], inst.attr));
    }
    const type = values.vectorType(inst.type);
    if (shape.kind === "affine" && values.shapes.stride(shape) === sizeBytes(inst.type)) {
      const starts = this.readableStarts(address, shape, mask);
      return values.eachDistinct([starts], ([start]) => build.load(type, start, inst.attr));
    }
    const addresses = this.redirectInactive(address, mask, constant(I32, 0));
    return values.eachDistinct([addresses], (args) => build.emit("gather", type, args, inst.attr));
  }

  store(inst: Inst<"store">, mask: Mask): void {
    const { values } = this;
    const { build, shapes } = values;
    const [address, stored] = inst.args;
    const shape = values.shapeOf(address);
    const stride = shapes.stride(shape);
    if (stride === 0 && shapes.stride(values.shapeOf(stored)) === 0) {
      this.storeScalars(inst, mask);
    } else if (shape.kind === "affine" && stride === sizeBytes(stored.type)) {
      this.storeContiguous(inst, shape, mask);
    } else {
      // Sending the inactive lanes to the workspace costs less than a branch on each.
      const addresses = this.redirectInactive(address, mask, this.workspace);
      const all = values.maskParts(undefined);
      for (const [vector, part] of values.vectors(stored).entries()) {
        build.emit("scatter", VOID, [addresses[vector], part, all[vector]], inst.attr);
      }
    }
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
      return build.emit("gather", part.type, [addresses], WORKSPACE_ACCESS);
    });
  }

  private storeScalars(inst: Inst<"store">, mask: Mask): void {
    const { values } = this;
    const [address, stored] = inst.args;
    const store = (vector: number): void =>
      values.build.store(values.lane(address, vector, 0), values.lane(stored, vector, 0), inst.attr);
    if (inst.args.every((arg) => values.shapes.isUniform(values.shapeOf(arg)))) {
      store(0);
      return;
    }
    for (let vector = 0; vector < values.gang.vectors; vector++) {
      if (mask) values.build.when(values.anyLane([mask[vector]]), () => store(vector));
      else store(vector);
    }
  }

  private storeContiguous(inst: Inst<"store">, shape: Affine, mask: Mask): void {
    const { values } = this;
    const { build } = values;
    const [address, stored] = inst.args;
    // No other thread sees these spaces, so writing back what an inactive lane's bytes hold is harmless.
    const { space } = inst.attr;
    const canBlend = (space === "local" || space === "private") && stored.type.bits >= 32 && this.isCompact(shape);
    for (const [vector, part] of values.vectors(stored).entries()) {
      const start = values.lane(address, vector, 0);
      if (!mask) build.store(start, part, inst.attr);
      else if (!canBlend) build.emit("maskedStore", VOID, [start, part, mask[vector]], inst.attr);
      else build.store(start, build.select(mask[vector], part, build.load(part.type, start, inst.attr)), inst.attr);
    }
  }

  /** Whether every lane's address is within the slack around any other's, so that one active lane vouches for all. */
  private isCompact(shape: Affine): boolean {
    const span = Math.max(...shape.offsets) - Math.min(...shape.offsets);
    return shape.bases === this.values.shapes.oneBase && span + 8 <= SLACK_BYTES;
  }

  /** Each vector's first address, or 0 for one that has no active lane to vouch for it. */
  private readableStarts(address: Value, shape: Affine, mask: Mask): Parts {
    const { values } = this;
    const rows = values.shapes.rebased(shape);
    const unchecked = !mask || this.isCompact(shape);
    return values.eachBase(rows, (vector) => {
      const start = values.lane(address, vector, 0);
      if (unchecked) return start;
      const active = values.anyLane(mask.filter((_, other) => rows.bases[other] === vector));
      return values.build.select(active, start, constant(I32, 0));
    });
  }

  private redirectInactive(address: Value, mask: Mask, harmless: Value): Parts {
    const { values } = this;
    const addresses = values.vectors(address);
    if (!mask) return addresses;
    const fallback = values.build.splat(harmless, values.gang.lanes);
    return values.eachDistinct([mask, addresses], ([active, part]) => values.build.select(active, part, fallback));
  }
}
