// Reads the arguments of a request in order, as native/icd/arguments.c wrote them.

import { decodeSource } from "../../../support/source-encoding.ts";

const TWO_TO_32 = 2 ** 32;
const NULL_MARK = 0xffffffff;

export class Request {
  private readonly halves: Uint32Array;
  private next = 0;

  /** `halves` are the 32-bit halves of words, the low one first. */
  constructor(halves: Uint32Array) {
    this.halves = halves;
  }

  seek(index: number): this {
    this.next = index;
    return this;
  }

  /** Rounded if above 2^53. */
  number(): number {
    this.next += 2;
    return this.numberAt(this.next - 2);
  }

  numberAt(index: number): number {
    const { halves } = this;
    // Without arithmetic on doubles, a small value stays a small integer for V8.
    return halves[index + 1] === 0 ? halves[index] : halves[index + 1] * TWO_TO_32 + halves[index];
  }

  int(): number {
    this.next += 2;
    return this.halves[this.next - 2] | 0;
  }

  /** No flag is in the upper half, so one bit stands for all of it, and the lower half stays exact. */
  bitfield(): number {
    const low = this.halves[this.next++];
    return this.halves[this.next++] === 0 ? low : TWO_TO_32 + low;
  }

  bigint(): bigint {
    const low = BigInt(this.halves[this.next++]);
    return (BigInt(this.halves[this.next++]) << 32n) | low;
  }

  /** A view, which is valid only during the call. */
  bytes(): Uint8Array | null {
    const sizeBytes = this.size();
    if (sizeBytes === undefined) return null;
    const view = new Uint8Array(this.halves.buffer, this.halves.byteOffset + this.next * 4, sizeBytes);
    this.next += Math.ceil(sizeBytes / 8) * 2;
    return view;
  }

  string(): string | null {
    const bytes = this.bytes();
    return bytes && decodeSource(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1"));
  }

  numbers(): number[] | null {
    return this.words(readNumber);
  }

  bigints(): bigint[] | null {
    return this.words(readBigint);
  }

  private words<T>(read: (request: Request) => T): T[] | null {
    const sizeBytes = this.size();
    if (sizeBytes === undefined) return null;
    const values = new Array<T>(sizeBytes >>> 3);
    for (let index = 0; index < values.length; index++) values[index] = read(this);
    if (sizeBytes % 8 !== 0) this.next += 2;
    return values;
  }

  private size(): number | undefined {
    const { halves, next } = this;
    this.next = next + 2;
    return halves[next + 1] === NULL_MARK ? undefined : halves[next];
  }
}

const readNumber = (request: Request): number => request.number();
const readBigint = (request: Request): bigint => request.bigint();
