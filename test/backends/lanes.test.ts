// The operations that move values between lanes.

import { expect } from "vitest";
import { constant, normaliseConstant, undef } from "../../src/ir/core/module.ts";
import { I1, I32, typeOf, withLanes } from "../../src/ir/core/types.ts";
import { GLOBAL, readLanes, writeLanes } from "./harness.ts";
import { testScenarios } from "./scenarios.ts";

const [A, B, OUT] = [0, 256, 512];

function* movesOf(element, lanes) {
  const type = typeOf(element, lanes);
  const stored = element === "i1" ? "i32" : element;
  const indices = Array.from({ length: lanes }, (_, lane) => lane);
  const inputs = [0, 1].map((side) =>
    indices.map((lane) =>
      normaliseConstant(type, element === "i1" ? (0x6d25 >> (lane + side)) & 1 : 100 * side - lane - 1),
    ),
  );
  const [a, b] = inputs;
  const scenario = (name, make, expected) => ({
    name: `${name} ${type.name}`,
    build(build, base) {
      const load = (offset, count = lanes) => {
        const loaded = build.load(typeOf(stored, count), build.op("add", base, offset), GLOBAL);
        return element === "i1" ? build.op("ne", loaded, 0) : loaded;
      };
      const result = make(build, load);
      build.store(build.op("add", base, OUT), build.convert("zext", result, typeOf(stored, result.type.lanes)), GLOBAL);
    },
    check(base, run) {
      writeLanes(stored, base + A, a);
      writeLanes(stored, base + B, b);
      run();
      expect(readLanes(stored, base + OUT, expected.length)).toEqual(expected);
    },
  });
  const all = (value) => indices.map(() => value);
  yield scenario("splat of a load", (build, load) => build.splat(load(A, 1), lanes), all(a[0]));
  yield scenario("extract of a splat", (build, load) => build.extract(build.splat(load(A, 1), lanes), 1), [a[0]]);
  yield scenario("splat of a lane", (build, load) => build.splat(build.extract(load(A), 2), lanes), all(a[2]));
  yield scenario("undef", () => undef(type), all(normaliseConstant(type, 0)));
  yield scenario("constants", (build) => build.vector(a.map((value) => constant(typeOf(element), value))), a);
  const reverse = (build, vector) => build.vector(indices.map((lane) => build.extract(vector, lanes - 1 - lane)));
  yield scenario("extract and rebuild", (build, load) => reverse(build, load(A)), a.toReversed());
  for (const lane of [1, lanes - 1]) {
    yield scenario(
      `insert at ${lane}`,
      (build, load) => build.emit("insert", type, [load(B), load(A, 1)], lane),
      b.with(lane, a[0]),
    );
  }
  const patterns = {
    even: (at) => 2 * at,
    zip: (at) => (at >> 1) + (at % 2) * lanes,
    mixed: (at) => (5 * at + 3) % (2 * lanes),
  };
  for (const [name, pick] of Object.entries(patterns)) {
    const picks = indices.map(pick);
    const shuffle = (build, load) => build.emit("shuffle", type, [load(A), load(B)], picks);
    yield scenario(
      `${name} shuffle`,
      shuffle,
      picks.map((at) => inputs.flat()[at]),
    );
  }
  const isNonZero = (build, load) =>
    build.op(type.isFloat ? "fne" : "ne", build.convert("zext", load(A, 1), typeOf(stored)), 0);
  yield scenario("select on a scalar", (build, load) => build.select(isNonZero(build, load), load(B), load(A)), b);
}

function votes(lanes) {
  return {
    name: "anyLane, allLanes and laneBits",
    build(build, base) {
      const mask = build.op("ne", build.load(withLanes(I32, lanes), base, GLOBAL), 0);
      const results = [
        ["anyLane", I1],
        ["allLanes", I1],
        ["laneBits", I32],
      ].map(([op, type]) => build.emit(op, type, [mask]));
      for (const [index, result] of results.entries()) {
        build.store(build.op("add", base, OUT + 4 * index), build.convert("zext", result, I32), GLOBAL);
      }
    },
    check(base, run) {
      const full = 2 ** lanes - 1;
      for (const bits of [0, 1, 6, 2 ** (lanes - 1), full - 1, full >> 1, full]) {
        writeLanes(
          "i32",
          base,
          Array.from({ length: lanes }, (_, lane) => (bits >> lane) & 1),
        );
        run();
        expect(readLanes("i32", base + OUT, 3)).toEqual([bits !== 0, bits === full, bits].map(BigInt));
      }
    },
  };
}

/** Loads runs of four words, joins them in reverse order, and stores the halves of the result swapped. */
function shortVectors(lanes) {
  const upTo = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);
  return {
    name: "short vectors are joined and split",
    build(build, base) {
      const shuffle = (a, b, picks) => build.emit("shuffle", withLanes(I32, picks.length), [a, b], picks);
      const load = (count, at) =>
        count === 4
          ? build.load(withLanes(I32, 4), build.op("add", base, 4 * at), GLOBAL)
          : shuffle(load(count / 2, at + count / 2), load(count / 2, at), upTo(count));
      const whole = load(lanes, 0);
      for (const run of upTo(lanes / 4)) {
        build.store(
          build.op("add", base, OUT + 16 * (lanes / 4 - 1 - run)),
          shuffle(whole, whole, upTo(4, 4 * run)),
          GLOBAL,
        );
      }
    },
    check(base, run) {
      writeLanes("i32", base, upTo(lanes, 1));
      run();
      expect(readLanes("i32", base + OUT, lanes)).toEqual(upTo(lanes, 1).map(BigInt));
    },
  };
}

testScenarios((lanes) => [
  shortVectors(lanes),
  votes(lanes),
  ...["i1", "i32", "i64", "f32", "f64"].flatMap((element) => [...movesOf(element, lanes)]),
]);
