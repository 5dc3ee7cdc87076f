import fc from "fast-check";
import { expect, test } from "vitest";
import { overlap } from "../../src/runtime/memory/box.ts";

const storage = {};
const small = (min) => fc.integer({ min, max: 4 });
const boxes = fc
  .tuple(fc.nat(30), small(1), small(1), small(1), small(0), small(0), small(0))
  .map(([offsetBytes, width, rows, slices, rowGap, sliceGap, windowOffset]) => ({
    memory: { storage, offsetBytes: windowOffset },
    offsetBytes,
    rowPitch: width + rowGap,
    slicePitch: (width + rowGap) * rows + sliceGap,
    region: [width, rows, slices],
  }));

function addresses({ memory, offsetBytes, rowPitch, slicePitch, region }) {
  const all = [];
  for (let z = 0; z < region[2]; z++) {
    for (let y = 0; y < region[1]; y++) {
      for (let x = 0; x < region[0]; x++)
        all.push(memory.offsetBytes + offsetBytes + x + y * rowPitch + z * slicePitch);
    }
  }
  return all;
}

test("boxes overlap exactly when they share a byte", () => {
  fc.assert(
    fc.property(boxes, boxes, (a, b) => {
      const inA = new Set(addresses(a));
      expect(overlap(a, b)).toBe(addresses(b).some((address) => inA.has(address)));
    }),
    { numRuns: 1000 },
  );
});
