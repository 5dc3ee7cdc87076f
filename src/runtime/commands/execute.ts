// Carries out the commands that move bytes, once all that they wait for is complete.

import { unreachable } from "../../support/assert.ts";
import * as CL from "../constants.ts";
import { copyBox, fillBox, remoteBox, remoteOf, transferBox } from "../memory/box.ts";
import type { Mapping, MemoryObject } from "../memory/memory.ts";
import { packed } from "../memory/segment.ts";
import type { Command, LaunchCommand } from "./command.ts";
import { copyToDevice, copyToHost } from "./host-copies.ts";

/** `done` may be called before this returns. Throws a `DeviceError` if a GPU fails. */
export function execute(command: Exclude<Command, LaunchCommand>, done: (failure?: string) => void): void {
  switch (command.kind) {
    case "read":
    case "write": {
      const { box, host } = command;
      const moved = (failure?: string): void =>
        failure !== undefined || command.kind === "read" ? done(failure) : copyToHost(box, done);
      if (box.region[0] === 0) done();
      else transferBox(command.kind, box, host, command.hostLayout ?? packed(box.region), moved);
      break;
    }
    case "copy":
      copyBox(command.source, command.target, () => copyToHost(command.target, done));
      break;
    case "fill":
      fillBox(command.box, command.pattern, () => copyToHost(command.box, done));
      break;
    case "map":
      map(command.mapping);
      done();
      break;
    case "unmap":
      remoteOf(command.mapping.box)?.unmap(command.mapping);
      if (command.mapping.flags === CL.MAP_READ) done();
      else copyToDevice(command.mapping.box, done);
      break;
    case "call":
      fetchForCpu(command.objects, command.objects);
      command.run(done);
      break;
    case "migrate":
    case "marker":
    case "barrier":
      done();
      break;
    default:
      unreachable(command);
  }
}

/** In a context with a GPU, memory lives there, and the CPU works on a copy. */
export function fetchForCpu(objects: readonly MemoryObject[], written: readonly MemoryObject[]): void {
  for (const memory of objects) remoteOf(memory.contents)?.fetch(remoteBox(memory.contents), written.includes(memory));
}

/** A mapping is the CPU device's own memory, or the host's, so only a GPU's object has anything to move. */
function map(mapping: Mapping): void {
  const { box, flags } = mapping;
  if (!box.memory.storage.hostCopy) remoteOf(box)?.map(mapping, remoteBox(box), flags !== CL.MAP_READ);
}
