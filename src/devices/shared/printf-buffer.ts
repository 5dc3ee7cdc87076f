// The buffer into which kernels print: a u32 count of the bytes used, a u32 capacity, then records.

import { formatPrintfBuffer, type PrintfOutput } from "../../builtins/printf/format.ts";
import type { Region, WasmMemory } from "../wasm/wasm-memory.ts";

export const PRINTF_BUFFER_BYTES = 2 ** 22;
const HEADER_BYTES = 8;

/** Undefined when there is no room. */
export function openPrintfBuffer(memory: WasmMemory): Region | undefined {
  const region = memory.take(HEADER_BYTES + PRINTF_BUFFER_BYTES);
  if (!region) return undefined;
  memory.view.setUint32(region.offsetBytes, 0, true);
  memory.view.setUint32(region.offsetBytes + 4, PRINTF_BUFFER_BYTES, true);
  return region;
}

/** Frees the buffer, and gives its text. */
export function closePrintfBuffer(memory: WasmMemory, region: Region): PrintfOutput {
  const readString = (address: bigint): Uint8Array => {
    const start = Number(BigInt.asUintN(32, address));
    const limit = Math.min(start + PRINTF_BUFFER_BYTES, memory.view.byteLength);
    let end = start;
    while (end < limit && memory.view.getUint8(end) !== 0) end++;
    return end > start ? memory.bytes(start, end - start).slice() : new Uint8Array();
  };
  try {
    return formatPrintfBuffer(memory.bytes(region.offsetBytes, region.sizeBytes), readString);
  } finally {
    memory.release(region);
  }
}
