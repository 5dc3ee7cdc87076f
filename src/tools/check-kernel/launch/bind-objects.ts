// Finds, for one launch, the size, access rights and shadows of every object that the kernel can reach. This runs
// for each launch, so it avoids object spread, which would be most of its cost.

import type { SourceType } from "../../../ir/core/debug.ts";
import type { Variable } from "../../../ir/core/module.ts";
import type { AddressSpace } from "../../../ir/core/types.ts";
import * as CL from "../../../runtime/constants.ts";
import type { Allocation, ImageLayout, Launch, LaunchArgument, MemoryRange } from "../../../runtime/device.ts";
import { isPacked } from "../../../runtime/memory/box.ts";
import type { MemoryObject, Storage } from "../../../runtime/memory/memory.ts";
import { defined } from "../../../support/assert.ts";
import type { ByteRange } from "../../check/kernel-checks.ts";
import type { InstrumentedProgram } from "../../instrument/instrumented-program.ts";
import { isGroupOwned, type KernelObject } from "../analysis/objects.ts";
import { type CheckPlan, findsRaces, inlineShadowsOf } from "../check-plan.ts";
import type { DeviceChecker } from "../device-checker.ts";
import { CLOCKS, LIMITS, OBJECT_FLAGS } from "../layout.ts";
import { findHostAliases, type HostAliases } from "./host-aliases.ts";
import { rowsOf, shadowsOfObject } from "./host-commands.ts";
import { RaceShadow, type ShadowMemory, type Shadows } from "./shadow-memory.ts";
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
  readonly generation: number;
}

export interface Binding {
  readonly objects: readonly BoundObject[];
  /** For a kernel that looks pointers up. Its objects are numbered after `objects`. */
  readonly svm: SvmSnapshot | undefined;
  /** To be called when the launch has ended. */
  release(): void;
}

const FIXED_FLAGS = { unchecked: OBJECT_FLAGS.UNCHECKED, null: OBJECT_FLAGS.IS_NULL, wild: 0 };
const SVM = { name: "", space: "global" } as const;

export function bindObjects(request: BindRequest): Binding {
  return new Binder(request).bindAll();
}

class Binder {
  private readonly request: BindRequest;
  private readonly memory: ShadowMemory;
  /** Only these can have a race. */
  private readonly written = new Set<Allocation>();
  /** Where the race shadow of a storage is, if it shares one with others. */
  private readonly aliased = new Map<Storage, { readonly raceShadow: number; readonly names: readonly string[] }>();
  private readonly temporaries: Allocation[] = [];

  constructor(request: BindRequest) {
    this.request = request;
    const { checker, plan, launch, argumentMemory, wantsFootprint } = request;
    const { analysis } = plan;
    this.memory = checker.memory;
    checker.tracksSvmRaces ||= analysis.findsPointers && wantsFootprint;
    if (!findsRaces(plan)) return;
    checker.tracksSvmRaces ||= analysis.findsPointers && analysis.writesAnywhere;
    for (const position of analysis.writtenArguments) {
      const [range, memory] = [rangeOf(launch.args[position]), argumentMemory[position]];
      if (range) this.written.add(range.allocation);
      if (analysis.findsPointers && memory && this.memory.svm.allocationOf(memory)) checker.tracksSvmRaces = true;
    }
    for (const aliases of findHostAliases(argumentMemory)) this.shareRaceShadow(aliases);
  }

