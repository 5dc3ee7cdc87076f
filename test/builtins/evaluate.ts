// Runs OpenCL C expressions over lists of values. Integers are `bigint` here, and floats `number`.

import { bitsOf, integerRange, isFloat, typeName } from "../../src/builtins/types.ts";
import { runKernel } from "../support/run-kernel.ts";
import { decode, encode } from "../support/scalars.ts";

const FORMATS = {
  half: { precision: 11, lowestPower: -24, largest: 65504 },
  float: { precision: 24, lowestPower: -149, largest: (2 - 2 ** -23) * 2 ** 127 },
  double: { precision: 53, lowestPower: -1074, largest: Number.MAX_VALUE },
};

/** numerator / 2^shift, for a numerator that is not negative, rounded as the magnitude of a signed value. */
function shiftRounding(numerator, shift, mode, isNegative) {
  if (shift <= 0n) return numerator << -shift;
  const kept = numerator >> shift;
  const rest = numerator - (kept << shift);
  const half = 1n << (shift - 1n);
  const up = { rte: rest > half || (rest === half && kept % 2n === 1n), rtz: false, rtp: !isNegative, rtn: isNegative };
  return rest > 0n && up[mode] ? kept + 1n : kept;
}

/** The magnitude in units of the smallest double. */
function inSmallestUnits(value) {
  if (typeof value === "bigint") return (value < 0n ? -value : value) << 1074n;
  const [bits] = new BigUint64Array(Float64Array.of(Math.abs(value)).buffer);
  const exponent = bits >> 52n;
  return exponent === 0n ? bits : (BigInt.asUintN(52, bits) | (1n << 52n)) << (exponent - 1n);
}

export function roundToFloat(value, scalar, mode = "rte") {
  if (typeof value === "number" && (value === 0 || !Number.isFinite(value))) return value;
  const { precision, lowestPower, largest } = FORMATS[scalar];
  const units = inSmallestUnits(value);
  const shift = Math.max(units.toString(2).length - precision, lowestPower + 1074);
  const magnitude = Number(shiftRounding(units, BigInt(shift), mode, value < 0)) * 2 ** (shift - 1074);
  const overflows = mode === "rte" || mode === (value < 0 ? "rtn" : "rtp");
  return (value < 0 ? -1 : 1) * (magnitude <= largest ? magnitude : overflows ? Infinity : largest);
}

export function roundToInteger(value, mode) {
  return (value < 0 ? -1n : 1n) * shiftRounding(inSmallestUnits(value), 1074n, mode, value < 0);
}

/** Math.min and Math.max take no `bigint`. */
export function ascending(...values) {
  return values.toSorted((a, b) => Number(a - b));
}

export function saturate(value, scalar) {
  const { lowest, highest } = integerRange(scalar);
  return ascending(lowest, value, highest)[1];
}

export function wrap(value, scalar) {
  return scalar.startsWith("u") ? BigInt.asUintN(bitsOf(scalar), value) : BigInt.asIntN(bitsOf(scalar), value);
}

/** Every tuple of `arity` values. */
export function tuples(values, arity) {
  return arity === 0 ? [[]] : tuples(values, arity - 1).flatMap((tuple) => values.map((value) => [...tuple, value]));
}

/**
 * Evaluates each check's `text`, of element type `type`, with `a`, `b` and `c` bound to each case
 * in turn, `lanes` cases at a time. Gives a line for each result that is not `expected(...case)`;
 * an undefined expectation allows anything.
 */
export async function mismatches({ scalar, lanes, cases, checks, tier }) {
  const global = Math.ceil(cases.length / lanes);
  const padded = Array.from({ length: global * lanes }, (_, index) => cases[index % cases.length]);
  const names = ["a", "b", "c"].slice(0, cases[0].length);
  const params = [
    ...names.map((name) => `global const ${scalar} *in_${name}`),
    ...checks.map(({ type }, index) => `global ${type} *out${index}`),
  ];
  const load = (name) => (lanes === 1 ? `in_${name}[i]` : `vload${lanes}(i, in_${name})`);
  const store = ({ text }, index) =>
    lanes === 1 ? `out${index}[i] = ${text};` : `vstore${lanes}(${text}, i, out${index});`;
  const source = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void evaluate(${params.join(", ")}) {
      size_t i = get_global_id(0);
      ${names.map((name) => `${typeName(scalar, lanes)} ${name} = ${load(name)};`).join("\n")}
      ${checks.map(store).join("\n")}
    }`;
  const inputs = names.map((_, position) =>
    encode(
      scalar,
      padded.map((values) => values[position]),
    ),
  );
  const outputs = checks.map(({ type }) => encode(type, [], padded.length));
  await runKernel(source, { global, args: [...inputs, ...outputs], options: "-cl-std=CL3.0", tier });

  return checks.flatMap(({ type, text, expected }, index) => {
    const results = decode(type, outputs[index]).map(isFloat(type) ? Number : BigInt);
    const wrong = cases.flatMap((values, position) => {
      const wanted = expected(...values);
      const isRight = wanted === undefined || Object.is(results[position], wanted);
      return isRight ? [] : [`${text} of ${values.join(", ")} is ${results[position]}, not ${wanted}`];
    });
    return wrong.slice(0, 3);
  });
}
