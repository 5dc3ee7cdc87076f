// Masked and indexed accesses in the flat address model, beside pages that may not be touched.

import { describe, expect, test } from "vitest";
import { constant } from "../../src/ir/core/module.ts";
import { I1, I32, I64, typeOf, VOID } from "../../src/ir/core/types.ts";
import { BACKENDS, defineFunction, GLOBAL, mapFencedPages } from "./harness.ts";

describe.each(BACKENDS.filter(({ kind }) => kind !== "wasm"))("$name", ({ lanes, load }) => {
  const { bytes, address } = mapFencedPages();
  const [INDICES, OUT] = [1024, 2048];
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const everyLane = Array.from({ length: lanes }, (_, lane) => lane);
  const isActive = (lane) => lane % 3 !== 1;
  const maskOf = (build) => build.vector(everyLane.map((lane) => constant(I1, Number(isActive(lane)))));
  const at = (offset) => constant(I64, address + offset);
  const run = (body) => {
    const entry = defineFunction("entry", [I64, I64, I64, I32], VOID, (build) => void body(build));
    expect(load([entry], entry)(address, 0, 0, 1)).toBeUndefined();
  };

  const cases = ["i8", "i16", "i32", "i64"].flatMap((element) =>
    ["i32", "i64"].flatMap((indexElement) => [1, 2, 4, 8].map((scaleBytes) => ({ element, indexElement, scaleBytes }))),
  );
  test.each(cases)(
    "a gather of $element by $indexElement times $scaleBytes",
    ({ element, indexElement, scaleBytes }) => {
      const size = typeOf(element).bits / 8;
      const span = (lanes - 1) * scaleBytes + size;
      for (const first of [-(2 ** 31), -3, 2 ** 31 - lanes]) {
        for (const start of [0, 3, bytes.length - span - 1, bytes.length - span]) {
          bytes.set(bytes.map((_, index) => 7 * index + 1));
          for (const lane of everyLane) {
            const index = isActive(lane) ? first + lane : 2 ** 30;
            if (indexElement === "i32") view.setInt32(INDICES + 4 * lane, index, true);
            else view.setBigInt64(INDICES + 8 * lane, BigInt(index), true);
          }
          run((build) => {
            const indices = build.load(typeOf(indexElement, lanes), at(INDICES), GLOBAL);
            const operands = [at(start - first * scaleBytes), indices, maskOf(build)];
            build.store(
              at(OUT),
              build.emit("gather", typeOf(element, lanes), operands, { ...GLOBAL, scaleBytes }),
              GLOBAL,
            );
          });
          const read = (offset, stride) =>
            everyLane.filter(isActive).map((lane) => [...bytes.subarray(offset + lane * stride).subarray(0, size)]);
          expect(read(OUT, size)).toEqual(read(start, scaleBytes));
        }
      }
    },
  );

  test.each(["i8", "i16", "i32", "i64"])("a masked load and store of %s stop at the last active lane", (element) => {
    const type = typeOf(element, lanes);
    const size = type.bits / 8;
    const start = bytes.length - 3 * size;
    const expected = Array.from({ length: 3 * size }, (_, index) => index + 1);
    bytes.fill(0xff).set(expected, start);
    run((build) => {
      const mask = build.vector(everyLane.map((lane) => constant(I1, Number(lane < 3))));
      build.store(at(OUT), build.emit("maskedLoad", type, [at(start), mask], GLOBAL), GLOBAL);
      build.emit("maskedStore", VOID, [at(start), constant(type, 0), mask], GLOBAL);
    });
    expect([...bytes.subarray(OUT, OUT + lanes * size)]).toEqual([...expected, ...Array((lanes - 3) * size).fill(0)]);
    expect([...bytes.subarray(start - 1)]).toEqual([0xff, ...Array(3 * size).fill(0)]);
  });
});
