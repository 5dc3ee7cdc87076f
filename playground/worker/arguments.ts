// Turns what the form says of each parameter into an argument, and a way to read it back.

import type { SourceType } from "../../src/ir/core/debug.ts";
import { type KernelParam, mayWrite } from "../../src/ir/core/kernel.ts";
import { SCALAR_ARRAYS } from "../../src/ir/core/scalar-arrays.ts";
import type { Argument, Device, TypedArray } from "../../src/library/types.ts";
import type { Output } from "../protocol.ts";
import { type Fill, type Sketch, settingOf } from "../sketch.ts";
import { parseSizes, volume } from "./sizes.ts";
import { initialText, parseValue } from "./values.ts";

interface RunContext {
  readonly sketch: Sketch;
  readonly globalSize: readonly number[];
  readonly localSize: readonly number[];
  readonly device: Device;
  /** What to dispose of after the run. */
  readonly owned: { dispose(): void }[];
}

interface Prepared {
  readonly argument: Argument;
  /** Absent if the kernel cannot write to it. */
  readonly read?: () => Promise<Output>;
}

/** In one buffer or image, which the page has to copy and draw. */
const MAX_VALUES = 2 ** 26;

export function prepareArgument(param: KernelParam, context: RunContext): Prepared {
  const { name, typeName, sourceType } = param;
  const { sketch, globalSize, localSize, device, owned } = context;
  const { text, fill = "zeros" } = settingOf(sketch, name) ?? { text: initialText(param) };
  const sizesOr = (fallback: readonly number[]): readonly number[] =>
    text.trim() ? parseSizes(`the size of '${name}'`, text) : fallback;
  const element = sourceType.kind === "pointer" ? sourceType.pointee : sourceType;

  if (param.kind === "local") {
    return { argument: { localBytes: volume(sizesOr(localSize)) * Math.max(element.sizeBytes, 1) } };
  }
  if (param.kind === "buffer") {
    const sizes = sizesOr(globalSize);
    const { type, lanes, stride } = layoutOf(element);
    const values = filled(new type(countValues(name, sizes, stride)), fill, stride);
    const output = { name, typeName, values, lanes, stride, width: rowLength(sizes, globalSize) };
    return { argument: values, read: mayWrite(param) ? async () => output : undefined };
  }
  if (param.kind === "image") {
    const sizes = sizesOr(globalSize);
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
  return { argument: parseValue(param, text.trim()) };
}

/** A buffer whose size is one number has the launch's rows, if it holds whole ones. */
function rowLength(sizes: readonly number[], globalSize: readonly number[]): number | undefined {
  if (sizes.length > 1) return sizes[0];
  const [[count], [width]] = [sizes, globalSize];
  if (globalSize.length === 1 || count % width !== 0) return undefined;
  // Each work-item may write several neighbouring elements, such as the channels of a pixel.
  return count % volume(globalSize) === 0 ? (width * count) / volume(globalSize) : width;
}

/** Anything but scalars and vectors is shown as its bytes. */
function layoutOf(element: SourceType): { type: new (length: number) => TypedArray; lanes: number; stride: number } {
  if (element.kind === "scalar") {
    const type = SCALAR_ARRAYS[element.scalar];
    // A 128-bit integer is shown as its low half and its high half.
    const lanes = element.sizeBytes / type.BYTES_PER_ELEMENT;
    return { type, lanes, stride: lanes };
  }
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
  const limit = Math.floor(MAX_VALUES / stride);
  throw new Error(`'${name}' would have ${volume(sizes)} elements, but the playground allows ${limit}`);
}
