// Works out, for one launch, the size, rights and shadows of every object that the kernel can reach.
// It runs for each launch, where spreading one object into another would be most of the cost.

import type { SourceType } from "../../../ir/core/debug.ts";
import type { Variable } from "../../../ir/core/module.ts";
import type { AddressSpace } from "../../../ir/core/types.ts";
import type { LaunchCommand } from "../../../runtime/commands/command.ts";
import * as CL from "../../../runtime/constants.ts";
import type { Allocation, ImageLayout, Launch, LaunchArgument, MemoryRange } from "../../../runtime/device.ts";
import { isPacked } from "../../../runtime/memory/box.ts";
import type { MemoryObject } from "../../../runtime/memory/memory.ts";
import { defined } from "../../../support/assert.ts";
import type { ByteRange } from "../../check/kernel-checks.ts";
import { isGroupOwned, type KernelObject } from "../analysis/objects.ts";
import { type CheckPlan, findsRaces, inlineShadowsOf } from "../check-plan.ts";
import { CLOCKS, LIMITS, OBJECT_FLAGS } from "../layout.ts";
import { rowsOf, shadowsOfObject } from "./host-commands.ts";
import type { RaceShadow, ShadowMemory, Shadows } from "./shadow-memory.ts";

export interface MappedRange extends ByteRange {
  readonly isForWriting: boolean;
}

/** Most fields are those of OBJECT in layout.ts. */
export interface BoundObject {
  /** Empty for a temporary, a literal, or SVM that is no argument. */
  readonly name: string;
  readonly space: AddressSpace;
  /** Of a variable, or of one element of an argument. */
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
}

export interface BindRequest {
  readonly plan: Omit<CheckPlan, "needs">;
  readonly memory: ShadowMemory;
  readonly launch: Launch;
  /** For each argument, its memory object if that is known. */
  readonly argumentMemory: readonly (MemoryObject | undefined)[];
  readonly sharedMemory: readonly MemoryObject[];
  readonly programVariables: readonly Variable[];
  readonly wantsFootprint: boolean;
  readonly generation: number;
  addressOf(variable: Variable): bigint;
  raceShadowOf(variable: Variable): RaceShadow;
}

const FIXED_FLAGS = { unchecked: OBJECT_FLAGS.UNCHECKED, null: OBJECT_FLAGS.IS_NULL, wild: 0 };

export function bindObjects(request: BindRequest): BoundObject[] {
  return new Binder(request).bindAll();
}

class Binder {
  private readonly request: BindRequest;
  /** Only these can hold a race. */
  private readonly written = new Set<Allocation>();

  constructor(request: BindRequest) {
    this.request = request;
    const { plan, launch, sharedMemory } = request;
    if (!findsRaces(plan)) return;
    for (const [position, arg] of launch.args.entries()) {
      const range = rangeOf(arg);
      if (range && plan.analysis.mayWrite(plan.analysis.objects.ofArgument(position)))
        this.written.add(range.allocation);
    }
    if (plan.analysis.writesAnywhere) for (const { storage } of sharedMemory) this.written.add(storage.allocation);
  }

  bindAll(): BoundObject[] {
    const { plan, sharedMemory, programVariables } = this.request;
    const { analysis } = plan;
    const bound = analysis.objects.all.map((source) => this.bind(source));
    if (!analysis.findsPointers) return bound;
    const named = new Set(analysis.objects.all.map((object) => object.kind === "variable" && object.variable));
    return [
      ...bound,
      ...programVariables
        .filter((variable) => !named.has(variable))
        .map((variable) => this.bindProgramVariable(variable, analysis.writesAnywhere)),
      ...sharedMemory.map((memory) =>
        this.bindRange(defined(rangeOf(memory.argument)), memory, { name: "", space: "global" }),
      ),
    ];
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
    if (!range) return { name, space, type, source: object, sizeBytes: 0, flags: OBJECT_FLAGS.IS_NULL };
    const memory = this.request.argumentMemory[object.position];
    const bound = this.bindRange(range, memory, { name, space, type, source: object });
    return arg.kind === "image" ? { ...bound, image: arg.layout, clock: CLOCKS.IMAGE_CLOCK } : bound;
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
    const { plan, generation, addressOf, raceShadowOf } = this.request;
    const { name, space, sizeBytes, sourceType } = variable;
    const address = addressOf(variable);
    const hasRaceShadow = space === "global" && mayBeWritten && findsRaces(plan);
    const raceShadow = hasRaceShadow
      ? raceShadowOf(variable).open(generation) - Number(BigInt.asUintN(32, address))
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

  /** An SVM pointer may lead into the middle of `memory`, all of which is then within reach. */
  private bindRange(
    range: MemoryRange,
    memory: MemoryObject | undefined,
    { name, space, type, source }: Pick<BoundObject, "name" | "space" | "type" | "source">,
  ): BoundObject {
    const { plan, wantsFootprint, generation } = this.request;
    const { allocation } = range;
    const { offsetBytes, sizeBytes } = memory ?? range;
    const shadows = memory ? shadowsOfObject(this.request.memory, memory) : this.request.memory.shadowsOf(allocation);
    const start = allocation.range.offsetBytes;
    // With no memory object, there has been no way to hear what the host wrote.
    const bits = memory && shadows?.bits?.open();
    const raceShadow =
      wantsFootprint || this.written.has(allocation) ? shadows?.raceShadow?.open(generation) : undefined;
    const rights = plan.kinds.has("access-flags") ? (memory?.flags ?? 0) : 0;
    return {
      name,
      space,
      type,
      source,
      sizeBytes,
      flags:
        (rights & CL.MEM_WRITE_ONLY ? OBJECT_FLAGS.NO_READS : 0) |
        (rights & CL.MEM_READ_ONLY ? OBJECT_FLAGS.NO_WRITES : 0),
      address: allocation.address + BigInt(offsetBytes),
      bits: bits ? bits - start : 0,
      raceShadow: raceShadow
        ? raceShadow + Math.floor(offsetBytes / 4) * LIMITS.SHADOW_ENTRY_BYTES - (start + offsetBytes)
        : 0,
      clock: CLOCKS.GLOBAL_CLOCK,
      argumentOffset: range.offsetBytes - offsetBytes,
      mapped: memory && plan.kinds.has("mapped-buffer") ? mappedRanges(defined(shadows), memory) : [],
      memory,
    };
  }
}

/** For each argument, its memory object if it has one. */
export function argumentMemory({ bound }: LaunchCommand): (MemoryObject | undefined)[] {
  let next = 0;
  return bound.args.map((arg) => (rangeOf(arg) ? bound.memory[next++] : undefined));
}

function rangeOf(arg: LaunchArgument): MemoryRange | undefined {
  return arg.kind === "buffer" || arg.kind === "image" ? arg.memory : undefined;
}

/** From the start of `memory`, whichever object of its storage they were mapped through. */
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
