// Creating buffers and sub-buffers.

import { MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import * as CL from "../../runtime/constants.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import { BufferObject } from "../../runtime/memory/memory.ts";
import { invalidValue, readProperties, required } from "../checks.ts";
import { type Blocking, type BufferRegion, ClError, type Handle, type Properties } from "../convention.ts";
import { buffers, contexts, hex, publish } from "../handles.ts";
import { checkAllocationSize, withStorageFor } from "./allocation.ts";
import { checkBounds, checkHostPointer, checkMemoryFlags, inheritFlags, publishWithContents } from "./memory-rules.ts";

export function clCreateBuffer(
  context: Handle,
  flags: number,
  sizeBytes: number,
  host: HostMemory | null,
): Blocking<Handle> {
  return clCreateBufferWithProperties(context, null, flags, sizeBytes, host);
}

export function clCreateBufferWithProperties(
  contextHandle: Handle,
  properties: Properties,
  flags: number,
  sizeBytes: number,
  host: HostMemory | null,
): Blocking<Handle> {
  const context = contexts.resolve(contextHandle);
  readProperties(properties, [], CL.INVALID_PROPERTY);
  checkMemoryFlags(flags);
  checkAllocationSize(sizeBytes, context.maxAllocationBytes);
  checkHostPointer(flags, host);
  const options = { flags: flags || CL.MEM_READ_WRITE, properties: properties?.slice() };
  const shared = host && context.sharedMemory.find(host.address);
  if (shared && shared.offsetBytes + sizeBytes > shared.buffer.sizeBytes) {
    throw new ClError(CL.INVALID_BUFFER_SIZE, `size (${sizeBytes}) runs past the SVM allocation that host_ptr is in`);
  }
  if (shared?.buffer.storage.allocation.remote) {
    throw new ClError(
      CL.INVALID_HOST_PTR,
      "host_ptr is in a device allocation of the GPU, which the host cannot touch",
    );
  }
  if (shared && flags & CL.MEM_USE_HOST_PTR && !context.hasGpu) {
    return publish(shared.buffer.subBuffer(shared.offsetBytes, sizeBytes, options));
  }
  return withStorageFor(context, { flags, host, sizeBytes }, (placement, source) => {
    const buffer = new BufferObject(context, placement, sizeBytes, options);
    return publishWithContents(buffer, source, buffer.contents);
  });
}

export function clCreateSubBuffer(
  handle: Handle,
  flags: number,
  createType: number,
  region: BufferRegion | null,
): Handle {
  const buffer = buffers.resolve(handle);
  if (buffer.parent?.handle) throw new ClError(CL.INVALID_MEM_OBJECT, "buffer is itself a sub-buffer");
  checkMemoryFlags(flags);
  const inherited = inheritFlags(flags, buffer);
  if (createType !== CL.BUFFER_CREATE_TYPE_REGION) {
    throw invalidValue(`buffer_create_type is ${hex(createType)}; pass CL_BUFFER_CREATE_TYPE_REGION`);
  }
  const { origin, size } = required(region, "buffer_create_info");
  checkBounds(buffer, origin, size, "buffer");
  if (size === 0) throw new ClError(CL.INVALID_BUFFER_SIZE, "the region's size is 0");
  if (origin % MAX_ALIGN_BYTES !== 0) {
    throw new ClError(CL.MISALIGNED_SUB_BUFFER_OFFSET, `origin (${origin}) is not a multiple of ${MAX_ALIGN_BYTES}`);
  }
  return publish(buffer.subBuffer(origin, size, { flags: inherited }));
}
