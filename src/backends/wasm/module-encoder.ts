// The binary format of a WebAssembly module that imports `env.memory` and exports one function, `run`.

import type { Operation } from "./expression.ts";
import { CONTROL, TYPE_CODES, unsignedLeb, type WasmType } from "./opcodes.ts";

export interface EncodedFunction {
  /** For profilers and stack traces. */
  readonly name: string;
  readonly params: readonly WasmType[];
  readonly results: readonly WasmType[];
  readonly body: Uint8Array;
}

export interface ModuleContents {
  readonly functions: readonly EncodedFunction[];
  readonly entryIndex: number;
  /** The initial values of its globals, which are all mutable. */
  readonly globals: readonly Operation[];
  readonly memory: "shared" | "unshared" | "none";
}

type Bytes = ArrayLike<number>;

const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const SECTION = { custom: 0, type: 1, import: 2, function: 3, global: 6, export: 7, code: 10 };
const KIND = { function: 0, memory: 2 };
const FUNCTION_TYPE = 0x60;
const NO_MAXIMUM = 0;
const SHARED_WITH_MAXIMUM = 3;
const MUTABLE = 1;
const FUNCTION_NAMES = 1;
const MAX_PAGES = 65536;

export function encodeModule({ functions, entryIndex, globals, memory }: ModuleContents): Uint8Array<ArrayBuffer> {
  const limits = memory === "shared" ? [SHARED_WITH_MAXIMUM, 0, ...unsignedLeb(MAX_PAGES)] : [NO_MAXIMUM, 0];
  const imports = memory === "none" ? [] : [join(text("env"), text("memory"), [KIND.memory], limits)];
  const types = (list: readonly WasmType[]): Bytes => withByteLength(list.map((type) => TYPE_CODES[type]));
  const signatures = functions.map((fn) => join([FUNCTION_TYPE], types(fn.params), types(fn.results)));
  const definitions = globals.map(({ type, bytes }) => join([TYPE_CODES[type], MUTABLE], bytes, [CONTROL.end]));
  const names = functions.map((fn, index) => join(unsignedLeb(index), text(fn.name)));
  return join(
    HEADER,
    section(SECTION.type, withCount(signatures)),
    section(SECTION.import, withCount(imports)),
    section(SECTION.function, withCount(functions.map((_, index) => unsignedLeb(index)))),
    section(SECTION.global, withCount(definitions)),
    section(SECTION.export, withCount([join(text("run"), [KIND.function], unsignedLeb(entryIndex))])),
    section(SECTION.code, withCount(functions.map((fn) => withByteLength(fn.body)))),
    section(SECTION.custom, join(text("name"), section(FUNCTION_NAMES, withCount(names)))),
  );
}

function join(...parts: Bytes[]): Uint8Array<ArrayBuffer> {
  return joinAll(parts);
}

function joinAll(parts: readonly Bytes[]): Uint8Array<ArrayBuffer> {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

function withByteLength(bytes: Bytes): Bytes {
  return join(unsignedLeb(bytes.length), bytes);
}

function withCount(entries: readonly Bytes[]): Bytes {
  return join(unsignedLeb(entries.length), joinAll(entries));
}

function section(id: number, contents: Bytes): Bytes {
  return join([id], withByteLength(contents));
}

function text(string: string): Bytes {
  return withByteLength(new TextEncoder().encode(string));
}
