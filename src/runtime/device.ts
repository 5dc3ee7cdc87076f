// What the runtime needs of a device. The runtime has validated everything that it passes here.

import type { PrintfOutput } from "../builtins/printf/format.ts";
import type { CompiledProgram } from "../compiler/program/program.ts";
import type { Triple } from "../ir/core/kernel.ts";
import type { Variable } from "../ir/core/module.ts";
import type { Target } from "../target/target.ts";
import type { HostMemory } from "./memory/host-memory.ts";
import type { Pitched, SegmentRange } from "./memory/segment.ts";

export interface DeviceInfo {
  readonly name: string;
  readonly type: "cpu" | "gpu";
  /** If the hardware has one. */
  readUuid?(): Uint8Array;
  readonly computeUnits: number;
  readonly clockMegahertz: number;
  readonly globalMemoryBytes: number;
  readonly maxAllocationBytes: number;
  /** What queries give for both of those instead. It is not enforced. */
  readonly claimedMemoryBytes?: number;
  readonly localMemoryBytes: number;
  /** If there is a limit on a launch's constant buffers together. */
  readonly constantMemoryBytes?: number;
  readonly printfBufferBytes: number;
  readonly target: Target;
}

export interface Allocation {
  /** As a kernel sees it. For the CPU device under the ICD, also as the host sees it. */
  readonly address: bigint;
  readonly range: SegmentRange;
  /** If it lives on a GPU. The two above are then those of a copy, which is made when they are first read. */
  readonly remote?: RemoteMemory;
  free(): void;
}

/** A failure of the device or its driver, with a message for the user. It fails one command or call. */
export class DeviceError extends Error {
  override readonly name = "DeviceError";
}

/** Why a command failed, if this was thrown in starting it. */
export function failureOf(thrown: unknown): string {
  if (thrown instanceof DeviceError) return thrown.message;
  return `internal error: ${thrown instanceof Error ? thrown.stack : String(thrown)}`;
}

/** A box of bytes in an allocation. */
export interface RemoteBox {
  readonly layout: Pitched;
  readonly region: Triple;
}

export interface RemoteTransfer {
  readonly kind: "read" | "write";
  readonly box: RemoteBox;
  readonly host: HostMemory;
  readonly hostLayout: Pitched;
}

/** Carries out commands on an allocation that the runtime cannot touch. Each may throw a `DeviceError`. */
export interface RemoteMemory {
  /** As the GPU's kernels see it. */
  readonly pointer: bigint;
  /** Brings the copy up to date, for the CPU to use. */
  fetch(box: RemoteBox, writes: boolean): void;
  /** The same, for as long as a mapping lasts. */
  map(mapping: object, box: RemoteBox, writes: boolean): void;
  unmap(mapping: object): void;
  transfer(transfer: RemoteTransfer, done: (failure?: string) => void): void;
  copyFrom(source: RemoteMemory, from: Pitched, to: RemoteBox): void;
  fill(box: RemoteBox, pattern: Uint8Array): void;
}

/** Sub-devices share their parent's. */
export interface DeviceMemory {
  /** Aligned to MAX_ALIGN_BYTES, with unspecified contents. Undefined when there is no room. */
  allocate(sizeBytes: number): Allocation | undefined;
  /** For the message when there is no room, if the reason is not plain. */
  readonly shortageNote?: string;
  /** If kernels can reach all of the host program's memory: some of that, to be used in place. */
  wrapHostMemory?(address: bigint, sizeBytes: number): Allocation;
  /** Even so, a pointer that is passed as USM must lead into an allocation. */
  readonly refusesSystemUsm?: boolean;
}

/** What tools need of a CPU device. This process can view its allocations. Each is undefined when there is no room. */
export interface ToolMemory {
  /** Whether a reservation costs nothing until it is touched. If not, it takes room from the program's buffers. */
  readonly hasSpareAddresses: boolean;
  allocate(sizeBytes: number): Allocation | undefined;
  /** These two give zeros, and commit no large part of them before it is touched. */
  allocateZeros(sizeBytes: number): Allocation | undefined;
  /** Only kernels and `read` can reach this one. */
  reserve(sizeBytes: number): Allocation | undefined;
  /** Copies from any address that a kernel can read. Gives fewer bytes, or none, where the memory ends. */
  read(address: bigint, sizeBytes: number): Uint8Array;
  write(address: bigint, bytes: Uint8Array): void;
}

/** For a GPU: memory with one address in the host program and on the device. */
export interface UnifiedMemory {
  /** The host cannot touch it. */
  readonly device: DeviceMemory;
  readonly host: DeviceMemory;
}

export interface MemoryRange {
  readonly allocation: Allocation;
  readonly offsetBytes: number;
  readonly sizeBytes: number;
}

/** Unused sizes are 1. The order and data type are OpenCL's own codes. */
export interface ImageLayout {
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  readonly arraySize: number;
  readonly rowPitch: number;
  /** Between slices or array layers, also in a 1D array. */
  readonly slicePitch: number;
  readonly channelOrder: number;
  readonly channelDataType: number;
}