  bindAll(): Binding {
    const { checker, program, plan, generation } = this.request;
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
      const key = `${generation} ${checker.tracksSvmRaces}`;
      svm = this.memory.svm.acquire(key, bindSvm);
    }
    const release = (): void => {
      if (svm) this.memory.svm.release(svm);
      for (const allocation of this.temporaries) allocation.free();
    };
    return { objects, svm, release };
  }

  private shareRaceShadow({ offsets, sizeBytes }: HostAliases): void {
    const { plan, argumentMemory, generation } = this.request;
    if (![...offsets.keys()].some(({ allocation }) => this.written.has(allocation))) return;
    const shadow = RaceShadow.allocate(this.memory.inner, sizeBytes);
    if (!shadow) throw new Error("the device has no memory left for the checker's shadow of overlapping buffers");
    this.temporaries.push(shadow.allocation);
    const start = shadow.open(generation);
    const names = plan.analysis.objects.all.flatMap((object) => {
      const memory = object.kind === "argument" && argumentMemory[object.position];
      return memory && offsets.has(memory.storage) ? object.param.name : [];
    });
    for (const [storage, offset] of offsets) {
      this.aliased.set(storage, { raceShadow: start + (offset / 4) * LIMITS.SHADOW_ENTRY_BYTES, names });
    }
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

  private bindGroupOwned(
    source: KernelObject,
    name: string,
    type: SourceType | undefined,
    sizeBytes: number,
  ): BoundObject {
    const { plan } = this.request;
    const { space } = source;
    const { bits, tags, raceShadow, totalBytes: extent } = inlineShadowsOf(plan, source, sizeBytes);
    const flags = plan.analysis.isTouchedByBytes(source) ? OBJECT_FLAGS.BYTE_GRANULAR : 0;
    return { name, space, type, source, sizeBytes, flags, bits, tags, raceShadow, extent, clock: CLOCKS.LOCAL_CLOCK };
  }

  private bindProgramVariable(variable: Variable, mayBeWritten: boolean, source?: KernelObject): BoundObject {
    const { checker, program, plan, generation } = this.request;
    const { name, space, sizeBytes, sourceType } = variable;
    const address = program.addressOf(variable);
    const hasRaceShadow = space === "global" && mayBeWritten && findsRaces(plan);
    const raceShadow = hasRaceShadow
      ? checker.raceShadowOf(program, variable).open(generation) - Number(BigInt.asUintN(32, address))
      : 0;
    return {
      name,
      space,
      type: sourceType,
      source,
      sizeBytes,
      flags: 0,
      address,
      raceShadow,
      clock: CLOCKS.GLOBAL_CLOCK,
    };
  }

  /** An SVM pointer may point into the middle of `memory`, all of which is then in bounds. */
  private bindRange(
    range: MemoryRange,
    memory: MemoryObject | undefined,
    { name, space, type, source }: Named,
  ): BoundObject {
    const { checker, plan, wantsFootprint, generation } = this.request;
    const { allocation } = range;
    const { offsetBytes, sizeBytes } = memory ?? range;
    const shadows = memory ? shadowsOfObject(this.memory, memory) : this.memory.shadowsOf(allocation);
    const start = allocation.range.offsetBytes;
    // Without a memory object the host's writes were not observed, so all bits count as defined.
    const bits = memory && shadows?.bits?.open();
    const svm = memory && this.memory.svm.allocationOf(memory);
    const aliased = memory && this.aliased.get(memory.storage);
    const mayRace =
      wantsFootprint || this.written.has(allocation) || (svm && checker.tracksSvmRaces && plan.analysis.findsPointers);
    const raceShadow = aliased?.raceShadow ?? (mayRace ? shadows?.raceShadow?.open(generation) : undefined);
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
        (memory?.storage.isFineGrained || shadows?.mappings.size ? OBJECT_FLAGS.HOST_WRITES : 0),
      address: allocation.address + BigInt(offsetBytes),
      bits: bits ? bits - start : 0,
      raceShadow: raceShadow
        ? raceShadow + Math.floor(offsetBytes / 4) * LIMITS.SHADOW_ENTRY_BYTES - (start + offsetBytes)
        : 0,
      clock: CLOCKS.GLOBAL_CLOCK,
      argumentOffset: range.offsetBytes - offsetBytes,
      mapped: memory && plan.kinds.has("mapped-buffer") ? mappedRanges(defined(shadows), memory) : [],
      memory,
      hostAliases: aliased?.names,
      isPartOfSvm: svm !== undefined && svm.sizeBytes > sizeBytes,
    };
  }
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
