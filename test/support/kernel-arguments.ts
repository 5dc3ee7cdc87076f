// Turns the text of a run's settings into the arguments of a launch.

import type { KernelParam, KernelSignature } from "../../src/ir/core/kernel.ts";
import { imageLayout, type RunSetup } from "./run-kernel.ts";
import { decode, encode, FLOAT_FORMATS, isScalarName } from "./scalars.ts";

export interface Memory {
  readonly scalar: string;
  readonly array: ArrayBufferView;
}

export interface PreparedRun {
  readonly setup: RunSetup;
  /** The buffers and images, which the launch updates. */
  readonly memory: ReadonlyMap<string, Memory>;
  /** What expressions see: each argument as it was before the launch. */
  readonly initial: Readonly<Record<string, unknown>>;
}

const LAUNCH_SETTINGS = ["kernel", "global", "local", "global-offset"];

const SAMPLER_BITS = {
  NORMALIZED_COORDS_FALSE: 0,
  NORMALIZED_COORDS_TRUE: 1,
  ADDRESS_NONE: 0,
  ADDRESS_CLAMP_TO_EDGE: 2,
  ADDRESS_CLAMP: 4,
  ADDRESS_REPEAT: 6,
  ADDRESS_MIRRORED_REPEAT: 8,
  FILTER_NEAREST: 0x10,
  FILTER_LINEAR: 0x20,
};

/** How a channel, or a packed pixel, is stored; and its size in bytes. */
const CHANNEL_STORAGE = [
  [/^HALF_FLOAT$/, "half", 2],
  [/^FLOAT$/, "float", 4],
  [/^S.*INT8$/, "char", 1],
  [/^S.*INT16$/, "short", 2],
  [/^S.*INT32$/, "int", 4],
  [/INT8$/, "uchar", 1],
  [/INT16$|SHORT/, "ushort", 2],
  [/./, "uint", 4],
];

export function prepareRun(settings: ReadonlyMap<string, string>, { params }: KernelSignature): PreparedRun {
  const args = {};
  const memory = new Map<string, Memory>();
  const initial = {};
  for (const [name, text] of settings) {
    if (LAUNCH_SETTINGS.includes(name)) continue;
    const param = params.find((candidate) => candidate.name === name);
    if (!param) throw new Error(`the kernel has no parameter '${name}'`);
    const other = text.slice(1);
    const parsed = text[0] === "@" ? { arg: args[other], ...memory.get(other) } : parseArgument(param, text, initial);
    args[name] = parsed.arg;
    initial[name] = parsed.array ? decode(parsed.scalar, parsed.array) : parsed.arg;
    if (parsed.array) memory.set(name, parsed);
  }
  const sizes = (name: string) => (settings.has(name) ? parseSizes(settings.get(name)) : undefined);
  const range = { global: sizes("global"), local: sizes("local"), globalOffset: sizes("global-offset") };
  return { setup: { kernel: settings.get("kernel"), ...range, args }, memory, initial };
}

function parseSizes(text: string): number[] {
  if (!/^\d+(x\d+){0,2}$/.test(text)) throw new Error(`'${text}' is not a size such as 8 or 8x4x2`);
  return text.split("x").map(Number);
}

function parseArgument(param: KernelParam, text: string, scope) {
  const array = /^(\w+)\[(\d*)\](.*)$/.exec(text);
  if (array && isScalarName(array[1])) {
    const data = parseData(array[1], array[2] ? Number(array[2]) : undefined, array[3], scope);
    return { arg: data, scalar: array[1], array: data };
  }
  const image = /^image\((\w+), *(\w+), *([\dx]+)\)(.*)$/.exec(text);
  if (image && param.kind === "image") {
    const format = { order: image[1], type: image[2], size: parseSizes(image[3]) };
    const { slicePitch, depth, arraySize } = imageLayout(param.image, format);
    const [, scalar, scalarBytes] = CHANNEL_STORAGE.find(([pattern]) => pattern.test(format.type));
    const data = parseData(scalar, (slicePitch * depth * arraySize) / scalarBytes, image[4], scope);
    return { arg: { ...format, data }, scalar, array: data };
  }
  const flags = /^sampler\((.*)\)$/.exec(text)?.[1].split(/ *[,|] */);
  if (param.kind === "sampler" && flags?.every((flag) => flag in SAMPLER_BITS)) {
    return { arg: flags.reduce((bits, flag) => bits | SAMPLER_BITS[flag], 0) };
  }
  if (text === "null" && param.kind === "buffer") return { arg: null };
  const { scalar } = param.sourceType;
  if (param.kind !== "value" || !scalar) throw new Error(`'${text}' is not an argument for '${param.name}'`);
  const values = decode(scalar, encode(scalar, parseList(scalar, text.replace(/^\{(.*)\}$/, "$1"))));
  return { arg: param.sourceType.kind === "vector" ? values : values[0] };
}

/** Nothing, `{list}` or `(expression)`. */
function parseData(scalar: string, length: number | undefined, text: string, scope) {
  if (/^\{.*\}$/.test(text)) return encode(scalar, parseList(scalar, text.slice(1, -1)), length);
  if (length === undefined || !/^(\(.*\))?$/.test(text)) throw new Error(`cannot read the data '${text}'`);
  return encode(scalar, text ? tabulate(text, 0, length, scope) : [], length);
}

/** `_` gives `undefined`. */
export function parseList(scalar: string, text: string) {
  const items = text.split(",").map((item) => item.trim());
  return items.filter(Boolean).map((item) => (item === "_" ? undefined : parseNumber(scalar, item)));
}

function parseNumber(scalar: string, text: string): number | bigint {
  const [, minus, magnitude] = /^(-?)\+?(.*)$/.exec(text);
  if (!FLOAT_FORMATS[scalar]) return minus ? -BigInt(magnitude) : BigInt(magnitude);
  const hex = /^0x([\da-f]*)\.?([\da-f]*)p([+-]?\d+)$/i.exec(magnitude);
  const value = hex
    ? (Number.parseInt(hex[1] + hex[2], 16) / 16 ** hex[2].length) * 2 ** Number(hex[3])
    : Number(magnitude.replace(/^inf$/, "Infinity"));
  if (Number.isNaN(value) && magnitude !== "nan") throw new Error(`'${text}' is not a number`);
  return minus ? -value : value;
}

/** The values of a JavaScript expression for each `i` from `start` up to `end`. */
export function tabulate(expression: string, start: number, end: number, scope) {
  // JavaScript reserves `in`, which is a common name for a buffer.
  const at = new Function("args", "i", `with (args) return ${expression.replace(/(?<![.\w])in(?=\[)/g, "args.in")}`);
  const { i: _, ...visible } = scope;
  return Array.from({ length: end - start }, (_, index) => {
    const value = at(visible, start + index);
    if (value === undefined) throw new Error(`${expression} has no value at i = ${start + index}`);
    return value;
  });
}
