// Creates the memory objects that a `.sim` file describes, fills them, and sets the kernel's arguments.

import { IMAGE_TYPES } from "../../api/programs/kernel.ts";
import { bytesOf, transferCommand } from "../../runtime/commands/array-transfer.ts";
import * as CL from "../../runtime/constants.ts";
import { type Box, BufferObject, rangeOf } from "../../runtime/memory/memory.ts";
import { ImageObject } from "../../runtime/objects/image.ts";
import type { Kernel } from "../../runtime/objects/kernel.ts";
import type { Queue } from "../../runtime/objects/queue.ts";
import { defined } from "../../support/assert.ts";
import { partitionPoint } from "../../support/partition-point.ts";
import type { SimArgument, SimMemory } from "./arguments.ts";
import { SimError } from "./tokens.ts";

/** Gives the bytes of each argument that is a buffer or an image. */
export function bindArguments(
  kernel: Kernel,
  queue: Queue,
  args: readonly SimArgument[],
  blocks: readonly SimMemory[],
): Map<SimArgument, Box> {
  const buffers = new Map(blocks.map((block) => [block, allocate(queue, block, "@memory")]));
  const moves = [...buffers].flatMap(([{ address, sizeBytes }, buffer]) => {
    if (address === undefined) return [];
    queue.context.sharedMemory.add(buffer);
    return [{ from: address, to: buffer.address, sizeBytes: BigInt(sizeBytes) }];
  });
  for (const memory of [...blocks, ...args]) if (memory.data && moves.length > 0) relocate(bytesOf(memory.data), moves);
  for (const [block, buffer] of buffers) fill(queue, buffer, block);

  const boxes = new Map<SimArgument, Box>();
  for (const [index, arg] of args.entries()) {
    const { param, sizeBytes, within } = arg;
    if (param.kind === "local") kernel.setArgument(index, { kind: "local", sizeBytes });
    else if (param.kind === "value") kernel.setValue(index, bytesOf(defined(arg.data)));
    else if (param.kind === "sampler") kernel.setArgument(index, { kind: "sampler", bits: defined(arg.samplerBits) });
    else if (arg.words.has("null")) kernel.setArgument(index, { kind: "buffer" });
    else {
      const buffer = within
        ? defined(buffers.get(within.block))
        : allocate(queue, arg, `argument ${index}: ${param.name}`);
      fill(queue, buffer, arg);
      setMemory(kernel, index, arg, buffer);
      boxes.set(arg, rangeOf(buffer, within?.offsetBytes ?? 0, sizeBytes));
    }
  }
  return boxes;
}

function setMemory(kernel: Kernel, index: number, arg: SimArgument, parent: BufferObject): void {
  const { param, within, sizeBytes } = arg;
  const offsetBytes = within?.offsetBytes ?? 0;
  const options = { flags: flagsOf(arg) };
  if (param.kind === "image") {
    kernel.setMemory(
      index,
      new ImageObject(parent.context, { parent, offsetBytes }, IMAGE_TYPES[param.image], defined(arg.image), options),
    );
  } else if (within?.block.address !== undefined) {
    kernel.setMemoryAt(index, parent, offsetBytes);
  } else {
    kernel.setMemory(index, within ? parent.subBuffer(offsetBytes, sizeBytes, options) : parent);
  }
}

function flagsOf({ words }: SimMemory): number {
  return words.has("ro") ? CL.MEM_READ_ONLY : words.has("wo") ? CL.MEM_WRITE_ONLY : CL.MEM_READ_WRITE;
}

function allocate({ context }: Queue, memory: SimMemory, what: string): BufferObject {
  const { sizeBytes } = memory;
  const fits = sizeBytes <= context.maxAllocationBytes;
  const buffer = fits ? BufferObject.create(context, sizeBytes, { flags: flagsOf(memory) }) : undefined;
  if (buffer) return buffer;
  throw new SimError(`Failed to allocate global memory (${what}): ${context.describeShortage(`${sizeBytes} bytes`)}`);
}

/** Writes only what counts as written, so that the checker finds the same unwritten bytes as it did at first. */
function fill(queue: Queue, buffer: BufferObject, { data, unwritten = [], sizeBytes }: SimMemory): void {
  if (!data) return;
  let from = 0;
  for (const { start, end } of [...unwritten, { start: sizeBytes, end: sizeBytes }]) {
    const bytes = bytesOf(data).subarray(from, start);
    if (bytes.length > 0) queue.post(transferCommand("write", rangeOf(buffer, from, bytes.length), bytes));
    from = end;
  }
}

interface Move {
  readonly from: bigint;
  readonly to: bigint;
  readonly sizeBytes: bigint;
}

/** As a conservative collector would, takes each aligned word that points into an old SVM allocation for a pointer. */
function relocate({ buffer, byteOffset, length }: Uint8Array, moves: readonly Move[]): void {
  const sorted = moves.toSorted((a, b) => Number(a.from - b.from));
  const words = new BigUint64Array(buffer, byteOffset, Math.floor(length / 8));
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    const move: Move | undefined = sorted[partitionPoint(sorted, ({ from }) => from <= word) - 1];
    if (move && word <= move.from + move.sizeBytes) words[index] = word - move.from + move.to;
  }
}
