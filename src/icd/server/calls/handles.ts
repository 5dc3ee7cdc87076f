// Hands out the cells that handles point to. Those of events that commands create are handed out by
// the library (native/icd/posting/cells.c), and only given back here.
//
// A cell has its object's *class*. A call that the server accepts for one object of a class, it accepts for all, so
// a program that makes new kernel objects and buffers for each launch still finds its calls in the validation cache.
// The kernel objects of one function share a class, and so do a context's plain buffers. Any other has its own.

import { ClError, type Handle } from "../../../api/convention.ts";
import { SLOT } from "../../../devices/cpu/pool-protocol.ts";
import { layOutArguments } from "../../../ir/core/launch-block.ts";
import * as CL from "../../../runtime/constants.ts";
import { BufferObject } from "../../../runtime/memory/memory.ts";
import { Event } from "../../../runtime/objects/event.ts";
import { Kernel } from "../../../runtime/objects/kernel.ts";
import { Program } from "../../../runtime/objects/program.ts";
import type { Resource } from "../../../runtime/objects/resource.ts";
import { LAYOUT } from "../../protocol.ts";
import type { SharedFile } from "../host/shared-file.ts";
import type { ValidationCache } from "./validation-cache.ts";

/** A freed handle waits behind this many others, so that a stale one is refused and not mistaken. */
const QUARANTINE_COUNT = 16384;
/** The 32-bit words of a cell. The last has the count of references below the argument block. */
const CELL = { DISPATCH: 0, CLASS: 2, REFERENCES: 3 } as const;
const MAX_CLASS = 2 ** 32 - 1;

export class HandleCells {
  private readonly file: SharedFile;
  private readonly cache: ValidationCache;
  private rootsUsed = 0;
  private objectsUsed = 0;
  /** Freed handles join `waiting`. When `ready` runs out and enough are waiting, they swap. */
  private waiting: Handle[] = [];
  private ready: Handle[] = [];
  /** Those that objects share are odd. */
  private lastClass = 0;
  /** By the program and the signature, or by the context twice. */
  private readonly sharedClasses = new WeakMap<object, WeakMap<object, number>>();
  private blocksUsed = 0;
  private readonly freeBlocks: number[] = [];

  constructor(file: SharedFile, cache: ValidationCache) {
    this.file = file;
    this.cache = cache;
  }

  /** The handles allocated before this are the platform's and its devices'. */
  sealRoots(): void {
    this.rootsUsed = LAYOUT.ROOT_COUNT;
  }

  allocate(resource?: Resource): Handle {
    const { inHost, control } = this.file;
    if (this.rootsUsed < LAYOUT.ROOT_COUNT) return inHost.rootCells + this.rootsUsed++ * LAYOUT.CELL_BYTES;

    const handle = this.recycle() ?? this.takeUnused();
    const cell = (handle - inHost.control) / 4;
    const block = resource instanceof Kernel ? this.blockFor(resource) : 0;
    control[cell + CELL.CLASS] = this.classOf(resource);
    control[cell + CELL.REFERENCES] = 1 | ((block && block | LAYOUT.NEW_BLOCK) << 16);
    // The handlers of its launches would keep its IR in memory.
    if (resource instanceof Program) resource.whenDestroyed(this.cache.endEpoch);
    return handle;
  }

  free(handle: Handle): void {
    const { control, inHost } = this.file;
    const offset = handle - inHost.control;
    if (offset < LAYOUT.OBJECTS_OFFSET || offset >= LAYOUT.CONTROL_BYTES) return;
    if (offset >= LAYOUT.EVENTS_OFFSET) {
      control[offset / 4 + CELL.CLASS] = 0;
      return;
    }
    this.waiting.push(handle);
    const block = (control[offset / 4 + CELL.REFERENCES] >>> 16) & ~LAYOUT.NEW_BLOCK;
    if (block !== 0) this.freeBlocks.push(block);
  }

  /** Whether nothing that the host can see has to happen within the object's last release. It may be gone by now. */
  isPlain(handle: Handle): boolean {
    const offset = handle - this.file.inHost.control;
    if (offset < LAYOUT.OBJECTS_OFFSET || offset >= LAYOUT.EVENTS_OFFSET) return false;
    return this.file.control[offset / 4 + CELL.CLASS] % 2 === 1;
  }

  /** Gives an object a class of its own. */
  separate(handle: Handle): void {
    this.file.control[(handle - this.file.inHost.control) / 4 + CELL.CLASS] = this.newClass(false);
  }

  private recycle(): Handle | undefined {
    if (this.ready.length === 0 && this.waiting.length >= 2 * QUARANTINE_COUNT) {
      this.ready = this.waiting.splice(0, this.waiting.length - QUARANTINE_COUNT);
      // Exact keys and prepared launches name kernels and buffers by their handles.
      this.cache.endEpoch();
    }
    return this.ready.pop();
  }

  private takeUnused(): Handle {
    const { inHost, control } = this.file;
    if (this.objectsUsed === LAYOUT.OBJECT_COUNT) {
      throw new ClError(CL.OUT_OF_HOST_MEMORY, `the program holds ${LAYOUT.OBJECT_COUNT} objects, which is the limit`);
    }
    const offset = LAYOUT.OBJECTS_OFFSET + this.objectsUsed++ * LAYOUT.CELL_BYTES;
    control[offset / 4 + CELL.DISPATCH] = inHost.dispatchTable % 2 ** 32;
    control[offset / 4 + CELL.DISPATCH + 1] = inHost.dispatchTable / 2 ** 32;
    return inHost.control + offset;
  }

  private classOf(resource: Resource | undefined): number {
    if (resource instanceof Kernel) return this.sharedClass(resource.program, resource.signature);
    if (resource instanceof BufferObject && !resource.parent && !(resource.flags & CL.MEM_USE_HOST_PTR)) {
      return this.sharedClass(resource.context, resource.context);
    }
    return resource instanceof Event ? LAYOUT.NO_CLASS : this.newClass(false);
  }

  private sharedClass(owner: object, kind: object): number {
    let classes = this.sharedClasses.get(owner);
    if (!classes) {
      classes = new WeakMap();
      this.sharedClasses.set(owner, classes);
    }
    const shared = classes.get(kind) ?? this.newClass(true);
    classes.set(kind, shared);
    return shared;
  }

  private newClass(isShared: boolean): number {
    if (this.lastClass + 3 > MAX_CLASS) return LAYOUT.NO_CLASS;
    this.lastClass += 2;
    return this.lastClass + Number(isShared);
  }

  /** 0 if it gets none, and then each of its launches waits for the server. */
  private blockFor({ signature }: Kernel): number {
    if (signature.params.length > LAYOUT.MAX_BLOCK_ARGUMENTS) return 0;
    if (layOutArguments(signature).blockBytes > SLOT.BLOCK_BYTES) return 0;
    return this.freeBlocks.pop() ?? (this.blocksUsed < LAYOUT.ARGUMENT_BLOCK_COUNT ? ++this.blocksUsed : 0);
  }
}
