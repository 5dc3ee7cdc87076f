// Reads the arguments of a `.sim` file, and its blocks of memory: a header each, and the data that it calls for.

import type { KernelParam } from "../../ir/core/kernel.ts";
import type { ImageLayout } from "../../runtime/device.ts";
import { imageBytes } from "../../runtime/objects/image.ts";
import type { ByteRange } from "../check/kernel-checks.ts";
import { ELEMENT_TYPES, type Elements, type ElementType, isElementType, parseElement } from "./elements.ts";
import { checkWords, type Header, readCount, readHeader } from "./header.ts";
import { readImage, readSampler } from "./images.ts";
import type { Fail, Tokens } from "./tokens.ts";

/** The binary files beside a `.sim` file. */
export interface DataFiles {
  /** Throws a `SimError` that names the file if it is missing, or has not the expected size or start of a digest. */
  read(name: string, expected?: { readonly sizeBytes: number; readonly sha256?: string }): Uint8Array;
}

export interface SimMemory {
  readonly sizeBytes: number;
  readonly words: ReadonlySet<string>;
  /** Absent if nothing has written any of it. */
  readonly data?: Elements;
  /** The parts of `data` that count as never written, in order. */
  readonly unwritten?: readonly ByteRange[];
  /** Of SVM: where it was when the pointers in the data were stored. */
  readonly address?: bigint;
}

export interface SimArgument extends SimMemory {
  readonly param: KernelParam;
  readonly type: ElementType;
  readonly within?: { readonly block: SimMemory; readonly offsetBytes: number };
  readonly image?: ImageLayout;
  readonly samplerBits?: number;
}

/** The limit of a typed array. */
const MAX_BYTES = 2 ** 32;

export function readArgument(
  tokens: Tokens,
  param: KernelParam,
  what: string,
  blocks: ReadonlyMap<string, SimMemory>,
  files: DataFiles,
): SimArgument {
  const header = readHeader(tokens, what);
  const { words, settings, fail } = header;
  checkWords(header, param);
  if (param.kind === "sampler") return { param, sizeBytes: 0, type: "uchar", words, samplerBits: readSampler(header) };
  const image = param.kind === "image" ? readImage(header, param.image) : undefined;
  const isBinary = words.has("file") || words.has("in");
  const type =
    header.type ??
    image?.type ??
    typeOfParam(param) ??
    (isBinary ? "uchar" : fail(`'${param.typeName}' needs a type word, such as uchar`));
  if (words.has("null")) return { param, sizeBytes: 0, type, words };

  const sizeBytes = readSize(header, type, image && imageBytes(image.layout));
  if (param.kind === "value" && sizeBytes !== param.sizeBytes)
    fail(`size must be ${param.sizeBytes} for '${param.typeName}'`);
  const argument = { param, sizeBytes, type, words, image: image?.layout };
  if (param.kind === "local") return argument;
  const name = settings.get("in");
  if (name === undefined) return { ...argument, ...readData(tokens, header, what, type, sizeBytes, files) };
  const block = blocks.get(name) ?? fail(`there is no @memory ${name}`);
  const offsetBytes = readCount(header, "offset") ?? 0;
  if (offsetBytes + sizeBytes > block.sizeBytes) fail(`it does not fit in ${name}, which has ${block.sizeBytes} bytes`);
  return { ...argument, within: { block, offsetBytes } };
}

export function readMemoryBlock(tokens: Tokens, what: string, files: DataFiles): SimMemory {
  const header = readHeader(tokens, what);
  const { words, settings, type = "uchar", fail } = header;
  checkWords(header);
  const sizeBytes = readSize(header, type);
  const svm = settings.get("svm");
  if (svm !== undefined && !/^0x[\da-f]{1,16}$/i.test(svm)) fail("'svm' must be an address in hexadecimal");
  const address = svm === undefined ? undefined : BigInt(svm);
  return { sizeBytes, words, address, ...readData(tokens, header, what, type, sizeBytes, files) };
}

