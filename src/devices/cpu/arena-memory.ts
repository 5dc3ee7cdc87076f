// The native device's memory under a tool. Tools view device memory from the server and keep 32-bit offsets, so
// this is the Wasm device's single 4 GiB memory, which both processes map.

import { Scratch } from "../wasm/scratch.ts";
import { WasmMemory } from "../wasm/wasm-memory.ts";
import type { NativeMemory, ScratchLease } from "./native-memory.ts";
import type { Pool } from "./pool.ts";

export class ArenaMemory extends WasmMemory implements NativeMemory {
  readonly addressModel = "arena";
  readonly arenaAddress: number;
  private readonly scratch: Scratch;

  constructor(pool: Pool, workers: number) {
    super(true, pool.createMapper?.(true));
    this.arenaAddress = pool.addressOf(this);
    // A guest thread has scratch memory too.
    this.scratch = new Scratch(this, workers + 1);
  }

  toEntryAddress(address: bigint): number {
    return Number(address - this.baseAddress);
  }

  leaseScratch(bytesPerThread: number): ScratchLease | undefined {
    const area = this.scratch.acquire(bytesPerThread);
    return (
      area && {
        address: area.region.offsetBytes,
        strideBytes: area.strideBytes,
        release: () => this.scratch.release(area),
      }
    );
  }
}
