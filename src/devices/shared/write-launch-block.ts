// Writes the block from which compiled code reads the sizes and arguments of one part of a launch.

import { type ArgumentLayout, alignUp, IMAGE_DESCRIPTOR, LAUNCH, MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import type { ImageField } from "../../ir/core/ops.ts";
import type { ImageLayout, Launch, MemoryRange } from "../../runtime/device.ts";
import { unreachable } from "../../support/assert.ts";
import type { Part } from "./launch-shape.ts";

const LAYOUT_FIELDS = Object.keys(IMAGE_DESCRIPTOR).filter((field) => field !== "data") as (ImageField &
  keyof ImageLayout)[];

export function localArgumentBytes({ args }: Launch): number {
  let bytes = 0;
  for (const arg of args) if (arg.kind === "local") bytes += alignUp(arg.sizeBytes, MAX_ALIGN_BYTES);
  return bytes;
}

/** All of the block but the value arguments and the printf buffer, which differ from launch to launch. */
export function writeLaunchBlock(
  launch: Launch,
  part: Part,
  layout: ArgumentLayout,
  startOf = ({ allocation }: MemoryRange): bigint => allocation.address,
): Uint8Array {
  const view = new DataView(new ArrayBuffer(layout.blockBytes));
  writeSizes(view, launch, part);
  view.setUint32(LAUNCH.workDim, launch.workDim, true);
  view.setUint32(LAUNCH.localArgumentBytes, localArgumentBytes(launch), true);
  writeArguments(view, launch, layout, (range) => (range ? startOf(range) + BigInt(range.offsetBytes) : 0n));
  return new Uint8Array(view.buffer);
}

export function writeSizes(view: DataView, launch: Launch, part: Part): void {
  for (let axis = 0; axis < 3; axis++) {
    const wide = 8 * axis;
    setCount(view, wide + LAUNCH.globalSize, launch.globalSize[axis]);
    view.setBigUint64(wide + LAUNCH.globalOffset, launch.globalOffset[axis], true);
    setCount(view, wide + LAUNCH.groupCount, Math.ceil(launch.globalSize[axis] / launch.localSize[axis]));
    setCount(view, wide + LAUNCH.firstGroup, part.firstGroup[axis]);
    setCount(view, wide + LAUNCH.partGroupCount, part.groupCount[axis]);
    view.setUint32(LAUNCH.localSize + 4 * axis, part.localSize[axis], true);
    view.setUint32(LAUNCH.enqueuedLocalSize + 4 * axis, launch.localSize[axis], true);
  }
}

export function writeValueArguments(memory: Uint8Array, block: number, { args }: Launch, layout: ArgumentLayout): void {
  for (let index = 0; index < args.length; index++) {
    const arg = args[index];
    if (arg.kind === "value") memory.set(arg.bytes, block + layout.offsets[index]);
  }
}

function writeArguments(
  view: DataView,
  launch: Launch,
  layout: ArgumentLayout,
  addressOf: (range: MemoryRange | undefined) => bigint,
): void {
  let localBytes = 0;
  launch.args.forEach((arg, index) => {
    const slot = layout.offsets[index];
    switch (arg.kind) {
      case "buffer":
        view.setBigUint64(slot, arg.address ?? addressOf(arg.memory), true);
        break;
      case "local":
        setCount(view, slot, localBytes);
        localBytes += alignUp(arg.sizeBytes, MAX_ALIGN_BYTES);
        break;
      case "value":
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

/** A u64, without the cost of a `bigint`. */
function setCount(view: DataView, offset: number, count: number): void {
  view.setUint32(offset, count, true);
  view.setUint32(offset + 4, count / 2 ** 32, true);
}
