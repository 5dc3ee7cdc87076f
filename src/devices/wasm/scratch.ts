// Scratch memory, where each thread keeps the local and private data of the group that it runs.
// Jobs run one at a time, so they all use one arena, until one needs a larger.

import { alignUp, SLACK_BYTES } from "../../ir/core/launch-block.ts";
import type { Region, WasmMemory } from "./wasm-memory.ts";

const MIN_STRIDE_BYTES = 2 ** 16;
/** An arena with a larger stride is not kept for later. */
const MAX_KEPT_STRIDE_BYTES = 2 ** 22;

export interface Arena {
  readonly region: Region;
  /** From one thread's memory to the next's. */
  readonly strideBytes: number;
  users: number;
}

export class Scratch {
  private readonly memory: WasmMemory;
  private readonly threads: number;
  private current: Arena | undefined;

  constructor(memory: WasmMemory, threads: number) {
    this.memory = memory;
    this.threads = threads;
  }

  /** Undefined when there is no room. */
  acquire(bytesPerThread: number): Arena | undefined {
    const strideBytes = alignUp(bytesPerThread + SLACK_BYTES, MIN_STRIDE_BYTES);
    if (!this.current || this.current.strideBytes < strideBytes) {
      if (this.current?.users === 0) this.memory.release(this.current.region);
      const region = this.memory.take(strideBytes * this.threads);
      this.current = region && { region, strideBytes, users: 0 };
    }
    if (this.current) this.current.users++;
    return this.current;
  }

  release(arena: Arena): void {
    if (--arena.users > 0 || (arena === this.current && arena.strideBytes <= MAX_KEPT_STRIDE_BYTES)) return;
    if (arena === this.current) this.current = undefined;
    this.memory.release(arena.region);
  }
}
