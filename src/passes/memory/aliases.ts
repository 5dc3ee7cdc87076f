// Which accesses can touch the same bytes. Two cannot if they are in different address spaces, at
// disjoint offsets from one pointer, or in different objects. A pointer's object is the variable,
// parameter or image that it was derived from, where all paths agree on one.
//
// `restrict` is not used: a launch knows whether its buffers are distinct, and programs that break
// the promise by working in place expect to get away with it.

import type { Func, Value, Variable } from "../../ir/core/module.ts";
import { type AddressSpace, PTR, sizeBytes, type Type } from "../../ir/core/types.ts";
import { summarise } from "../scalar/call-graph.ts";
import { splitOffset } from "../scalar/fold/memory-rules.ts";

export interface AliasFacts {
  /** Its parameters come from the host, so none points into a variable of the kernel's. */
  readonly isKernel: boolean;
  readonly distinctBuffers: boolean;
}

/** A variable, or the `printfBuffer` or parameter that stands for memory from the host. */
type MemoryObject = Variable | Value;

export type PlainAccess = Extract<Value, { op: "load" | "store" }>;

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

/** What an instruction may write or make visible, besides the footprint of a store. */
export type Clobber = "nothing" | "private" | "shared" | "everything";

export function clobberOf(inst: Value): Clobber {
  switch (inst.op) {
    case "load":
    case "store":
      return inst.attr.volatile ? (inst.attr.space === "private" ? "private" : "everything") : "nothing";
    // Programs from before OpenCL 2.0 build locks from relaxed atomics, so every atomic orders.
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

/** A loop that hands pointers down a long line of variables takes one for each. Past this, all are given up. */
const MAX_SWEEPS = 16;

export class Aliases {
  /** `null` where paths disagree, or the pointer came from memory or an integer. */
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

  footprint(access: Extract<Value, { op: "load" | "store" | "atomic" }>): Footprint {
    const [address] = access.args;
    const { base, offsetBytes } = splitOffset(address);
    const type = access.args.length > 1 ? access.args[1].type : access.type;
    const object = this.objects.get(address) ?? undefined;
    const space = object && "space" in object ? object.space : access.attr.space;
    return { space, object, base, offsetBytes, type };
  }

  mayOverlap(a: Footprint, b: Footprint): boolean {
    if (a.base !== b.base) return this.mayShareObject(a, b);
    return a.offsetBytes < b.offsetBytes + sizeBytes(b.type) && b.offsetBytes < a.offsetBytes + sizeBytes(a.type);
  }

  /** Unlike offsets from a pointer, this holds between different trips of a loop and different work-items. */
  mayShareObject(a: Footprint, b: Footprint): boolean {
    if (a.space !== b.space && a.space !== "generic" && b.space !== "generic") return false;
    if (!a.object || !b.object || a.object === b.object) return true;
    if ("space" in a.object && "space" in b.object) return false;
    const isOwn = (space: AddressSpace): boolean => space === "private" || space === "local";
    return !isOwn(a.space) && !isOwn(b.space) && !this.facts.distinctBuffers;
  }

  /** One sweep. It tells whether a back edge brought news, which calls for another. */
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
