// Every lane-wise operation, at every type of machine form, on all combinations of edge values.

import { describe, expect, test } from "vitest";
import { constant, normaliseConstant } from "../../src/ir/core/module.ts";
import { OPS } from "../../src/ir/core/ops.ts";
import { I32, typeOf, withLanes } from "../../src/ir/core/types.ts";
import { DEFINITIONS, edgeValues } from "./definitions.ts";
import { BACKENDS, compileFunctions, forEachOffset, GLOBAL, memory, readLanes, writeLanes } from "./harness.ts";

const INTEGERS = ["i32", "i64"];
const FLOATS = ["f32", "f64"];
const pairs = (from, to) => from.flatMap((a) => to.map((b) => [a, b]));
const choose = (condition, ifTrue, ifFalse) => (condition ? ifTrue : ifFalse);
const WIDENINGS = [...pairs(["i1", "i8", "i16"], INTEGERS), ["i32", "i64"]];
const CONVERSIONS = {
  sext: WIDENINGS,
  zext: WIDENINGS,
  trunc: [...pairs(INTEGERS, ["i8", "i16"]), ["i64", "i32"]],
  sitofp: pairs(INTEGERS, FLOATS),
  uitofp: pairs(INTEGERS, FLOATS),
  fptosi: pairs(FLOATS, INTEGERS),
  fptoui: pairs(FLOATS, INTEGERS),
  fconvert: [FLOATS, FLOATS.toReversed()],
};

/** The element types of an operation's operands and result. */
function signaturesOf(op, { form }) {
  if (form === "convert") return CONVERSIONS[op];
  const isFloat = form === "float" || op[0] === "f";
  const elements = isFloat ? FLOATS : ["and", "or", "xor"].includes(op) ? ["i1", ...INTEGERS] : INTEGERS;
  return elements.map((element) => [element, form === "compare" ? "i1" : element]);
}

/** A case has the elements of its `operands` and `result`, a way to `build` it, and the `value` of one lane. */
function plainCase(op, from, to, arity) {
  const [fromBits, toBits] = [typeOf(from).bits, typeOf(to).bits];
  return {
    name: `${op} ${from} -> ${to}`,
    operands: Array(arity).fill(from),
    result: to,
    build: (build, type, ...args) => build.emit(op, type, args, undefined),
    value: (...args) => DEFINITIONS[op](fromBits, toBits, ...args),
  };
}

function* plainCases(hasFma) {
  for (const [op, info] of Object.entries(OPS)) {
    if (info.form === "special" || op === "ptrtoint" || op === "inttoptr" || (op === "fma" && !hasFma)) continue;
    if (op === "bounded") continue;
    for (const [from, to] of signaturesOf(op, info)) yield plainCase(op, from, to, info.arity);
  }
}

/** Operands of the kinds for which a back end has another spelling. */
function* knownOperandCases() {
  const constants = { shl: [5n, 67n], lshr: [35n], ashr: [31n], rotl: [0n, 7n, 16n], mul: [-3n], umulhi: [-77n] };
  for (const division of ["sdiv", "udiv", "srem", "urem"]) constants[division] = [0n, -1n, 7n];
  for (const [op, element] of pairs(Object.keys(constants), INTEGERS)) {
    const base = plainCase(op, element, element, 2);
    for (const known of constants[op]) {
      yield {
        ...base,
        name: `${base.name} by ${known}`,
        operands: [element],
        build: (build, type, a) => base.build(build, type, a, constant(type, known)),
        value: (a) => base.value(a, known),
      };
    }
    if (!["shl", "lshr", "ashr", "rotl"].includes(op)) continue;
    yield {
      ...base,
      name: `${base.name} by a splat`,
      build: (build, type, a, b) => base.build(build, type, a, build.splat(build.extract(b, 0), type.lanes)),
      isSecondUniform: true,
    };
  }
}

