// The block of device memory from which an instrumented kernel reads its objects' descriptors, and in which it
// leaves its violations. It lasts for one launch.

import { alignUp, NULL_PAGE_BYTES } from "../../../ir/core/launch-block.ts";
import type { Allocation, ToolMemory } from "../../../runtime/device.ts";
import { type AddressRange, bytesOf, orNoRoom, viewOf } from "../../instrument/memory.ts";
import { findsRaces, type Instrumented } from "../check-plan.ts";
import {
  FIXED_OBJECTS,
  LIMITS,
  LOCATION,
  MAPPED,
  OBJECT,
  RECORD,
  REGION,
  REGION_MARGIN,
  RELEASE_LOG,
  STATE,
  VIOLATION,
} from "../layout.ts";
import { KERNEL_KINDS, type Problem, problemOf } from "../problems.ts";
import type { BoundObject } from "./bind-objects.ts";
import { setLong, writeDescriptor } from "./descriptors.ts";
import type { SvmSnapshot } from "./svm-table.ts";

/** Work-items or groups past this many share release logs. */
const MAX_RELEASE_LOGS = 2 ** 17;

export interface Violation {
  readonly problem: Problem;
  readonly site: number;
  readonly item: number;
  readonly backEdges: number;
  readonly count: number;
  readonly details: readonly [bigint, bigint, bigint];
}

export interface StateContents {
  readonly code: Instrumented;
  readonly objects: readonly BoundObject[];
  readonly svm: SvmSnapshot | undefined;
  readonly wantsFootprint: boolean;
  readonly firstSerial: number;
  /** The bits of a record's upper word that go to the tick. */
  readonly lentBits: number;
  readonly items: number;
  readonly groupStride: number;
  readonly reportsSameValues: boolean;
  readonly spills: AddressRange | undefined;
}

interface Region {
  readonly first: bigint;
  last: bigint;
  readonly object: number;
}

export function tickShiftOf({ recordedSiteCount }: Instrumented): number {
  return RECORD.SITE_SHIFT + 32 - Math.clz32(recordedSiteCount);
}

export class LaunchState {
  readonly allocation: Allocation;
  private readonly view: DataView;
  private readonly violationsOffset: number;

  /** Throws if there is no room. */
  constructor(memory: ToolMemory, contents: StateContents) {
    const { code, objects, svm, items, spills } = contents;
    const regions = code.plan.analysis.findsPointers ? regionsOf(objects) : [];
    const tracksReleases = findsRaces(code.plan) && code.plan.analysis.releases;
    const [itemLogs, groupLogs] = [items, items / contents.groupStride].map((count) =>
      tracksReleases ? Math.min(2 ** Math.ceil(Math.log2(count)), MAX_RELEASE_LOGS) : 0,
    );
    const slotCount = (code.sites.length + 1) * KERNEL_KINDS.length;

    let end = STATE.bytes + objects.length * OBJECT.bytes;
    const reserve = (bytes: number): number => {
      const start = end;
      end = alignUp(end + bytes, 8);
      return start;
    };
    const mappedOffsets = objects.map(({ mapped = [] }) => reserve(mapped.length * MAPPED.bytes));
    const parts = {
      data: reserve(code.data.length),
      regions: reserve(regions.length * REGION.bytes),
      item_logs: reserve(itemLogs * RELEASE_LOG.bytes),
      group_logs: reserve(groupLogs * RELEASE_LOG.bytes),
      locations: reserve(tracksReleases ? LIMITS.LOCATION_COUNT * LOCATION.bytes : 0),
      slots: reserve(4 * slotCount),
      violations: reserve(slotCount * VIOLATION.bytes),
    };
    const allocation = orNoRoom(memory.allocate(end), "the checker's state");
    this.allocation = allocation;
    this.violationsOffset = parts.violations;
    const start = Number(allocation.address);
    this.view = viewOf(allocation);
    bytesOf(allocation).fill(0, 0, parts.violations).set(code.data, parts.data);

    for (const name of Object.keys(parts) as (keyof typeof parts)[]) this.setLong(STATE.at[name], start + parts[name]);
    this.set(STATE.at.first_serial, contents.firstSerial);
    this.set(STATE.at.group_stride, contents.groupStride);
    this.set(STATE.at.tick_shift, tickShiftOf(code));
    this.set(STATE.at.item_shift, 32 + contents.lentBits);
    this.set(STATE.at.reports_same_values, Number(contents.reportsSameValues));
    this.set(STATE.at.region_count, regions.length);
    this.set(STATE.at.object_count, objects.length);
    // A kernel that is given a pointer into the host's own memory may find more of them there.
    const hasSystemSvm = objects.some(({ isSystem }) => isSystem);
    this.set(STATE.at.stray_object, hasSystemSvm ? FIXED_OBJECTS.UNCHECKED_OBJECT : FIXED_OBJECTS.WILD_OBJECT);
    this.set(STATE.at.wants_footprint, Number(contents.wantsFootprint));
    if (svm) {
      this.set(STATE.at.svm_count, svm.count);
      this.setLong(STATE.at.svm_objects, Number(svm.allocation.address));
      this.setLong(STATE.at.svm_order, Number(svm.allocation.address) + svm.capacity * OBJECT.bytes);
    }
    this.set(STATE.at.item_log_mask, itemLogs - 1);
    this.set(STATE.at.group_log_mask, groupLogs - 1);
    this.setLong(STATE.at.spills, Number(spills?.address ?? 0));
    this.set(STATE.at.spill_capacity, (spills?.sizeBytes ?? 0) / (LIMITS.RECORD_BYTES * LIMITS.SPILL_RECORDS));
    for (const [index, object] of objects.entries()) {
      this.writeObject(STATE.bytes + index * OBJECT.bytes, object, mappedOffsets[index]);
    }
    for (const [index, { first, last, object }] of regions.entries()) {
      const at = parts.regions + index * REGION.bytes;
      this.view.setBigUint64(at + REGION.at.first, first, true);
      this.view.setBigUint64(at + REGION.at.last, last, true);
      this.set(at + REGION.at.object, object);
    }
  }

