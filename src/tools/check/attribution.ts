// Says whose finding it is: adds the launch's number and arguments, and the host's stack at the command,
// call or allocation concerned. Stacks are only noted as things happen, and are symbolised for a finding.

import type { Command, LaunchCommand } from "../../runtime/commands/command.ts";
import type { Task } from "../../runtime/commands/task.ts";
import type { Allocation, Device, DeviceMemory } from "../../runtime/device.ts";
import { MemoryObject } from "../../runtime/memory/memory.ts";
import type { Resource } from "../../runtime/objects/resource.ts";
import type { Observer } from "../../runtime/observer.ts";
import type { Finding, HostFrame, Occurrence } from "../../support/finding.ts";
import { elementsOf, formatElement, isElementType } from "../sim/elements.ts";
import type { LaunchFilter } from "./launch-filter.ts";

/** Gives the frames, innermost first. The first call may be slow. */
export type HostStack = () => readonly HostFrame[];

export class Attribution implements Observer {
  private readonly filter: LaunchFilter;
  private readonly currentStack: () => HostStack | undefined;
  private readonly stacks = new WeakMap<Command | Resource | Allocation, HostStack | undefined>();

  constructor(filter: LaunchFilter, currentStack: () => HostStack | undefined) {
    this.filter = filter;
    this.currentStack = currentStack;
  }

  enqueued(_task: Task, command: Command): void {
    this.stacks.set(command, this.currentStack());
  }

  created(resource: Resource): void {
    this.stacks.set(resource, this.currentStack());
  }

  /** SVM has no handle, so `created` does not see it. */
  watchAllocations(device: Device): Device {
    const { memory } = device;
    const allocate: DeviceMemory["allocate"] = (sizeBytes) => {
      const allocation = memory.allocate(sizeBytes);
      if (allocation) this.stacks.set(allocation, this.currentStack());
      return allocation;
    };
    const watched: DeviceMemory = {
      allocate,
      wrapHostMemory: memory.wrapHostMemory,
      refusesSystemUsm: memory.refusesSystemUsm,
      get shortageNote() {
        return memory.shortageNote;
      },
    };
    return { ...device, memory: watched };
  }

  /** The command by itself, as a note in another's report. */
  noteFor(command: Command, description: string): Occurrence {
    return { description, stack: [], host: this.stacks.get(command)?.() };
  }

  /** With no command, the finding is of the object's creation, or else of the call that is being served. */
  attribute(finding: Finding, command?: Command, object?: Resource): Finding {
    const subject = command ?? object;
    const host = (subject ? this.stacks.get(subject) : this.currentStack())?.();
    const allocated = command && object instanceof MemoryObject && this.stacks.get(object.storage.allocation)?.();
    const notes = allocated ? [{ description: "the memory was allocated here", stack: [], host: allocated }] : [];
    const launch = command?.kind === "launch" && {
      launch: this.filter.numberOf(command),
      arguments: scalarsOf(command),
    };
    return { ...finding, ...launch, host, related: [...finding.related, ...notes] };
  }
}

function scalarsOf({ kernel, launch }: LaunchCommand): Record<string, string> {
  const entries = kernel.signature.params.flatMap(({ name, sourceType }, index) => {
    const argument = launch.args[index];
    if (argument.kind !== "value" || (sourceType.kind !== "scalar" && sourceType.kind !== "vector")) return [];
    const type = sourceType.scalar;
    if (!isElementType(type)) return [];
    const elements = elementsOf(argument.bytes, type);
    const lanes = sourceType.kind === "vector" ? sourceType.lanes : 1;
    const values = Array.from({ length: lanes }, (_, lane) => formatElement(elements[lane], type, false));
    return [[name, lanes > 1 ? `(${values.join(", ")})` : values[0]]];
  });
  return Object.fromEntries(entries);
}
