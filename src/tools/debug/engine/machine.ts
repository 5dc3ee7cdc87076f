// The state of one launch under the debugger: which groups are under way, and where their memory is.
// It changes only through `execute`, which launches the scheduler once.

import type { PrintfOutput } from "../../../builtins/printf/format.ts";
import { type Triple, volume } from "../../../ir/core/kernel.ts";
import { alignUp, MAX_ALIGN_BYTES } from "../../../ir/core/launch-block.ts";
import type { Allocation, Launch, ToolMemory } from "../../../runtime/device.ts";
import { byAxis, delinearise, linearise } from "../../instrument/coordinates.ts";
import {
  type AddressRange,
  addressRangeOf,
  bufferArgument,
  orNoRoom,
  saveMemory,
  viewOf,
} from "../../instrument/memory.ts";
import { describeId } from "../protocol.ts";
import { CONTROL, EXTENT, FRAME, GROUP, IDS, STATE } from "../runtime/layout.ts";
import type { Debuggee } from "./debuggee.ts";

export interface Item {
  /** Its group's linear id, and its linear local id. */
  readonly group: number;
  readonly index: number;
}

/** A request to the scheduler. It names the memory that it ran in, so that a replay gives the same pointers. */
export interface Run {
  readonly group: number;
  readonly memory: Allocation;
  readonly extent: number;
  readonly item: number;
  readonly endGroup: number;
}

type ControlField = keyof typeof CONTROL.at;

export class Machine {
  readonly launch: Launch;
  readonly memory: ToolMemory;
  readonly control: Allocation;
  /** For each argument: where it is in a group's memory, if it is local. */
  readonly localOffsets: readonly number[];
  /** What the kernel has printed. */
  output: readonly PrintfOutput[] = [];
  private readonly debuggee: Debuggee;
  private readonly controlView: DataView;
  /** All that the kernel may write, apart from its groups' memory. */
  private readonly writable: readonly AddressRange[];
  private readonly framesOffset: number;
  private readonly groupCount: Triple;
  private readonly allocations: Allocation[] = [];
  private live = new Map<number, Allocation>();
  /** All the groups before it have finished, and so have those in `finishedEarly`. */
  private firstUnfinished = 0;
  private finishedEarly = new Set<number>();

  constructor(debuggee: Debuggee, launch: Launch, writable: readonly AddressRange[]) {
    const { code } = debuggee;
    this.debuggee = debuggee;
    this.launch = launch;
    this.memory = debuggee.program.memory;
    this.groupCount = byAxis((axis) => Math.ceil(launch.globalSize[axis] / launch.localSize[axis]));
    let end = code.localsEnd;
    this.localOffsets = launch.args.map((arg) => {
      const offset = end;
      if (arg.kind === "local") end += alignUp(arg.sizeBytes, MAX_ALIGN_BYTES);
      return offset;
    });
    this.framesOffset = end;
    this.control = this.allocate(CONTROL.bytes);
    this.controlView = viewOf(this.control);
    const { program } = debuggee;
    const variables = program.variables
      .filter(({ space }) => space === "global")
      .map((variable) => ({ address: program.addressOf(variable), sizeBytes: variable.sizeBytes }));
    this.writable = [...writable, ...variables];
    this.set("frames_offset", end);
    this.set("frame_bytes", code.frameBytes);
    this.set("received_offset", code.receivedOffset);
    const { globalSize, globalOffset, localSize: enqueuedLocalSize, workDim } = launch;
    const ids = {
      globalSize,
      globalOffset,
      enqueuedLocalSize,
      groupCount: this.groupCount,
      workDim: [workDim],
      maxSubGroupSize: [debuggee.target.subGroupSize],
    };
    for (const query of Object.keys(ids) as (keyof typeof ids)[]) {
      for (const [axis, value] of ids[query].entries()) this.set("ids", value, IDS.at[query] + 8 * axis);
    }
  }

  get time(): number {
    return this.get("time");
  }

  get(field: ControlField, offset = 0): number {
    return Number(this.controlView.getBigInt64(CONTROL.at[field] + offset, true));
  }

  set(field: ControlField, value: number | bigint, offset = 0): void {
    this.controlView.setBigInt64(CONTROL.at[field] + offset, BigInt(value), true);
  }

  allocate(sizeBytes: number): Allocation {
    return orNoRoom(this.memory.allocateZeros(sizeBytes), "the debugger");
  }

  free(): void {
    for (const allocation of [this.control, ...this.allocations]) allocation.free();
  }

  /** The lowest that has not finished. */
  get nextGroup(): number | undefined {
    return this.firstUnfinished < volume(this.groupCount) ? this.firstUnfinished : undefined;
  }

  hasFinished(group: number): boolean {
    return group < this.firstUnfinished || this.finishedEarly.has(group);
  }

  /** Undefined unless the group has started and not finished. */
  memoryOf(group: number): Allocation | undefined {
    return this.live.get(group);
  }

