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
import { enqueue, enqueueAndWait, NO_WORK, type Submission } from "../queues/enqueue.ts";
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

export function enqueuePointerCopy(
  submitted: Submission,
  blocking: boolean,
  targetPointer: HostMemory | null,
  sourcePointer: HostMemory | null,
  sizeBytes: number,
): Blocking<void> {
  const { queue } = submitted;
  const { context } = queue;
  const to = required(targetPointer, "dst_ptr");
  const from = required(sourcePointer, "src_ptr");
  if (Math.abs(Number(to.address - from.address)) < sizeBytes) {
    throw new ClError(CL.MEM_COPY_OVERLAP, "the source and the destination overlap");
  }
  const target = findRange(context, to.address, sizeBytes, "dst_ptr");
  const source = findRange(context, from.address, sizeBytes, "src_ptr");
  const submit = (command: Command): Blocking<void> => enqueueAndWait<void>(submitted, command, blocking, undefined);
  // To a GPU, the CPU device's allocations are the host's memory.
  if (source && target && !remoteOf(source) === !remoteOf(target)) return submit({ kind: "copy", source, target });
  if (source && !(target && remoteOf(target))) return submit({ kind: "read", box: source, host: to });
  if (target) return submit({ kind: "write", box: target, host: from });
  if (sizeBytes === 0) return submit(NO_WORK);
  if (context.hasSystemSvm)
    return withRange(context, from.address, sizeBytes, "src_ptr", (box) => submit({ kind: "read", box, host: to }));

  // The device cannot reach the host's memory, so a copy within that goes through a buffer.
  const staging = BufferObject.create(context, sizeBytes);
  if (!staging) throw new ClError(CL.OUT_OF_RESOURCES, `the device has no room to pass ${sizeBytes} bytes through`);
  const staged = queue.enqueue({ kind: "write", box: staging.contents, host: from }, submitted.waitFor);
  try {
    const command: Command = { kind: "read", box: staging.contents, host: to };
    return enqueueAndWait<void>({ ...submitted, waitFor: [staged] }, command, blocking, undefined);
  } finally {
    staged.release();
    staging.release();
  }
}

export function enqueuePointerFill(
  submitted: Submission,
  { address, parameter }: { readonly address: bigint; readonly parameter: string },
  patternBytes: Uint8Array | null,
  patternSize: number,
  sizeBytes: number,
): void {
  withRange(submitted.queue.context, address, sizeBytes, parameter, (box) => {
    const pattern = readPattern(patternBytes, patternSize, Number(address), sizeBytes);
    enqueue(submitted, { kind: "fill", box, pattern });
  });
}