function readSize(header: Header, type: ElementType, implied?: number): number {
  const { fail } = header;
  const sizeBytes = readCount(header, "size") ?? implied ?? fail("size required");
  if (sizeBytes !== (implied ?? sizeBytes)) fail(`size must be ${implied} for this image`);
  if (sizeBytes >= MAX_BYTES) fail(`size must be below ${MAX_BYTES}`);
  if (sizeBytes % ELEMENT_TYPES[type].BYTES_PER_ELEMENT !== 0)
    fail("Initialiser type must exactly divide argument size");
  return sizeBytes;
}

function readData(
  tokens: Tokens,
  header: Header,
  what: string,
  type: ElementType,
  sizeBytes: number,
  files: DataFiles,
): Pick<SimMemory, "data" | "unwritten"> {
  const { words, settings, fail } = header;
  if (words.has("noinit")) return {};
  const [file, holes] = [settings.get("file"), settings.get("unwritten")];
  if (file !== undefined) {
    const data = files.read(file, { sizeBytes, sha256: settings.get("sha256") });
    if (holes === undefined) return { data };
    return { data, unwritten: decodeRanges(files.read(holes), sizeBytes) ?? fail(`${holes} is damaged`) };
  }

  const Elements = ELEMENT_TYPES[type];
  const data = new Elements(sizeBytes / Elements.BYTES_PER_ELEMENT);
  const parse = (text: string): number | bigint | undefined => parseElement(text, type, words.has("hex"));
  const [fill, range] = [settings.get("fill"), settings.get("range")];
  let valueAt: (index: number) => number | bigint;
  if (fill !== undefined) {
    const value = parse(fill) ?? fail("Invalid fill value");
    valueAt = () => value;
  } else if (range !== undefined) {
    valueAt = readRange(range.split(":").map(parse), data.length, fail);
  } else {
    valueAt = () => {
      const { text, line } = tokens.take(what);
      if (text.startsWith("<")) fail(`${data.length} values are needed, but the next header comes first`, line);
      return parse(text) ?? fail(`Invalid ${type} value '${text}'`, line);
    };
  }
  for (let index = 0; index < data.length; index++) data[index] = valueAt(index);
  return { data };
}

/** Pairs of little-endian 64-bit offsets, and then the number of pairs, which shows that the file is whole. */
export function encodeRanges(ranges: readonly ByteRange[]): Uint8Array {
  const numbers = [...ranges.flatMap(({ start, end }) => [start, end]), ranges.length];
  return new Uint8Array(BigUint64Array.from(numbers, BigInt).buffer);
}

function decodeRanges(bytes: Uint8Array, sizeBytes: number): ByteRange[] | undefined {
  if (bytes.length % 16 !== 8) return undefined;
  const numbers = Array.from(new BigUint64Array(Uint8Array.from(bytes).buffer), Number);
  const count = numbers.pop() ?? 0;
  const isInOrder = numbers.every((offset, index) => offset <= (numbers[index + 1] ?? sizeBytes));
  if (!isInOrder || numbers.length !== 2 * count) return undefined;
  return Array.from({ length: count }, (_, index) => ({ start: numbers[2 * index], end: numbers[2 * index + 1] }));
}

export function typeOfParam({ sourceType }: KernelParam): ElementType | undefined {
  const held = sourceType.kind === "pointer" ? sourceType.pointee : sourceType;
  if (held.kind === "opaque") return held.name === "void" ? "uchar" : undefined;
  const scalar = held.kind === "scalar" || held.kind === "vector" ? held.scalar : "";
  return isElementType(scalar) ? scalar : undefined;
}

function readRange(
  parts: readonly (number | bigint | undefined)[],
  count: number,
  fail: Fail,
): (index: number) => number | bigint {
  const [start, step, end] = parts;
  if (parts.length !== 3 || start === undefined || step === undefined || end === undefined)
    return fail("Invalid range format");
  const wrongSize = (): never => fail("Range doesn't produce correct buffer size");
  if (typeof start === "bigint" || typeof step === "bigint" || typeof end === "bigint") {
    const valueAt = (index: number): bigint => BigInt(start) + BigInt(index) * BigInt(step);
    return step !== 0n && valueAt(count - 1) === end ? valueAt : wrongSize();
  }
  // A step such as 0.1 is not exact, and must not be refused for that.
  return Math.abs((end - start) / step - (count - 1)) < 1e-6 ? (index) => start + index * step : wrongSize();
}
