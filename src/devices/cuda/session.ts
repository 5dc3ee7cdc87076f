// One GPU's CUDA context and streams. Creating them takes a quarter of a second, so it waits for the
// first use.

import { DeviceError } from "../../runtime/device.ts";
import { type Driver, OUT_OF_MEMORY } from "./driver.ts";

const STREAM_NON_BLOCKING = 1;

export class Session {
  readonly driver: Driver;
  /** Launches go in order on one stream. Copies use another, so that they never wait behind a kernel. */
  readonly kernelStream: bigint;
  readonly copyStream: bigint;
  /** After a kernel has faulted, the driver refuses everything until the process ends. */
  lostReason: string | undefined;
  private readonly context: bigint;
  private static current: Session | undefined;

  constructor(driver: Driver, device: number) {
    this.driver = driver;
    this.context = driver.create("cuDevicePrimaryCtxRetain", device);
    this.enter();
    this.kernelStream = driver.create("cuStreamCreate", STREAM_NON_BLOCKING);
    this.copyStream = driver.create("cuStreamCreate", STREAM_NON_BLOCKING);
  }

  /** Gives the driver, with this GPU's context current. */
  enter(): Driver {
    if (this.lostReason !== undefined)
      throw new DeviceError(`the GPU cannot be used again in this process, since ${this.lostReason}`);
    if (Session.current !== this) this.driver.call("cuCtxSetCurrent", this.context);
    Session.current = this;
    return this.driver;
  }

  /** Undefined when there is no room. */
  allocate(sizeBytes: number): bigint | undefined {
    const pointer = new BigUint64Array(1);
    const status = this.enter().status("cuMemAlloc_v2", pointer, sizeBytes);
    if (status === OUT_OF_MEMORY) return undefined;
    this.driver.check(status);
    return pointer[0];
  }

  /** Failing to free something changes nothing for the program. */
  release(name: "cuMemFree_v2" | "cuModuleUnload", handle: bigint): void {
    if (this.lostReason === undefined) this.enter().status(name, handle);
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

  finishCopies(): void {
    this.enter().call("cuStreamSynchronize", this.copyStream);
  }
}
