// The image functions. The rows reduce every kind of image to one case: a position of three
// coordinates, in which the third counts slices or array layers, and a colour of four components.

import type { ScalarName } from "../../ir/core/debug.ts";
import type { ImageKind } from "../../ir/core/kernel.ts";
import { constant, type Value } from "../../ir/core/module.ts";
import type { ImageField } from "../../ir/core/ops.ts";
import { I32, I64, PTR, scalarOf } from "../../ir/core/types.ts";
import { built, halfAsFloat, withRole } from "../lowering.ts";
import type { Bindings } from "../overload.ts";
import { type Call, defineBuiltins, type Lowering, type Row } from "../table.ts";

interface Shape {
  readonly kind: ImageKind;
  /** How many coordinates are addressed and filtered. An array's layer does not count. */
  readonly dimensions: number;
  readonly isLayered: boolean;
  /** The suffix of its coordinates' type. */
  readonly width: "" | "2" | "4";
}

const SHAPES: readonly Shape[] = [
  { kind: "1d", dimensions: 1, isLayered: false, width: "" },
  { kind: "1d_buffer", dimensions: 1, isLayered: false, width: "" },
  { kind: "1d_array", dimensions: 1, isLayered: true, width: "2" },
  { kind: "2d", dimensions: 2, isLayered: false, width: "2" },
  { kind: "2d_depth", dimensions: 2, isLayered: false, width: "2" },
  { kind: "2d_array", dimensions: 2, isLayered: true, width: "4" },
  { kind: "2d_array_depth", dimensions: 2, isLayered: true, width: "4" },
  { kind: "3d", dimensions: 3, isLayered: false, width: "4" },
];

/** Unnormalised coordinates, no addressing, the nearest pixel. */
const NO_SAMPLER = 0x10;

function position({ build }: Call, { dimensions, isLayered }: Shape, coordinates: Value): Value {
  const zero = constant(scalarOf(coordinates.type), 0);
  const axes = [0, 1, 2].map((axis) => (axis < dimensions ? build.extract(coordinates, axis) : zero));
  if (isLayered) axes[2] = build.extract(coordinates, dimensions);
  return build.vector(axes);
}

function bindings({ scalar }: Call, { dimensions, isLayered }: Shape): Bindings {
  return {
    DIMENSIONS: String(dimensions),
    IS_LAYERED: isLayered ? "1" : "0",
    COLOUR: `${scalar}4`,
    IS_FLOAT: scalar === "float" ? "1" : "0",
    DECODE: `__decode_${scalar}`,
    ENCODE: `__encode_${scalar}`,
  };
}

function read(shape: Shape): Lowering {
  return halfAsFloat(
    withRole({ kind: "imageRead" }, (call) => {
      const [image] = call.args;
      const sampler = call.args.length === 3 ? call.args[1] : constant(I32, NO_SAMPLER);
      const at = position(call, shape, call.args[call.args.length - 1]);
      const name = at.type.isFloat ? "__read_image_sampled" : "__read_image_indexed";
      const colour = call.library(name, [image, sampler, at], bindings(call, shape));
      return call.lanes === 1 ? call.build.extract(colour, 0) : colour;
    }),
  );
}

function write(shape: Shape): Lowering {
  return halfAsFloat(
    withRole({ kind: "imageWrite" }, (call) => {
      const [image, coordinates, value] = call.args;
      const colour = call.lanes === 1 ? call.build.splat(value, 4) : value;
      return call.library("__write_image", [image, position(call, shape, coordinates), colour], bindings(call, shape));
    }),
  );
}

/** A row for each kind of image. Depth images hold one float; the others, four of any `scalar`. */
function perShape(scalar: ScalarName, row: (shape: Shape) => Pick<Row, "forms" | "lower">): Row[] {
  return SHAPES.flatMap((shape) => {
    const isDepth = shape.kind.endsWith("depth");
    return isDepth && scalar !== "float" ? [] : [{ over: [scalar], widths: [isDepth ? 1 : 4], ...row(shape) }];
  });
}

function reads(scalar: ScalarName): Row[] {
  return perShape(scalar, (shape) => {
    const { kind, width } = shape;
    const sampled = [`T(image${kind}:r, sampler, int${width})`, `T(image${kind}:r, sampler, float${width})`];
    return { forms: [`T(image${kind}:rb, int${width})`, ...(kind === "1d_buffer" ? [] : sampled)], lower: read(shape) };
  });
}

function writes(scalar: ScalarName): Row[] {
  return perShape(scalar, (shape) => ({
    forms: [`void(image${shape.kind}:wb, int${shape.width}, T)`],
    lower: write(shape),
  }));
}

function query(result: string, appliesTo: (shape: Shape) => boolean, lower: Lowering): Row {
  return { forms: SHAPES.filter(appliesTo).map(({ kind }) => `${result}(image${kind}:rwb)`), lower };
}

function field({ build, args }: Call, name: ImageField): Value {
  return build.emit("imageInfo", I32, [args[0]], name);
}

function size(call: Call, ...fields: ImageField[]): Value[] {
  return fields.map((name) => field(call, name));
}

/** Reads a field of an image's descriptor, for library code, which sees every image as a pointer. */
function primitive(name: ImageField): Row {
  return { forms: ["int(const constant void*)"], lower: (call) => field(call, name) };
}

const always = (): boolean => true;
const is3d = (shape: Shape): boolean => shape.dimensions === 3;

export const imageBuiltins = defineBuiltins({
  read_imagef: reads("float"),
  read_imageh: reads("half"),
  read_imagei: reads("int"),
  read_imageui: reads("uint"),
  write_imagef: writes("float"),
  write_imageh: writes("half"),
  write_imagei: writes("int"),
  write_imageui: writes("uint"),

  get_image_width: query("int", always, (call) => field(call, "width")),
  get_image_height: query(
    "int",
    (shape) => shape.dimensions > 1,
    (call) => field(call, "height"),
  ),
  get_image_depth: query("int", is3d, (call) => field(call, "depth")),
  get_image_array_size: query(
    "ulong",
    (shape) => shape.isLayered,
    (call) => call.build.convert("zext", field(call, "arraySize"), I64),
  ),
  get_image_dim: [
    query(
      "int2",
      (shape) => shape.dimensions === 2,
      (call) => call.build.vector(size(call, "width", "height")),
    ),
    query("int4", is3d, (call) => call.build.vector([...size(call, "width", "height", "depth"), constant(I32, 0)])),
  ],
  get_image_channel_order: query("int", always, (call) => field(call, "channelOrder")),
  get_image_channel_data_type: query("int", always, (call) => field(call, "channelDataType")),

  __image_data: {
    forms: ["global uchar*(const constant void*)"],
    lower: built((build, [image]) => build.emit("imageInfo", PTR, [image], "data")),
  },
  __image_width: primitive("width"),
  __image_height: primitive("height"),
  __image_depth: primitive("depth"),
  __image_layers: primitive("arraySize"),
  __image_row_pitch: primitive("rowPitch"),
  __image_slice_pitch: primitive("slicePitch"),
  __image_order: primitive("channelOrder"),
  __image_type: primitive("channelDataType"),
});
