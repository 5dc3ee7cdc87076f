// Carries out the commands that move bytes, once all that they wait for is complete.

import { unreachable } from "../diagnostics/assert.ts";
import { type Box, copyBox, fillBox, packed, transferOf } from "./box.ts";
import type { Command, LaunchCommand } from "./command.ts";
import * as CL from "./constants.ts";
import type { Mapping } from "./memory.ts";

/** `done` may be called before this returns. */
export function execute(command: Exclude<Command, LaunchCommand>, done: () => void): void {
  switch (command.kind) {
    case "read":
    case "write": {
      const { box, host } = command;
      const transfer = transferOf(box, command.hostLayout ?? packed(box.region));
      if (box.region[0] === 0) done();
      else if (command.kind === "read") host.copyFromDevice(transfer, done);
      else host.copyToDevice(transfer, () => updateHost(box, done));
      break;
    }
    case "copy":
      copyBox(command.source, command.target);
      updateHost(command.target, done);
      break;
    case "fill":
      fillBox(command.box, command.pattern);
      updateHost(command.box, done);
      break;
    case "map":
      map(command.mapping, done);
      break;
    case "unmap":
      unmap(command.mapping, done);
      break;
    case "call":
      command.run(() => {
        for (const memory of command.objects) memory.context.writeBack.add(memory);
        done();
      });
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

function updateHost(box: Box, done: () => void): void {
  const { hostCopy } = box.memory.storage;
  if (hostCopy && box.region[0] > 0) hostCopy.toHost(box, done);
  else done();
}

// A mapping is the device's own memory, so only an object with a host copy has anything to move.

function map({ box, flags }: Mapping, done: () => void): void {
  const isAboutToBeWrittenBack = box.memory.context.writeBack.has(box.memory);
  if (flags === CL.MAP_WRITE_INVALIDATE_REGION || isAboutToBeWrittenBack) done();
  else updateHost(box, done);
}

function unmap({ box, flags }: Mapping, done: () => void): void {
  const { hostCopy } = box.memory.storage;
  if (hostCopy && flags !== CL.MAP_READ) hostCopy.toDevice(box, done);
  else done();
}
