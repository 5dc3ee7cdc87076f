// Gathers, scatters, masked stores, addresses and atomics.

import { expect } from "vitest";
import { constant, normaliseConstant } from "../../src/ir/core/module.ts";
import { I1, I32, typeOf, VOID, withLanes } from "../../src/ir/core/types.ts";
import { DEFINITIONS } from "./definitions.ts";
import { GLOBAL, memory, readLanes, writeLanes } from "./harness.ts";
import { testScenarios } from "./scenarios.ts";

const [DATA, ADDRESSES, MASK, OUT] = [0, 256, 512, 1024];
const ELEMENTS = ["i8", "i16", "i32", "i64", "f32", "f64"];
const at = (build, base, offset) => build.op("add", base, offset);

function* transfersOf(element, lanes) {
  const type = typeOf(element, lanes);
  const laneBytes = type.bits / 8;
  const indices = Array.from({ length: lanes }, (_, lane) => lane);
  const data = indices.map((lane) => normaliseConstant(type, 9 * lane - 20));
  const untouched = normaliseConstant(type, 77);
  const full = 2 ** lanes - 1;
  const words = (build, base, offset) => build.load(withLanes(I32, lanes), at(build, base, offset), GLOBAL);
  const maskOf = (build, base) => build.op("ne", words(build, base, MASK), 0);

  const all = constant(withLanes(I1, lanes), 1);
  const picks = indices.map((lane) => (3 * lane + 1) % lanes);
  for (const extension of type.bits < 32 ? ["sext", "zext", undefined] : [undefined]) {
    yield {
      name: `gather ${type.name} ${extension ?? ""}`,
      build(build, base) {
        const addresses = build.op("add", words(build, base, ADDRESSES), 8);
        const gathered = build.emit("gather", type, [constant(I32, 0), addresses, all], { ...GLOBAL, scaleBytes: 1 });
        build.store(
          at(build, base, OUT),
          extension ? build.convert(extension, gathered, withLanes(I32, lanes)) : gathered,
          GLOBAL,
        );
      },
      check(base, run) {
        writeLanes(element, base + DATA, data);
        writeLanes(
          "i32",
          base + ADDRESSES,
          picks.map((pick) => base + DATA + pick * laneBytes - 8),
        );
        run();
        const expected = picks.map((pick) =>
          extension ? DEFINITIONS[extension](type.bits, 32, data[pick]) : data[pick],
        );
        expect(readLanes(extension ? "i32" : element, base + OUT, lanes)).toEqual(expected);
      },
    };
  }

  /** Lane `n` goes to element `targets[n]`, between two that must not change. */
  const checkStores = (targets, masks) => (base, run) => {
    writeLanes(element, base + DATA, data);
    for (const bits of masks) {
      const active = indices.map((lane) => (bits >> lane) & 1);
      const expected = Array(lanes + 2).fill(untouched);
      writeLanes(element, base + OUT - laneBytes, expected);
      writeLanes("i32", base + MASK, active);
      writeLanes(
        "i32",
        base + ADDRESSES,
        targets.map((target, lane) => (active[lane] ? base + OUT + target * laneBytes : -1)),
      );
      run();
      for (const lane of indices) if (active[lane]) expected[1 + targets[lane]] = data[lane];
      expect(readLanes(element, base + OUT - laneBytes, lanes + 2)).toEqual(expected);
    }
  };
  const masks = [0, 1, 6, 2 ** (lanes - 1), full - 1, full];
  for (const space of ["global", "local"]) {
    yield {
      name: `maskedStore ${type.name} to ${space} memory`,
      build(build, base) {
        const operands = [at(build, base, OUT), build.load(type, base, GLOBAL), maskOf(build, base)];
        build.emit("maskedStore", VOID, operands, { space, alignBytes: 1 });
      },
      check: checkStores(indices, masks),
    };
  }
  const colliding = indices.map((lane) => (lanes - 1 - lane) >> 1);
  for (const isMasked of [true, false]) {
    yield {
      name: `scatter ${type.name} stores ${isMasked ? "the active" : "all"} lanes, lowest first`,
      build(build, base) {
        const mask = isMasked ? maskOf(build, base) : all;
        const operands = [constant(I32, 0), words(build, base, ADDRESSES), build.load(type, base, GLOBAL), mask];
        build.emit("scatter", VOID, operands, { ...GLOBAL, scaleBytes: 1 });
      },
      check: checkStores(colliding, isMasked ? masks : [full]),
    };
  }
}

