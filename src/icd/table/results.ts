// The kinds of result that entry points have: how C returns it, and how the server stores what the
// function in src/api gave through the call's outputs.

import { ClError, type Handle, type ImageFormat, type MappedImage } from "../../api/convention.ts";
import { constantName } from "../../runtime/constant-names.ts";
import * as CL from "../../runtime/constants.ts";
import type { Call } from "../server/calls/call.ts";
import { capacity, type HandleType, type Noted, output } from "./parameters.ts";

export interface Result<T> {
  /** The C function's type. */
  readonly type: string;
  /** Where the status goes. Pointers that have no `errcode_ret` drop it. */
  readonly status: "returned" | "errcode_ret" | "dropped";
  /** Outputs that follow the other parameters. */
  readonly parameters: readonly Noted[];
  /** May throw a `ClError`. */
  readonly deliver: (call: Call, value: T) => void;
  /** For what a call stores even though it fails. */
  readonly deliverError?: (call: Call, error: ClError) => void;
}

function stored<T>(deliver: (call: Call, value: T) => void, ...parameters: Noted[]): Result<T> {
  return { type: "cl_int", status: "returned", parameters, deliver };
}

function returned<T>(type: string, deliver: (call: Call, value: T) => void): Result<T> {
  return { type, status: "errcode_ret", parameters: [], deliver };
}

function returnValue(call: Call, value: number | bigint): void {
  call.value = Number(value);
}

function words(values: readonly (number | bigint)[]): ArrayBufferView {
  return BigUint64Array.from(values, (value) => BigInt(value));
}

export const status = stored<void>(() => {});

export const nothing: Result<void> = { ...status, type: "void", status: "dropped" };

export function created(type: HandleType): Result<Handle> {
  return { ...returned(type, returnValue), deliverError: (call, error) => returnValue(call, error.handle) };
}

/** Has the output `binary_status`, and the number of devices before it. */
export const programFromBinaries: Result<Handle> = {
  ...returned("cl_program", (call, program: Handle) => {
    const [count, statuses] = call.outputs;
    call.store(statuses, new Int32Array(count));
    call.value = program;
  }),
  parameters: [{ ...capacity("num_devices"), declarations: [] }, output("cl_int *", "binary_status")],
  deliverError: (call, error) => call.store(call.outputs[1], Int32Array.from(error.binaryStatus)),
};

export const mapped = returned<bigint>("void *", returnValue);

export const allocated: Result<bigint> = { ...mapped, status: "dropped" };

/** Has the two pitches as outputs. */
export const mappedImage = returned("void *", (call, image: MappedImage) => {
  call.store(call.outputs[0], words([image.rowPitch]));
  call.store(call.outputs[1], words([image.slicePitch]));
  returnValue(call, image.address);
});

/** Stores one time through every output. */
export const timestamps = stored((call, time: bigint) => {
  for (const target of call.outputs) call.store(target, words([time]));
});

/** Has one output, an array of `size_t`. */
export const sizeList = stored((call, sizes: readonly number[]) => call.store(call.outputs[0], words(sizes)));

function deliverSize(call: Call, sizeBytes: number): void {
  const [room, value, sizeTarget] = call.outputs;
  if (value !== 0 && room < sizeBytes) {
    const what = constantName(call.query) ?? "the value";
    throw new ClError(CL.INVALID_VALUE, `param_value_size is ${room}, but ${what} takes ${sizeBytes} bytes`);
  }
  if (sizeTarget !== 0) call.store(sizeTarget, words([sizeBytes]));
}

export const info = stored(
  (call, value: Uint8Array) => {
    deliverSize(call, value.length);
    call.store(call.outputs[1], value);
  },
  capacity("param_value_size"),
  output("void *", "param_value"),
  output("size_t *", "param_value_size_ret"),
);

/** An array is CL_PROGRAM_BINARIES, whose value is the host's own array of pointers. */
export const programInfo: Result<Uint8Array | readonly Uint8Array[]> = {
  ...info,
  deliver: (call, value) => {
    if (value instanceof Uint8Array) {
      info.deliver(call, value);
      return;
    }
    deliverSize(call, value.length * BigUint64Array.BYTES_PER_ELEMENT);
    for (const [index, binary] of value.entries()) call.store(call.binaryDestinations?.[index] ?? 0, binary);
  },
};

/** For a call that has a `listRequest`. */
function list<T>(pack: (items: readonly T[]) => ArrayBufferView): Result<readonly T[]> {
  return stored((call, items) => {
    const [room, array, count] = call.outputs;
    call.store(array, pack(items.slice(0, room)));
    call.store(count, Uint32Array.of(items.length));
  });
}

export const handleList = list<Handle>(words);

/** Programs read the count without looking at the status, to see whether there are devices of a type. */
export const deviceList: Result<readonly Handle[]> = {
  ...handleList,
  deliverError: (call, error) => {
    if (error.code === CL.DEVICE_NOT_FOUND) call.store(call.outputs[2], Uint32Array.of(0));
  },
};

export const formatList = list<ImageFormat>((formats) =>
  Uint32Array.from(formats.flatMap((format) => [format.channelOrder, format.channelDataType])),
);
