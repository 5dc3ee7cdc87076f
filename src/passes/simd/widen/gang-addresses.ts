// The addresses of a gang's access, in the forms that its instructions need, in either address model.
//
// An inactive lane's address may be anything. Where memory has slack, loads may still run over inactive lanes that are
// near an active one. The host's own memory has none, so there only masked instructions may cover inactive lanes.

import { SLACK_BYTES } from "../../../ir/core/launch-block.ts";
import { constant, type Value } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { I32, I64, isThreadOwned } from "../../../ir/core/types.ts";
import { Ranges } from "../../scalar/fold/ranges.ts";
import { WINDOW_BYTES } from "../analysis/access-groups.ts";
import { VARYING } from "../analysis/shape.ts";
import type { GangValue, GangValues, Mask, Parts } from "./gang-values.ts";
import { type IndexedAddress, indexAddress } from "./index-address.ts";

export interface Address {
  readonly widened: GangValue;
  /** The scalar code's address, and the constant by which this differs from it. */
  readonly source?: Value;
  readonly displacementBytes?: number;
  /** For a varying address in the flat model. */
  readonly indexed?: IndexedAddress;
}

export class GangAddresses {
  readonly isFlat: boolean;
  /** The address of 4 bytes for each lane of the gang, which hold nothing between instructions. */
  readonly workspace: Value;
  readonly ranges = new Ranges();
  private readonly values: GangValues;

  constructor(values: GangValues, workspace: Value) {
    this.values = values;
    this.workspace = workspace;
    this.isFlat = values.target.addressModel === "flat";
  }

  of(source: Value): Address {
    const widened = this.values.of(source);
    const isIndexed = this.isFlat && widened.shape.kind === "varying";
    return { widened, source, indexed: isIndexed ? indexAddress(source, this.values, this.ranges) : undefined };
  }

  displaced({ widened, source, displacementBytes = 0, indexed }: Address, bytes: number): Address {
    const move = (parts: Parts): Parts => this.values.eachDistinct([parts], ([part]) => this.values.plus(part, bytes));
    return {
      widened: { ...widened, parts: move(widened.parts) },
      source,
      displacementBytes: displacementBytes + bytes,
      indexed: indexed && { ...indexed, bases: move(indexed.bases) },
    };
  }

  /** Whether SLACK_BYTES on either side of a valid address may be read. */
  hasSlack({ space }: Access): boolean {
    return !this.isFlat || isThreadOwned(space);
  }

  lane(address: Address, vector: number, lane: number): Value {
    return this.inLane(address, vector, (value) => this.values.lane(value, vector, lane));
  }

  /** The address in whichever lane of the vector `laneOf` takes. */
  inLane({ widened, indexed }: Address, vector: number, laneOf: (value: GangValue) => Value): Value {
    const { build } = this.values;
    if (!indexed) return laneOf(widened);
    const index = build.resize(laneOf(indexed.indices), I64, true);
    return build.op("add", indexed.bases[vector], build.op("mul", index, indexed.scaleBytes));
  }

  /** The operands of a gather or scatter. */
  indexed({ widened, indexed }: Address): IndexedAddress {
    const { values } = this;
    const { shape } = widened;
    if (indexed) return indexed;
    if (!this.isFlat || shape.kind === "varying") {
      const zero = constant(this.workspace.type, 0);
      return { bases: values.eachVector(() => zero), indices: widened, scaleBytes: 1 };
    }
    const { bases, offsets } = values.shapes.rebased(shape);
    const zero = constant(I32, 0);
    return {
      bases: values.eachBase({ bases }, (vector) => values.lane(widened, vector, 0)),
      indices: { shape: values.shapes.affine(values.shapes.oneBase, offsets, 0), parts: values.eachVector(() => zero) },
      scaleBytes: 1,
    };
  }

  /** The address, with every inactive lane redirected to memory that is safe to read. */
  readable(address: Address, mask: Mask, access: Access): Address {
    return this.isCompact(address, access) ? address : this.redirected(address, mask, this.harmlessToRead());
  }

  /** Sending the inactive lanes to the workspace costs less than a branch on each. */
  writable(address: Address, mask: Mask): Address {
    return this.redirected(address, mask, this.workspace);
  }

  /** Each vector's first address, or a harmless one if none of its lanes is active. */
  readableStarts(address: Address, mask: Mask, access: Access): Parts {
    const { values } = this;
    const { shape } = address.widened;
    const rows = shape.kind === "affine" ? values.shapes.rebased(shape).bases : values.eachVector((k) => k);
    return values.eachBase({ bases: rows }, (vector) => {
      const start = this.lane(address, vector, 0);
      if (!mask || this.isCompact(address, access)) return start;
      const active = values.anyLane(mask.filter((_, other) => rows[other] === vector));
      return values.build.select(active, start, this.harmlessToRead());
    });
  }

  /** The arena's null page can be read. */
  private harmlessToRead(): Value {
    return this.isFlat ? this.workspace : constant(I32, 0);
  }

  /** Whether every lane's address is readable provided that any one of them is. */
  private isCompact({ widened: { shape } }: Address, access: Access): boolean {
    const { shapes } = this.values;
    if (shape.kind === "varying" || shape.bases !== shapes.oneBase) return false;
    const { low, high } = shapes.offsetRange(shape, 0);
    return low === high || (this.hasSlack(access) && high - low + WINDOW_BYTES <= SLACK_BYTES);
  }

  private redirected(address: Address, mask: Mask, harmless: Value): Address {
    if (!mask) return address;
    const { values } = this;
    const fallback = values.splat(harmless);
    const parts = values.eachDistinct([mask, values.vectors(address.widened)], ([active, part]) =>
      values.build.select(active, part, fallback),
    );
    return { widened: { shape: VARYING, parts } };
  }
}
