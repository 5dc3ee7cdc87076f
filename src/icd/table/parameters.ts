// The kinds of parameter that entry points have. Each says how it is declared in C, how the library
// puts it in a request, and how the server turns it into what src/api takes. Keeping the three side
// by side is what keeps them in step.

import type {
  BufferRegion,
  Callback,
  Counted,
  Handle,
  ImageDescription,
  ImageFormat,
  ListRequest,
  Properties,
  Sizes,
} from "../../api/convention.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import { decodeSource } from "../../support/source-encoding.ts";
import { SIGNATURE } from "../protocol.ts";
import type { Call } from "../server/calls/call.ts";

interface InC {
  /** Its part of the C parameter list, which may be none or several. */
  readonly declarations: readonly string[];
  /** Statements that add it to `call`. */
  readonly encode: readonly string[];
}

/** Becomes one argument of the function in src/api. */
export interface Input<T> extends InC {
  readonly decode: (call: Call) => T;
}

/** Is the server's own business, and is noted in the call. */
export interface Noted extends InC {
  readonly note: (call: Call) => void;
}

export type Parameter = Input<unknown> | Noted;

export type HandleType =
  | "cl_platform_id"
  | "cl_device_id"
  | "cl_context"
  | "cl_command_queue"
  | "cl_mem"
  | "cl_program"
  | "cl_kernel"
  | "cl_event"
  | "cl_sampler"
  | "cl_command_buffer_khr";

function declare(type: string, name: string): string {
  return type.endsWith("*") ? `${type}${name}` : `${type} ${name}`;
}

function putWord(value: string): string {
  return `put_word(&call, (uint64_t)(${value}));`;
}

function putBytes(pointer: string, size: string): string {
  return `put_bytes(&call, ${pointer}, ${size});`;
}

function word<T>(type: string, decode: (call: Call) => T): (name: string) => Input<T> {
  return (name) => ({ declarations: [declare(type, name)], encode: [putWord(name)], decode });
}

function pointed<T>(type: string, name: string, size: string, decode: (call: Call) => T): Input<T> {
  return { declarations: [declare(type, name)], encode: [putBytes(name, size)], decode };
}

const readNumber = (call: Call): number => call.request.number();
const readBigint = (call: Call): bigint => call.request.bigint();
const readBoolean = (call: Call): boolean => call.request.number() !== 0;
const readBytes = (call: Call): Uint8Array | null => call.request.bytes();
const readString = (call: Call): string | null => call.request.string();
const readSizes = (call: Call): Sizes => call.request.numbers();
const readBigints = (call: Call): Properties => call.request.bigints();

export const uint = word("cl_uint", readNumber);
/** It is kept, so that an error in delivering the answer can name it. */
export const query = word("cl_uint", (call) => {
  call.query = readNumber(call);
  return call.query;
})("param_name");
export const size = word("size_t", readNumber);
export const int = word("cl_int", (call) => call.request.int());
export const bool = word("cl_bool", readBoolean);
export const bitfield = word("cl_bitfield", (call) => call.request.bitfield());

export function handle(type: HandleType, name: string): Input<Handle> {
  return word(type, readNumber)(name);
}

/** A pointer that is compared or computed with, but not followed. */
export function address(type: string, name: string): Input<bigint> {
  return word(type, readBigint)(name);
}

/** Memory that is read or written after the request has been sent. */
export function hostMemory(type: string, name: string): Input<HostMemory | null> {
  return word(type, (call) => call.hostMemory(call.request.number()))(name);
}

/** Whether a pointer that is declared elsewhere in the list is not NULL. */
export function given(name: string): Input<boolean> {
  return { declarations: [], encode: [putWord(`${name} != NULL`)], decode: readBoolean };
}

/** A size that is declared elsewhere in the list. */
export function alsoPassed(name: string): Input<number> {
  return { ...size(name), declarations: [] };
}

/** A pointer through which the result is stored. The call's `outputs` has these in order. */
export function output(type: string, name: string): Noted {
  const note = (call: Call): void => void call.outputs.push(readNumber(call));
  return { declarations: [declare(type, name)], encode: [putWord(name)], note };
}

/** The room that an output has. It is noted like one. */
export function capacity(name: string): Noted {
  return output("size_t", name);
}

/** Parameters that the function in src/api does not take, since it refuses the call anyway. */
export function unread(...declarations: string[]): Noted {
  return { declarations, encode: [], note: () => {} };
}

/** Not a parameter in C: the directory from which a build finds its files. */
export const workingDirectory: Noted = {
  declarations: [],
  encode: ["put_directory(&call);"],
  note: (call) => {
    call.directory = call.request.string() ?? undefined;
  },
};

