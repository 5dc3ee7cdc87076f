// Writes the block from which compiled code reads the sizes and arguments of one part of a launch.

import { unreachable } from "../../diagnostics/assert.ts";
import { type ArgumentLayout, alignUp, IMAGE_DESCRIPTOR, LAUNCH, MAX_ALIGN_BYTES } from "../../ir/launch-block.ts";
import type { ImageField } from "../../ir/ops.ts";
import type { ImageLayout, Launch, MemoryRange } from "../../runtime/device.ts";
import type { CpuMemory } from "./cpu-memory.ts";
import type { Part } from "./launch-shape.ts";

const LAYOUT_FIELDS = Object.keys(IMAGE_DESCRIPTOR).filter((field) => field !== "data") as (ImageField &
  keyof ImageLayout)[];

export function localArgumentBytes({ args }: Launch): number {
  let bytes = 0;
  for (const arg of args) if (arg.kind === "local") bytes += alignUp(arg.sizeBytes, MAX_ALIGN_BYTES);
  return bytes;
}

export interface BlockContents {
  readonly launch: Launch;
  readonly part: Part;
  readonly layout: ArgumentLayout;
  readonly printfBuffer: bigint;
}

export function writeLaunchBlock(memory: CpuMemory, block: number, contents: BlockContents): void {
  const { view } = memory;
  const { launch, part } = contents;
  for (let axis = 0; axis < 3; axis++) {
    const wide = block + 8 * axis;
    setCount(view, wide + LAUNCH.globalSize, launch.globalSize[axis]);
    view.setBigUint64(wide + LAUNCH.globalOffset, launch.globalOffset[axis], true);
    setCount(view, wide + LAUNCH.groupCount, Math.ceil(launch.globalSize[axis] / launch.localSize[axis]));
    setCount(view, wide + LAUNCH.firstGroup, part.firstGroup[axis]);
    setCount(view, wide + LAUNCH.partGroupCount, part.groupCount[axis]);
    view.setUint32(block + LAUNCH.localSize + 4 * axis, part.localSize[axis], true);
    view.setUint32(block + LAUNCH.enqueuedLocalSize + 4 * axis, launch.localSize[axis], true);
  }
  view.setUint32(block + LAUNCH.workDim, launch.workDim, true);
  view.setUint32(block + LAUNCH.localArgumentBytes, localArgumentBytes(launch), true);
  view.setBigUint64(block + LAUNCH.printfBuffer, contents.printfBuffer, true);
  writeArguments(view, block, contents);
}

function writeArguments(view: DataView, block: number, { launch, layout }: BlockContents): void {
  let localBytes = 0;
  launch.args.forEach((arg, index) => {
    const slot = block + layout.offsets[index];
    switch (arg.kind) {
      case "buffer":
        view.setBigUint64(slot, addressOf(arg.memory), true);
        break;
      case "local":
        setCount(view, slot, localBytes);
        localBytes += alignUp(arg.sizeBytes, MAX_ALIGN_BYTES);
        break;
      case "value":
        for (let byte = 0; byte < arg.bytes.length; byte++) view.setUint8(slot + byte, arg.bytes[byte]);
        break;
      case "image":
        view.setBigUint64(slot + IMAGE_DESCRIPTOR.data, addressOf(arg.memory), true);
        for (const field of LAYOUT_FIELDS) view.setUint32(slot + IMAGE_DESCRIPTOR[field], arg.layout[field], true);
        break;
      case "sampler":
        setCount(view, slot, arg.bits);
        break;
      default:
        unreachable(arg);
    }
  });
}

function addressOf(range: MemoryRange | undefined): bigint {
  return range ? range.allocation.address + BigInt(range.offsetBytes) : 0n;
}

/** A u64, without the cost of a `bigint`. */
function setCount(view: DataView, offset: number, count: number): void {
  view.setUint32(offset, count, true);
  view.setUint32(offset + 4, count / 2 ** 32, true);
}
