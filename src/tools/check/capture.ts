// `--capture`. Whether a launch has a finding is known only once it has changed its memory, so launches run one at
// a time, and what each may write is copied before it starts.

import type { Command, LaunchCommand } from "../../runtime/commands/command.ts";
import type { Task } from "../../runtime/commands/task.ts";
import type { Allocation, Device, DeviceKernel, ToolMemory } from "../../runtime/device.ts";
import type { MemoryObject } from "../../runtime/memory/memory.ts";
import { rangeOf } from "../../runtime/memory/memory.ts";
import type { Observer } from "../../runtime/observer.ts";
import { defined } from "../../support/assert.ts";
import { FINDING_KINDS, type Finding } from "../../support/finding.ts";
import type { KernelChecker } from "../check-kernel/kernel-checker.ts";
import { toolMemoryOf, withoutHostMemory } from "../instrument/memory.ts";
import { Tally } from "../report/tally.ts";
import { type CaptureFiles, type MemorySnapshot, writeCapture } from "../sim/write-capture.ts";
import type { ByteRange } from "./kernel-checks.ts";
import type { LaunchFilter } from "./launch-filter.ts";
import { launchOrFail } from "./pre-run.ts";
import type { CheckSettings } from "./settings.ts";

export interface CaptureStore {
  digest(bytes: Uint8Array): string;
  /** Gives the path of the `.sim` file, or undefined once it has said why it failed. */
  save(name: string, files: CaptureFiles): string | undefined;
}

/** Beyond this many unwritten ranges of one allocation, the rest count as written. */
const MAX_UNWRITTEN_RANGES = 2 ** 20;

interface Recording {
  readonly command: LaunchCommand;
  readonly memory: ReadonlyMap<Allocation, MemorySnapshot>;
  saved?: { readonly path: string | undefined };
}

export class Capture implements Observer {
  private readonly store: CaptureStore;
  private readonly settings: CheckSettings;
  private readonly filter: LaunchFilter;
  private readonly checker: KernelChecker;
  private readonly seen = new Tally();
  private upcoming: { readonly task: Task; readonly command: LaunchCommand } | undefined;
  private recording: Recording | undefined;
  private previous = Promise.resolve();

  constructor(store: CaptureStore, settings: CheckSettings, filter: LaunchFilter, checker: KernelChecker) {
    this.store = store;
    this.settings = settings;
    this.filter = filter;
    this.checker = checker;
  }

  starting(task: Task, command: Command): void {
    if (command.kind === "launch") this.upcoming = { task, command };
  }

  /** `device` is the checker's. */
  wrap(device: Device): Device {
    const wrapKernel = (kernel: DeviceKernel): DeviceKernel => ({
      ...kernel,
      launch: (launch, done) => {
        const { task, command } = defined(this.upcoming);
        const run = (next: () => void): void => {
          this.record(task, command, toolMemoryOf(device));
          // The checker takes the launch that it last heard of to be the one that it is given.
          for (const observer of this.checker.observers) observer.starting?.(task, command);
          launchOrFail(kernel, launch, (result) => {
            done(result);
            next();
          });
        };
        this.previous = this.previous.then(() => new Promise(run));
      },
    });
    return {
      ...withoutHostMemory(device),
      load(program) {
        const loaded = device.load(program);
        return loaded && { kernel: (name) => wrapKernel(loaded.kernel(name)), release: () => loaded.release() };
      },
      partition: (computeUnits) => this.wrap(device.partition(computeUnits)),
    };
  }

  /** Gives the path of the launch's capture, which it saves if the finding is new. */
  saveFor(finding: Finding, command: Command | undefined): string | undefined {
    const { recording } = this;
    // A race with another command cannot be replayed.
    if (!recording || recording.command !== command || finding.kind === "host-race") return undefined;
    if (this.seen.add(finding)) this.save(recording);
    return recording.saved?.path;
  }

  private record({ context }: Task, command: LaunchCommand, device: ToolMemory): void {
    this.recording = undefined;
    if (!this.filter.selects(command)) return;
    const { bound, launch } = command;
    const svm: readonly MemoryObject[] = launch.reachesSharedMemory ? context.sharedMemory.all : [];
    const memory = new Map<Allocation, MemorySnapshot>();
    for (const reached of [...svm, ...bound.memory]) {
      const { storage } = reached;
      if (memory.has(storage.allocation)) continue;
      const isShared = bound.memory.some((other) => other !== reached && other.storage === storage);
      let object = reached;
      while (isShared && object.parent) object = object.parent;
      const isSvm = svm.includes(reached);
      const mayChange = isSvm || bound.written.some((other) => other.storage === storage);
      const read = (): Uint8Array =>
        device.read(storage.allocation.address + BigInt(object.offsetBytes), object.sizeBytes);
      let bytes = mayChange ? read() : undefined;
      memory.set(storage.allocation, {
        object,
        unwritten: this.unwrittenRanges(object),
        isSvm,
        get bytes() {
          bytes ??= read();
          return bytes;
        },
      });
    }
    this.recording = { command, memory };
    // Now, since the launch may never end.
    if (this.settings.launches) this.save(this.recording);
  }

  private unwrittenRanges(object: MemoryObject): ByteRange[] {
    const ranges: ByteRange[] = [];
    for (const { start, end } of this.checker.unwrittenRanges(rangeOf(object))) {
      if (ranges.push({ start: start - object.offsetBytes, end: end - object.offsetBytes }) === MAX_UNWRITTEN_RANGES)
        break;
    }
    return ranges;
  }

  private save(recording: Recording): void {
    if (recording.saved) return;
    const { command, memory } = recording;
    const optInKinds = [...this.settings.kinds].filter((kind) => !FINDING_KINDS[kind] && kind !== "unwritten-read");
    const files = writeCapture({ command, memory, optInKinds, digest: this.store.digest });
    const name = `${this.filter.numberOf(command)}-${command.kernel.signature.name.slice(0, 100)}`;
    recording.saved = { path: this.store.save(name, files) };
  }
}
