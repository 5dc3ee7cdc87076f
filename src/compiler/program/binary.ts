// Program binaries. One holds the sources, with their options and included files, and loading it compiles them again.
// It holds no IR, so it stays valid when the compiler changes.
//
//   offset  bytes
//   0       8      "CLEATBIN"
//   8       4      the format's version, little-endian
//   12      4      the length of the contents
//   16      4      their CRC-32
//   20             the contents: `Contents` as JSON in UTF-8
//
// Formats 1 and 2 have one layout, but a source in format 1 is in an older dialect (see `LanguageOptions.isFormat1`).
// Loading marks each of its units, and the mark stays with the unit when it is linked or saved again.

import type { Target } from "../../target/target.ts";
import { compileProgram, linkPrograms } from "./build.ts";
import type { BuildResult, CompiledProgram, ProgramKind } from "./program.ts";

const MAGIC = "CLEATBIN";
const VERSION = 2;
const HEADER = { version: 8, length: 12, checksum: 16, sizeBytes: 20 } as const;

interface StoredUnit {
  readonly name: string;
  readonly text: string;
  readonly options: string;
  /** Pairs of path and text. */
  readonly files: readonly (readonly [string, string])[];
  readonly isFormat1?: boolean;
}

interface Contents {
  readonly kind: ProgramKind;
  readonly units: readonly StoredUnit[];
}

export function saveBinary({ kind, units }: CompiledProgram): Uint8Array {
  const contents: Contents = {
    kind,
    units: units.map((unit) => ({ ...unit, files: [...unit.files] })),
  };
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

export function loadBinary(bytes: Uint8Array, target: Target): BuildResult {
  const contents = readContents(bytes);
  if (typeof contents === "string") {
    return { status: "invalid-binary", diagnostics: [{ severity: "error", message: contents }] };
  }
  const result = rebuild(contents, target);
  if (result.status !== "built") return { status: "invalid-binary", diagnostics: result.diagnostics };
  return result;
}

function rebuild({ kind, units }: Contents, target: Target): BuildResult {
  const objects: CompiledProgram[] = [];
  for (const { name, text, options, files, isFormat1 } of units) {
    const texts = new Map(files);
    // Under -Werror, a warning that is newer than the binary must not make it invalid.
    const result = compileProgram(
      { name, text, options: `-w ${options}`, readFile: (path) => texts.get(path), isFormat1 },
      target,
    );
    if (result.status !== "built") return result;
    objects.push({ ...result.program, units: [{ name, text, options, files: texts, isFormat1 }] });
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
  const { name, text, options, files }: Record<string, unknown> = Object(value);
  const areStrings = (list: unknown, count: number) =>
    Array.isArray(list) && list.length === count && list.every((item) => typeof item === "string");
  return areStrings([name, text, options], 3) && Array.isArray(files) && files.every((file) => areStrings(file, 2));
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
