// One GPU's CUDA context and streams. Creating them takes a quarter of a second, so it is deferred to
// first use.

import { DeviceError } from "../../runtime/device.ts";
import type { SegmentRange } from "../../runtime/memory/segment.ts";
import { type Driver, type DriverFunction, OUT_OF_MEMORY } from "./driver.ts";

const STREAM_NON_BLOCKING = 1;
const HOST_REGISTER_DEVICE_MAP = 2;
/** By the size of the pattern. */
const MEMSETS: Readonly<Record<number, DriverFunction>> = {
  1: "cuMemsetD8Async",
  2: "cuMemsetD16Async",
  4: "cuMemsetD32Async",
};

export class CudaContext {
  readonly driver: Driver;
  /** Launches go in order on one stream. Copies use another, so that they never wait behind a kernel. */
  readonly kernelStream: bigint;
  readonly copyStream: bigint;
  /** After a kernel has faulted, the driver refuses everything until the process ends. */
  lostReason: string | undefined;
  private readonly handle: bigint;
  private static current: CudaContext | undefined;

  constructor(driver: Driver, device: number) {
    this.driver = driver;
    this.handle = driver.create("cuDevicePrimaryCtxRetain", device);
    this.enter();
    this.kernelStream = driver.create("cuStreamCreate", STREAM_NON_BLOCKING);
    this.copyStream = driver.create("cuStreamCreate", STREAM_NON_BLOCKING);
  }

  /** Makes this context current, and returns the driver. Throws if the context has been lost. */
  enter(): Driver {
    if (this.lostReason !== undefined)
      throw new DeviceError(`the GPU cannot be used again in this process, since ${this.lostReason}`);
    if (CudaContext.current !== this) this.driver.call("cuCtxSetCurrent", this.handle);
    CudaContext.current = this;
    return this.driver;
  }

  /** Returns undefined if the GPU is out of memory. */
  allocate(sizeBytes: number): bigint | undefined {
    const pointer = new BigUint64Array(1);
    const status = this.enter().status("cuMemAlloc_v2", pointer, sizeBytes);
    if (status === OUT_OF_MEMORY) return undefined;
    this.driver.check(status);
    return pointer[0];
  }

  /** Errors are ignored: the program could do nothing about a failure to free. */
  release(
    name: "cuMemFree_v2" | "cuMemHostUnregister" | "cuModuleUnload" | "cuTexObjectDestroy",
    handle: bigint,
  ): void {
    if (this.lostReason === undefined) this.enter().status(name, handle);
  }

  /**
   * Locks some of this process's memory in place, so that copies go straight to it and kernels can reach it. Returns its
   * address, or undefined if the driver refuses.
   */
  pin({ segment, offsetBytes, sizeBytes }: SegmentRange): bigint | undefined {
    const address = this.driver.addressOf(new Uint8Array(segment.buffer, offsetBytes, 1));
    return this.enter().status("cuMemHostRegister_v2", address, sizeBytes, HOST_REGISTER_DEVICE_MAP) === 0
      ? address
      : undefined;
  }

  // Copies are complete only after `finishCopies`.

  upload(to: bigint, bytes: Uint8Array): void {
    this.enter().call("cuMemcpyHtoDAsync_v2", to, bytes, bytes.length, this.copyStream);
  }

  download(bytes: Uint8Array, from: bigint): void {
    this.enter().call("cuMemcpyDtoHAsync_v2", bytes, from, bytes.length, this.copyStream);
  }

  copy(to: bigint, from: bigint, sizeBytes: number): void {
    this.enter().call("cuMemcpyDtoDAsync_v2", to, from, sizeBytes, this.copyStream);
  }

  /** The driver repeats a pattern of up to four bytes. A longer one is uploaded, and doubled until it fills the range. */
  fill(to: bigint, pattern: Uint8Array, sizeBytes: number): void {
    const { length } = pattern;
    const memset = MEMSETS[length];
    if (memset) {
      this.enter().call(
        memset,
        to,
        Buffer.from(pattern).readUIntLE(0, length) | 0,
        sizeBytes / length,
        this.copyStream,
      );
      return;
    }
    this.upload(to, pattern);
    for (let filled = length; filled < sizeBytes; filled *= 2) {
      this.copy(to + BigInt(filled), to, Math.min(filled, sizeBytes - filled));
    }
  }

  finishCopies(): void {
    this.enter().call("cuStreamSynchronize", this.copyStream);
  }
}
