// A read or write whose host pointer is in a device allocation of USM is really a copy on the device.

import { remoteOf } from "../memory/box.ts";
import { packed, spanBytes } from "../memory/segment.ts";
import type { SharedMemory } from "../memory/shared-memory.ts";
import type { Command } from "./command.ts";

export function resolveTransfer(command: Command, sharedMemory: SharedMemory): Command {
  if (sharedMemory.isEmpty || (command.kind !== "read" && command.kind !== "write")) return command;
  const { box, host, hostLayout = packed(box.region) } = command;
  const found = sharedMemory.find(host.address, hostLayout.offsetBytes + spanBytes(hostLayout, box.region));
  if (found?.buffer.storage.usm?.type !== "device") return command;
  const offsetBytes = found.offsetBytes + hostLayout.offsetBytes;
  const other = { ...hostLayout, memory: found.buffer, offsetBytes, region: box.region };
  if (!remoteOf(other) !== !remoteOf(box)) return command;
  const [source, target] = command.kind === "read" ? [box, other] : [other, box];
  return { kind: "copy", source, target };
}
