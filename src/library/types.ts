// The types of the TypeScript API. They import nothing from the rest of Cleat, so that internals can change.

/// <reference lib="esnext.disposable" preserve="true" />

export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

export interface DeviceOptions {
  /** The default is `cpu`. */
  readonly type?: "cpu" | "gpu";
  /** The default is one for each core. */
  readonly threads?: number;
  /** What kernels are compiled to. The default is `auto`. */
  readonly backend?: "auto" | "wasm" | "native";
  /** Is given what each launch wrote with `printf`. The default writes it to the console. */
  readonly onPrint?: (text: string) => void;
  /** Is told what went wrong without failing a run, such as `printf` output that was cut short. The default is the console. */
  readonly onWarning?: (message: string) => void;
  /** Checks every kernel as it runs. Each run's result then has its findings. */
  readonly check?: boolean | CheckOptions;
}

/** Kinds of finding, or `all`. */
export interface CheckOptions {
  readonly enable?: readonly string[];
  readonly disable?: readonly string[];
}

/** An event in a finding, such as an access or a barrier. Unknown fields are null. */
export interface Occurrence {
  readonly description: string;
  readonly file: string | null;
  readonly line: number | null;
  readonly column: number | null;
  /** The text of that line. */
  readonly source: string | null;
  /** The place itself, then the calls that led to it. */
  readonly stack: readonly {
    readonly function: string;
    readonly file: string;
    readonly line: number;
    readonly column: number;
  }[];
  readonly workItem: Readonly<Record<"global" | "local" | "group", readonly [number, number, number]>> | null;
}

export type FindingKind =
  | "out-of-bounds"
  | "misaligned"
  | "null-pointer"
  | "use-after-free"
  | "access-flags"
  | "mapped-buffer"
  | "data-race"
  | "uninitialized"
  | "barrier-divergence"
  | "deadlock"
  | "assertion"
  | "async-copy"
  | "image-access"
  | "integer-division"
  | "api-misuse"
  | "host-race"
  | "incomplete"
  | "signed-overflow"
  | "unwritten-read"
  | "nan"
  | "float-conversion"
  | "overlapping-map"
  | "leak";

/** A defect, with the fields that `cleat check --json` gives it. */
export interface Finding extends Occurrence {
  readonly kind: FindingKind;
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly kernel: string | null;
  readonly count: number;
  readonly hint: string | null;
  readonly related: readonly Occurrence[];
  /** As `cleat check` shows it. */
  readonly rendered: string;
}

export interface CompileOptions {
  /** OpenCL build options, such as `-cl-std=CL3.0 -DSIZE=16`. */
  readonly buildOptions?: string;
  /** What diagnostics call the source. */
  readonly fileName?: string;
  /** The text of each file that the source may `#include`, by name. */
  readonly headers?: Readonly<Record<string, string>>;
}

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly message: string;
  /** Lines and columns count from 1. Absent for a message about the options or the whole program. */
  readonly location?: { readonly fileName: string; readonly line: number; readonly column: number };
  /** As a build log shows it, with the source line and any notes. */
  readonly rendered: string;
}

interface Releasable extends Disposable {
  /** Frees it now, and not when it is garbage-collected. Calling it again does nothing. */
  dispose(): void;
}

/** Runs, reads and writes on one device happen in the order of the calls, awaited or not. */
export interface Device extends Releasable {
  readonly name: string;
  /** Rejects with a `BuildError`. */
  compile(source: string, options?: CompileOptions): Promise<Program>;
  /** A buffer that starts as a copy of `data`. */
  createBuffer<T extends TypedArray>(data: T): DeviceBuffer<T>;
  /** A buffer of zeros. */
  createBuffer<T extends TypedArray>(type: new (length: number) => T, length: number): DeviceBuffer<T>;
  createImage(options: ImageOptions): DeviceImage;
  /** Ends the device's threads, and fails the runs that are still pending. */
  dispose(): void;
}

/** Memory that stays on the device between runs. */
export interface DeviceBuffer<T extends TypedArray = TypedArray> extends Releasable {
  readonly length: number;
  /** `length` elements from `offset` on, in a new array. The default is all of them. */
  read(offset?: number, length?: number): Promise<T>;
  /** Copies `data` in, from element `offset` on. */
  write(data: T, offset?: number): Promise<void>;
}

/** The sizes that are given decide whether it is 1D, 2D or 3D, and whether it is an array. */
export interface ImageOptions {
  readonly width: number;
  readonly height?: number;
  readonly depth?: number;
  readonly layers?: number;
  /** OpenCL's name without `CL_`. The default is `RGBA`. */
  readonly channelOrder?: string;
  /** OpenCL's name without `CL_`. The default is `UNORM_INT8`. */
  readonly channelType?: string;
  /** Pixels as stored, row after row with no gaps. The default is zeros. */
  readonly data?: TypedArray;
}

export interface DeviceImage extends Releasable {
  readonly width: number;
  /** 1 for a 1D image. */
  readonly height: number;
  /** Its pixels, in a new array that suits the channel type. */
  read(): Promise<TypedArray>;
  /** Replaces all of its pixels. */
  write(data: TypedArray): Promise<void>;
}

export interface Program extends Releasable {
  readonly device: Device;
  readonly kernelNames: readonly string[];
  /** The build's warnings. */
  readonly diagnostics: readonly Diagnostic[];
  /**
   * Runs a kernel, with its arguments by name or in order. Arrays are copied to the device, and back
   * if the kernel can write to them; leave them alone until the promise settles.
   */
  run(
    kernelName: string,
    args: Readonly<Record<string, Argument>> | readonly Argument[],
    options: RunOptions,
  ): Promise<RunResult>;
}

/** A scalar; a vector or array; a struct or union by its members; or the bytes of any of them. */
export type Value =
  number | bigint | boolean | readonly Value[] | { readonly [member: string]: Value } | TypedArray | DataView;

export interface Sampler {
  /** The default is false. */
  readonly normalizedCoords?: boolean;
  /** The default is `clamp_to_edge`. */
  readonly addressing?: "none" | "clamp_to_edge" | "clamp" | "repeat" | "mirrored_repeat";
  /** The default is `nearest`. */
  readonly filter?: "nearest" | "linear";
}

export type Argument = Value | DeviceBuffer | DeviceImage | Sampler | { readonly localBytes: number } | null;

/** Each size is a number, or a list with one number for each of up to three dimensions. */
export interface RunOptions {
  readonly globalSize: number | readonly number[];
  /** The default is the size that the kernel requires, or else the device's choice. */
  readonly localSize?: number | readonly number[];
  readonly globalOffset?: number | readonly number[];
  /** Ends this run alone, which rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

export interface RunResult {
  /** From the kernel's start to its end, without the copying of arrays. */
  readonly milliseconds: number;
  /** Empty unless the device checks. */
  readonly findings: readonly Finding[];
  /** The description of each finding of the kind `incomplete`. */
  readonly notices: readonly string[];
}
