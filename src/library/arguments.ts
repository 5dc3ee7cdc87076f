// Checks each argument of a run against its parameter, and sets it on the kernel.

import type { SourceType } from "../ir/core/debug.ts";
import type { KernelParam } from "../ir/core/kernel.ts";
import * as CL from "../runtime/constants.ts";
import type { LaunchArgument } from "../runtime/device.ts";
import { BufferObject, type MemoryObject } from "../runtime/memory/memory.ts";
import type { Kernel } from "../runtime/objects/kernel.ts";
import { Sampler } from "../runtime/objects/sampler.ts";
import { unreachable } from "../support/assert.ts";
import { arraysFor } from "./array-types.ts";
import { LibraryBuffer } from "./buffer.ts";
import type { LibraryDevice } from "./device.ts";
import { encodeValue } from "./encode-value.ts";
import type { Handle } from "./handle.ts";
import { LibraryImage } from "./image.ts";
import type { TypedArray } from "./types.ts";
import { checkCount, checkKeys, choose, describe, isPlainObject, isTypedArray, mismatch } from "./validation.ts";

/** An array that has a buffer on the device for one run. */
export interface StagedArray {
  readonly name: string;
  readonly view: ArrayBufferView;
  readonly buffer: BufferObject;
}

const ADDRESSING_MODES = {
  none: CL.ADDRESS_NONE,
  clamp_to_edge: CL.ADDRESS_CLAMP_TO_EDGE,
  clamp: CL.ADDRESS_CLAMP,
  repeat: CL.ADDRESS_REPEAT,
  mirrored_repeat: CL.ADDRESS_MIRRORED_REPEAT,
};
const FILTER_MODES = { nearest: CL.FILTER_NEAREST, linear: CL.FILTER_LINEAR };

export class ArgumentBinder {
  /** The caller releases their buffers, also when `bind` has thrown. */
  readonly arrays: StagedArray[] = [];
  private readonly device: LibraryDevice;
  private readonly kernel: Kernel;

  constructor(device: LibraryDevice, kernel: Kernel) {
    this.device = device;
    this.kernel = kernel;
  }

  bind(args: unknown): void {
    const { name, params } = this.kernel.signature;
    const names = params.map((param) => param.name);
    if (!Array.isArray(args)) {
      checkKeys(`the arguments of kernel '${name}'`, args, names);
    } else if (args.length !== params.length) {
      throw new TypeError(
        `kernel '${name}' takes ${params.length} arguments (${names.join(", ")}), not ${args.length}`,
      );
    }
    const values = Array.isArray(args) ? new Map(names.map((key, index) => [key, args[index]])) : entriesOf(args);
    for (const [index, param] of params.entries()) {
      const what = `argument '${param.name}' (${param.typeName}) of kernel '${name}'`;
      const value: unknown = values.get(param.name);
      if (value === undefined) throw new TypeError(`${what} is missing`);
      const converted = this.convert(what, param, value);
      if ("argument" in converted) this.kernel.setMemory(index, converted);
      else this.kernel.setArgument(index, converted);
    }
  }

  private convert(what: string, param: KernelParam, value: unknown): LaunchArgument | MemoryObject {
    switch (param.kind) {
      case "value":
        return { kind: "value", bytes: encodeValue(what, param.sourceType, value) };
      case "local":
        if (!isPlainObject(value)) throw mismatch(what, "{ localBytes: number }", value);
        checkKeys(what, value, ["localBytes"]);
        return { kind: "local", sizeBytes: checkCount(`localBytes of ${what}`, value.localBytes, 1) };
      case "buffer":
        return value === null ? { kind: "buffer" } : this.buffer(what, param, value);
      case "image":
        if (!(value instanceof LibraryImage)) throw mismatch(what, "an image from createImage()", value);
        if (value.kind !== param.image) throw new TypeError(`${what} is an image${value.kind}_t`);
        if (param.access !== "read_only" && !value.format.writable) {
          throw new TypeError(`${what} has channel order ${value.format.order}, which kernels cannot write`);
        }
        return this.memoryOf(what, value);
      case "sampler":
        return this.sampler(what, value);
      default:
        return unreachable(param);
    }
  }

  private buffer(what: string, { name, sourceType }: KernelParam, value: unknown): MemoryObject {
    if (value instanceof LibraryBuffer) {
      checkElements(what, sourceType, value.emptyArray);
      return this.memoryOf(what, value);
    }
    if (!ArrayBuffer.isView(value)) throw mismatch(what, "a typed array, a DataView, a device's buffer or null", value);
    if (isTypedArray(value)) checkElements(what, sourceType, value);
    for (const other of this.arrays) {
      if (other.view.buffer !== value.buffer) continue;
      if (other.view.byteOffset === value.byteOffset && endOf(other.view) === endOf(value)) return other.buffer;
      // Each array is copied to its own buffer, so overlapping arrays would no longer alias.
      if (other.view.byteOffset < endOf(value) && value.byteOffset < endOf(other.view)) {
        throw new RangeError(`${what} overlaps part of argument '${other.name}'`);
      }
    }
    const { device } = this;
    const buffer = new BufferObject(device.context, device.allocate(what, value.byteLength), value.byteLength, {});
    this.arrays.push({ name, view: value, buffer });
    return buffer;
  }

  private memoryOf(what: string, handle: Handle<MemoryObject>): MemoryObject {
    if (handle.device !== this.device) throw new TypeError(`${what} belongs to another device`);
    return handle.use(what);
  }

  private sampler(what: string, value: unknown): LaunchArgument {
    if (!isPlainObject(value)) throw mismatch(what, "{ normalizedCoords, addressing, filter }", value);
    checkKeys(what, value, ["normalizedCoords", "addressing", "filter"]);
    const { normalizedCoords = false, addressing = "clamp_to_edge", filter = "nearest" } = value;
    if (typeof normalizedCoords !== "boolean")
      throw mismatch(`normalizedCoords of ${what}`, "a boolean", normalizedCoords);
    const sampler = new Sampler(this.device.context, {
      normalizedCoords,
      addressingMode: choose(`addressing of ${what}`, addressing, ADDRESSING_MODES),
      filterMode: choose(`filter of ${what}`, filter, FILTER_MODES),
    });
    // The argument is a copy of the sampler's flags, so the object can go.
    sampler.release();
    return sampler.argument;
  }
}

function entriesOf(object: unknown): Map<string, unknown> {
  return new Map(Object.entries(Object(object)));
}

function endOf(view: ArrayBufferView): number {
  return view.byteOffset + view.byteLength;
}

function checkElements(what: string, pointer: SourceType, array: TypedArray): void {
  const accepted = arraysFor(pointer);
  if (!accepted || accepted.names.includes(array[Symbol.toStringTag])) return;
  const { scalar, names } = accepted;
  throw new TypeError(`${what} takes its '${scalar}' elements from ${names[0]}, but is ${describe(array)}`);
}
