// Buffers that stay on the device between runs.

import { execute } from "../runtime/commands/execute.ts";
import { transferCommand } from "../runtime/memory/array-memory.ts";
import { type Box, fillBox, rangeOf } from "../runtime/memory/box.ts";
import { BufferObject, type MemoryObject } from "../runtime/memory/memory.ts";
import { checkCount, describe, isTypedArray, mismatch, refuseExtra } from "./checks.ts";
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
    if (data) refuseExtra("createBuffer(data)", [length]);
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

  async read(offset = 0, length?: number, ...extra: never[]): Promise<T> {
    refuseExtra("read(offset, length)", extra);
    const count = length === undefined ? Math.max(this.length - offset, 0) : checkCount("the length", length, 0);
    const box = this.elements(offset, count);
    const data = new this.type(count);
    await this.device.submit(transferCommand("read", box, data));
    return data;
  }

  async write(data: T, offset = 0, ...extra: never[]): Promise<void> {
    refuseExtra("write(data, offset)", extra);
    if (describe(data) !== describe(this.sample)) throw mismatch("the data", describe(this.sample), data);
    await this.device.submit(transferCommand("write", this.elements(offset, data.length), data));
  }

  private elements(offset: number, count: number): Box {
    const buffer = this.use("the buffer");
    if (checkCount("the offset", offset, 0) + count > this.length) {
      throw new RangeError(`${count} elements at offset ${offset} do not fit in a buffer of ${this.length}`);
    }
    const { BYTES_PER_ELEMENT } = this.sample;
    return rangeOf(buffer, offset * BYTES_PER_ELEMENT, count * BYTES_PER_ELEMENT);
  }
}

/** The built-in constructor, also for a subclass such as Node's `Buffer`. */
function arrayTypeOf<T extends TypedArray>(data: T): ArrayType<T> {
  if (!isTypedArray(data)) throw mismatch("a buffer's data", "a typed array", data);
  return globalThis[data[Symbol.toStringTag]] as ArrayType as ArrayType<T>;
}
