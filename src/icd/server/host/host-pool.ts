// The thread pool in the host program, as the server drives it through the shared file.

import { type Pool, type PoolMapping, Ring } from "../../../devices/cpu/pool.ts";
import { POOL, POOL_CALL } from "../../../devices/cpu/pool-protocol.ts";
import { environment } from "../../../os/node/environment.ts";
import { allocatePages } from "../../../os/node/pages.ts";
import type { CopyEngine, Segment } from "../../../runtime/memory/segment.ts";
import { InternalError } from "../../../support/assert.ts";
import { INSTRUCTION_SETS, type InstructionSet } from "../../../target/cpu.ts";
import { DESCRIPTOR, LAYOUT } from "../../protocol.ts";
import type { SharedFile } from "./shared-file.ts";
import { SharedMapper } from "./shared-mapper.ts";

export class HostPool implements Pool {
  readonly ring: Ring;
  readonly instructionSet: InstructionSet | undefined;
  readonly hostSegment: Segment;
  readonly isAttended: () => boolean;
  /** The server's loop polls the device after every report. */
  onReport = (): void => {};
  private readonly file: SharedFile;
  private readonly ringAddress: number;

  constructor(file: SharedFile, engine: CopyEngine, isAttended: () => boolean) {
    this.file = file;
    this.isAttended = isAttended;
    this.ring = new Ring(file.control.buffer, file.control.byteOffset + LAYOUT.JOBS_OFFSET);
    this.ringAddress = file.controlAddress + LAYOUT.JOBS_OFFSET;
    this.instructionSet = INSTRUCTION_SETS[file.addon.instructionSet()];
    this.hostSegment = {
      address: 0,
      engine,
      get buffer(): never {
        throw new InternalError("the server cannot view the host program's private memory");
      },
    };
  }

  call(operation: number, a = 0, b = 0, c = 0): number {
    return this.file.addon.callRemotePool(this.ringAddress, operation, a, b, c);
  }

  submit(job: Uint8Array): number {
    return this.file.addon.submitRemoteJob(this.ringAddress, job);
  }

  mapPrivate(sizeBytes: number): PoolMapping {
    const address = this.call(POOL_CALL.MAP, sizeBytes);
    const unmap = (): void => void this.call(POOL_CALL.UNMAP, address, sizeBytes);
    return { segment: this.hostSegment, offsetBytes: address, sizeBytes, unmap };
  }

  mapShared(sizeBytes: number): PoolMapping {
    const { addon } = this.file;
    const { buffer, offsetBytes, address } = allocatePages(addon, sizeBytes, POOL.HUGE_PAGE_BYTES);
    const fileOffset = this.file.reserve(sizeBytes);
    const inHost = this.call(POOL_CALL.MAP_SHARED, sizeBytes, POOL.HUGE_PAGE_BYTES, fileOffset);
    addon.mapFile(address, sizeBytes, DESCRIPTOR.MEMORY, fileOffset);
    const unmap = (): void => {
      this.call(POOL_CALL.UNMAP, inHost, sizeBytes);
      addon.mapPrivate(address, sizeBytes);
      addon.punchHole(DESCRIPTOR.MEMORY, fileOffset, sizeBytes);
    };
    const segment = { address: inHost - offsetBytes, buffer, engine: this.hostSegment.engine };
    return { segment, offsetBytes, sizeBytes, unmap };
  }

  createMapper(): SharedMapper {
    // Beside the Wasm device, the pool's workers only help to copy.
    this.ring.maxThreads = environment.countCores();
    return new SharedMapper(this.file, this);
  }

  /** The server lives as long as the host program does, and so does its pool. */
  keepAlive(): void {}

  close(): void {}
}
