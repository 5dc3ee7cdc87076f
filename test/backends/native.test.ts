// What only the machine-code back ends do: masked loads, masks in registers, and spilling by estimated block frequency.

import { describe, expect, test } from "vitest";
import { constant } from "../../src/ir/core/module.ts";
import { I1, I32, I64, typeOf, VOID } from "../../src/ir/core/types.ts";
import { BACKENDS, defineFunction, GLOBAL, memory, readLanes, writeLanes } from "./harness.ts";

const OUT = 512;
const base = memory.take(4096).offsetBytes;
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

describe.each(BACKENDS.filter(({ kind }) => kind !== "wasm"))("$name", (backend) => {
  /** Skips the verifier, which allows masked loads only in the flat address model. */
  function run(body) {
    const entry = defineFunction("entry", [I32, I32, I64, I32], VOID, (build, address) => void body(build, address));
    expect(backend.load([entry], entry)(base, 0, 0, 1)).toBeUndefined();
  }

  test.each([
    ["i32", 4, 2],
    ["i32", 4, 3],
    ...["i8", "i16", "i32", "i64"].map((element) => [element, backend.lanes, backend.lanes - 3]),
  ])("a masked load of %s x %i reads only its %i active lanes", (element, lanes, active) => {
    writeLanes(element, base, Array(lanes).fill(7));
    run((build, address) => {
      const mask = build.vector(upTo(lanes).map((lane) => constant(I1, Number(lane < active))));
      const loaded = build.emit("maskedLoad", typeOf(element, lanes), [address, mask], GLOBAL);
      build.store(build.op("add", address, OUT), loaded, GLOBAL);
    });
    expect(readLanes(element, base + OUT, lanes)).toEqual(upTo(lanes).map((lane) => (lane < active ? 7n : 0n)));
  });

  test.each(["eq", "ne"])("%s compares masks", (op) => {
    const { lanes } = backend;
    const words = typeOf("i32", lanes);
    writeLanes("i32", base, upTo(lanes));
    run((build, address) => {
      const loaded = build.load(words, address, GLOBAL);
      const [a, b] = [1, 2].map((bit) => build.op("ne", build.op("and", loaded, bit), 0));
      build.store(build.op("add", address, OUT), build.convert("zext", build.op(op, a, b), words), GLOBAL);
    });
    const expected = upTo(lanes).map((lane) => BigInt((lane % 4 === 0 || lane % 4 === 3) === (op === "eq")));
    expect(readLanes("i32", base + OUT, lanes)).toEqual(expected);
  });

  test("values are spilled after more early returns than a double can be halved", () => {
    const values = upTo(24).map((index) => BigInt(index + 1));
    writeLanes("i32", base, values);
    run((build, address) => {
      const first = build.load(I32, address, GLOBAL);
      for (const index of upTo(1100)) {
        const [leave, next] = [build.newBlock(), build.newBlock()];
        build.branch(build.op("eq", first, -index), leave, next);
        build.block = leave;
        build.return();
        build.block = next;
      }
      const at = (offset) => build.op("add", address, offset);
      const loaded = values.map((_, index) => build.load(I32, at(4 * index), GLOBAL));
      for (const [index, value] of loaded.entries()) build.store(at(OUT + 4 * index), value, GLOBAL);
    });
    expect(readLanes("i32", base + OUT, values.length)).toEqual(values);
  });
});
