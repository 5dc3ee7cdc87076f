// The types in which the entry points take their arguments and give their results. See index.ts.

import type { Resource } from "../runtime/objects/resource.ts";

export type { ImageFormat } from "../runtime/memory/pixel.ts";

/** An object's pointer value in the host program. NULL is 0. */
export type Handle = number;

/** A count and its pointer. `(0, NULL)` is `[]`; null means that only one of the two was given. */
export type Counted<T> = readonly T[] | null;

/** A pointer to `size_t`s whose number is fixed, or is given by `work_dim`. */
export type Sizes = readonly number[] | null;

/** A list of properties as the host wrote it, with its terminating 0. */
export type Properties = readonly bigint[] | null;

/** The three parameters through which a call returns a list: `num_entries`, the array and the count. */
export interface ListRequest {
  readonly capacity: number;
  readonly hasArray: boolean;
  readonly hasCount: boolean;
}

/** A host function, bound to its `user_data`. Its handles stay valid until `returned` is called, once. */
export type Callback<Args extends readonly unknown[]> = (...args: [...Args, returned: () => void]) => void;

/** `cl_image_desc`. */
export interface ImageDescription {
  readonly type: number;
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  readonly arraySize: number;
  readonly rowPitch: number;
  readonly slicePitch: number;
  readonly mipLevels: number;
  readonly samples: number;
  readonly memObject: Handle;
}

/** `cl_buffer_region`. */
export interface BufferRegion {
  readonly origin: number;
  readonly size: number;
}

export interface MappedImage {
  readonly address: bigint;
  readonly rowPitch: number;
  readonly slicePitch: number;
}

/** What the entry points need of whoever calls them. */
export interface Boundary {
  /** A pointer value that no live object has. The platform is no resource. */
  allocateHandle(resource?: Resource): Handle;
  /** The object is gone. Also called for the event handles that the caller passed in. */
  freeHandle(handle: Handle): void;
  /** Reads a file for `#include`, taking a relative path from the host's working directory. */
  readFile(path: string): string | undefined;
}

export class ClError extends Error {
  override readonly name = "ClError";
  readonly code: number;
  /** What the call returns although it failed: `clLinkProgram`'s program, which has the log. */
  handle: Handle = 0;
  /** `clCreateProgramWithBinary`'s `binary_status`. Without an error, every status is CL_SUCCESS. */
  binaryStatus: readonly number[] = [];
  /** The call asked about something unknown, which programs do to find out what is supported. */
  isUnknownQuery = false;
  /** As in `FailedCall`. */
  isOverLimit = false;

  constructor(code: number, reason: string) {
    super(reason);
    this.code = code;
  }
}

/** The result of a call that has to wait. It is returned unsettled, and settles once. */
export class Pending<T> {
  /** As `Event.endJob`. The calling thread may run those jobs while it waits. */
  endJob: number | undefined;
  private listener: ((outcome: T | ClError) => void) | undefined;

  /** To be called as soon as the entry point has returned. */
  whenSettled(listener: (outcome: T | ClError) => void): void {
    this.listener = listener;
  }

  settle(outcome: T | ClError): void {
    this.listener?.(outcome);
  }
}

/** A call that can block gives its result directly when there is nothing to wait for. */
export type Blocking<T> = T | Pending<T>;
