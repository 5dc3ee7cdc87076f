// Buffers that stay on the device between runs.

import { transferCommand } from "../runtime/commands/array-transfer.ts";
import { execute } from "../runtime/commands/execute.ts";
import { fillBox } from "../runtime/memory/box.ts";
import { type Box, BufferObject, type MemoryObject, rangeOf } from "../runtime/memory/memory.ts";
import type { LibraryDevice } from "./device.ts";
import { Handle } from "./handle.ts";
import type { DeviceBuffer, TypedArray } from "./types.ts";
import { checkCount, describe, isTypedArray, mismatch, refuseExtra } from "./validation.ts";

export type ArrayType<T extends TypedArray = TypedArray> = new (length: number) => T;

/** Bypasses the queue, which is safe because no command can refer to new memory yet. */
export function initialise(memory: MemoryObject, data: TypedArray | undefined): void {
  memory.storage.isPrefilled = true;
  if (data) execute(transferCommand("write", memory.contents, data), () => {});
  else fillBox(memory.contents, Uint8Array.of(0));
}

export class LibraryBuffer<T extends TypedArray> extends Handle<BufferObject> implements DeviceBuffer<T> {
  readonly length: number;
  /** Of the buffer's type, for comparing with other arrays. */
  readonly emptyArray: T;
  private readonly type: ArrayType<T>;

  constructor(device: LibraryDevice, source: T | ArrayType<T>, length: number | undefined) {
    const data = typeof source === "function" ? undefined : source;
    if (data) refuseExtra("createBuffer(data)", [length]);
    const type = typeof source === "function" ? source : arrayTypeOf(source);
    const emptyArray = new type(0);
    if (!isTypedArray(emptyArray)) throw mismatch("a buffer's type", "a typed array's constructor", source);
    const count = data?.length ?? checkCount("a buffer's length", length, 0);
    const sizeBytes = count * emptyArray.BYTES_PER_ELEMENT;
    const buffer = new BufferObject(device.context, device.allocate("the buffer", sizeBytes), sizeBytes, {});
    initialise(buffer, data);
    super(device, buffer);
    this.length = count;
    this.emptyArray = emptyArray;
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
    if (describe(data) !== describe(this.emptyArray)) throw mismatch("the data", describe(this.emptyArray), data);
    await this.device.submit(transferCommand("write", this.elements(offset, data.length), data));
  }

  private elements(offset: number, count: number): Box {
    const buffer = this.use("the buffer");
    if (checkCount("the offset", offset, 0) + count > this.length) {
      throw new RangeError(`${count} elements at offset ${offset} do not fit in a buffer of ${this.length}`);
    }
    const { BYTES_PER_ELEMENT } = this.emptyArray;
    return rangeOf(buffer, offset * BYTES_PER_ELEMENT, count * BYTES_PER_ELEMENT);
  }
}

/** The built-in constructor, also for a subclass such as Node's `Buffer`. */
function arrayTypeOf<T extends TypedArray>(data: T): ArrayType<T> {
  if (!isTypedArray(data)) throw mismatch("a buffer's data", "a typed array", data);
  return globalThis[data[Symbol.toStringTag]] as ArrayType as ArrayType<T>;
}