  get isClean(): boolean {
    return this.notices === 0 && this.get(STATE.at.violation_count) === 0;
  }

  /** In the launch's race shadows, records with a lower upper word have expired. */
  get oldest(): number {
    return this.get(STATE.at.first_serial) * 2 ** (this.get(STATE.at.item_shift) - 32);
  }

  /** The blocks of the spill area that the launch has used. */
  get usedSpills(): AddressRange {
    const blocks = Math.min(this.get(STATE.at.spills_used), this.get(STATE.at.spill_capacity));
    const sizeBytes = blocks * LIMITS.SPILL_RECORDS * LIMITS.RECORD_BYTES;
    return { address: this.view.getBigUint64(STATE.at.spills, true), sizeBytes };
  }

  get isDeadlocked(): boolean {
    return this.get(STATE.at.is_deadlocked) !== 0;
  }

  get notices(): number {
    return this.get(STATE.at.notices);
  }

  readViolations(): Violation[] {
    return Array.from({ length: this.get(STATE.at.violation_count) }, (_, index) => {
      const at = this.violationsOffset + index * VIOLATION.bytes;
      const detail = (which: number): bigint => this.view.getBigInt64(at + VIOLATION.at.details + 8 * which, true);
      return {
        problem: problemOf(this.get(at + VIOLATION.at.problem)),
        site: this.get(at + VIOLATION.at.site),
        item: this.get(at + VIOLATION.at.item),
        backEdges: this.get(at + VIOLATION.at.back_edges),
        count: Number(this.view.getBigUint64(at + VIOLATION.at.count, true)),
        details: [detail(0), detail(1), detail(2)],
      };
    });
  }

  private writeObject(at: number, object: BoundObject, mappedOffset: number): void {
    const { mapped = [] } = object;
    writeDescriptor(this.view, at, object, Number(this.allocation.address) + mappedOffset);
    for (const [index, { start, end, isForWriting }] of mapped.entries()) {
      const entry = mappedOffset + index * MAPPED.bytes;
      this.setLong(entry + MAPPED.at.start, start);
      this.setLong(entry + MAPPED.at.end, end);
      this.set(entry + MAPPED.at.for_writing, Number(isForWriting));
    }
  }

  private setLong(offset: number, value: number): void {
    setLong(this.view, offset, value);
  }

  private set(offset: number, value: number): void {
    this.view.setUint32(offset, value, true);
  }

  private get(offset: number): number {
    return this.view.getUint32(offset, true);
  }
}

/** Where two objects overlap, the outer one gets the addresses. */
function regionsOf(objects: readonly BoundObject[]): Region[] {
  const spans = objects
    .flatMap(({ address, sizeBytes, isPartOfSvm, isSystem }, object) =>
      address && !isPartOfSvm && !isSystem ? [{ address, end: address + BigInt(sizeBytes), object }] : [],
    )
    .sort((a, b) => Number(a.address - b.address) || Number(b.end - a.end));
  const margin = BigInt(REGION_MARGIN);
  const regions: Region[] = [{ first: 0n, last: BigInt(NULL_PAGE_BYTES) - 1n, object: FIXED_OBJECTS.NULL_OBJECT }];
  let reached = 0n;
  for (const { address, end, object } of spans) {
    if (end <= reached) continue;
    const previous = regions[regions.length - 1];
    const earliest = address - margin > reached ? address - margin : reached + 1n;
    const first = earliest < address ? earliest : address;
    if (previous.last >= first) previous.last = first - 1n;
    regions.push({ first, last: end + margin, object });
    reached = end;
  }
  return regions;
}
