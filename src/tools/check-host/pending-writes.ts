// Finds host memory that changes while a write from it is pending. A write is pending until the host
// learns that it is complete, however soon the bytes really moved, so the memory is compared as it
// is when the write is enqueued and just before the host's wait returns.

import type { Triple } from "../../ir/core/kernel.ts";
import { alignUp } from "../../ir/core/launch-block.ts";
import type { Command, TransferCommand } from "../../runtime/commands/command.ts";
import type { ToolMemory } from "../../runtime/device.ts";
import type { Pitched } from "../../runtime/memory/segment.ts";
import { packed, spanBytes } from "../../runtime/memory/segment.ts";
import { precedes, type Step, type StepListener } from "./command-order.ts";
import { hostFinding, type ReportFinding } from "./host-finding.ts";
import { incompleteCheck } from "./incomplete.ts";

/** A larger write is digested in pieces. */
const PIECE_BYTES = 16 << 20;

export class PendingWrites implements StepListener {
  private readonly report: ReportFinding;
  private readonly digests = new WeakMap<Command, number | undefined>();
  /** A read to the same host memory changes it too, as does a kernel if the object uses it. Such changes are intended. */
  private readonly exempt = new WeakSet<Step>();
  private memory: ToolMemory | undefined;

  constructor(report: ReportFinding) {
    this.report = report;
  }

  useMemory(memory: ToolMemory): void {
    this.memory = memory;
  }

  enqueued(step: Step, remembered: ReadonlySet<Step>): void {
    const { command } = step;
    if (!isTransfer(command)) return;
    if (isWithinOwnHostMemory(command)) this.exempt.add(step);
    for (const other of remembered) {
      if (!isTransfer(other.command) || other.command.kind === command.kind || Number.isFinite(other.knownAt)) continue;
      if (!shareHostMemory(command, other.command)) continue;
      // Up to now, only the host can have changed it.
      this.compare(other);
      this.exempt.add(step).add(other);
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

  /** The write is still pending, so a change up to now is a race. */
  forgotten(step: Step): void {
    if (!Number.isFinite(step.knownAt)) this.compare(step);
  }

  /** A read may change the source of a write only if one of the two waits for the other. */
  ended(step: Step, remembered: ReadonlySet<Step>): void {
    const { command } = step;
    if (!this.exempt.has(step) || !isTransfer(command) || command.hostLayout) return;
    for (const other of remembered) {
      if (!other.hasEnded || other.chain === step.chain || precedes(other, step) || precedes(step, other)) continue;
      const { command: otherCommand } = other;
      if (!isTransfer(otherCommand) || otherCommand.kind === command.kind || otherCommand.hostLayout) continue;
      if (!shareHostMemory(command, otherCommand)) continue;
      this.reportChange(
        command.kind === "write" ? command : otherCommand,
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
    if (command.kind !== "write" || !this.digests.has(command) || this.exempt.has(step)) return;
    this.digest(command, (digest) => {
      if (digest === (this.digests.get(command) ?? digest)) return;
      this.reportChange(
        command,
        "was changed or freed before the write was known to be complete",
        "make the write blocking, or wait for its event before using that memory again",
      );
    });
  }

  private digest(command: TransferCommand, done: (digest: number) => void): void {
    const { host, box, hostLayout = packed(box.region) } = command;
    const totalBytes = box.region.reduce((a, b) => a * b);
    if (!host.peek || totalBytes === 0) return;
    const allocation = this.memory?.allocate(alignUp(Math.min(totalBytes, PIECE_BYTES), 4));
    if (!allocation) {
      this.report(incompleteCheck("the device has no memory left to watch a pending write"), command);
      return;
    }
    const { segment, offsetBytes } = allocation.range;
    const pieces = piecesOf(box.region, hostLayout);
    const digestRest = (start: number): void => {
      const piece = pieces.next();
      if (piece.done) {
        allocation.free();
        done(start);
        return;
      }
      const { region } = piece.value;
      const words = new Int32Array(
        segment.buffer,
        offsetBytes,
        Math.ceil((region[0] * region[1] * region[2]) / 4),
      ).fill(0);
      host.peek?.({ ...piece.value, segment, device: packed(region, offsetBytes) }, () => {
        let digest = start;
        for (let i = 0; i < words.length; i++) digest = Math.imul(digest ^ (digest >>> 15) ^ words[i], 0x2c1b3c6d) + 1;
        digestRest(digest);
      });
    };
    digestRest(0);
  }
}

/** Tiles a box of the host's memory with boxes of at most PIECE_BYTES. */
function* piecesOf(whole: Triple, layout: Pitched): Generator<{ region: Triple; host: Pitched }, void> {
  const width = Math.min(whole[0], PIECE_BYTES);
  const height = Math.min(whole[1], Math.floor(PIECE_BYTES / width));
  const depth = Math.min(whole[2], Math.floor(PIECE_BYTES / width / height));
  for (let z = 0; z < whole[2]; z += depth) {
    for (let y = 0; y < whole[1]; y += height) {
      for (let x = 0; x < whole[0]; x += width) {
        const offsetBytes = layout.offsetBytes + x + y * layout.rowPitch + z * layout.slicePitch;
        const region = [
          Math.min(width, whole[0] - x),
          Math.min(height, whole[1] - y),
          Math.min(depth, whole[2] - z),
        ] as const;
        yield { region, host: { ...layout, offsetBytes } };
      }
    }
  }
}

function isTransfer(command: Command): command is TransferCommand {
  return command.kind === "read" || command.kind === "write";
}

function isWithinOwnHostMemory({ host, box: { memory } }: TransferCommand): boolean {
  const offset = host.address - memory.address;
  return (
    (memory.storage.isOnHost || memory.storage.hostCopy !== undefined) && offset >= 0n && offset < memory.sizeBytes
  );
}

function shareHostMemory(a: TransferCommand, b: TransferCommand): boolean {
  const [first, second] = [a, b].map(({ host, box, hostLayout = packed(box.region) }) => {
    const start = Number(host.address) + hostLayout.offsetBytes;
    return { start, end: start + spanBytes(hostLayout, box.region) };
  });
  return first.start < second.end && second.start < first.end;
}
