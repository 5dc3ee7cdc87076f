// A device as the API shows it: a platform, a context and one in-order queue together.

import { createPlatform } from "../platform/create-platform.ts";
import type { Command } from "../runtime/commands/command.ts";
import type { Task } from "../runtime/commands/task.ts";
import { type Placement, place } from "../runtime/memory/memory.ts";
import { Context } from "../runtime/objects/context.ts";
import { Queue } from "../runtime/objects/queue.ts";
import { type ArrayType, LibraryBuffer } from "./buffer.ts";
import { RunFindings } from "./findings.ts";
import { LibraryImage } from "./image.ts";
import { LibraryProgram } from "./program.ts";
import type { CompileOptions, Device, DeviceOptions, ImageOptions, TypedArray } from "./types.ts";
import { checkKeys, mismatch, refuseExtra } from "./validation.ts";

export class LibraryDevice implements Device {
  readonly context: Context;
  readonly queue: Queue;
  readonly findings = new RunFindings();
  isDisposed = false;

  constructor(options: DeviceOptions) {
    checkKeys("the device's options", options, ["type", "threads", "backend", "onPrint", "onWarning", "check"]);
    const { threads, backend, onPrint = printToConsole, onWarning = warnOnConsole } = options;
    for (const [name, callback] of Object.entries({ onPrint, onWarning })) {
      if (typeof callback !== "function") throw mismatch(name, "a function", callback);
    }
    const print = (bytes: Uint8Array) => {
      const text = new TextDecoder().decode(bytes);
      // The caller's code must not run, or throw, in the middle of the scheduler.
      queueMicrotask(() => onPrint(text));
    };
    const warn = (message: string) => queueMicrotask(() => onWarning(message));
    const platform = createPlatform({
      device: options.type ?? "cpu",
      threads,
      backend,
      print,
      warn,
      tool: this.findings.toolFor(options.check),
    });
    // A failed run rejects with its reason.
    this.context = new Context(platform, platform.devices, { isQuiet: true });
    this.queue = new Queue(this.context, undefined, { profiling: true });
  }

  get name(): string {
    return this.queue.device.info.name;
  }

  async compile(source: string, options: CompileOptions = {}, ...extra: never[]): Promise<LibraryProgram> {
    refuseExtra("compile(source, options)", extra);
    this.checkOpen();
    return LibraryProgram.build(this, source, options);
  }

  createBuffer<T extends TypedArray>(source: T | ArrayType<T>, length?: number, ...extra: never[]): LibraryBuffer<T> {
    refuseExtra("createBuffer(type, length)", extra);
    return new LibraryBuffer(this, source, length);
  }

  createImage(options: ImageOptions, ...extra: never[]): LibraryImage {
    refuseExtra("createImage(options)", extra);
    return new LibraryImage(this, options);
  }

  dispose(): void {
    if (this.isDisposed) return;
    this.isDisposed = true;
    this.context.platform.close();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  checkOpen(): void {
    if (this.isDisposed) throw new Error("the device has been disposed of");
  }

  /** `what` names the memory in an error. */
  allocate(what: string, sizeBytes: number): Placement {
    this.checkOpen();
    const limit = this.context.maxAllocationBytes;
    if (sizeBytes > limit) throw new RangeError(`${what} takes ${sizeBytes} bytes, but the device's limit is ${limit}`);
    // An empty array still needs an address.
    const placement = place(this.context.memory, Math.max(sizeBytes, 1));
    if (!placement) throw new RangeError(this.context.describeShortage(`${what}, which takes ${sizeBytes} bytes`));
    return placement;
  }

  /** Enqueues at once, and settles when the command has ended. */
  submit(command: Command): Promise<void> {
    return completion(this.queue.enqueue(command));
  }
}

/** Releases the task's event when it has ended. */
export function completion(task: Task): Promise<void> {
  return new Promise((resolve, reject) => {
    task.whenSettled((status) => {
      if (status < 0) reject(new Error(task.failure));
      else resolve();
      task.release();
    });
  });
}

function warnOnConsole(message: string): void {
  console.warn(`cleat: ${message}`);
}

function printToConsole(text: string): void {
  console.log(text.replace(/\n$/, ""));
}