function* patternCases(hasFma) {
  const custom = (name, operands, result, build, value) => ({
    name: `${name} ${operands}`,
    operands,
    result,
    build,
    value,
  });
  for (const t of ["i1", ...INTEGERS, ...FLOATS]) {
    const zero = (type) => constant(type, 0);
    yield custom(
      "select",
      ["i1", t, t],
      t,
      (b, _, c, x, y) => b.select(c, x, y),
      (c, x, y) => (c ? x : y),
    );
    yield custom(
      "select not",
      ["i1", t, t],
      t,
      (b, _, c, x, y) => b.select(b.not(c), x, y),
      (c, x, y) => (c ? y : x),
    );
    yield custom(
      "select or 0",
      ["i1", t],
      t,
      (b, type, c, x) => b.select(c, x, zero(type)),
      (c, x) => (c ? x : 0),
    );
    yield custom(
      "select 0 or",
      ["i1", t],
      t,
      (b, type, c, x) => b.select(c, zero(type), x),
      (c, x) => (c ? 0 : x),
    );
  }
  for (const t of ["i1", ...INTEGERS]) {
    yield custom(
      "and not",
      [t, t],
      t,
      (b, _, x, y) => b.op("and", x, b.not(y)),
      (x, y) => x & ~y,
    );
    yield custom(
      "not and",
      [t, t],
      t,
      (b, _, x, y) => b.op("and", b.not(x), y),
      (x, y) => ~x & y,
    );
  }
  for (const t of FLOATS) {
    yield custom(
      "min",
      [t, t],
      t,
      (b, _, x, y) => b.select(b.op("flt", x, y), x, y),
      (x, y) => choose(x < y, x, y),
    );
    yield custom(
      "max",
      [t, t],
      t,
      (b, _, x, y) => b.select(b.op("flt", x, y), y, x),
      (x, y) => choose(x < y, y, x),
    );
    yield custom(
      "at most",
      [t, t],
      t,
      (b, _, x, y) => b.select(b.op("fle", x, y), x, y),
      (x, y) => choose(x <= y, x, y),
    );
    const bitsOf = (b, x) => b.convert("bitcast", x, typeOf(`i${x.type.bits}`, x.type.lanes));
    const flip = (b, type, x) => b.convert("bitcast", b.op("xor", bitsOf(b, x), 1n << BigInt(type.bits - 1)), type);
    yield custom("bitcast", [t], t, flip, (x) => -x);
    for (const known of [-0, 0.1, 2 ** -149, -Infinity, NaN]) {
      yield custom(
        `constant ${known}`,
        [t],
        t,
        (_, type) => constant(type, known),
        () => known,
      );
    }
    if (!hasFma) continue;
    const fused = (...args) => normaliseConstant(typeOf(t), DEFINITIONS.fma(typeOf(t).bits, 0, ...args));
    const chain = (b, _, x, y) => b.op("fma", b.op("fneg", x), y, b.op("fma", x, y, x));
    yield custom("negated fma", [t, t], t, chain, (x, y) => fused(-x, y, fused(x, y, x)));
  }
  for (const extend of ["sext", "zext"]) {
    const widen = (bits, x) => DEFINITIONS[extend](bits, 64, x);
    const product = (b, type, x, y) => b.op("mul", b.convert(extend, x, type), b.convert(extend, y, type));
    yield custom(`${extend} mul`, ["i32", "i32"], "i64", product, (x, y) => widen(32, x) * widen(32, y));
    for (const [from, bits] of pairs(INTEGERS, [8, 16])) {
      const cut = (b, type, x) => b.convert(extend, b.convert("trunc", x, typeOf(`i${bits}`, type.lanes)), type);
      yield custom(`${extend} of trunc to ${bits}`, [from], "i32", cut, (x) => widen(bits, x));
    }
  }
  const both = (b, type, x) => b.op("add", b.convert("sext", x, type), b.convert("zext", x, type));
  yield custom("both extensions", ["i8"], "i32", both, (x) => x + (x & 255n));
}

const COLUMN_BYTES = 2 ** 19;
const region = memory.take(4 * COLUMN_BYTES);
const storedAs = (element) => (element === "i1" ? "i32" : element);

/** Every combination, padded to whole vectors. */
function rowsOf({ operands, isSecondUniform }, lanes) {
  const choices = operands.map((element) => edgeValues(typeOf(element)));
  const few = choices.map((values) =>
    values.filter((_, index) => choices.length < 3 || values.length < 3 || index % 3 !== 1),
  );
  const rows = few.reduce((partial, values) => partial.flatMap((row) => values.map((value) => [...row, value])), [[]]);
  while (rows.length % lanes !== 0) rows.push(rows[0]);
  return isSecondUniform ? rows.map(([a], index) => [a, rows[index - (index % lanes)][1]]) : rows;
}

function buildRoutine(build, base, each, lanes, rowCount) {
  forEachOffset(build, rowCount, lanes, (row) => {
    const cell = (column, type) =>
      build.op("add", build.op("add", base, column * COLUMN_BYTES), build.op("mul", row, type.bits / 8));
    const args = each.operands.map((element, index) => {
      const type = typeOf(storedAs(element), lanes);
      const loaded = build.load(type, cell(index + 1, type), GLOBAL);
      return element === "i1" ? build.op("ne", loaded, 0) : loaded;
    });
    const result = each.build(build, typeOf(each.result, lanes), ...args);
    const stored = each.result === "i1" ? build.convert("zext", result, withLanes(I32, lanes)) : result;
    build.store(cell(0, stored.type), stored, GLOBAL);
  });
}

describe.each(BACKENDS)("$name", (backend) => {
  // Scalar code is the same for all the variants of one back end.
  const isFirstOfItsKind = BACKENDS.find(({ kind }) => kind === backend.kind) === backend;
  test.each(isFirstOfItsKind ? [1, backend.lanes] : [backend.lanes])(
    "operations on %i lanes match their definitions",
    (lanes) => {
      const cases = [...plainCases(backend.hasFma), ...knownOperandCases(), ...patternCases(backend.hasFma)];
      const rows = cases.map((each) => rowsOf(each, lanes));
      const bodies = cases.map(
        (each, index) => (build, base) => buildRoutine(build, base, each, lanes, rows[index].length),
      );
      const run = compileFunctions(backend, bodies);
      const wrong = cases.flatMap((each, index) => {
        for (const [column, element] of each.operands.entries()) {
          const values = rows[index].map((row) => row[column]);
          writeLanes(storedAs(element), region.offsetBytes + (column + 1) * COLUMN_BYTES, values);
        }
        const failure = run(index, region.offsetBytes);
        if (failure) return [`${each.name}: ${failure}`];
        const results = readLanes(storedAs(each.result), region.offsetBytes, rows[index].length);
        const wanted = rows[index].map((row) => normaliseConstant(typeOf(each.result), each.value(...row)));
        const at = results.findIndex((result, row) => !Object.is(result, wanted[row]));
        return at < 0 ? [] : [`${each.name} of ${rows[index][at]} gave ${results[at]}, not ${wanted[at]}`];
      });
      expect(wrong).toEqual([]);
    },
  );
});
