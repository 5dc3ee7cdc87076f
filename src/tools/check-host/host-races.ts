// Finds pairs of commands that touch the same bytes, at least one writing, with no order between them.

import { displayName } from "../../ir/core/kernel.ts";
import type { Command, LaunchCommand } from "../../runtime/commands/command.ts";
import * as CL from "../../runtime/constants.ts";
import { inStorage } from "../../runtime/memory/box.ts";
import type { Box, MemoryObject } from "../../runtime/memory/memory.ts";
import type { Attribution } from "../check/attribution.ts";
import { argumentMemory, type ByteRange, type Footprint } from "../check/kernel-checks.ts";
import { precedes, type Step, type StepListener } from "./command-order.ts";
import { describeCommand, hostFinding, type ReportFinding } from "./host-finding.ts";

interface Touch {
  readonly memory: MemoryObject;
  readonly verb: "reads" | "writes";
  readonly ranges: () => readonly ByteRange[];
}

export class HostRaces implements StepListener {
  private readonly report: ReportFinding;
  private readonly checksLaunch: (command: LaunchCommand) => boolean;
  private readonly attribution: Attribution;
  private readonly footprints = new WeakMap<Command, readonly Footprint[]>();
  private readonly touches = new WeakMap<Command, readonly Touch[]>();
  private readonly writable = new WeakMap<Command, readonly number[]>();

  constructor(report: ReportFinding, checksLaunch: (command: LaunchCommand) => boolean, attribution: Attribution) {
    this.attribution = attribution;
    this.report = report;
    this.checksLaunch = checksLaunch;
  }

  /** For a launch that is not traced. */
  mayWrite(command: LaunchCommand, positions: readonly number[]): void {
    this.writable.set(command, positions);
  }

  touched(command: LaunchCommand, footprints: readonly Footprint[]): void {
    this.footprints.set(command, footprints);
  }

  ended(step: Step, remembered: ReadonlySet<Step>): void {
    if (step.chain.remembered === remembered.size) return;
    // In a loop, a command races with many earlier ones that are alike, so only the first of those is reported.
    const reported = new Set<string>();
    for (const other of remembered) {
      if (other.chain === step.chain || !other.hasEnded || precedes(other, step) || precedes(step, other)) continue;
      const [first, second] = other.enqueuedAt < step.enqueuedAt ? [other, step] : [step, other];
      if (reported.size > 0 && reported.has(describeCommand(other.command))) continue;
      if (this.compare(first, second)) reported.add(describeCommand(other.command));
    }
  }

  /** Says whether they race. */
  private compare(first: Step, second: Step): boolean {
    for (const a of this.touchesOf(first.command)) {
      for (const b of this.touchesOf(second.command)) {
        if (a.memory.storage !== b.memory.storage || (a.verb === "reads" && b.verb === "reads")) continue;
        const shared = firstSharedByte(a.ranges(), b.ranges());
        if (shared === undefined) continue;
        const describe = ({ command }: Step, { memory, verb }: Touch): string =>
          `${describeCommand(command)} ${verb} byte ${shared - memory.offsetBytes} of ${describeMemory(command, memory)}`;
        const where = first.queue === second.queue ? "in the same out-of-order queue" : "in another queue";
        const launch = [second, first].map(({ command }) => command).find((command) => command.kind === "launch");
        this.report(
          hostFinding({
            kind: "host-race",
            message: "Unordered commands use the same memory",
            description: `${describe(second, b)}, and does not wait for ${describeCommand(first.command)} ${where}`,
            related: [this.attribution.noteFor(first.command, describe(first, a))],
            kernel: launch && displayName(launch.kernel.signature),
            hint: "put the first command's event in the second's wait list, or wait for it before enqueueing the second",
          }),
          second.command,
        );
        return true;
      }
    }
    return false;
  }

  /** A command is compared with hundreds of others, and only after it has ended. */
  private touchesOf(command: Command): readonly Touch[] {
    let touches = this.touches.get(command);
    if (!touches) {
      touches = this.findTouches(command);
      this.touches.set(command, touches);
    }
    return touches;
  }

  private findTouches(command: Command): Touch[] {
    switch (command.kind) {
      case "launch":
        return this.checksLaunch(command) ? this.touchesOfLaunch(command) : [];
      case "read":
        return [touch(command.box, "reads")];
      case "write":
      case "fill":
        return [touch(command.box, "writes")];
      case "copy":
        return [touch(command.source, "reads"), touch(command.target, "writes")];
      case "map":
        return command.mapping.flags === CL.MAP_WRITE_INVALIDATE_REGION ? [] : [touch(command.mapping.box, "reads")];
      case "unmap":
        return command.mapping.flags === CL.MAP_READ ? [] : [touch(command.mapping.box, "writes")];
      default:
        return [];
    }
  }

  /** See `HistoryLimit`. */
  signatureOf(command: Command): string {
    const host = command.kind === "read" || command.kind === "write" ? command.host.address : "";
    const touches = this.touchesOf(command).map(({ memory, verb, ranges }) => [
      memory.storage.allocation.address,
      verb,
      ranges().map(({ start, end }) => `${start}-${end}`),
    ]);
    return [host, ...touches].join(" ");
  }

  /** A launch from when there was one queue was not traced, and is taken to do all that its code could. */
  private touchesOfLaunch(command: LaunchCommand): Touch[] {
    const { memory } = command.bound;
    const byPosition = argumentMemory(command);
    const written = this.writable.get(command)?.map((position) => byPosition[position]) ?? command.bound.written;
    const traced = this.footprints.get(command)?.flatMap(({ memory, read, written }): Touch[] => [
      { memory, verb: "writes", ranges: () => written },
      { memory, verb: "reads", ranges: () => read },
    ]);
    return traced ?? memory.map((object) => touch(object.contents, written.includes(object) ? "writes" : "reads"));
  }
}

function touch(box: Box, verb: Touch["verb"]): Touch {
  const [rowBytes, rows, slices] = box.region;
  const ranges = (): ByteRange[] =>
    Array.from({ length: rows * slices }, (_, row) => {
      const start = inStorage(box).offsetBytes + Math.floor(row / rows) * box.slicePitch + (row % rows) * box.rowPitch;
      return { start, end: start + rowBytes };
    });
  return { memory: box.memory, verb, ranges };
}

function firstSharedByte(a: readonly ByteRange[], b: readonly ByteRange[]): number | undefined {
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const start = Math.max(a[i].start, b[j].start);
    if (start < Math.min(a[i].end, b[j].end)) return start;
    if (a[i].end < b[j].end) i++;
    else j++;
  }
  return undefined;
}

function describeMemory(command: Command, memory: MemoryObject): string {
  const object = `an object of ${memory.sizeBytes} bytes`;
  if (command.kind !== "launch") return object;
  const position = argumentMemory(command).indexOf(memory);
  return position < 0 ? object : `'${command.kernel.signature.params[position].name}', ${object}`;
}
