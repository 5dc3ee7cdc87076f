// The thread pool in the host program, as the server drives it through the shared file.

import { type Pool, type PoolMapping, Ring } from "../../../devices/cpu/pool.ts";
import { POOL, POOL_CALL } from "../../../devices/cpu/pool-protocol.ts";
import { alignUp } from "../../../ir/core/launch-block.ts";
import { environment } from "../../../os/node/environment.ts";
import { allocatePages, type Pages } from "../../../os/node/pages.ts";
import type { CopyEngine, Segment } from "../../../runtime/memory/segment.ts";
import { InternalError } from "../../../support/assert.ts";
import { RangeSet } from "../../../support/range-set.ts";
import { INSTRUCTION_SETS, type InstructionSet } from "../../../target/cpu.ts";
import { DESCRIPTOR, LAYOUT } from "../../protocol.ts";
import { perfMapFor } from "./perf-map.ts";
import type { SharedFile } from "./shared-file.ts";
import { SharedMapper } from "./shared-mapper.ts";

export class HostPool implements Pool {
  readonly ring: Ring;
  readonly instructionSet: InstructionSet | undefined;
  readonly hostSegment: Segment;
  readonly isAttended: () => boolean;
  readonly nameCode: Pool["nameCode"];
  /** The server's loop polls the device after every report. */
  onReport = (): void => {};
  private readonly file: SharedFile;
  private readonly ringAddress: number;
  /** The host's addresses that `reserve` has not taken. */
  private readonly unreserved = new RangeSet();

  constructor(file: SharedFile, engine: CopyEngine, isAttended: () => boolean) {
    this.file = file;
    this.unreserved.add([0, Number.MAX_SAFE_INTEGER]);
    this.isAttended = isAttended;
    this.nameCode = perfMapFor(file.inHost.pid);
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
    const pages = allocatePages(this.file.addon, sizeBytes, POOL.HUGE_PAGE_BYTES);
    const fileOffset = this.file.reserve(sizeBytes);
    const inHost = this.call(POOL_CALL.MAP_SHARED, sizeBytes, POOL.HUGE_PAGE_BYTES, fileOffset);
    const mapping = this.share(pages, sizeBytes, fileOffset, inHost);
    const unmap = (): void => {
      this.call(POOL_CALL.UNMAP, inHost, sizeBytes);
      mapping.unmap();
    };
    return { ...mapping, unmap };
  }

  /** The host's pages stay mapped afterwards, to a hole in the file, and so stay reserved. */
  mapAtSameAddress(sizeBytes: number): PoolMapping | undefined {
    const pages = allocatePages(this.file.addon, sizeBytes, POOL.HUGE_PAGE_BYTES);
    if (!this.reserve(pages.address, sizeBytes)) return undefined;
    const fileOffset = this.file.reserve(sizeBytes);
    this.call(POOL_CALL.MAP_SHARED_AT, pages.address, sizeBytes, fileOffset);
    return this.share(pages, sizeBytes, fileOffset, pages.address);
  }

  reserve(address: number, sizeBytes: number): boolean {
    const { HUGE_PAGE_BYTES } = POOL;
    const pieces = this.unreserved.take([
      address - (address % HUGE_PAGE_BYTES),
      alignUp(address + sizeBytes, HUGE_PAGE_BYTES),
    ]);
    const refused = pieces.filter(([start, end]) => this.call(POOL_CALL.RESERVE_AT, start, end - start) === 0);
    for (const piece of refused) this.unreserved.add(piece);
    return refused.length === 0;
  }

  /** Maps this process's side of a part of the file that the host has at `inHost`. */
  private share(
    { buffer, offsetBytes, address }: Pages,
    sizeBytes: number,
    fileOffset: number,
    inHost: number,
  ): PoolMapping {
    const { addon } = this.file;
    addon.mapFile(address, sizeBytes, DESCRIPTOR.MEMORY, fileOffset);
    const unmap = (): void => {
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
