// Commands as data: what each one is to do, and to which bytes. execute.ts carries them out.

import type { PrintfOutput } from "../../builtins/printf/format.ts";
import { displayName } from "../../ir/core/kernel.ts";
import * as CL from "../constants.ts";
import type { Launch, LaunchArgument } from "../device.ts";
import type { HostMemory } from "../memory/host-memory.ts";
import type { Box, Mapping, MemoryObject } from "../memory/memory.ts";
import type { Pitched } from "../memory/segment.ts";
import type { LoadedKernel } from "../objects/executable.ts";
import type { Output } from "../output.ts";

/** A kernel's arguments at one moment. Launches share it until an argument changes. */
export interface BoundArguments {
  readonly args: readonly LaunchArgument[];
  /** The memory objects among them. */
  readonly memory: readonly MemoryObject[];
  /** Those that the kernel is declared to be able to change. */
  readonly written: readonly MemoryObject[];
  /** Whether any of them is a copy of the host's memory. */
  readonly hasHostCopy: boolean;
}

export interface LaunchCommand {
  readonly kind: "launch";
  readonly kernel: LoadedKernel;
  readonly bound: BoundArguments;
  readonly launch: Launch;
}

/** With no `hostLayout`, the host's bytes have no gaps. */
export interface TransferCommand {
  readonly kind: "read" | "write";
  readonly box: Box;
  readonly host: HostMemory;
  readonly hostLayout?: Pitched;
}

export type Command =
  | LaunchCommand
  | TransferCommand
  | { readonly kind: "copy"; readonly source: Box; readonly target: Box }
  | { readonly kind: "fill"; readonly box: Box; readonly pattern: Uint8Array }
  | { readonly kind: "map" | "unmap"; readonly mapping: Mapping }
  | { readonly kind: "migrate"; readonly objects: readonly MemoryObject[] }
  /** With no wait list, these wait for all that came before. What comes after waits for a barrier. */
  | { readonly kind: "marker" | "barrier" }
  /** Work that the host does, in its turn, on the device's copy of `objects`. */
  | { readonly kind: "call"; readonly objects: readonly MemoryObject[]; readonly run: (done: () => void) => void };

/** The command type of an event, unless its command was enqueued under a more exact one. */
export const COMMAND_TYPES: Readonly<Record<Command["kind"], number>> = {
  launch: CL.COMMAND_NDRANGE_KERNEL,
  read: CL.COMMAND_READ_BUFFER,
  write: CL.COMMAND_WRITE_BUFFER,
  copy: CL.COMMAND_COPY_BUFFER,
  fill: CL.COMMAND_FILL_BUFFER,
  map: CL.COMMAND_MAP_BUFFER,
  unmap: CL.COMMAND_UNMAP_MEM_OBJECT,
  migrate: CL.COMMAND_MIGRATE_MEM_OBJECTS,
  marker: CL.COMMAND_MARKER,
  barrier: CL.COMMAND_BARRIER,
  call: CL.COMMAND_NATIVE_KERNEL,
};

export function describeFailure({ signature }: LoadedKernel, failure: string): string {
  return `kernel '${displayName(signature)}' failed: ${failure}`;
}

export function printOutput(output: Output, { signature }: LoadedKernel, printed: PrintfOutput): void {
  if (printed.text.length > 0) output.print(printed.text);
  if (!printed.isTruncated) return;
  output.warn(
    `kernel '${signature.name}' filled its printf buffer, so its output is incomplete; print less per launch`,
  );
}

/** The memory objects that must outlive a command. */
export function memoryOf(command: Command): readonly MemoryObject[] {
  switch (command.kind) {
    case "launch":
      return command.bound.memory;
    case "read":
    case "write":
    case "fill":
      return [command.box.memory];
    case "copy":
      return [command.source.memory, command.target.memory];
    case "map":
    case "unmap":
      return [command.mapping.box.memory];
    case "migrate":
    case "call":
      return command.objects;
    case "marker":
    case "barrier":
      return [];
  }
}
