// Calls a scalar function for each active lane of a gang, from one loop over the bits of the mask.
//
// A call site for every lane is a little quicker to run. But a `noinline` function under a mask is
// usually a rare path, such as the sine of a huge angle, and its 32 sites would take several times
// longer to compile than the code around them.

import { constant, type Inst, type Value } from "../../../ir/core/module.ts";
import { I32, I64 } from "../../../ir/core/types.ts";
import type { GangValue, GangValues, Parts } from "./gang-values.ts";

export function suitsCallInLoop(inst: Value): boolean {
  if (inst.op !== "call" || inst.attr.inline !== "never") return false;
  return [inst, ...inst.args].every(({ type }) => type.bits >= I32.bits);
}

export function callInLoop(inst: Inst<"call">, mask: Parts, values: GangValues): Parts {
  const { build, gang } = values;
  const resultType = values.vectorType(inst.type);
  const bitsType = gang.lanes * gang.vectors > I32.bits ? I64 : I32;
  const active = mask
    .map((part) => build.convert("zext", build.emit("laneBits", I32, [part], undefined), bitsType))
    .reduce((low, high, vector) => build.op("or", low, build.op("shl", high, vector * gang.lanes)));
  const loop = build.newBlock([bitsType, ...values.eachVector(() => resultType)]);
  build.jump(loop, [active, ...values.eachVector(() => constant(resultType, 0))]);

  // A mask has at least one active lane, so the test can come last.
  build.block = loop;
  const [pending, ...earlier] = loop.params;
  const item = build.resize(build.op("ctz", pending), I32, false);
  const args = inst.args.map((arg) => valueOfItem(values.of(arg), item, values));
  const result = values.splat(build.call(inst.attr, args));
  const results = earlier.map((part, vector) => {
    const items = values.integers(Array.from({ length: gang.lanes }, (_, lane) => vector * gang.lanes + lane));
    return build.select(build.op("eq", items, values.splat(item)), result, part);
  });
  const rest = build.op("and", pending, build.op("add", pending, -1));
  const after = build.newBlock();
  build.branch(build.op("ne", rest, 0), { to: loop, args: [rest, ...results] }, after);
  build.block = after;
  return results;
}

/** No instruction extracts a lane that is known only at run time, so selects do. */
function valueOfItem(value: GangValue, item: Value, values: GangValues): Value {
  const { build, gang } = values;
  const { shape, parts } = value;
  if (values.shapes.isUniform(shape)) return parts[0];
  const stride = values.shapes.stride(shape) ?? 0;
  const isLinear = shape.kind === "affine" && shape.offsets.every((offset, lane) => offset === lane * stride);
  if (isLinear && shape.bases === values.shapes.oneBase) {
    return build.op("add", parts[0], build.op("mul", build.convert("zext", item, parts[0].type), stride));
  }
  const choose = (index: Value, choices: Parts): Value =>
    choices.reduce((chosen, choice, at) => build.select(build.op("eq", index, at), choice, chosen));
  const vector = choose(build.op("lshr", item, Math.log2(gang.lanes)), values.vectors(value));
  const lanes = Array.from({ length: gang.lanes }, (_, lane) => build.extract(vector, lane));
  return choose(build.op("and", item, gang.lanes - 1), lanes);
}
