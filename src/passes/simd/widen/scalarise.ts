// Runs a call or an atomic once for each active lane of a gang, lowest first.
//
// With every lane active, that is a copy of the instruction for each. Under a mask it is a loop over the mask's set
// bits, which compiles several times faster, and has one branch to mispredict where the copies would each have their own.

import { cloneInst } from "../../../ir/core/clone.ts";
import { constant, type Inst, type Value } from "../../../ir/core/module.ts";
import { I32, isThreadOwned, VOID } from "../../../ir/core/types.ts";
import type { GangAddresses } from "./gang-addresses.ts";
import type { GangValue, GangValues, Mask, Parts } from "./gang-values.ts";

export function scalarise(inst: Value, mask: Mask, values: GangValues, addresses: GangAddresses): Parts {
  const { build, gang } = values;
  const address = inst.op === "atomic" ? addresses.of(inst.args[0]) : undefined;
  const once = (vector: number, laneOf: (value: GangValue) => Value): Value => {
    const args = inst.args.map((arg, index) =>
      address && index === 0 ? addresses.inLane(address, vector, laneOf) : laneOf(values.of(arg)),
    );
    const copy = (): Value => {
      const clone = cloneInst(inst, args, inst.type);
      build.block.insts.push(clone);
      return clone;
    };
    if (inst.op !== "atomic" || !mayCollide(inst, values)) return copy();
    // Test and test-and-set: a relaxed exchange that would fail is only a load, which takes no lock.
    const seen = build.emit("atomic", inst.type, [args[0]], { ...inst.attr, operation: "load" });
    return values.branch(
      build.op("eq", seen, args[1]),
      () => [copy()],
      () => [seen],
    )[0];
  };
  return values.eachVector((vector) => {
    if (mask) {
      const inLane = (lane: Value): Value => once(vector, (value) => laneAt(value, vector, lane, values));
      return eachActiveLane(inst, mask[vector], values, inLane);
    }
    const results = Array.from({ length: gang.lanes }, (_, lane) =>
      once(vector, (value) => values.lane(value, vector, lane)),
    );
    return inst.type === VOID ? results[0] : build.vector(results);
  });
}

/** Whether it is a relaxed compare-and-swap that several lanes may aim at one address, where all but the first fail. */
function mayCollide({ attr, args: [address] }: Inst<"atomic">, values: GangValues): boolean {
  const isDistinct = Boolean(values.shapes.stride(values.shapeOf(address)));
  return attr.operation === "compareExchange" && attr.order === "relaxed" && !isThreadOwned(attr.space) && !isDistinct;
}

function eachActiveLane(inst: Value, active: Value, values: GangValues, body: (lane: Value) => Value): Value {
  const { build, gang } = values;
  const resultTypes = inst.type === VOID ? [] : [values.vectorType(inst.type)];
  const [loop, after] = [build.newBlock([I32, ...resultTypes]), build.newBlock(resultTypes)];
  const continueWith = (bits: Value, results: Value[]): void =>
    build.branch(build.op("ne", bits, 0), { to: loop, args: [bits, ...results] }, { to: after, args: [...results] });
  continueWith(
    build.emit("laneBits", I32, [active], undefined),
    resultTypes.map((type) => constant(type, 0)),
  );

  build.block = loop;
  const [pending, ...earlier] = loop.params;
  const lane = build.op("ctz", pending);
  const result = body(lane);
  const results = earlier.map((part) => {
    const lanes = values.integers(Array.from({ length: gang.lanes }, (_, index) => index));
    return build.select(build.op("eq", lanes, values.splat(lane)), values.splat(result), part);
  });
  continueWith(build.op("and", pending, build.op("add", pending, -1)), results);
  build.block = after;
  return after.params[0] ?? result;
}

/** A lane that is known only at run time. */
function laneAt(value: GangValue, vector: number, lane: Value, values: GangValues): Value {
  const { build, gang } = values;
  const stride = values.shapes.stride(value.shape);
  if (stride !== undefined) {
    const first = values.lane(value, vector, 0);
    return stride === 0
      ? first
      : build.op("add", first, build.op("mul", build.resize(lane, first.type, false), stride));
  }
  const part = values.vectors(value)[vector];
  if (values.target.hasPermute && part.type.bits === 32) {
    return build.extract(build.emit("permute", part.type, [part, values.splat(lane)], undefined), 0);
  }
  const lanes = Array.from({ length: gang.lanes }, (_, index) => build.extract(part, index));
  return lanes.reduce((chosen, choice, index) => build.select(build.op("eq", lane, index), choice, chosen));
}
