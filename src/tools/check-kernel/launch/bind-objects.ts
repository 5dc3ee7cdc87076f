// Finds, for one launch, the size, access rights and shadows of every object that the kernel can reach. This runs
// for each launch, so it avoids object spread, which would be most of its cost.

import type { SourceType } from "../../../ir/core/debug.ts";
import { alignUp, MAX_ALIGN_BYTES, NULL_PAGE_BYTES } from "../../../ir/core/launch-block.ts";
import type { Variable } from "../../../ir/core/module.ts";
import type { AddressSpace } from "../../../ir/core/types.ts";
import * as CL from "../../../runtime/constants.ts";
import type { Allocation, ImageLayout, Launch, LaunchArgument, MemoryRange } from "../../../runtime/device.ts";
import { isPacked } from "../../../runtime/memory/box.ts";
import type { MemoryObject } from "../../../runtime/memory/memory.ts";
import { defined } from "../../../support/assert.ts";
import { type ByteRange, isSystemMemory } from "../../check/kernel-checks.ts";
import type { InstrumentedProgram } from "../../instrument/instrumented-program.ts";
import { isGroupOwned, type KernelObject } from "../analysis/objects.ts";
import { type CheckPlan, findsRaces, inlineShadowsOf } from "../check-plan.ts";
import type { DeviceChecker } from "../device-checker.ts";
import { CLOCKS, LIMITS, OBJECT_FLAGS } from "../layout.ts";
import { LARGE_BITMAP_BYTES } from "./definedness-bits.ts";
import { findAliasSets, type HostSpan } from "./host-aliases.ts";
import { rowsOf, shadowsOfObject } from "./host-commands.ts";
import type { RaceShadow } from "./race-shadows.ts";
import type { ShadowMemory, Shadows } from "./shadow-memory.ts";
import type { SvmSnapshot } from "./svm-table.ts";

export interface MappedRange extends ByteRange {
  readonly isForWriting: boolean;
}

/** Most fields are those of OBJECT in layout.ts. */
export interface BoundObject {
  /** Empty for a temporary, a literal, or SVM that is not an argument. */
  readonly name: string;
  readonly space: AddressSpace;
  /** The type of a variable, or of one element of an argument. */
  readonly type?: SourceType;
  readonly source?: KernelObject;
  readonly sizeBytes: number;
  readonly flags: number;
  readonly address?: bigint;
  readonly bits?: number;
  readonly tags?: number;
  readonly raceShadow?: number;
  readonly planeBytes?: number;
  /** For a local object: the bytes that it and its shadows take. */
  readonly extent?: number;
  readonly clock?: number;
  readonly argumentOffset?: number;
  readonly mapped?: readonly MappedRange[];
  readonly memory?: MemoryObject;
  readonly image?: ImageLayout;
  /** The names of all the arguments that overlap it in the host's memory, its own included. */
  readonly hostAliases?: readonly string[];
  /** It is a part of a larger SVM allocation, which a pointer of unknown origin belongs to instead. */
  readonly isPartOfSvm?: boolean;
  /** It is a pointer argument that leads to no allocation. */
  readonly isStray?: boolean;
  /** It is the memory around a pointer argument that leads into the host's own. */
  readonly isSystem?: boolean;
}

type Named = Pick<BoundObject, "name" | "space" | "type" | "source">;

export interface BindRequest {
  readonly checker: DeviceChecker;
  readonly program: InstrumentedProgram;
  readonly plan: Omit<CheckPlan, "needs">;
  readonly launch: Launch;
  /** For each argument, its memory object if that is known. */
  readonly argumentMemory: readonly (MemoryObject | undefined)[];
  readonly wantsFootprint: boolean;
}

export interface Binding {
  readonly objects: readonly BoundObject[];
  /** For a kernel that looks pointers up. Its objects are numbered after `objects`. */
  readonly svm: SvmSnapshot | undefined;
  /** To be called when the launch has ended. */
  release(): void;
}

const FIXED_FLAGS = { unchecked: OBJECT_FLAGS.UNCHECKED, null: OBJECT_FLAGS.IS_NULL, wild: 0 };
/** A pointer into the host's own memory is taken to be in the middle of an object of twice this size. */
const SYSTEM_REACH_BYTES = 2 ** 35;
const SVM = { name: "", space: "global" } as const;

export function bindObjects(request: BindRequest): Binding {
  return new Binder(request).bindAll();
}

