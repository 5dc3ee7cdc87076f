// The objects that the host program knows, by handle.
//
// A handle is valid for as long as its object lives, which can be after the host's last release: a
// queue keeps its context alive, and a query can give that context's handle back.

import * as CL from "../runtime/constants.ts";
import { BufferObject, MemoryObject } from "../runtime/memory/memory.ts";
import { CommandBuffer } from "../runtime/objects/command-buffer.ts";
import { Context } from "../runtime/objects/context.ts";
import { Event } from "../runtime/objects/event.ts";
import { ImageObject } from "../runtime/objects/image.ts";
import { Kernel } from "../runtime/objects/kernel.ts";
import { type Platform, PlatformDevice } from "../runtime/objects/platform.ts";
import { Program } from "../runtime/objects/program.ts";
import { Queue } from "../runtime/objects/queue.ts";
import type { Resource } from "../runtime/objects/resource.ts";
import { Sampler } from "../runtime/objects/sampler.ts";
import type { Observer } from "../runtime/observer.ts";
import { defined } from "../support/assert.ts";
import { type Boundary, ClError, type Handle } from "./convention.ts";

interface Api {
  readonly platform: Platform;
  readonly platformHandle: Handle;
  readonly boundary: Boundary;
}

let opened: Api | undefined;
let openedObservers: readonly Observer[] = [];
const objects = new Map<Handle, Resource>();

/** Opening it again forgets every handle. */
export function openApi(platform: Platform, boundary: Boundary): void {
  objects.clear();
  openedObservers = platform.observers;
  opened = { platform, boundary, platformHandle: boundary.allocateHandle() };
  for (const device of platform.devices) publish(device);
}

export function api(): Api {
  return defined(opened, "the call to openApi");
}

export function observers(): readonly Observer[] {
  return openedObservers;
}

/** Tells the observers that the host is about to learn of its completion. */
export function noteComplete(what: Event | Queue): void {
  for (let index = 0; index < openedObservers.length; index++) openedObservers[index].seenComplete?.(what);
}

/** Hands the caller's reference over to the host program. */
export function publish(resource: Resource, handle = api().boundary.allocateHandle(resource)): Handle {
  resource.handle = handle;
  resource.hostReferences = 1;
  resource.whenDestroyed(forget);
  objects.set(handle, resource);
  for (const observer of observers()) observer.created?.(resource);
  return handle;
}

function forget(resource: Resource): void {
  if (objects.get(resource.handle) !== resource) return;
  objects.delete(resource.handle);
  api().boundary.freeHandle(resource.handle);
}

export function hex(value: number | bigint): string {
  return `0x${value.toString(16)}`;
}

class HandleKind<T extends Resource> {
  private readonly type: abstract new (
    ...args: never[]
  ) => T;
  private readonly noun: string;
  private readonly errorCode: number;

  constructor(type: abstract new (...args: never[]) => T, noun: string, errorCode: number) {
    this.type = type;
    this.noun = noun;
    this.errorCode = errorCode;
  }

  /** `parameter` is its name in the specification. */
  resolve(handle: Handle, parameter = this.noun, errorCode = this.errorCode): T {
    const object = objects.get(handle);
    if (object instanceof this.type) return object;
    if (handle === 0) throw new ClError(errorCode, `${parameter} is NULL`);
    const problem = object ? "is another kind of object" : "has been released, or never existed";
    throw new ClError(errorCode, `${parameter} (${hex(handle)}) is not a valid ${this.noun}: it ${problem}`);
  }

  retain(handle: Handle): void {
    this.resolve(handle).retain().hostReferences++;
  }

  release(handle: Handle): void {
    const object = this.resolve(handle);
    if (object.hostReferences === 0) {
      throw new ClError(this.errorCode, `this ${this.noun} has been released more often than it was retained`);
    }
    if (--object.hostReferences === 0) for (const observer of observers()) observer.released?.(object);
    object.release();
  }
}

export const devices = new HandleKind(PlatformDevice, "device", CL.INVALID_DEVICE);
export const contexts = new HandleKind(Context, "context", CL.INVALID_CONTEXT);
export const queues = new HandleKind(Queue, "command_queue", CL.INVALID_COMMAND_QUEUE);
export const events = new HandleKind(Event, "event", CL.INVALID_EVENT);
export const memoryObjects = new HandleKind(MemoryObject, "memory object", CL.INVALID_MEM_OBJECT);
export const buffers = new HandleKind(BufferObject, "buffer", CL.INVALID_MEM_OBJECT);
export const images = new HandleKind(ImageObject, "image", CL.INVALID_MEM_OBJECT);
export const samplers = new HandleKind(Sampler, "sampler", CL.INVALID_SAMPLER);
export const programs = new HandleKind(Program, "program", CL.INVALID_PROGRAM);
export const commandBuffers = new HandleKind(CommandBuffer, "command_buffer", CL.INVALID_COMMAND_BUFFER_KHR);
export const kernels = new HandleKind(Kernel, "kernel", CL.INVALID_KERNEL);

/** What NULL means is up to the implementation; here it is the only platform. */
export function resolvePlatform(handle: Handle): Platform {
  const { platform, platformHandle } = api();
  if (handle === 0 || handle === platformHandle) return platform;
  throw new ClError(CL.INVALID_PLATFORM, `platform (${hex(handle)}) is not a valid platform`);
}
