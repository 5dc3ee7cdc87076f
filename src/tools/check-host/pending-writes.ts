// Finds host memory that changes while a write from it is pending. A write is pending until the host
// learns that it is complete, however soon the bytes really moved, so the memory is compared as it
// is when the write is enqueued and when the host is about to be told.

import type { Command, TransferCommand } from "../../runtime/commands/command.ts";
import type { DeviceMemory } from "../../runtime/device.ts";
import { packed, spanBytes } from "../../runtime/memory/box.ts";
import { precedes, type Step, type StepListener } from "./command-order.ts";
import { hostFinding, type ReportFinding } from "./host-finding.ts";

/** Of a larger write, only the start is watched. */
const MAX_WATCHED_BYTES = 64 << 20;

export class PendingWrites implements StepListener {
  private readonly report: ReportFinding;
  private readonly digests = new WeakMap<Command, number | undefined>();
  /** A read to the same host memory changes it too, as does a kernel if the object uses it. The program means that. */
  private readonly excused = new WeakSet<Step>();
  private memory: DeviceMemory | undefined;

  constructor(report: ReportFinding) {
    this.report = report;
  }

  useMemory(memory: DeviceMemory): void {
    this.memory = memory;
  }

  enqueued(step: Step, remembered: ReadonlySet<Step>): void {
    const { command } = step;
    if (!isTransfer(command)) return;
    if (isWithinOwnHostMemory(command)) this.excused.add(step);
    for (const other of remembered) {
      if (!isTransfer(other.command) || other.command.kind === command.kind || Number.isFinite(other.knownAt)) continue;
      if (!shareHostMemory(command, other.command)) continue;
      // Up to now, only the host can have changed it.
      this.compare(other);
      this.excused.add(step).add(other);
    }
  }

  leftPending(command: Command): void {
    if (command.kind !== "write") return;
    this.digests.set(command, undefined);
    this.digest(command, (digest) => this.digests.set(command, digest));
  }

  known(step: Step): void {
    this.compare(step);
  }

  /** A read may change the source of a write only if one of the two waits for the other. */
  ended(step: Step, remembered: ReadonlySet<Step>): void {
    const { command } = step;
    if (!this.excused.has(step) || !isTransfer(command) || command.hostLayout) return;
    for (const other of remembered) {
      if (!other.hasEnded || other.chain === step.chain || precedes(other, step) || precedes(step, other)) continue;
      const { command: rival } = other;
      if (!isTransfer(rival) || rival.kind === command.kind || rival.hostLayout) continue;
      if (!shareHostMemory(command, rival)) continue;
      this.reportChange(
        command.kind === "write" ? command : rival,
        "is the destination of a read, and neither waits for the other",
        "put one command's event in the other's wait list, or read into other memory",
      );
    }
  }

  private reportChange(command: TransferCommand, how: string, hint: string): void {
    const { box } = command;
    const bytes = box.region.reduce((a, b) => a * b);
    const message = "Host memory changed while a write from it was pending";
    const description = `the source of a non-blocking write of ${bytes} bytes to byte ${box.offsetBytes} of a memory object ${how}`;
    this.report(hostFinding({ kind: "host-race", message, description, hint }), command);
  }

  private compare(step: Step): void {
    const { command } = step;
    if (command.kind !== "write" || !this.digests.has(command) || this.excused.has(step)) return;
    this.digest(command, (digest) => {
      if (digest === (this.digests.get(command) ?? digest)) return;
      this.reportChange(
        command,
        "was changed or freed before the write was known to be complete",
        "make the write blocking, or wait for its event before using that memory again",
      );
    });
  }

  private digest({ host, box, hostLayout }: TransferCommand, done: (digest: number) => void): void {
    let room = MAX_WATCHED_BYTES;
    const [x, y, z] = box.region.map((size) => {
      const part = Math.min(size, room);
      room = Math.floor(room / Math.max(1, part));
      return part;
    });
    const words = Math.ceil((x * y * z) / 4);
    const allocation = host.peek && words > 0 ? this.memory?.allocate(4 * words) : undefined;
    if (!allocation) return;
    const { segment, offsetBytes } = allocation.range;
    const copy = new Int32Array(segment.buffer, offsetBytes, words).fill(0);
    const region = [x, y, z] as const;
    host.peek?.(
      { region, host: hostLayout ?? packed(box.region), segment, device: packed(region, offsetBytes) },
      () => {
        let digest = 0;
        for (let i = 0; i < words; i++) digest = Math.imul(digest ^ (digest >>> 15) ^ copy[i], 0x2c1b3c6d) + 1;
        allocation.free();
        done(digest);
      },
    );
  }
}

function isTransfer(command: Command): command is TransferCommand {
  return command.kind === "read" || command.kind === "write";
}

function isWithinOwnHostMemory({ host, box: { memory } }: TransferCommand): boolean {
  const offset = host.address - memory.address;
  return memory.storage.hostCopy !== undefined && offset >= 0n && offset < memory.sizeBytes;
}

function shareHostMemory(a: TransferCommand, b: TransferCommand): boolean {
  const [first, second] = [a, b].map(({ host, box, hostLayout = packed(box.region) }) => {
    const start = Number(host.address) + hostLayout.offsetBytes;
    return { start, end: start + spanBytes(hostLayout, box.region) };
  });
  return first.start < second.end && second.start < first.end;
}
