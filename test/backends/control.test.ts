// Branches, loops, switches, calls, traps and very large functions.

import { expect, test } from "vitest";
import { constant } from "../../src/ir/core/module.ts";
import { F64, I1, I32, I64 } from "../../src/ir/core/types.ts";
import {
  compileFunctions,
  defineFunction,
  forEachOffset,
  GLOBAL,
  memory,
  PLAIN_WASM,
  readLanes,
  writeLanes,
} from "./harness.ts";
import { testScenarios } from "./scenarios.ts";

function switchOn(type, name, cases) {
  return {
    name: `a ${name} switch on ${type.name}`,
    build(build, base) {
      const join = build.newBlock([I32]);
      const edges = [...cases, undefined].map((_, index) => ({ to: join, args: [constant(I32, index)] }));
      build.switch(build.load(type, base, GLOBAL), cases, edges);
      build.block = join;
      build.store(base, join.params[0], GLOBAL);
    },
    check(base, run) {
      for (const near of cases.flatMap((value) => [value - 1n, value, value + 1n, value + 2n ** 32n])) {
        const subject = BigInt.asIntN(type.bits, near);
        writeLanes(type.element, base, [subject]);
        run();
        expect(readLanes("i32", base, 1)).toEqual([
          BigInt(cases.includes(subject) ? cases.indexOf(subject) : cases.length),
        ]);
      }
    },
  };
}

const swap = {
  name: "a loop's parameters are assigned all at once",
  build(build, base) {
    const [loop, after] = [build.newBlock([I32, I32, I32]), build.newBlock()];
    build.jump(loop, [constant(I32, 1), constant(I32, 2), build.load(I32, base, GLOBAL)]);
    build.block = loop;
    const [a, b, left] = loop.params;
    build.branch(build.op("ne", left, 0), { to: loop, args: [b, a, build.op("sub", left, 1)] }, after);
    build.block = after;
    build.store(base, build.op("add", build.op("mul", a, 10), b), GLOBAL);
  },
  check(base, run) {
    for (const [turns, expected] of [
      [0, 12n],
      [3, 21n],
      [4, 12n],
    ]) {
      writeLanes("i32", base, [turns]);
      run();
      expect(readLanes("i32", base, 1)).toEqual([expected]);
    }
  },
};

const nestedLoops = {
  name: "a value from outside two loops survives what they compute",
  build(build, base) {
    const outside = build.load(I32, base, GLOBAL);
    const total = build.op("add", base, 4);
    forEachOffset(build, 3, 1, (row) => {
      forEachOffset(build, 4, 1, (column) => {
        const term = build.op("add", build.op("mul", outside, row), column);
        build.store(total, build.op("add", build.load(I32, total, GLOBAL), term), GLOBAL);
      });
    });
  },
  check(base, run) {
    writeLanes("i32", base, [100]);
    run();
    expect(readLanes("i32", base + 4, 1)).toEqual([1218n]);
  },
};

const difference = defineFunction('a name */ \\ " that needs care', [F64, I64, I1], F64, (build, a, b, isWanted) =>
  build.select(isWanted, build.op("fsub", a, build.convert("sitofp", b, F64)), a),
);

const call = {
  name: "a call passes and returns scalars, and the caller's values survive it",
  helpers: [difference],
  build(build, base) {
    const before = build.load(F64, base, GLOBAL);
    const result = build.call(difference, [build.op("fadd", before, 1), constant(I64, 2n ** 40n), constant(I1, 1)]);
    build.store(base, build.op("fadd", result, before), GLOBAL);
  },
  check(base, run) {
    writeLanes("f64", base, [0.25]);
    run();
    expect(readLanes("f64", base, 1)).toEqual([1.5 - 2 ** 40]);
  },
};

const trap = {
  name: "a trap fails the run, and the next run works",
  build(build, base) {
    const [trapping, after] = [build.newBlock(), build.newBlock()];
    build.branch(build.op("eq", build.load(I32, base, GLOBAL), 0), trapping, after);
    build.block = after;
  },
  check(base, run, attempt) {
    expect(attempt()).toMatch(/trap/);
    writeLanes("i32", base, [1]);
    run();
  },
};

testScenarios(function* () {
  for (const type of [I32, I64]) {
    const highest = 2n ** BigInt(type.bits - 1) - 1n;
    yield switchOn(type, "dense", [3n, -2n, 0n, 1n, 4n, 6n]);
    yield switchOn(type, "sparse", [highest, -highest - 1n, 1000n, -5n, 10n, 11n, 12n, 14n, 15n, 99999n]);
  }
  yield* [swap, nestedLoops, call, trap];
});

test("WebAssembly takes a function with more values than it allows locals, and deep nesting", () => {
  const [depth, steps] = [1000, 55];
  const body = (build, base) => {
    let value = build.load(I32, base, GLOBAL);
    const done = build.newBlock([I32]);
    for (let level = 0; level < depth; level++) {
      for (let step = 0; step < steps; step++) value = build.op("add", value, 1);
      const deeper = build.newBlock();
      build.branch(build.op("ne", value, 0), deeper, { to: done, args: [value] });
      build.block = deeper;
    }
    build.jump(done, [value]);
    build.block = done;
    build.store(base, done.params[0], GLOBAL);
  };
  const { offsetBytes } = memory.take(4);
  writeLanes("i32", offsetBytes, [5]);
  expect(compileFunctions(PLAIN_WASM, [body])(0, offsetBytes)).toBeUndefined();
  expect(readLanes("i32", offsetBytes, 1)).toEqual([BigInt(5 + depth * steps)]);
});
