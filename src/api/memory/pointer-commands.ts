// What SVM and unified shared memory have in common: allocations, copies and fills that name memory by its address.

import { MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import type { Command } from "../../runtime/commands/command.ts";
import * as CL from "../../runtime/constants.ts";
import { remoteOf } from "../../runtime/memory/box.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import { type Box, BufferObject, placeOnHost, rangeOf, type Storage } from "../../runtime/memory/memory.ts";
import type { Context } from "../../runtime/objects/context.ts";
import { invalidValue, isPowerOfTwo, required } from "../checks.ts";
import { type Blocking, ClError } from "../convention.ts";
import { hex } from "../handles.ts";
import { enqueueAndWait, NO_WORK, type Submission } from "../queues/enqueue.ts";
import { readPattern } from "./memory-rules.ts";

/** What an allocation needs beyond its size, so that it can start at a multiple of `alignment`. */
export function paddingFor(alignment: number): number {
  if (alignment !== 0 && !isPowerOfTwo(alignment)) throw invalidValue(`alignment (${alignment}) is not a power of two`);
  return Math.max(alignment - MAX_ALIGN_BYTES, 0);
}

/** Makes an allocation in new storage that has that padding, and gives its address. */
export function addAllocation(
  context: Context,
  storage: Storage,
  { sizeBytes, alignment, flags }: { readonly sizeBytes: number; readonly alignment: number; readonly flags: number },
): bigint {
  const offsetBytes = Number(-storage.address & BigInt(Math.max(alignment, 1) - 1));
  const buffer = new BufferObject(context, { storage, offsetBytes }, sizeBytes, { flags });
  context.sharedMemory.add(buffer);
  return buffer.address;
}

/** Undefined for an address in no allocation. */
function findRange(context: Context, address: bigint, sizeBytes: number, parameter: string): Box | undefined {
  const shared = context.sharedMemory.find(address);
  if (!shared) return undefined;
  const { buffer, offsetBytes } = shared;
  if (offsetBytes + sizeBytes > buffer.sizeBytes) {
    throw invalidValue(
      `${sizeBytes} bytes at ${parameter} run past the end of its allocation, which has ${buffer.sizeBytes - offsetBytes} from there`,
    );
  }
  return rangeOf(buffer, offsetBytes, sizeBytes);
}

/** Also takes any other address, if the context has system SVM. The box is valid only until `use` returns. */
export function withRange<T>(
  context: Context,
  address: bigint,
  sizeBytes: number,
  parameter: string,
  use: (box: Box) => T,
): T {
  const range = findRange(context, address, sizeBytes, parameter);
  if (range) return use(range);
  const placement = address === 0n ? undefined : placeOnHost(context, address, sizeBytes);
  if (!placement) throw invalidValue(`${parameter} (${hex(address)}) is not in a live allocation of this context`);
  const buffer = new BufferObject(context, placement, sizeBytes, {});
  try {
    return use(buffer.contents);
  } finally {
    buffer.release();
  }
}

interface PointerCopy {
  readonly target: HostMemory | null;
  readonly source: HostMemory | null;
  readonly sizeBytes: number;
}

/** Gives `use` the one or two commands that make the copy, in order. They are valid only until it returns. */
export function withPointerCopy<T>(context: Context, copy: PointerCopy, use: (commands: Command[]) => T): T {
  const { sizeBytes } = copy;
  const to = required(copy.target, "dst_ptr");
  const from = required(copy.source, "src_ptr");
  if (Math.abs(Number(to.address - from.address)) < sizeBytes) {
    throw new ClError(CL.MEM_COPY_OVERLAP, "the source and the destination overlap");
  }
  const target = findRange(context, to.address, sizeBytes, "dst_ptr");
  const source = findRange(context, from.address, sizeBytes, "src_ptr");
  const read = (box: Box): Command => ({ kind: "read", box, host: to });
  const write = (box: Box): Command => ({ kind: "write", box, host: from });
  // To a GPU, the CPU device's allocations are the host's memory.
  if (source && target && !remoteOf(source) === !remoteOf(target)) return use([{ kind: "copy", source, target }]);
  if (source && !(target && remoteOf(target))) return use([read(source)]);
  if (target) return use([write(target)]);
  if (sizeBytes === 0) return use([NO_WORK]);
  if (context.hasSystemSvm) return withRange(context, from.address, sizeBytes, "src_ptr", (box) => use([read(box)]));

  // The device cannot reach the host's memory, so a copy within that goes through a buffer.
  const staging = BufferObject.create(context, sizeBytes);
  if (!staging) throw new ClError(CL.OUT_OF_RESOURCES, `the device has no room to pass ${sizeBytes} bytes through`);
  try {
    return use([write(staging.contents), read(staging.contents)]);
  } finally {
    staging.release();
  }
}

export function enqueuePointerCopy(submitted: Submission, blocking: boolean, copy: PointerCopy): Blocking<void> {
  const { queue, waitFor } = submitted;
  return withPointerCopy(queue.context, copy, ([first, second]) => {
    if (!second) return enqueueAndWait<void>(submitted, first, blocking, undefined);
    const staged = queue.enqueue(first, waitFor);
    try {
      return enqueueAndWait<void>({ ...submitted, waitFor: [staged] }, second, blocking, undefined);
    } finally {
      staged.release();
    }
  });
}

interface PointerFill {
  readonly address: bigint;
  /** The address's name in the specification. */
  readonly parameter: string;
  readonly pattern: Uint8Array | null;
  readonly patternSize: number;
  readonly sizeBytes: number;
}

/** The command is valid only until `use` returns. */
export function withPointerFill<T>(context: Context, fill: PointerFill, use: (command: Command) => T): T {
  const { address, parameter, pattern, patternSize, sizeBytes } = fill;
  return withRange(context, address, sizeBytes, parameter, (box) =>
    use({ kind: "fill", box, pattern: readPattern(pattern, patternSize, Number(address), sizeBytes) }),
  );
}
