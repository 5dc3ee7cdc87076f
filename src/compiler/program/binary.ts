// Program binaries. One holds the sources with their options and included files, or the SPIR-V modules with their
// specialisation constants, and loading it compiles them again. It holds no IR, so it stays valid when the compiler
// changes.
//
//   offset  bytes
//   0       8      "CLEATBIN"
//   8       4      the format's version, little-endian
//   12      4      the length of the contents
//   16      4      their CRC-32
//   20             the contents: `Contents` as JSON in UTF-8
//
// Format 3 adds units of SPIR-V. A source in format 1 is in an older dialect (see `LanguageOptions.isFormat1`).
// Loading marks each of its units, and the mark stays with the unit when it is linked or saved again.

import type { Target } from "../../target/target.ts";
import { compileProgram, linkPrograms } from "./build.ts";
import {
  type BuildResult,
  type CompiledProgram,
  type IlInput,
  isSourceUnit,
  type ProgramKind,
  type TranslationUnit,
} from "./program.ts";

const MAGIC = "CLEATBIN";
const VERSION = 3;
const HEADER = { version: 8, length: 12, checksum: 16, sizeBytes: 20 } as const;

interface StoredSource {
  readonly name: string;
  readonly text: string;
  readonly options: string;
  /** Pairs of path and text. */
  readonly files: readonly (readonly [string, string])[];
  readonly isFormat1?: boolean;
}

interface StoredIl {
  /** In base64. */
  readonly il: string;
  readonly options: string;
  /** Pairs of a constant's id and its bits, in decimal. */
  readonly specialisation: readonly (readonly [string, string])[];
}

type StoredUnit = StoredSource | StoredIl;

interface Contents {
  readonly kind: ProgramKind;
  readonly units: readonly StoredUnit[];
}

export function saveBinary({ kind, units }: CompiledProgram): Uint8Array {
  const contents: Contents = { kind, units: units.map(storeUnit) };
  const encoder = new TextEncoder();
  const body = encoder.encode(JSON.stringify(contents));
  const bytes = new Uint8Array(HEADER.sizeBytes + body.length);
  const view = new DataView(bytes.buffer);
  bytes.set(encoder.encode(MAGIC));
  view.setUint32(HEADER.version, VERSION, true);
  view.setUint32(HEADER.length, body.length, true);
  view.setUint32(HEADER.checksum, crc32(body), true);
  bytes.set(body, HEADER.sizeBytes);
  return bytes;
}

function storeUnit(unit: TranslationUnit): StoredUnit {
  if (isSourceUnit(unit)) return { ...unit, files: [...unit.files] };
  const il = btoa(Array.from(unit.il, (byte) => String.fromCharCode(byte)).join(""));
  const specialisation = Array.from(unit.specialisation, ([id, bits]) => [String(id), String(bits)] as const);
  return { il, options: unit.options, specialisation };
}

function restoreUnit(unit: StoredUnit): TranslationUnit {
  if (!("il" in unit)) {
    const { name, text, options, files, isFormat1 } = unit;
    return { name, text, options, files: new Map(files), isFormat1 };
  }
  const il = Uint8Array.from(atob(unit.il), (character) => character.charCodeAt(0));
  const specialisation = new Map(unit.specialisation.map(([id, bits]) => [Number(id), BigInt(bits)]));
  return { il, options: unit.options, specialisation };
}

/** `readFile` reads the sources that the debug information of SPIR-V names, which a binary does not hold. */
export function loadBinary(bytes: Uint8Array, target: Target, readFile?: IlInput["readFile"]): BuildResult {
  const contents = readContents(bytes);
  if (typeof contents === "string") {
    return { status: "invalid-binary", diagnostics: [{ severity: "error", message: contents }] };
  }
  const result = rebuild(contents, target, readFile);
  if (result.status !== "built") return { status: "invalid-binary", diagnostics: result.diagnostics };
  return result;
}

function rebuild({ kind, units }: Contents, target: Target, readFile: IlInput["readFile"]): BuildResult {
  const objects: CompiledProgram[] = [];
  for (const unit of units.map(restoreUnit)) {
    const read = isSourceUnit(unit) ? (path: string) => unit.files.get(path) : readFile;
    // Under -Werror, a warning that is newer than the binary must not make it invalid.
    const result = compileProgram({ ...unit, options: `-w ${unit.options}`, readFile: read }, target);
    if (result.status !== "built") return result;
    objects.push({ ...result.program, units: [unit] });
  }
  if (kind === "object") return { status: "built", program: objects[0], diagnostics: [] };
  return linkPrograms(objects, kind === "library" ? "-create-library" : "", target);
}

/** The contents, or an error message. Bytes after them are ignored, as some hosts store a final NUL. */
function readContents(bytes: Uint8Array): Contents | string {
  const hasMagic = [...MAGIC].every((letter, index) => bytes[index] === letter.charCodeAt(0));
  if (!hasMagic || bytes.length < HEADER.sizeBytes) return "this is not a program binary made by Cleat";
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const version = view.getUint32(HEADER.version, true);
  if (version < 1 || version > VERSION) {
    return `the program binary has format ${version}, but this Cleat reads formats 1 to ${VERSION}`;
  }
  const length = view.getUint32(HEADER.length, true);
  // A copy, because a browser's TextDecoder refuses shared memory.
  const body = Uint8Array.from(bytes.subarray(HEADER.sizeBytes, HEADER.sizeBytes + length));
  const isIntact = body.length === length && crc32(body) === view.getUint32(HEADER.checksum, true);
  const contents = isIntact ? parseJson(new TextDecoder().decode(body)) : undefined;
  if (!isContents(contents)) return "the program binary is damaged";
  return version === 1
    ? { ...contents, units: contents.units.map((unit) => ({ ...unit, isFormat1: true })) }
    : contents;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function isContents(value: unknown): value is Contents {
  const { kind, units }: Record<string, unknown> = Object(value);
  if (!Array.isArray(units) || !units.every(isStoredUnit)) return false;
  return kind === "object" ? units.length === 1 : kind === "library" || kind === "executable";
}

function isStoredUnit(value: unknown): value is StoredUnit {
  const { name, text, options, files, il, specialisation }: Record<string, unknown> = Object(value);
  const areStrings = (list: unknown, count: number) =>
    Array.isArray(list) && list.length === count && list.every((item) => typeof item === "string");
  const arePairs = (list: unknown): list is string[][] =>
    Array.isArray(list) && list.every((pair) => areStrings(pair, 2));
  if (il === undefined) return areStrings([name, text, options], 3) && arePairs(files);
  const isBase64 = typeof il === "string" && il.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(il);
  const areNumbers = arePairs(specialisation) && specialisation.flat().every((digits) => /^\d{1,20}$/.test(digits));
  return isBase64 && typeof options === "string" && areNumbers;
}

let crcTable: Int32Array | undefined;

/** The checksum of zlib and PNG. Node 20 and browsers share no synchronous one. */
function crc32(bytes: Uint8Array): number {
  crcTable ??= Int32Array.from({ length: 256 }, (_, byte) => {
    let remainder = byte;
    for (let bit = 0; bit < 8; bit++) remainder = remainder & 1 ? 0xedb88320 ^ (remainder >>> 1) : remainder >>> 1;
    return remainder;
  });
  let crc = -1;
  for (let index = 0; index < bytes.length; index++) crc = crcTable[(crc ^ bytes[index]) & 0xff] ^ (crc >>> 8);
  return ~crc >>> 0;
}