class Binder {
  private readonly request: BindRequest;
  private readonly memory: ShadowMemory;
  /** The race shadows of the arguments' allocations, and where in each the allocation starts. */
  private readonly borrowed = new Map<Allocation, { shadow: RaceShadow; offsetBytes: number; names?: string[] }>();
  private readonly temporaries: RaceShadow[] = [];
  private readonly largeBitmaps: MemoryObject[] = [];

  constructor(request: BindRequest) {
    this.request = request;
    this.memory = request.checker.memory;
  }

  bindAll(): Binding {
    try {
      this.borrowRaceShadows(this.findWritten());
      return this.bindReachable();
    } finally {
      for (const shadow of this.temporaries) shadow.free();
    }
  }

  /** Only these allocations can have a race. */
  private findWritten(): Set<Allocation> {
    const { checker, plan, launch, argumentMemory, wantsFootprint } = this.request;
    const { analysis } = plan;
    const written = new Set<Allocation>();
    checker.tracksSvmRaces ||= analysis.findsPointers && wantsFootprint;
    if (!findsRaces(plan)) return written;
    checker.tracksSvmRaces ||= analysis.findsPointers && analysis.writesAnywhere;
    for (const position of analysis.writtenArguments) {
      const [range, memory] = [rangeOf(launch.args[position]), argumentMemory[position]];
      if (range) written.add(range.allocation);
      if (this.isInTable(memory)) checker.tracksSvmRaces = true;
    }
    return written;
  }

  private borrowRaceShadows(written: ReadonlySet<Allocation>): void {
    const { plan, launch, argumentMemory, wantsFootprint } = this.request;
    if (written.size === 0 && !wantsFootprint) return;
    const [buffers, system]: HostSpan[][] = [[], []];
    for (const [position, arg] of launch.args.entries()) {
      const [range, memory] = [rangeOf(arg), argumentMemory[position]];
      if (!range || this.isInTable(memory)) continue;
      const { allocation } = range;
      const start = Number(memory?.storage.address ?? allocation.address);
      if (isSystemMemory(range)) system.push(systemSpanOf(allocation));
      else buffers.push({ allocation, start, sizeBytes: allocation.range.sizeBytes });
    }
    for (const { offsets, sizeBytes } of [...findAliasSets(buffers), ...findAliasSets(system)]) {
      if (!wantsFootprint && ![...offsets.keys()].some((allocation) => written.has(allocation))) continue;
      const shadow = this.borrow(sizeBytes);
      const names = (offsets.size > 1 ? plan.analysis.objects.all : []).flatMap((object) => {
        const memory = object.kind === "argument" && argumentMemory[object.position];
        return memory && offsets.has(memory.storage.allocation) ? object.param.name : [];
      });
      for (const [allocation, offsetBytes] of offsets) this.borrowed.set(allocation, { shadow, offsetBytes, names });
    }
  }

  private borrow(dataBytes: number): RaceShadow {
    const shadow = this.memory.raceShadows.allocate(dataBytes);
    this.temporaries.push(shadow);
    return shadow;
  }

  /** Whether the kernel may also reach the object through the SVM table, and so must use the same race shadow. */
  private isInTable(memory: MemoryObject | undefined): boolean {
    return this.request.plan.analysis.findsPointers && !!memory && !!this.memory.svm.allocationOf(memory);
  }

  private raceShadowInTable(shadows: Shadows, { range }: Allocation): RaceShadow | undefined {
    const { raceShadows } = this.memory;
    if (!this.request.checker.tracksSvmRaces) return undefined;
    if (shadows.raceShadow?.generation !== raceShadows.generation)
      shadows.raceShadow = raceShadows.allocate(range.sizeBytes);
    return shadows.raceShadow;
  }

