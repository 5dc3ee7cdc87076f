// Image instructions, as calls of OpenCL C's image functions.

import { CHANNEL_ORDERS, CHANNEL_TYPES } from "../../../builtins/image/formats.ts";
import type { Value } from "../../../ir/core/module.ts";
import { I32 } from "../../../ir/core/types.ts";
import type { FunctionTranslator, Handler, Handlers, Typed } from "../function.ts";
import type { Instruction } from "../read/binary.ts";
import { malformed, unsupported } from "../read/errors.ts";
import { asNumber, type NumberType, numberType } from "../types.ts";
import { callBuiltin } from "./call-builtin.ts";

const IMAGE_OPERAND = { SignExtend: 0x1000, ZeroExtend: 0x2000 } as const;

/** The image and the sampler that a sampled image was made of. It has no value of its own. */
function partsOf(fx: FunctionTranslator, sampledImageId: number): [Typed, Typed] {
  const inst = fx.unit.module.definition(sampledImageId);
  if (inst.op !== "SampledImage") unsupported("a sampled image that does not come straight from OpSampledImage");
  return [fx.typed(inst.at(0)), fx.typed(inst.at(1))];
}

/** OpenCL C pads three coordinates to four. */
function coordinatesAt(fx: FunctionTranslator, id: number): Typed {
  const coordinates = fx.typed(id);
  const { kind, bits, lanes } = asNumber(coordinates.type);
  if (lanes !== 3) return coordinates;
  const value = fx.build.vector([0, 1, 2, 2].map((lane) => fx.build.extract(coordinates.value, lane)));
  return { value, type: numberType(kind, bits, 4) };
}

/**
 * Calls `read_image` or `write_image` with the suffix for a texel's type. Before SPIR-V 1.4 nothing says whether
 * integers are signed, so the image's format decides. That is a constant when a kernel is compiled for a launch.
 */
function access(
  fx: FunctionTranslator,
  verb: "read" | "write",
  args: readonly Typed[],
  texel: NumberType,
  mask = 0,
): Value {
  const { build } = fx;
  const call = (suffix: string): Value => callBuiltin(fx, `${verb}_image${suffix}`, args);
  if (texel.kind === "float") return call(texel.bits === 16 ? "h" : "f");
  if (mask & IMAGE_OPERAND.SignExtend) return call("i");
  if (mask & IMAGE_OPERAND.ZeroExtend) return call("ui");

  const channelType = callBuiltin(fx, "get_image_channel_data_type", [args[0]]);
  const [signed, unsigned] = [build.newBlock(), build.newBlock()];
  const end = build.newBlock(verb === "read" ? [numberType("int", 32, 4).ir] : []);
  build.branch(build.op("sle", channelType, CHANNEL_TYPES.SIGNED_INT32), signed, unsigned);
  for (const block of [signed, unsigned]) {
    build.block = block;
    const result = call(block === signed ? "i" : "ui");
    build.jump(end, verb === "read" ? [result] : []);
  }
  build.block = end;
  return end.params.at(0) ?? channelType;
}

function read(fx: FunctionTranslator, inst: Instruction, source: readonly Typed[]): Value {
  const type = asNumber(fx.resultType(inst));
  const texel = access(fx, "read", [...source, coordinatesAt(fx, inst.at(1))], type, inst.optional(2));
  // A depth image gives one float, which SPIR-V may ask for as the first of four.
  return texel.type.lanes === 1 ? fx.build.splat(texel, type.lanes) : texel;
}

const querySize: Handler = (fx, inst) => {
  const { build } = fx;
  const image = fx.typed(inst.at(0));
  const kind = image.type.kind === "image" ? image.type.image : malformed("the operand is not an image");
  const fields = ["width", "height", "depth"].slice(0, Number.parseInt(kind, 10));
  if (kind.includes("array")) fields.push("array_size");
  const sizes = fields.map((field) => build.resize(callBuiltin(fx, `get_image_${field}`, [image]), I32, false));
  return build.resize(build.vector(sizes), fx.resultType(inst).ir, false);
};

/** SPIR-V numbers channel orders and types from 0, in OpenCL's order. */
function queryFormat(name: string, first: number): Handler {
  return (fx, inst) => fx.build.op("sub", callBuiltin(fx, name, [fx.typed(inst.at(0))]), first);
}

export const imageHandlers: Handlers = {
  SampledImage: () => undefined,
  Image: (fx, inst) => partsOf(fx, inst.at(0))[0].value,
  ImageSampleExplicitLod: (fx, inst) => read(fx, inst, partsOf(fx, inst.at(0))),
  ImageRead: (fx, inst) => read(fx, inst, [fx.typed(inst.at(0))]),
  ImageWrite(fx, inst) {
    const texel = fx.typed(inst.at(2));
    access(
      fx,
      "write",
      [fx.typed(inst.at(0)), coordinatesAt(fx, inst.at(1)), texel],
      asNumber(texel.type),
      inst.optional(3),
    );
    return undefined;
  },
  ImageQuerySize: querySize,
  ImageQuerySizeLod: querySize,
  ImageQueryFormat: queryFormat("get_image_channel_data_type", CHANNEL_TYPES.SNORM_INT8),
  ImageQueryOrder: queryFormat("get_image_channel_order", CHANNEL_ORDERS.R),
};