function* addressing(lanes) {
  const type = withLanes(I32, lanes);
  for (const offset of [-8, 1, 65000, 2 ** 16, 2 ** 30, 2 ** 31 - 1]) {
    yield {
      name: `an address wraps when ${offset} is added`,
      build: (build, base) => {
        const address = at(build, build.load(I32, base, GLOBAL), offset);
        build.store(at(build, address, 128), build.load(type, address, GLOBAL), GLOBAL);
      },
      check(base, run) {
        // High addresses are negative as `i32`, and nothing here is aligned.
        for (const source of [base + OUT + 1, 2 ** 31 + 3, 2 ** 32 - 2 ** 17 + 5]) {
          const bytes = Array.from({ length: 4 * lanes }, (_, index) => (index + offset) & 255);
          memory.bytes(source, bytes.length).set(bytes);
          writeLanes("i32", base, [source - offset]);
          run();
          expect([...memory.bytes(source + 128, bytes.length)]).toEqual(bytes);
        }
      },
    };
  }
  yield {
    name: "a store past the end of memory fails",
    build: (build, base) => build.store(build.load(I32, base, GLOBAL), constant(type, 1), GLOBAL),
    check(base, _run, attempt) {
      writeLanes("i32", base, [-4]);
      expect(attempt()).toMatch(/outside every buffer/);
    },
  };
}

const UPDATES = {
  load: [0, (_, old) => old],
  store: [1, (_, _old, value) => value],
  exchange: [1, (_, _old, value) => value],
  compareExchange: [2, (_, old, expected, desired) => (old === expected ? desired : old)],
};
for (const op of ["add", "sub", "and", "or", "xor", "smin", "smax", "umin", "umax"]) {
  UPDATES[op] = [1, (bits, old, value) => DEFINITIONS[op](bits, bits, old, value)];
}

function* atomicsOf(element, space) {
  const type = typeOf(element);
  const cell = (index) => (index * type.bits) / 8;
  for (const [operation, [arity, update]] of Object.entries(UPDATES)) {
    yield {
      name: `atomic ${operation} on ${space} ${element}`,
      build(build, base) {
        const operands = [2, 3].slice(0, arity).map((index) => build.load(type, at(build, base, cell(index)), GLOBAL));
        const ordering = { order: space === "global" ? "seqCst" : "relaxed", scope: "device" };
        const attr = { ...ordering, operation, space };
        const old = build.emit(
          "atomic",
          operation === "store" ? VOID : type,
          [at(build, base, cell(1)), ...operands],
          attr,
        );
        build.emit("fence", VOID, [], ordering);
        if (operation !== "store") build.store(base, old, GLOBAL);
      },
      check(base, run) {
        for (const [old, ...operands] of [
          [5n, 5n, 9n],
          [5n, -6n, 9n],
          [-6n, 5n, 9n],
          [3n, 12n, 9n],
        ]) {
          writeLanes(element, base, [0n, old, ...operands]);
          run();
          expect(readLanes(element, base, 2)).toEqual([
            operation === "store" ? 0n : old,
            update(type.bits, old, ...operands),
          ]);
        }
      },
    };
  }
}

testScenarios(function* (lanes) {
  for (const element of ELEMENTS) yield* transfersOf(element, lanes);
  yield* addressing(lanes);
  for (const element of ["i32", "i64"]) for (const space of ["global", "local"]) yield* atomicsOf(element, space);
});