  private bindReachable(): Binding {
    const { checker, program, plan } = this.request;
    const { analysis } = plan;
    const objects = analysis.objects.all.map((source) => this.bind(source));
    let svm: SvmSnapshot | undefined;
    if (analysis.findsPointers) {
      const named = new Set(analysis.objects.all.map((object) => object.kind === "variable" && object.variable));
      for (const variable of program.variables) {
        if (!named.has(variable)) objects.push(this.bindProgramVariable(variable, analysis.writesAnywhere));
      }
      const bindSvm = (buffer: MemoryObject): BoundObject =>
        this.bindRange(defined(rangeOf(buffer.argument)), buffer, SVM);
      for (const buffer of this.memory.mappedSvm) objects.push(bindSvm(buffer));
      const key = `${this.memory.raceShadows.generation} ${checker.tracksSvmRaces}`;
      svm = this.memory.svm.acquire(key, bindSvm);
    }
    if (this.largeBitmaps.length > 0) checker.queue.hold();
    const release = (): void => {
      if (svm) this.memory.svm.release(svm);
      for (const object of this.largeBitmaps) shadowsOfObject(this.memory, object).bits?.settle();
    };
    return { objects, svm, release };
  }

  private bind(object: KernelObject): BoundObject {
    const { space } = object;
    if (object.kind === "variable") {
      const { variable } = object;
      if (isGroupOwned(space))
        return this.bindGroupOwned(object, variable.name, variable.sourceType, variable.sizeBytes);
      return this.bindProgramVariable(variable, this.request.plan.analysis.mayWrite(object), object);
    }
    if (object.kind !== "argument") {
      return { name: "", space, source: object, sizeBytes: 0, flags: FIXED_FLAGS[object.kind] };
    }

    const { name, sourceType } = object.param;
    const type = sourceType.kind === "pointer" ? sourceType.pointee : undefined;
    const arg = this.request.launch.args[object.position];
    if (arg.kind === "local") return this.bindGroupOwned(object, name, type, arg.sizeBytes);
    const range = rangeOf(arg);
    if (!range)
      return this.bindStray(arg.kind === "buffer" ? arg.address : undefined, { name, space, type, source: object });
    if (isSystemMemory(range)) return this.bindSystem(range.allocation, { name, space, type, source: object });
    const memory = this.request.argumentMemory[object.position];
    const bound = this.bindRange(range, memory, { name, space, type, source: object });
    return arg.kind === "image" ? { ...bound, image: arg.layout, clock: CLOCKS.IMAGE_CLOCK } : bound;
  }

  /** A pointer argument that is in no live allocation: null, freed, or into the host's own memory. */
  private bindStray(address: bigint | undefined, named: Named): BoundObject {
    if (address === undefined) return { ...named, sizeBytes: 0, flags: OBJECT_FLAGS.IS_NULL };
    const freed = this.memory.svm.findFreed(address);
    if (!freed) return { ...named, sizeBytes: 0, flags: 0, isStray: true };
    const offsetBytes = freed.offsetBytes + Number(address - freed.address);
    return this.bindRange({ allocation: freed.storage.allocation, offsetBytes, sizeBytes: 0 }, freed, named);
  }

  /** Its bounds are unknown, but its races can be found. */
  private bindSystem(allocation: Allocation, named: Named): BoundObject {
    if (this.memory.svm.findFreed(allocation.address)) return this.bindStray(allocation.address, named);
    const { start, sizeBytes } = systemSpanOf(allocation);
    const borrowed = this.borrowed.get(allocation);
    return {
      ...named,
      sizeBytes,
      flags: OBJECT_FLAGS.HOST_WRITES,
      address: BigInt(start),
      raceShadow: borrowed && distanceTo(borrowed.shadow, borrowed.offsetBytes, start),
      planeBytes: borrowed?.shadow.planeBytes,
      clock: CLOCKS.GLOBAL_CLOCK,
      argumentOffset: Number(allocation.address) - start,
      isSystem: true,
    };
  }

  private bindGroupOwned(
    source: KernelObject,
    name: string,
    type: SourceType | undefined,
    sizeBytes: number,
  ): BoundObject {
    const { plan } = this.request;
    const { space } = source;
    const {
      bits,
      tags,
      raceShadow,
      recordPlaneBytes: planeBytes,
      totalBytes: extent,
    } = inlineShadowsOf(plan, source, sizeBytes);
    const flags = plan.analysis.isTouchedByBytes(source) ? OBJECT_FLAGS.BYTE_GRANULAR : 0;
    return {
      name,
      space,
      type,
      source,
      sizeBytes,
      flags,
      bits,
      tags,
      raceShadow,
      planeBytes,
      extent,
      clock: CLOCKS.LOCAL_CLOCK,
    };
  }

