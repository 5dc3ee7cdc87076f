// The buffer into which kernels print: a u32 count of the bytes used, a u32 capacity, then records.

import { formatPrintfBuffer, type PrintfOutput } from "../../builtins/printf/format.ts";
import type { Allocation } from "../../runtime/device.ts";
import type { CpuMemory } from "./cpu-memory.ts";

export const PRINTF_BUFFER_BYTES = 2 ** 22;
const HEADER_BYTES = 8;
/** Longer than most strings. */
const FIRST_READ_BYTES = 256;

/** Undefined when there is no room. */
export function openPrintfBuffer(memory: CpuMemory): Allocation | undefined {
  const buffer = memory.allocate(HEADER_BYTES + PRINTF_BUFFER_BYTES);
  if (buffer) memory.write(buffer.address, new Uint8Array(Uint32Array.of(0, PRINTF_BUFFER_BYTES).buffer));
  return buffer;
}

/** Frees the buffer, and gives its text. */
export function closePrintfBuffer(memory: CpuMemory, buffer: Allocation): PrintfOutput {
  try {
    const [usedBytes] = new Uint32Array(memory.read(buffer.address, HEADER_BYTES).slice().buffer);
    const records = memory.read(buffer.address, HEADER_BYTES + Math.min(usedBytes, PRINTF_BUFFER_BYTES));
    return formatPrintfBuffer(records, (address) => readString(memory, address));
  } finally {
    buffer.free();
  }
}

function readString(memory: CpuMemory, address: bigint): Uint8Array {
  for (let sizeBytes = FIRST_READ_BYTES; ; sizeBytes *= 4) {
    const bytes = memory.read(address, sizeBytes);
    const end = bytes.indexOf(0);
    if (end >= 0) return bytes.slice(0, end);
    if (bytes.length < sizeBytes || sizeBytes >= PRINTF_BUFFER_BYTES) return bytes.slice();
  }
}
