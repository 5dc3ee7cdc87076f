// Kernel objects: a kernel function, and the arguments that its next launch will have.

import { type KernelParam, type KernelSignature, mayWrite, type Triple } from "../../ir/core/kernel.ts";
import { defined } from "../../support/assert.ts";
import type { BoundArguments, LaunchCommand } from "../commands/command.ts";
import type { Launch, LaunchArgument } from "../device.ts";
import type { MemoryObject } from "../memory/memory.ts";
import type { LoadedKernel } from "./executable.ts";
import type { PlatformDevice } from "./platform.ts";
import type { Program } from "./program.ts";
import { Resource } from "./resource.ts";

/** Unused dimensions have size 1 and offset 0. No size is 0. */
export interface NdRange {
  readonly workDim: number;
  readonly globalSize: Triple;
  readonly globalOffset?: Launch["globalOffset"];
  /** The size that the kernel requires, or else the device's choice, if absent. */
  readonly localSize?: Triple;
}

/** More than any address space holds, so that such a pointer overlaps every other, and is not taken to be small. */
export const UNKNOWN_BYTES = 2 ** 52;

const NO_OFFSET = [0n, 0n, 0n] as const;

export class Kernel extends Resource {
  readonly program: Program;
  readonly signature: KernelSignature;
  private args: (LaunchArgument | undefined)[];
  /** A kernel does not retain its arguments: only a launch does. */
  private memory: (MemoryObject | undefined)[];
  private bound: BoundArguments | undefined;
  private readonly loaded = new Map<PlatformDevice, LoadedKernel>();

  constructor(program: Program, signature: KernelSignature) {
    super();
    this.program = program.retain();
    this.signature = signature;
    this.args = signature.params.map(() => undefined);
    this.memory = signature.params.map(() => undefined);
    program.kernelCount++;
  }

  clone(): Kernel {
    const clone = new Kernel(this.program, this.signature);
    clone.args = [...this.args];
    clone.memory = [...this.memory];
    return clone;
  }

  /** Undefined if the program has not been built for the device. */
  loadedOn(device: PlatformDevice): LoadedKernel | undefined {
    const known = this.loaded.get(device);
    if (known) return known;
    const executable = this.program.buildFor(device)?.executable;
    if (!executable?.signatures.has(this.signature.name)) return undefined;
    const loaded = executable.kernel(this.signature.name);
    this.loaded.set(device, loaded);
    return loaded;
  }

  /** `memory` is the object that the argument lies in. */
  setArgument(index: number, argument: LaunchArgument | undefined, memory?: MemoryObject): void {
    if (this.args[index] === argument) return;
    this.args[index] = argument;
    this.memory[index] = memory;
    this.bound = undefined;
  }

  setMemory(index: number, memory: MemoryObject): void {
    this.setArgument(index, memory.argument, memory);
  }

  /** Passes a pointer into the middle of an SVM allocation. */
  setMemoryAt(index: number, memory: MemoryObject, offsetBytes: number): void {
    const current = this.args[index];
    const isInPlace = current?.kind === "buffer" && current.memory?.offsetBytes === memory.offsetBytes + offsetBytes;
    if (isInPlace && this.memory[index] === memory) return;
    const range = {
      allocation: memory.storage.allocation,
      offsetBytes: memory.offsetBytes + offsetBytes,
      sizeBytes: memory.sizeBytes - offsetBytes,
    };
    this.setArgument(index, { kind: "buffer", memory: range }, memory);
  }

  /** Passes a pointer that is in no allocation. The kernel may follow it only if the context has system SVM. */
  setSystemPointer(index: number, address: bigint): void {
    const allocation = this.program.context.wrapHostMemory(address, UNKNOWN_BYTES);
    const memory = allocation && { allocation, offsetBytes: 0, sizeBytes: UNKNOWN_BYTES };
    this.setArgument(index, memory ? { kind: "buffer", memory } : { kind: "buffer", address });
  }

  /** The bytes are copied. */
  setValue(index: number, bytes: Uint8Array): void {
    const current = this.args[index];
    if (current?.kind === "value" && sameBytes(current.bytes, bytes)) return;
    this.setArgument(index, { kind: "value", bytes: new Uint8Array(bytes) });
  }

  /** The first parameter that has no argument, or whose memory object is gone; otherwise -1. */
  findMissingArgument(): number {
    for (let index = 0; index < this.args.length; index++) {
      if (this.args[index] === undefined || this.memory[index]?.isDestroyed) return index;
    }
    return -1;
  }

  /** Of the `local` arguments that have been set. */
  get localArgumentBytes(): number {
    let total = 0;
    for (const argument of this.args) if (argument?.kind === "local") total += argument.sizeBytes;
    return total;
  }

  get constantArgumentBytes(): number {
    const isConstant = (param: KernelParam): boolean => param.kind === "buffer" && param.space === "constant";
    const sizes = this.signature.params.map(
      (param, index) => (isConstant(param) && this.memory[index]?.sizeBytes) || 0,
    );
    return sizes.reduce((a, b) => a + b, 0);
  }

  /** The program is built for the device, and no argument is missing. */
  launchCommand(device: PlatformDevice, range: NdRange): LaunchCommand {
    const kernel = defined(this.loadedOn(device), "the device's executable");
    const { sharedMemory } = this.program.context;
    this.bound ??= this.bind();
    const launch: Launch = {
      workDim: range.workDim,
      globalSize: range.globalSize,
      globalOffset: range.globalOffset ?? NO_OFFSET,
      localSize:
        range.localSize ?? this.signature.requiredWorkGroupSize ?? kernel.code.chooseLocalSize(range.globalSize),
      args: this.bound.args,
      // Programs often follow SVM pointers without declaring them, and other CPU runtimes let them.
      reachesSharedMemory: !sharedMemory.isEmpty,
      isSharedMemorySmall: sharedMemory.isSmall,
    };
    return { kind: "launch", kernel, bound: this.bound, launch };
  }

  /** Whether a command that it gave earlier is still what it would give for the same range. */
  isCurrent({ bound, launch }: LaunchCommand): boolean {
    const { isEmpty, isSmall } = this.program.context.sharedMemory;
    if (bound !== this.bound || launch.reachesSharedMemory === isEmpty || launch.isSharedMemorySmall !== isSmall)
      return false;
    for (let index = 0; index < bound.memory.length; index++) if (bound.memory[index].isDestroyed) return false;
    return true;
  }

  private bind(): BoundArguments {
    const args: LaunchArgument[] = [];
    const memory: MemoryObject[] = [];
    const written: MemoryObject[] = [];
    let hasHostCopy = false;
    for (let index = 0; index < this.args.length; index++) {
      args.push(defined(this.args[index], "an argument"));
      const object = this.memory[index];
      if (!object) continue;
      memory.push(object);
      hasHostCopy ||= object.storage.hostCopy !== undefined;
      if (mayWrite(this.signature.params[index])) written.push(object);
    }
    return { args, memory, written, hasHostCopy };
  }

  protected destroy(): void {
    this.program.kernelCount--;
    this.program.release();
  }
}

function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}
