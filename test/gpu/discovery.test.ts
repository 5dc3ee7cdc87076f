// The messages for a driver that cannot be used, with a stub for its library.

import fc from "fast-check";
import { expect, test } from "vitest";
import { findCudaDevice } from "../../src/devices/cuda/cuda-device.ts";
import { RangeSet } from "../../src/support/range-set.ts";

function driverWith(version: number, capabilityMajor: number) {
  const answers = { cuDriverGetVersion: version, cuDeviceGetAttribute: capabilityMajor };
  return {
    call(name, result, attribute) {
      if (name === "cuDeviceGetName") result.write("Card");
      else if (name in answers) result[0] = attribute === 76 ? 0 : answers[name];
    },
  };
}

test.each([
  [11080, 9, "the NVIDIA driver is too old: it has CUDA 11.8, and 12.1 is needed"],
  [12040, 6, "the Card is too old: compute capability 7.0 is needed"],
])("version %i with capability %i is refused", (version, capability, reason) => {
  expect(findCudaDevice({ driver: driverWith(version, capability) })).toBe(reason);
});

test("a set of ranges holds what was added and not yet taken", () => {
  const step = fc.tuple(fc.boolean(), fc.nat(20), fc.integer({ min: 1, max: 8 }));
  const property = fc.property(fc.array(step), (steps) => {
    const [set, model] = [new RangeSet(), new Set()];
    const spread = ([start, end]) => Array.from({ length: end - start }, (_, i) => start + i);
    for (const [adds, start, length] of steps) {
      const range = [start, start + length];
      if (adds) {
        set.add(range);
        for (const byte of spread(range)) model.add(byte);
      } else {
        expect(set.take(range).flatMap(spread)).toEqual(spread(range).filter((byte) => model.delete(byte)));
      }
    }
  });
  fc.assert(property, { seed: 1 });
});