/** Not a parameter in C: where the library has the strings of api/platform/static-text.ts. */
export const staticText: Input<bigint> = { ...address("const char *", "static_text"), declarations: [] };

export function string(name: string): Input<string | null> {
  return { declarations: [`const char *${name}`], encode: [`put_string(&call, ${name});`], decode: readString };
}

/** A size beyond `limit` is an error that the server will report, so those bytes may not exist. */
export function bytes(name: string, sizeName: string, limit: number): Input<Uint8Array | null> {
  return pointed("const void *", name, `${sizeName} <= ${limit} ? ${sizeName} : 0`, readBytes);
}

export const fillColor = pointed("const void *", "fill_color", "fill_color_size(memobj)", readBytes);

export function sizes(name: string, count = "3"): Input<Sizes> {
  return pointed("const size_t *", name, `${count} * sizeof(size_t)`, readSizes);
}

const DIMENSIONS = "(work_dim <= 3 ? work_dim : 0)";

export function workSizes(name: string): Input<Sizes> {
  return sizes(name, DIMENSIONS);
}

export const workOffset = pointed(
  "const size_t *",
  "global_work_offset",
  `${DIMENSIONS} * sizeof(size_t)`,
  readBigints,
);

export function properties(type: "intptr_t" | "cl_ulong", encoder = "put_properties"): Input<Properties> {
  return {
    declarations: [`const ${type} *properties`],
    encode: [`${encoder}(&call, properties);`],
    decode: readBigints,
  };
}

export const partitionProperties = properties("intptr_t", "put_partition");

const NOTHING: readonly never[] = [];

function counted<T>(count: string, type: string, name: string, read: (call: Call) => readonly T[] | null) {
  const input: Input<Counted<T>> = {
    declarations: [`cl_uint ${count}`, declare(type, name)],
    encode: [putWord(count), putBytes(name, `${count} * sizeof *${name}`)],
    decode: (call) => {
      const isEmpty = call.request.number() === 0;
      const items = read(call);
      if (items === null) return isEmpty ? NOTHING : null;
      return isEmpty ? null : items;
    },
  };
  return input;
}

export function handles(count: string, type: HandleType, name: string): Input<Counted<Handle>> {
  return counted(count, `const ${type} *`, name, readSizes);
}

export const syncPoints = counted("num_sync_points", "const cl_uint *", "sync_point_wait_list", (call) => {
  const contents = readBytes(call);
  return contents && [...new Uint32Array(contents.slice().buffer)];
});

export function svmPointers(type: string): Input<Counted<bigint>> {
  return counted("num_svm_pointers", type, "svm_pointers", readBigints);
}

/** An array of pointers, each of which is followed. */
function nested<T>(declarations: readonly string[], encode: string, read: (call: Call) => T): Input<Counted<T>> {
  return {
    declarations,
    encode: [encode],
    decode: (call) => {
      const count = call.request.number();
      if (readBoolean(call) !== count > 0) return null;
      return Array.from({ length: count }, () => read(call));
    },
  };
}

const sourcePieces = nested(
  ["cl_uint count", "const char **strings", "const size_t *lengths"],
  "put_strings(&call, count, strings, lengths);",
  readBytes,
);

/** A program that reads its source in blocks may cut a character in two, so the pieces are decoded as one. */
export const sources: Input<Counted<string | null>> = {
  ...sourcePieces,
  decode(call) {
    const pieces = sourcePieces.decode(call);
    const texts = pieces?.map((bytes) => bytes && Buffer.from(bytes).toString("latin1").split("\0", 1)[0]) ?? null;
    return texts?.length && !texts.includes(null) ? [decodeSource(texts.join(""))] : texts;
  },
};

export const headerNames = nested(
  ["const char **header_include_names"],
  "put_strings(&call, num_input_headers, header_include_names, NULL);",
  readString,
);

export const binaries = nested(
  ["const size_t *lengths", "const unsigned char **binaries"],
  "put_binaries(&call, num_devices, binaries, lengths);",
  readBytes,
);

/** For CL_PROGRAM_BINARIES alone, `param_value` is an input: the pointers to store through. */
export const binaryDestinations: Noted = {
  declarations: [],
  encode: [putBytes("param_name == CL_PROGRAM_BINARIES ? param_value : NULL", "param_value_size")],
  note: (call) => {
    call.binaryDestinations = call.request.numbers() ?? undefined;
  },
};

function struct<T>(type: string, name: string, sizeBytes: number, read: (view: DataView) => T): Input<T | null> {
  return pointed(`const ${type} *`, name, String(sizeBytes), (call) => {
    const contents = call.request.bytes();
    return contents && read(new DataView(contents.buffer, contents.byteOffset, contents.length));
  });
}

