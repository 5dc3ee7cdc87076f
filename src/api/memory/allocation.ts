// Finding room for a new memory object.
//
// A host that makes a buffer, enqueues work on it and releases it, over and over, runs ahead of the
// device, and memory fills up with buffers that only pending commands still hold. So a call that
// finds no room waits for running commands to end, and fails only when none is left.

import { afterProgress } from "../../runtime/commands/progress.ts";
import * as CL from "../../runtime/constants.ts";
import type { DeviceMemory } from "../../runtime/device.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import { type NewStorage, place, placeOnHost } from "../../runtime/memory/memory.ts";
import type { Context } from "../../runtime/objects/context.ts";
import { type Blocking, ClError, Pending } from "../convention.ts";
import { block } from "../queues/enqueue.ts";

interface Source {
  readonly memory: DeviceMemory;
  /** For when it has no room. */
  readonly errorCode: number;
}

const warned = new WeakSet<Context>();

/** `use` may run after the call has returned. By default, the memory is where the context keeps its buffers. */
export function withStorage<T>(
  context: Context,
  sizeBytes: number,
  use: (placement: NewStorage) => Blocking<T>,
  source: Source = { memory: context.memory, errorCode: CL.MEM_OBJECT_ALLOCATION_FAILURE },
): Blocking<T> {
  if (sizeBytes > context.maxAllocationBytes) throw noRoom(context, sizeBytes, source);
  return block<T>((settle) => {
    const attempt = (): void => {
      const placement = place(source.memory, sizeBytes);
      if (!placement) {
        if (!afterProgress(attempt)) settle(noRoom(context, sizeBytes, source));
        return;
      }
      const result = use(placement);
      if (result instanceof Pending) result.whenSettled(settle);
      else settle(result);
    };
    attempt();
  });
}

/** As `withStorage`, but heeds CL_MEM_USE_HOST_PTR. `use` gets the host's memory if that has yet to be copied. */
export function withStorageFor<T>(
  context: Context,
  { flags, host, sizeBytes }: { readonly flags: number; readonly host: HostMemory | null; readonly sizeBytes: number },
  use: (placement: NewStorage, host: HostMemory | null) => Blocking<T>,
): Blocking<T> {
  if (host && flags & CL.MEM_USE_HOST_PTR) {
    const inPlace = placeOnHost(context, host.address, sizeBytes);
    if (inPlace) return use(inPlace, null);
    const storage = context.hostCopies.find({ address: host.address, sizeBytes });
    if (storage) return use({ storage, offsetBytes: 0 }, host);
  }
  return withStorage(context, sizeBytes, (placement) => use(placement, host));
}

/** `code` is the error for a size of 0, or one that exceeds the device's maximum. */
export function checkAllocationSize(sizeBytes: number, maxBytes: number, code: number = CL.INVALID_BUFFER_SIZE): void {
  if (sizeBytes > 0 && sizeBytes <= maxBytes) return;
  const error = new ClError(code, `size is ${sizeBytes}; it must be 1 to ${maxBytes}`);
  // Anything larger is a negative number, or the like.
  error.isOverLimit = sizeBytes > 0 && sizeBytes < 2 ** 40;
  throw error;
}

/** The code alone does not say why. A program may probe for the largest size that it can have, so this is said once. */
function noRoom(context: Context, sizeBytes: number, { memory, errorCode }: Source): ClError {
  const reason = context.describeShortage(`${sizeBytes} bytes`, memory);
  if (!warned.has(context)) context.platform.output.note(reason);
  warned.add(context);
  return new ClError(errorCode, reason);
}