  /** Undefined if the launch has no such work-item. */
  locate(globalId: Triple): Item | undefined {
    const { globalSize, globalOffset, localSize } = this.launch;
    const position = byAxis((axis) => globalId[axis] - Number(globalOffset[axis]));
    if (position.some((at, axis) => !(at >= 0 && at < globalSize[axis]))) return undefined;
    const group = linearise(
      byAxis((axis) => Math.floor(position[axis] / localSize[axis])),
      this.groupCount,
    );
    return {
      group,
      index: linearise(
        byAxis((axis) => position[axis] % localSize[axis]),
        this.sizeOf(group),
      ),
    };
  }

  /** Throws if there is no such work-item, or its group has finished. */
  find(globalId: Triple): Item {
    const item = this.locate(globalId);
    if (!item) throw new Error(`Work-item ${describeId(globalId)} is not in this launch.`);
    if (this.hasFinished(item.group)) throw new Error("Work-item has already finished, unable to load state.");
    return item;
  }

  itemsOf(group: number): Item[] {
    return Array.from({ length: volume(this.sizeOf(group)) }, (_, index) => ({ group, index }));
  }

  globalId({ group, index }: Item): Triple {
    const { globalOffset, localSize } = this.launch;
    const [groupId, localId] = [delinearise(group, this.groupCount), delinearise(index, this.sizeOf(group))];
    return byAxis((axis) => Number(globalOffset[axis]) + groupId[axis] * localSize[axis] + localId[axis]);
  }

  /** In bytes, in its group's memory. */
  frameOffset({ index }: Item): number {
    return this.framesOffset + index * this.debuggee.code.frameBytes;
  }

  /** Of a work-item whose group has not finished. `site` is 0 if it has not started. */
  frameOf(item: Item): { readonly state: number; readonly site: number; readonly time: number } {
    const memory = this.live.get(item.group);
    if (!memory) return { state: STATE.READY, site: 0, time: 0 };
    const [view, at] = [viewOf(memory), this.frameOffset(item)];
    return {
      state: view.getUint32(at + FRAME.at.state, true),
      site: view.getUint32(at + FRAME.at.site, true),
      time: Number(view.getBigUint64(at + FRAME.at.time, true)),
    };
  }

  /** `item` matters only for `ONE_ITEM`. */
  plan(group: number, extent: number, item = 0): Run {
    const inUse = new Set(this.live.values());
    let memory = this.live.get(group) ?? this.allocations.find((each) => !inUse.has(each));
    if (!memory) {
      memory = this.allocate(this.framesOffset + volume(this.launch.localSize) * this.debuggee.code.frameBytes);
      this.allocations.push(memory);
    }
    // The scheduler goes on by itself only from the lowest group, and only up to one that has been started.
    const started = [...this.live.keys(), ...this.finishedEarly].filter((each) => each > group);
    const runsOn = extent === EXTENT.WHOLE_GROUPS && group === this.firstUnfinished;
    return {
      group,
      memory,
      extent,
      item,
      endGroup: runsOn ? Math.min(volume(this.groupCount), ...started) : group + 1,
    };
  }

  /** Says whether it stopped short, for an event or at `stopTime`. Throws if the kernel fails. */
  async execute({ group, memory, extent, item, endGroup }: Run, stopTime: number): Promise<boolean> {
    const header = viewOf(memory);
    if (!this.live.delete(group)) {
      header.setBigUint64(GROUP.at.number, BigInt(group), true);
      header.setUint32(GROUP.at.is_open, 0, true);
    }
    this.set("extent", extent);
    this.set("item", item);
    this.set("end_group", endGroup);
    this.set("stop_time", stopTime);
    this.set("is_stopped", 0);
    const args = this.launch.args.map((arg, index) =>
      arg.kind === "local" ? bufferArgument(memory, this.localOffsets[index]) : arg,
    );
    const { output } = await this.debuggee.scheduler([...args, bufferArgument(this.control), bufferArgument(memory)]);
    if (output && (output.text.length > 0 || output.isTruncated))
      this.output = [...this.output, { ...output, text: output.text.slice() }];

    const reached = Number(header.getBigUint64(GROUP.at.number, true));
    if (header.getUint32(GROUP.at.is_open, true)) this.live.set(reached, memory);
    if (group === this.firstUnfinished) this.firstUnfinished = reached;
    else if (reached > group) this.finishedEarly.add(group);
    while (this.finishedEarly.delete(this.firstUnfinished)) this.firstUnfinished++;
    return this.get("is_stopped") !== 0;
  }

  /** The size of a checkpoint, roughly. */
  get writableBytes(): number {
    return this.writable.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  }

  /** Takes a checkpoint, and gives what restores it. */
  save(): () => void {
    const { time, output, firstUnfinished } = this;
    const [live, finishedEarly] = [[...this.live], [...this.finishedEarly]];
    const restoreMemory = saveMemory(this.memory, [
      ...this.writable,
      ...live.map(([, memory]) => addressRangeOf(memory)),
    ]);
    return () => {
      restoreMemory();
      this.set("time", time);
      this.output = output;
      this.firstUnfinished = firstUnfinished;
      this.live = new Map(live);
      this.finishedEarly = new Set(finishedEarly);
    };
  }

  private sizeOf(group: number): Triple {
    const { globalSize, localSize } = this.launch;
    const id = delinearise(group, this.groupCount);
    return byAxis((axis) => Math.min(localSize[axis], globalSize[axis] - id[axis] * localSize[axis]));
  }
}
