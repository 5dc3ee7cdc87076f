// Where host-pointer buffers are copies (host-copies.ts), two arguments that overlap in the host's memory would be
// apart on the device, and a store through one would not show in the other. So such a launch runs on sub-buffers of
// one temporary copy of all that they cover. The write-back cache keeps that in step with the originals.

import { defined } from "../../support/assert.ts";
import { DeviceError } from "../device.ts";
import { BufferObject, type MemoryObject } from "../memory/memory.ts";
import type { LaunchCommand } from "./command.ts";

/** Calls `use` with an equivalent command, whose memory objects it must retain. Throws if there is no room. */
export function withOverlapsJoined<T>(command: LaunchCommand, use: (command: LaunchCommand) => T): T {
  const standIns = new Map<MemoryObject, MemoryObject>();
  try {
    for (const group of overlappingGroups(command.bound.memory)) join(group, standIns);
    return use(standIns.size === 0 ? command : substitute(command, standIns));
  } finally {
    for (const standIn of standIns.values()) standIn.release();
  }
}

function endOf({ address, sizeBytes }: MemoryObject): bigint {
  return address + BigInt(sizeBytes);
}

/** Merges intervals in order of address, and keeps the groups that lie in more than one copy. */
function overlappingGroups(objects: readonly MemoryObject[]): MemoryObject[][] {
  const copies = [...new Set(objects)].filter((each) => each instanceof BufferObject && each.storage.hostCopy);
  const groups: MemoryObject[][] = [];
  for (const each of copies.sort((a, b) => Number(a.address - b.address))) {
    const latest = groups.at(-1);
    if (latest?.some((earlier) => each.address < endOf(earlier))) latest.push(each);
    else groups.push([each]);
  }
  return groups.filter((group) => group.some(({ storage }) => storage !== group[0].storage));
}

function join(group: readonly MemoryObject[], standIns: Map<MemoryObject, MemoryObject>): void {
  // It is placed as the first one's storage is, since that has the host's pointer.
  const { context, storage } = group[0];
  const sizeBytes = Math.max(...group.map((each) => Number(endOf(each) - storage.address)));
  const whole = BufferObject.create(context, sizeBytes);
  if (!whole) throw new DeviceError("the device has no memory left for a copy of its overlapping arguments");
  whole.useHostMemory(defined(storage.hostCopy).host);
  for (const each of group) {
    standIns.set(each, whole.subBuffer(Number(each.address - storage.address), each.sizeBytes, { flags: each.flags }));
  }
  whole.release();
}

function substitute(command: LaunchCommand, standIns: ReadonlyMap<MemoryObject, MemoryObject>): LaunchCommand {
  const { bound, launch } = command;
  const replace = (memory: MemoryObject): MemoryObject => standIns.get(memory) ?? memory;
  const standInArguments = new Map([...standIns].map(([original, { argument }]) => [original.argument, argument]));
  const args = bound.args.map((arg) => standInArguments.get(arg) ?? arg);
  return {
    ...command,
    bound: { ...bound, args, memory: bound.memory.map(replace), written: bound.written.map(replace) },
    launch: { ...launch, args },
  };
}
