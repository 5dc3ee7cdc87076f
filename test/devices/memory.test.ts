// The CPU device's allocator, and what it asks of a mapper.

import fc from "fast-check";
import { expect, test } from "vitest";
import { Heap } from "../../src/devices/shared/heap.ts";
import { capacityBytes, reserveMemory, WasmMemory } from "../../src/devices/wasm/wasm-memory.ts";
import { MAX_ALIGN_BYTES, NULL_PAGE_BYTES, SLACK_BYTES } from "../../src/ir/core/launch-block.ts";

const PAGE = 65536;

function watchedMemory() {
  const writable = new Uint8Array(65536);
  const discarded = new Uint8Array(65536);
  const pages = (offsetBytes, sizeBytes) => [offsetBytes / PAGE, (offsetBytes + sizeBytes) / PAGE];
  const mapper = {
    memory: reserveMemory(true),
    hostAddress: 7n << 32n,
    setWritable: (offsetBytes, sizeBytes, on) => writable.fill(Number(on), ...pages(offsetBytes, sizeBytes)),
    discard: (offsetBytes, sizeBytes) => discarded.fill(1, ...pages(offsetBytes, sizeBytes)),
  };
  return { memory: new WasmMemory(true, mapper), writable, discarded };
}

const pagesOf = (flags, { offsetBytes, sizeBytes }) =>
  flags.subarray(Math.floor(offsetBytes / PAGE), Math.ceil((offsetBytes + sizeBytes) / PAGE));

test("the heap fails only when no gap is large enough, and never hands out a unit twice", () => {
  const steps = fc.array(fc.record({ size: fc.integer({ min: 1, max: 60 }), frees: fc.option(fc.nat()) }), {
    size: "large",
  });
  fc.assert(
    fc.property(steps, (list) => {
      const heap = new Heap({ start: 0, end: 400 });
      const used = Array(400).fill(".");
      const live = [];
      for (const { size, frees } of list) {
        if (frees !== null && frees % 2 === 0 && live.length > 0) {
          const [[start, length]] = live.splice((frees / 2) % live.length, 1);
          heap.free(start, length);
          used.fill(".", start, start + length);
        }
        const start = heap.allocate(size);
        if (start === undefined) expect(used.join("")).not.toContain(".".repeat(size));
        else expect(used.splice(start, size, ..."#".repeat(size)).join("")).toBe(".".repeat(size));
        if (start !== undefined) live.push([start, size]);
      }
      for (const [start, size] of live) heap.free(start, size);
      expect([...heap.freeRanges()]).toEqual([{ start: 0, end: 400 }]);
    }),
    { numRuns: 20 },
  );
});

test("allocations are aligned, writable and apart, whatever is freed around them", () => {
  const { memory, writable, discarded } = watchedMemory();
  const sizes = fc.oneof(fc.nat(1000), fc.nat(2 ** 20), fc.nat(2 ** 28));
  fc.assert(
    fc.property(fc.array(fc.tuple(sizes, fc.boolean()), { maxLength: 12, size: "max" }), (requests) => {
      const all = requests.map(([sizeBytes]) => memory.allocate(sizeBytes));
      discarded.fill(0);
      for (const [index, [, isFreed]] of requests.entries()) if (isFreed) all[index].free();
      const live = all
        .filter((_, index) => !requests[index][1])
        .sort((a, b) => a.range.offsetBytes - b.range.offsetBytes);
      let end = NULL_PAGE_BYTES - SLACK_BYTES;
      for (const { range, address } of live) {
        expect(address).toBe((7n << 32n) + BigInt(range.offsetBytes));
        expect(range.offsetBytes % MAX_ALIGN_BYTES).toBe(0);
        expect(range.offsetBytes).toBeGreaterThanOrEqual(end + SLACK_BYTES);
        expect([pagesOf(writable, range).includes(0), pagesOf(discarded, range).includes(1)]).toEqual([false, false]);
        end = range.offsetBytes + range.sizeBytes;
      }
      for (const allocation of live) allocation.free();
    }),
  );
  expect([writable[0], writable.at(-1)]).toEqual([0, 0]);
});

test("freed memory is used again, until so much is free that it goes back to the system", () => {
  const { memory, writable, discarded } = watchedMemory();
  const first = memory.allocate(2 ** 24);
  first.free();
  first.free();
  expect(discarded.includes(1)).toBe(false);
  const [again, other] = [memory.allocate(2 ** 24), memory.allocate(2 ** 24)];
  expect(again.address).toBe(first.address);
  expect(other.address).not.toBe(first.address);

  const huge = memory.allocate(2 ** 30);
  huge.free();
  const inside = { offsetBytes: huge.range.offsetBytes + PAGE, sizeBytes: 2 ** 30 - 2 * PAGE };
  expect([pagesOf(writable, inside).includes(1), pagesOf(discarded, inside).includes(0)]).toEqual([false, false]);
});

test("a request that does not fit gives nothing", () => {
  const memory = new WasmMemory(true);
  expect(memory.allocate(2 ** 40)).toBeUndefined();
  expect(memory.allocate(capacityBytes(true) - 2 ** 20)).toBeDefined();
  expect(memory.allocate(2 ** 20)).toBeUndefined();
});