export type LaunchArgument =
  /** Also an SVM pointer. With no `memory`, it is null, or else an `address` that the kernel must not follow. */
  | { readonly kind: "buffer"; readonly memory?: MemoryRange; readonly address?: bigint }
  | { readonly kind: "local"; readonly sizeBytes: number }
  | { readonly kind: "value"; readonly bytes: Uint8Array }
  | { readonly kind: "image"; readonly memory: MemoryRange; readonly layout: ImageLayout }
  /** CLK_* bits: normalised 1; addressing 0 none, 2 edge, 4 clamp, 6 repeat, 8 mirrored; 0x10 nearest, 0x20 linear. */
  | { readonly kind: "sampler"; readonly bits: number };

/** Unused dimensions have size 1 and offset 0. No size is 0. */
export interface Launch {
  readonly workDim: number;
  readonly globalSize: Triple;
  readonly globalOffset: readonly [bigint, bigint, bigint];
  readonly localSize: Triple;
  readonly args: readonly LaunchArgument[];
  /** Whether the kernel may reach SVM allocations through pointers in memory. */
  readonly reachesSharedMemory: boolean;
  /** If it may: whether none of those exceeds SMALL_BUFFER_BYTES. */
  readonly isSharedMemorySmall?: boolean;
  /** On a CPU: it fails without running if the device's launch just before it has failed. */
  readonly isChained?: boolean;
  /** Fails this launch alone, even in the middle of its kernel. A GPU cannot, and ignores it. */
  readonly signal?: AbortSignal;
}

export interface LaunchResult {
  /** Why it failed, for the user. */
  readonly failure?: string;
  /** What the kernel printed. */
  readonly output?: PrintfOutput;
  /** On the clock of `nowNanoseconds`. */
  readonly startNanoseconds: number;
  readonly endNanoseconds: number;
  /** For a replay, which the runtime learns of late: when the host program submitted it. */
  readonly submitNanoseconds?: number;
}

/**
 * What the host can see of a launch. With `end`, the result's times may be rough. With `none`, they mean
 * nothing, and it may be reported only when the launches just after it have ended.
 */
export type Interest = "none" | "end" | "times";

export interface DeviceKernel {
  /** Of the variables that it declares; arguments add to it. */
  readonly localMemoryBytes: number;
  readonly privateMemoryBytes: number;
  readonly preferredGroupMultiple: number;
  /** A local size that divides `globalSize`, for a launch that gives none. */
  chooseLocalSize(globalSize: Triple): Triple;
  /**
   * A device runs its launches one after another, in the order of these calls, so the runtime need
   * not wait for one before it submits the next. `done` may be called before this returns.
   * The default interest is `times`.
   */
  launch(launch: Launch, done: (result: LaunchResult) => void, interest?: Interest): void;
  /** If the launch that has just been made can be replayed. */
  replayOf?(launch: Launch): Replay | undefined;
}

/** A prepared launch that the host program may submit to the device's ring again, with other scalar arguments. */
export interface Replay {
  /** As the ring takes them. */
  readonly jobs: readonly Uint8Array[];
  /** By position, the offset in the launch block of each argument that may change; undefined for the others. */
  readonly argumentOffsets: readonly (number | undefined)[];
  /** How many jobs had failed on the device when this was made. It is void after another. */
  readonly failures: number;
  /** False once the kernel has better code. */
  isCurrent(): boolean;
  /** Adds the time of replays that never went on the ring. */
  record(nanoseconds: number): void;
  /** Takes note of a replay, if it has already succeeded, and says whether it has. */
  collect(firstJob: number): boolean;
  /** Otherwise follows it as `DeviceKernel.launch` would. Replays are passed to these two in order. */
  adopt(firstJob: number, done: (result: LaunchResult) => void, interest: Interest): void;
}

/** An executable on a device, with its program-scope variables. */
export interface DeviceProgram {
  kernel(name: string): DeviceKernel;
  /** Where a global or constant variable is, on the CPU. */
  addressOf?(variable: Variable): bigint;
  /** The same on a GPU. */
  rangeOf?(variable: Variable): MemoryRange;
  /** Called once no launch of it is pending. */
  release(): void;
}

export interface Device {
  readonly info: DeviceInfo;
  readonly memory: DeviceMemory;
  readonly unifiedMemory?: UnifiedMemory;
  /** A GPU has none. */
  readonly toolMemory?: ToolMemory;
  /** Undefined when there is no room for the program's variables. */
  load(program: CompiledProgram): DeviceProgram | undefined;
  /** A device on the same memory and in the same order of launches, which uses fewer compute units. */
  partition(computeUnits: number): Device;
  /** For `cleat devices`: a line on each way that it runs kernels, or on why it cannot. May be slow. */
  describeBackends?(): string[];
  /**
   * Calls `done` for the launches that have ended, and says whether any are still pending. The
   * event loop gets there too; this is for a caller that spins instead of returning to it.
   */
  poll(): boolean;
  /** For a device whose ring of jobs is in the host program. */
  readonly ring?: {
    /** The number after that of the last job that it has been given. */
    readonly endJob: number;
    /** Whether some launch has yet to go on the ring, or will have output. */
    readonly hasDeferredWork: boolean;
  };
  /**
   * Fails what is pending, even in the middle of a kernel, though not before this returns. Launch
   * nothing until it has settled. A GPU cannot stop a kernel, and is of no use afterwards.
   */
  abort(reason: string): Promise<void>;
  /** Fails what is pending, and ends the device's threads. */
  close(): void;
}
