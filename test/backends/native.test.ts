// What only the machine-code back ends do: masked loads, masks in registers, spilling, and very large functions.

import { describe, expect, test } from "vitest";
import { constant } from "../../src/ir/core/module.ts";
import { I1, I32, I64, typeOf, VOID } from "../../src/ir/core/types.ts";
import { BACKENDS, defineFunction, forEachOffset, GLOBAL, memory, readLanes, writeLanes } from "./harness.ts";

const OUT = 512;
const base = memory.take(2 ** 19).offsetBytes;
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

  test("a frame is larger than any offset that an AArch64 load can hold", () => {
    const words = typeOf("i32", backend.lanes);
    const stepBytes = 4 * backend.lanes;
    const values = upTo(20_000).map(BigInt);
    const offsets = upTo(values.length / backend.lanes).map((index) => index * stepBytes);
    writeLanes("i32", base, values);
    const identity = defineFunction("identity", [I32], I32, (_, value) => value);
    run((build, address) => {
      const loaded = offsets.map((offset) => build.load(words, build.op("add", address, offset), GLOBAL));
      const same = build.call(identity, [address]);
      for (const offset of offsets) build.store(build.op("add", same, offset), loaded.pop(), GLOBAL);
    });
    const reversed = offsets.toReversed().flatMap((offset) => values.slice(offset / 4, (offset + stepBytes) / 4));
    expect(readLanes("i32", base, values.length)).toEqual(reversed);
  });

  test.runIf(backend.kind === "neon")("conditional branches cross more than a mebibyte, both ways", () => {
    const terms = upTo(55_000).map((index) => BigInt.asIntN(64, BigInt(index + 1) * 0x9e3779b97f4a7c15n));
    writeLanes("i64", base, [0n]);
    run((build, address) =>
      forEachOffset(build, 3, 1, (turn) =>
        build.when(build.op("ne", turn, 1), () => {
          const sum = terms.reduce((value, term) => build.op("add", value, term), build.load(I64, address, GLOBAL));
          build.store(address, sum, GLOBAL);
        }),
      ),
    );
    expect(readLanes("i64", base, 1)).toEqual([BigInt.asIntN(64, 2n * terms.reduce((a, b) => a + b))]);
  });
});
