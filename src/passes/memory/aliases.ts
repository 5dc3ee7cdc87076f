// Alias analysis, like LLVM's basic-aa. Two accesses cannot alias if they are in different address
// spaces, at disjoint constant offsets from one pointer, or in different underlying objects. A
// pointer's underlying object is the variable, kernel parameter or image that it derives from on every
// path.
//
// `restrict` is ignored. Each launch knows whether its buffers are really distinct, and many programs
// pass one buffer to two `restrict` parameters and expect that to work.

import type { Func, Value, Variable } from "../../ir/core/module.ts";
import { type AddressSpace, PTR, sizeBytes, type Type } from "../../ir/core/types.ts";
import { summarise } from "../scalar/call-graph.ts";
import { splitOffset } from "../scalar/fold/memory-rules.ts";

export interface AliasFacts {
  /** The function is a kernel, so its parameters come from the host and cannot point into its variables. */
  readonly isKernel: boolean;
  readonly distinctBuffers: boolean;
}

/** A variable, or the `printfBuffer` or parameter that stands for memory from the host. */
type MemoryObject = Variable | Value;

/** The one object that all accesses of the alias class `shadow` are in. */
const SHADOW: Variable = { name: "", space: "global", sizeBytes: 0, alignBytes: 1, linkage: "internal" };

export type PlainAccess = Extract<Value, { op: "load" | "store" }>;

/** The bytes that an access touches: what LLVM calls a memory location. */
export interface Footprint {
  readonly space: AddressSpace;
  readonly object: MemoryObject | undefined;
  readonly base: Value;
  readonly offsetBytes: number;
  readonly type: Type;
}

export function isSameBytes(a: Footprint, b: Footprint): boolean {
  return a.base === b.base && a.offsetBytes === b.offsetBytes && a.type.bits === b.type.bits;
}

/** The memory that an instruction may write or synchronise, apart from the bytes that a plain store writes. */
export type Clobber = "nothing" | "private" | "shared" | "everything";

export function clobberOf(inst: Value): Clobber {
  switch (inst.op) {
    case "load":
    case "store":
      return inst.attr.volatile ? (inst.attr.space === "private" ? "private" : "everything") : "nothing";
    // Programs from before OpenCL 2.0 build locks from relaxed atomics, so every atomic counts as a fence.
    case "atomic":
      return inst.attr.space === "generic" || inst.attr.space === "private" ? "everything" : "shared";
    case "fence":
    case "barrier":
    case "subGroupBarrier":
      return "shared";
    case "call":
      if (summarise(inst.attr).touchesSharedMemory) return "everything";
      return "private";
    default:
      return "nothing";
  }
}

export function isClobbered({ space }: Footprint, clobber: Clobber): boolean {
  if (clobber === "nothing") return false;
  return clobber === "everything" || space === "generic" || (space === "private") === (clobber === "private");
}

/**
 * A loop that rotates pointers through n variables needs n sweeps. After this many, all block parameters
 * become unknown.
 */
const MAX_SWEEPS = 16;

export class Aliases {
  /**
   * Each pointer's underlying object. `null` if it differs between paths, or the pointer was loaded or cast
   * from an integer.
   */
  private readonly objects = new Map<Value, MemoryObject | null>();
  private readonly facts: AliasFacts;
  private printfBuffer: Value | undefined;

  /** Needs blocks in reverse postorder. */
  constructor(fn: Func, facts: AliasFacts) {
    this.facts = facts;
    for (const param of fn.blocks[0].params) this.objects.set(param, facts.isKernel ? param : null);
    for (let sweeps = 1; this.propagate(fn); sweeps++) {
      if (sweeps < MAX_SWEEPS) continue;
      for (const block of fn.blocks.slice(1)) for (const param of block.params) this.objects.set(param, null);
    }
  }

  objectOf(pointer: Value): MemoryObject | undefined {
    return this.objects.get(pointer) ?? undefined;
  }

  footprint(access: Extract<Value, { op: "load" | "store" | "atomic" }>): Footprint {
    const [address] = access.args;
    const { base, offsetBytes } = splitOffset(address);
    const type = access.args.length > 1 ? access.args[1].type : access.type;
    if (access.op !== "atomic" && access.attr.aliasClass) {
      return { space: "generic", object: SHADOW, base, offsetBytes, type };
    }
    const object = this.objectOf(address);
    const space = object && "space" in object ? object.space : access.attr.space;
    return { space, object, base, offsetBytes, type };
  }

  mayOverlap(a: Footprint, b: Footprint): boolean {
    if (a.base !== b.base) return this.mayShareObject(a, b);
    return a.offsetBytes < b.offsetBytes + sizeBytes(b.type) && b.offsetBytes < a.offsetBytes + sizeBytes(a.type);
  }

  /** Compares only underlying objects, so it is also valid across loop iterations and across work-items. */
  mayShareObject(a: Footprint, b: Footprint): boolean {
    if (a.space !== b.space && a.space !== "generic" && b.space !== "generic") return false;
    if (!a.object || !b.object || a.object === b.object) return true;
    if ("space" in a.object && "space" in b.object) return false;
    const isKernelAllocated = (space: AddressSpace): boolean => space === "private" || space === "local";
    return !isKernelAllocated(a.space) && !isKernelAllocated(b.space) && !this.facts.distinctBuffers;
  }

  /**
   * One forward sweep of the dataflow analysis. Returns whether a block parameter changed, so that another
   * is needed.
   */
  private propagate(fn: Func): boolean {
    let changed = false;
    for (const { insts, terminator } of fn.blocks) {
      for (const inst of insts) if (inst.type === PTR) this.objects.set(inst, this.derive(inst));
      for (const { to, args } of terminator.edges) {
        args.forEach((arg, index) => {
          if (arg.type !== PTR || arg.op === "undef") return;
          const known = this.objects.get(to.params[index]);
          const object = this.objects.get(arg) ?? null;
          if (known === null || known === object) return;
          this.objects.set(to.params[index], known ? null : object);
          changed ||= known !== undefined;
        });
      }
    }
    return changed;
  }

  private derive(pointer: Value): MemoryObject | null {
    const objectOf = (index: number): MemoryObject | null => this.objects.get(pointer.args[index]) ?? null;
    switch (pointer.op) {
      case "address":
        return pointer.attr;
      case "printfBuffer":
        this.printfBuffer ??= pointer;
        return this.printfBuffer;
      case "ptradd":
      case "spaceCast":
      case "imageInfo":
        return objectOf(0);
      case "select":
        return objectOf(1) === objectOf(2) ? objectOf(1) : null;
      default:
        return null;
    }
  }
}
