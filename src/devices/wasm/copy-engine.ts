// Copies and fills within a WebAssembly memory, on the calling thread.

import { createMove, type Move } from "../../backends/wasm/instructions/move.ts";
import { type Triple, volume } from "../../ir/core/kernel.ts";
import type { CopyEngine, Pitched } from "../../runtime/memory/segment.ts";
import { rowOffset, spanBytes } from "../../runtime/memory/segment.ts";

/** Small enough that what is copied from stays in the cache. */
const FILL_CHUNK_BYTES = 1 << 14;

export class WasmCopyEngine implements CopyEngine {
  private readonly memory: WebAssembly.Memory;
  private readonly baseAddress: number;
  private mover: Move | undefined;

  constructor(memory: WebAssembly.Memory, baseAddress: number) {
    this.memory = memory;
    this.baseAddress = baseAddress;
  }

  copy(region: Triple, target: Pitched, source: Pitched, done: () => void): void {
    const [runBytes, runs] = runsOf(region, target, source);
    for (let run = 0; run < runs; run++) {
      this.move(this.startOf(target, region, run), this.startOf(source, region, run), runBytes);
    }
    done();
  }

  /** The pattern is doubled along the first run, which is then copied to the others. */
  fill(region: Triple, target: Pitched, pattern: Uint8Array, done: () => void): void {
    const [runBytes, runs] = runsOf(region, target);
    const start = this.startOf(target, region, 0);
    new Uint8Array(this.memory.buffer, start, pattern.length).set(pattern);
    let chunk = pattern.length;
    for (let filled = chunk; filled < runBytes; ) {
      this.move(start + filled, start, Math.min(chunk, runBytes - filled));
      filled += chunk;
      if (chunk < FILL_CHUNK_BYTES) chunk = filled;
    }
    for (let run = 1; run < runs; run++) this.move(this.startOf(target, region, run), start, runBytes);
    done();
  }

  private startOf(layout: Pitched, region: Triple, row: number): number {
    return layout.offsetBytes - this.baseAddress + rowOffset(layout, region, row);
  }

  private move(targetOffset: number, sourceOffset: number, sizeBytes: number): void {
    this.mover ??= createMove(this.memory);
    this.mover(targetOffset, sourceOffset, sizeBytes);
  }
}

/** The length and the number of the stretches that have no gap in any of the layouts. */
function runsOf(region: Triple, ...layouts: Pitched[]): [number, number] {
  const isPacked = layouts.every((layout) => spanBytes(layout, region) === volume(region));
  return isPacked ? [volume(region), 1] : [region[0], region[1] * region[2]];
}