  private bindProgramVariable(variable: Variable, mayBeWritten: boolean, source?: KernelObject): BoundObject {
    const { program, plan } = this.request;
    const { name, space, sizeBytes, sourceType } = variable;
    const address = program.addressOf(variable);
    const shadow = space === "global" && mayBeWritten && findsRaces(plan) ? this.borrow(sizeBytes) : undefined;
    return {
      name,
      space,
      type: sourceType,
      source,
      sizeBytes,
      flags: 0,
      address,
      raceShadow: shadow && distanceTo(shadow, 0, Number(address)),
      planeBytes: shadow?.planeBytes,
      clock: CLOCKS.GLOBAL_CLOCK,
    };
  }

  /** An SVM pointer may point into the middle of `memory`, all of which is then in bounds. */
  private bindRange(
    range: MemoryRange,
    memory: MemoryObject | undefined,
    { name, space, type, source }: Named,
  ): BoundObject {
    const { plan } = this.request;
    const { allocation } = range;
    const { offsetBytes, sizeBytes } = memory ?? range;
    const shadows = memory ? shadowsOfObject(this.memory, memory) : this.memory.shadowsOf(allocation);
    const address = allocation.address + BigInt(offsetBytes);
    // Without a memory object the host's writes were not observed, so all bits count as defined.
    const bits = memory && shadows.bits?.open();
    if (bits && allocation.range.sizeBytes >= LARGE_BITMAP_BYTES) this.largeBitmaps.push(memory);
    const svm = memory && this.memory.svm.allocationOf(memory);
    const borrowed = this.borrowed.get(allocation);
    const shadow = this.isInTable(memory) ? this.raceShadowInTable(shadows, allocation) : borrowed?.shadow;
    const rights = plan.kinds.has("access-flags") ? (memory?.flags ?? 0) : 0;
    return {
      name,
      space,
      type,
      source,
      sizeBytes,
      flags:
        (rights & CL.MEM_WRITE_ONLY ? OBJECT_FLAGS.NO_READS : 0) |
        (rights & CL.MEM_READ_ONLY ? OBJECT_FLAGS.NO_WRITES : 0) |
        (svm && this.memory.svm.isFreed(svm) ? OBJECT_FLAGS.IS_FREED : 0) |
        (memory?.storage.isFineGrained || shadows.mappings.size ? OBJECT_FLAGS.HOST_WRITES : 0),
      address,
      bits: bits ? Number(bits.address - allocation.address) : 0,
      raceShadow: shadow && distanceTo(shadow, (borrowed?.offsetBytes ?? 0) + offsetBytes, Number(address)),
      planeBytes: shadow?.planeBytes,
      clock: CLOCKS.GLOBAL_CLOCK,
      argumentOffset: range.offsetBytes - offsetBytes,
      mapped: memory && plan.kinds.has("mapped-buffer") ? mappedRanges(shadows, memory) : [],
      memory,
      hostAliases: borrowed?.names,
      isPartOfSvm: svm !== undefined && svm.sizeBytes > sizeBytes,
    };
  }
}

/** From an object's address to its first record. `offsetBytes` is its place in the data that the shadow is for. */
function distanceTo({ records }: RaceShadow, offsetBytes: number, address: number): number {
  const word = Math.floor(address / 4) - Math.floor((address - offsetBytes) / 4);
  return Number(records.allocation.address) + records.offsetBytes + word * LIMITS.RECORD_BYTES - address;
}

function systemSpanOf(allocation: Allocation): HostSpan {
  const start = Math.max(NULL_PAGE_BYTES, alignUp(Number(allocation.address) - SYSTEM_REACH_BYTES, MAX_ALIGN_BYTES));
  return { allocation, start, sizeBytes: 2 * SYSTEM_REACH_BYTES };
}

function rangeOf(arg: LaunchArgument): MemoryRange | undefined {
  return arg.kind === "buffer" || arg.kind === "image" ? arg.memory : undefined;
}

/** The mapped ranges, relative to `memory`. They may have been mapped through any object of the same storage. */
function mappedRanges({ mappings }: Shadows, { offsetBytes, sizeBytes }: MemoryObject): MappedRange[] {
  if (mappings.size === 0) return [];
  return [...mappings]
    .flatMap(({ box, flags }) =>
      rowsOf(box, isPacked(box)).map(({ start, end }) => ({
        start: Math.max(start - offsetBytes, 0),
        end: Math.min(end - offsetBytes, sizeBytes),
        isForWriting: flags !== CL.MAP_READ,
      })),
    )
    .filter(({ start, end }) => start < end);
}
