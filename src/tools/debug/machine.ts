// One launch under the debugger: its groups that are under way, and the launches of the resumable
// kernel that move them, one group and at most one round between barriers at a time.

import type { Triple } from "../../ir/core/kernel.ts";
import { volume } from "../../ir/core/kernel.ts";
import { alignUp, MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import type { WorkItemQuery } from "../../ir/core/ops.ts";
import type { Allocation, Device, DeviceKernel, Launch } from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import { bufferArgument, bytesOf } from "./helpers.ts";
import { CONTROL, FRAME, QUERIES, STATE, wordsOf } from "./layout.ts";
import type { Resumable } from "./make-resumable.ts";
import { describeId } from "./protocol.ts";
import { releaseSubGroups } from "./sub-groups.ts";

export interface Group {
  readonly number: number;
  readonly id: Triple;
  readonly size: Triple;
  readonly memory: Allocation;
  readonly words: BigUint64Array;
}

export interface Item {
  readonly group: Group;
  /** Its linear local id. */
  readonly index: number;
}

export class Machine {
  readonly launch: Launch;
  readonly control: Allocation;
  readonly words: BigUint64Array;
  /** For each argument: where it would be in a group's memory, if it is local. */
  readonly localOffsets: readonly number[];
  /** What the kernel has printed. */
  readonly output: Uint8Array[] = [];
  private readonly framesOffset: number;
  private readonly device: Device;
  private readonly code: Resumable;
  private readonly kernel: DeviceKernel;
  private readonly groupCount: Triple;
  private readonly live = new Map<number, Group>();
  /** All the groups before it have finished, and so have those in `finishedEarly`. */
  private firstUnfinished = 0;
  private readonly finishedEarly = new Set<number>();

  constructor(device: Device, code: Resumable, kernel: DeviceKernel, launch: Launch) {
    this.device = device;
    this.code = code;
    this.kernel = kernel;
    this.launch = launch;
    this.groupCount = byAxis((axis) => Math.ceil(launch.globalSize[axis] / launch.localSize[axis]));
    let end = alignUp(code.localBytes, MAX_ALIGN_BYTES);
    this.localOffsets = launch.args.map((arg) => {
      const offset = end;
      if (arg.kind === "local") end += alignUp(arg.sizeBytes, MAX_ALIGN_BYTES);
      return offset;
    });
    this.framesOffset = end;
    this.control = allocateZeros(device, 8 * (CONTROL.BREAKPOINTS + 2 * code.sites.length));
    this.words = wordsOf(this.control);
    this.words[CONTROL.FRAMES] = BigInt(end);
  }

  /** The first that has not finished. */
  nextGroup(): Group | undefined {
    while (this.finishedEarly.delete(this.firstUnfinished)) this.firstUnfinished++;
    return this.firstUnfinished < volume(this.groupCount) ? this.group(this.firstUnfinished) : undefined;
  }

  retire(group: Group): void {
    this.finishedEarly.add(group.number);
    this.live.delete(group.number);
    group.memory.free();
  }

  /** Throws if there is no such work-item, or its group has finished. */
  find(globalId: Triple): Item {
    const { globalSize, globalOffset, localSize } = this.launch;
    const position = byAxis((axis) => globalId[axis] - Number(globalOffset[axis]));
    if (position.some((at, axis) => !(at >= 0 && at < globalSize[axis]))) {
      throw new Error(`Work-item ${describeId(globalId)} is not in this launch.`);
    }
    const groupId = byAxis((axis) => Math.floor(position[axis] / localSize[axis]));
    const number = linear(groupId, this.groupCount);
    if (number < this.firstUnfinished || this.finishedEarly.has(number)) {
      throw new Error("Work-item has already finished, unable to load state.");
    }
    const group = this.group(number);
    const localId = byAxis((axis) => position[axis] % localSize[axis]);
    return { group, index: linear(localId, group.size) };
  }

  contains({ id }: Group, globalId: Triple): boolean {
    const { globalOffset, localSize } = this.launch;
    return id.every((at, axis) => Math.floor((globalId[axis] - Number(globalOffset[axis])) / localSize[axis]) === at);
  }

  itemsOf(group: Group): Item[] {
    return Array.from({ length: volume(group.size) }, (_, index) => ({ group, index }));
  }

  globalId({ group, index }: Item): Triple {
    const { globalOffset, localSize } = this.launch;
    const localId = unravel(index, group.size);
    return byAxis((axis) => Number(globalOffset[axis]) + group.id[axis] * localSize[axis] + localId[axis]);
  }

  writeIds(table: BigUint64Array, item: Item): void {
    const { globalSize, globalOffset, localSize, workDim } = this.launch;
    const answers: Record<WorkItemQuery, readonly (number | bigint)[]> = {
      globalId: this.globalId(item),
      localId: unravel(item.index, item.group.size),
      groupId: item.group.id,
      globalSize,
      localSize: item.group.size,
      enqueuedLocalSize: localSize,
      groupCount: this.groupCount,
      globalOffset,
      workDim: [workDim, 0, 0],
    };
    table.set(QUERIES.flatMap((query) => answers[query].map(BigInt)));
  }

  /** In bytes, in its group's memory. */
  frameOffset({ index }: Item): number {
    return this.framesOffset + index * this.code.frameBytes;
  }

  stateOf(item: Item): number {
    return this.frameWord(item, FRAME.STATE);
  }

  /** Where it last stopped or waited; -1 if it has not. */
  siteOf(item: Item): number {
    return this.frameWord(item, FRAME.PLACE) - 1;
  }

  frameWord(item: Item, word: number): number {
    return Number(item.group.words[this.frameOffset(item) / 8 + word]);
  }

  /** The first of the group that can run. If none can, it releases sub-groups that wait, or else those at a barrier. */
  firstReady(group: Group): Item | undefined {
    const items = this.itemsOf(group);
    const first = (state: number): Item | undefined => items.find((item) => this.stateOf(item) === state);
    if (!first(STATE.READY) && first(STATE.EXCHANGING)) {
      releaseSubGroups(items.map((item) => group.words.subarray(this.frameOffset(item) / 8)));
    }
    const ready = first(STATE.READY);
    if (ready) return ready;
    const waiting = items.filter((item) => this.stateOf(item) === STATE.WAITING);
    for (const item of waiting) group.words[this.frameOffset(item) / 8 + FRAME.STATE] = BigInt(STATE.READY);
    return waiting.at(0);
  }

  /** Runs one work-item, or all that are ready, until one stops or each waits or ends. Throws if the kernel fails. */
  async run(group: Group, only: Item | undefined, stepDepth: number): Promise<{ why: number; item: Item }> {
    const { words, launch } = this;
    this.writeIds(words, { group, index: 0 });
    words[CONTROL.ONLY] = BigInt(only ? only.index + 1 : 0);
    words[CONTROL.STEP_DEPTH] = BigInt(stepDepth);
    words[CONTROL.WHY] = 0n;
    const args = launch.args.map((arg, index) =>
      arg.kind === "local" ? bufferArgument(group.memory, this.localOffsets[index]) : arg,
    );
    args.push(bufferArgument(this.control), bufferArgument(group.memory));
    const output = await runGroup(this.kernel, group.size, args);
    if (output?.length) this.output.push(output.slice());
    return { why: Number(words[CONTROL.WHY]), item: { group, index: Number(words[CONTROL.STOPPED]) } };
  }

  free(): void {
    for (const { memory } of this.live.values()) memory.free();
    this.control.free();
  }

  private group(number: number): Group {
    if (!this.live.has(number)) {
      const { globalSize, localSize } = this.launch;
      const id = unravel(number, this.groupCount);
      const size = byAxis((axis) => Math.min(localSize[axis], globalSize[axis] - id[axis] * localSize[axis]));
      const memory = allocateZeros(this.device, this.framesOffset + volume(size) * this.code.frameBytes);
      this.live.set(number, { number, id, size, memory, words: wordsOf(memory) });
    }
    return defined(this.live.get(number));
  }
}

/** Gives what it printed. */
export function runGroup(kernel: DeviceKernel, size: Triple, args: Launch["args"]): Promise<Uint8Array | undefined> {
  const launch: Launch = {
    workDim: 3,
    globalSize: size,
    localSize: size,
    globalOffset: [0n, 0n, 0n],
    args,
    // Frames hold pointers, so the compiler must assume nothing of what is reached.
    reachesSharedMemory: true,
  };
  return new Promise((resolve, reject) =>
    kernel.launch(launch, ({ failure, output }) =>
      failure === undefined ? resolve(output?.text) : reject(new Error(failure)),
    ),
  );
}

export function allocateZeros(device: Device, sizeBytes: number): Allocation {
  const allocation = device.memory.allocate(sizeBytes);
  if (!allocation) throw new Error("the device has no memory left for the debugger");
  bytesOf(allocation).fill(0);
  return allocation;
}

export function byAxis(value: (axis: number) => number): Triple {
  return [value(0), value(1), value(2)];
}

function linear([x, y, z]: Triple, [width, height]: Triple): number {
  return (z * height + y) * width + x;
}

function unravel(index: number, [width, height]: Triple): Triple {
  return [index % width, Math.floor(index / width) % height, Math.floor(index / (width * height))];
}