function sizeAt(view: DataView, offsetBytes: number): number {
  return Number(view.getBigUint64(offsetBytes, true));
}

export const bufferRegion = struct<BufferRegion>("void", "buffer_create_info", 16, (view) => ({
  origin: sizeAt(view, 0),
  size: sizeAt(view, 8),
}));

export const imageFormat = struct<ImageFormat>("cl_image_format", "image_format", 8, (view) => ({
  channelOrder: view.getUint32(0, true),
  channelDataType: view.getUint32(4, true),
}));

export const imageDescription = struct<ImageDescription>("cl_image_desc", "image_desc", 72, (view) => ({
  type: view.getUint32(0, true),
  width: sizeAt(view, 8),
  height: sizeAt(view, 16),
  depth: sizeAt(view, 24),
  arraySize: sizeAt(view, 32),
  rowPitch: sizeAt(view, 40),
  slicePitch: sizeAt(view, 48),
  mipLevels: view.getUint32(56, true),
  samples: view.getUint32(60, true),
  memObject: sizeAt(view, 64),
}));

/** The capacity, the array and the count are also noted as outputs. */
export function listRequest(count: string, type: string, name: string, countName: string): Input<ListRequest> {
  return {
    declarations: [`cl_uint ${count}`, `${type} *${name}`, `cl_uint *${countName}`],
    encode: [putWord(count), putWord(name), putWord(countName)],
    decode: (call) => {
      const [room, array, total] = [readNumber(call), readNumber(call), readNumber(call)];
      call.outputs.push(room, array, total);
      return { capacity: room, hasArray: array !== 0, hasCount: total !== 0 };
    },
  };
}

/** The library allocates the handle, and sends it in the request's header. */
export const newEvent: Input<Handle> = {
  declarations: ["cl_event *event"],
  encode: ["call.event_out = event;"],
  decode: (call) => call.event,
};

/** A function of the host program, and what to pass it last. */
export interface HostFunction {
  readonly signature: number;
  readonly address: bigint;
  readonly userData: bigint;
}

function callback<T>(signature: number, list: string, bind: (call: Call, host: HostFunction) => T): Input<T | null> {
  return {
    declarations: [`void (*pfn_notify)(${list}, void *)`, "void *user_data"],
    encode: [putWord("pfn_notify"), putWord("user_data")],
    decode: (call) => {
      const host = { signature, address: readBigint(call), userData: readBigint(call) };
      return host.address === 0n ? null : bind(call, host);
    },
  };
}

/** For the end of a build, or of an object. */
export function objectCallback(type: HandleType): Input<Callback<[Handle]> | null> {
  return callback<Callback<[Handle]>>(SIGNATURE.OBJECT, type, ({ host }, target) => (object, returned) => {
    host.callBackOnCaller(target, { handle: object }, returned);
  });
}

export const eventCallback = callback<Callback<[Handle, number]>>(
  SIGNATURE.EVENT,
  "cl_event, cl_int",
  ({ host }, target) =>
    (event, status, returned) =>
      host.callBack(target, { handle: event, status }, returned),
);

export const errorCallback = callback<Callback<[string]>>(
  SIGNATURE.MESSAGE,
  "const char *, const void *, size_t",
  ({ host }, target) =>
    (message, returned) =>
      host.callBackOnCaller(target, { bytes: Buffer.from(`${message}\0`) }, returned),
);

export const svmFreeCallback = callback<Callback<[Handle, bigint[]]>>(
  SIGNATURE.SVM_FREE,
  "cl_command_queue, cl_uint, void **",
  ({ host }, target) =>
    (queue, pointers, returned) =>
      host.callBack(target, { handle: queue, bytes: new Uint8Array(BigUint64Array.from(pointers).buffer) }, returned),
);

export const nativeKernel: Input<Callback<[Uint8Array]> | null> = {
  declarations: ["void (*user_func)(void *)"],
  encode: [putWord("user_func")],
  decode: (call) => {
    const { host } = call;
    const target = { signature: SIGNATURE.NATIVE_KERNEL, address: readBigint(call), userData: 0n };
    return target.address === 0n ? null : (block, returned) => host.runNativeKernel(target, block, returned);
  },
};

/** Pointers into a native kernel's `args`, as offsets. */
export const argumentLocations: Input<Sizes> = {
  declarations: ["const void **args_mem_loc"],
  encode: [putWord("args"), putBytes("args_mem_loc", "num_mem_objects * sizeof *args_mem_loc")],
  decode: (call) => {
    const start = readNumber(call);
    return readSizes(call)?.map((location) => location - start) ?? null;
  },
};
