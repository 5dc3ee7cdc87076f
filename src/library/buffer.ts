// Buffers that stay on the device between runs.

import { execute } from "../runtime/commands/execute.ts";
import { transferCommand } from "../runtime/memory/array-memory.ts";
import { fillBox, rangeOf } from "../runtime/memory/box.ts";
import { BufferObject, type MemoryObject } from "../runtime/memory/memory.ts";
import { checkCount, describe, isTypedArray, mismatch } from "./checks.ts";
import type { LibraryDevice } from "./device.ts";
import { Owner } from "./owner.ts";
import type { DeviceBuffer, TypedArray } from "./types.ts";

export type ArrayType<T extends TypedArray = TypedArray> = new (length: number) => T;

/** No command can be using new memory yet, so it is set at once, out of the queue's order. */
export function initialise(memory: MemoryObject, data: TypedArray | undefined): void {
  memory.storage.isPrefilled = true;
  if (data) execute(transferCommand("write", memory.contents, data), () => {});
  else fillBox(memory.contents, Uint8Array.of(0));
}

export class LibraryBuffer<T extends TypedArray> extends Owner<BufferObject> implements DeviceBuffer<T> {
  readonly length: number;
  /** An empty array of the buffer's type. */
  readonly sample: T;
  private readonly type: ArrayType<T>;

  constructor(device: LibraryDevice, source: T | ArrayType<T>, length: number | undefined) {
    const data = typeof source === "function" ? undefined : source;
    const type = typeof source === "function" ? source : arrayTypeOf(source);
    const sample = new type(0);
    if (!isTypedArray(sample)) throw mismatch("a buffer's type", "a typed array's constructor", source);
    const count = data?.length ?? checkCount("a buffer's length", length, 0);
    const sizeBytes = count * sample.BYTES_PER_ELEMENT;
    const buffer = new BufferObject(device.context, device.allocate("the buffer", sizeBytes), sizeBytes, {});
    initialise(buffer, data);
    super(device, buffer);
    this.length = count;
    this.sample = sample;
    this.type = type;
  }

  async read(): Promise<T> {
    const { contents } = this.use("the buffer");
    const data = new this.type(this.length);
    await this.device.submit(transferCommand("read", contents, data));
    return data;
  }

  async write(data: T, offset = 0): Promise<void> {
    const buffer = this.use("the buffer");
    if (describe(data) !== describe(this.sample)) throw mismatch("the data", describe(this.sample), data);
    if (checkCount("the offset", offset, 0) + data.length > this.length) {
      throw new RangeError(`${data.length} elements at offset ${offset} do not fit in a buffer of ${this.length}`);
    }
    const box = rangeOf(buffer, offset * data.BYTES_PER_ELEMENT, data.byteLength);
    await this.device.submit(transferCommand("write", box, data));
  }
}

/** The built-in constructor, also for a subclass such as Node's `Buffer`. */
function arrayTypeOf<T extends TypedArray>(data: T): ArrayType<T> {
  if (!isTypedArray(data)) throw mismatch("a buffer's data", "a typed array", data);
  return globalThis[data[Symbol.toStringTag]] as ArrayType as ArrayType<T>;
}
