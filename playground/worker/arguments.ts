// Turns what the form says of each parameter into an argument, and a way to read it back.

import type { SourceType } from "../../src/ir/core/debug.ts";
import { type KernelParam, type KernelSignature, mayWrite } from "../../src/ir/core/kernel.ts";
import { SCALAR_ARRAYS } from "../../src/ir/core/scalar-arrays.ts";
import type { Argument, Device, TypedArray } from "../../src/library/types.ts";
import type { KernelOutline, Output } from "../protocol.ts";
import { type Fill, type Sketch, settingOf } from "../sketch.ts";

interface RunContext {
  readonly sketch: Sketch;
  readonly globalSize: readonly number[];
  readonly device: Device;
  /** What to dispose of after the run. */
  readonly owned: { dispose(): void }[];
}

interface Prepared {
  readonly argument: Argument;
  /** Absent if the kernel cannot write to it. */
  readonly read?: () => Promise<Output>;
}

/** What a page can be expected to hold, copy and draw. */
const MAX_VALUES = 2 ** 26;

export function outline({ name, params }: KernelSignature): KernelOutline {
  const parameters = params.map((param) => {
    const { name, typeName, kind } = param;
    return { name, typeName, kind, initialText: initialText(param) };
  });
  return { name, parameters };
}

/** Empty for sizes, which then follow the launch's. */
function initialText({ kind, sourceType }: KernelParam): string {
  if (kind === "value") return JSON.stringify(sampleOf(sourceType));
  return kind === "sampler" ? '{"addressing":"clamp_to_edge","filter":"nearest"}' : "";
}

function sampleOf(type: SourceType): unknown {
  switch (type.kind) {
    case "scalar":
      return 1;
    case "vector":
      return new Array(type.lanes).fill(1);
    case "array":
      return new Array(type.length).fill(sampleOf(type.element));
    case "struct":
    case "union": {
      const fields = type.kind === "union" ? type.fields.slice(0, 1) : type.fields;
      return Object.fromEntries(fields.map((field) => [field.name, sampleOf(field.type)]));
    }
    default:
      return null;
  }
}

export function parseSizes(what: string, text: string, most = 3): number[] {
  const words = text.trim().split(/\s*[,x×]\s*|\s+/);
  if (words.length <= most && words.every((word) => /^[1-9]\d*$/.test(word))) return words.map(Number);
  throw new Error(
    `${what} is '${text}', but must be ${most > 1 ? `1 to ${most} whole numbers` : "a whole number"} above 0`,
  );
}

export function prepareArgument(param: KernelParam, context: RunContext): Prepared {
  const { name, typeName, sourceType } = param;
  const { sketch, globalSize, device, owned } = context;
  const { text, fill = "zeros" } = settingOf(sketch, name) ?? { text: initialText(param) };
  const sizesOr = (usual: readonly number[], most: number): readonly number[] =>
    text.trim() ? parseSizes(`the size of '${name}'`, text, most) : usual;
  const element = sourceType.kind === "pointer" ? sourceType.pointee : sourceType;

  if (param.kind === "local") {
    const group = sketch.localSize.trim() ? parseSizes("the local size", sketch.localSize) : globalSize;
    return { argument: { localBytes: volume(sizesOr(group, 3)) * Math.max(element.sizeBytes, 1) } };
  }
  if (param.kind === "buffer") {
    const sizes = sizesOr(globalSize, 3);
    const { type, lanes, stride } = layoutOf(element);
    const values = filled(new type(countValues(name, sizes, stride)), fill, stride);
    const output = { name, typeName, values, lanes, stride, width: sizes.length > 1 ? sizes[0] : undefined };
    return { argument: values, read: mayWrite(param) ? async () => output : undefined };
  }
  if (param.kind === "image") {
    const sizes = sizesOr(globalSize, 3);
    const [width, height, depth] = sizes;
    const data = filled(new Float32Array(countValues(name, sizes, 4)), fill, 4);
    const image = device.createImage({ width, height, depth, channelType: "FLOAT", data });
    owned.push(image);
    const read = async (): Promise<Output> => ({
      name,
      typeName,
      values: await image.read(),
      lanes: 4,
      stride: 4,
      width,
    });
    return { argument: image, read: mayWrite(param) ? read : undefined };
  }
  return { argument: parseValue(name, sourceType, text.trim()) };
}

function parseValue(name: string, type: SourceType, text: string): Argument {
  if (type.kind === "scalar" && type.scalar.endsWith("long") && /^-?\d+$/.test(text)) return BigInt(text);
  const number = Number(text.replace(/(?<=^[-+\d.e]+)f$/, ""));
  if (text && !Number.isNaN(number)) return number;
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`'${name}' is '${text}', but must be written like ${JSON.stringify(sampleOf(type) ?? {})}`);
  }
}

/** Anything but scalars and vectors is shown as its bytes. */
function layoutOf(element: SourceType): { type: new (length: number) => TypedArray; lanes: number; stride: number } {
  if (element.kind === "scalar") return { type: SCALAR_ARRAYS[element.scalar], lanes: 1, stride: 1 };
  if (element.kind === "vector") {
    return {
      type: SCALAR_ARRAYS[element.scalar],
      lanes: element.lanes,
      stride: element.lanes === 3 ? 4 : element.lanes,
    };
  }
  const bytes = Math.max(element.sizeBytes, 1);
  return { type: Uint8Array, lanes: bytes, stride: bytes };
}

/** The random values are the same in every run, so that a shared sketch gives what its author saw. */
function filled(array: TypedArray, fill: Fill, stride: number): TypedArray {
  if (fill === "zeros") return array;
  const isFloat = array instanceof Float32Array || array instanceof Float64Array;
  const isBig = array instanceof BigInt64Array || array instanceof BigUint64Array;
  let state = 1;
  for (let index = 0; index < array.length; index++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const random = isFloat ? state / 2 ** 32 : Math.floor((100 * state) / 2 ** 32);
    const value = fill === "random" ? random : fill === "index" ? Math.floor(index / stride) : 1;
    array[index] = isBig ? BigInt(value) : value;
  }
  return array;
}

function countValues(name: string, sizes: readonly number[], stride: number): number {
  if (volume(sizes) * stride <= MAX_VALUES) return volume(sizes) * stride;
  const most = Math.floor(MAX_VALUES / stride);
  throw new Error(`'${name}' would have ${volume(sizes)} elements, but the playground allows ${most}`);
}

function volume(sizes: readonly number[]): number {
  return sizes.reduce((product, size) => product * size, 1);
}
