// Random operators, conversions and built-ins on scalars and vectors, each made safe for any operands.
// Signed arithmetic is done unsigned or on narrow values, divisors are neither 0 nor -1, floats become
// integers only when tamed or by saturating, and the sign and payload of a NaN are never looked at.

import type { Random } from "../../random.ts";
import type { Choices } from "./choices.ts";
import { type Code, code } from "./code.ts";
import { edgeOperation } from "./float-edges.ts";
import * as types from "./types.ts";

const { bitsOf, elementOf, INTEGERS, isFloat, laneDigit, lanesOf, SCALARS, signedOf, unsignedOf, vectorOf } = types;

/** Makes an operand, by default of the result's type. */
type Operand = (type?: string) => Code;

export const COMPARISONS = ["<", "<=", ">", ">=", "==", "!="];
const ROUNDINGS = ["", "_rte", "_rtz", "_rtp", "_rtn"];
const FLOATS = "0.0f -0.0f 1.0f -1.0f 2.0f 0.5 0.1f 0.1 -3.25f 2.5f 1e9f 0x1p31f 0x1p-140f 3e38f INFINITY NAN".split(
  " ",
);
const BINARY_BUILTINS = "min max min max rotate mul_hi add_sat sub_sat hadd rhadd".split(" ");

export function literal(type: string, random: Random): Code {
  if (isFloat(type)) return code(type)`(${type})${random.pick(FLOATS)}`;
  const power = 2n ** BigInt(random.pick([random.below(32), random.below(64), 7, 8, 16, 31, bitsOf(type) - 1]));
  const small = random.below(12);
  const wide = `0x${random.below(2 ** 32).toString(16)}9d2c5680UL`;
  const choices = [small, small, -small, 0, 1, -1, `${power}u`, `${power - 1n}u`, random.below(2 ** 32), wide];
  return code(type)`(${type})${random.pick(choices)}`;
}

/** A value as another type with as many lanes. */
export function converted(type: string, value: Code, random: Random): Code {
  const typed = code(type);
  const isScalar = lanesOf(type) === 1;
  const source = code(value.kind)`(${value.kind})${value}`;
  const rounding = () => (random.chance(0.3) ? random.pick(ROUNDINGS) : "");
  if (isFloat(value.kind) && !isFloat(type)) {
    if (isScalar && random.chance(0.5)) return typed`(${type})tame_${value.kind}(${value})`;
    return typed`convert_${type}_sat${rounding()}(${source})`;
  }
  if (isScalar && random.chance(0.92)) return typed`(${type})${value}`;
  return typed`convert_${type}${isFloat(type) ? rounding() : random.pick(["", "_sat"])}(${source})`;
}

export function integerOperation(type: string, of: Operand, choices: Choices): Code {
  const { random } = choices;
  const typed = code(type);
  const isScalar = lanesOf(type) === 1;
  const constant = (...values: number[]) => `(${type})(${random.pick(values)})`;
  const wrapping = (left: Code, operator: string, right: Code | string): Code => {
    const wide = bitsOf(type) === 64 ? "ulong" : "uint";
    if (isScalar) return typed`((${wide})${left} ${operator} (${wide})${right})`;
    return typed`as_${type}(as_${unsignedOf(type)}(${left}) ${operator} as_${unsignedOf(type)}(${right}))`;
  };
  const count = () => (random.chance(0.6) ? constant(random.below(bitsOf(type)), 1, 2, 70) : of());
  const divisor = () =>
    random.pick([
      () => constant(2, 3, 5, 7, 8, 10, 16, 100, -3, -4, 1),
      () => constant(2 * random.below(2 ** random.below(30)) * 4 + 3),
      () => typed`((${of()} & ${constant(63)}) + ${constant(1)})`,
      () => typed`((${of()} & ${constant(-2)}) | ${constant(2)})`,
    ])();
  const narrow = () => of(random.pick(["char", "uchar", "short"]));
  const float = random.pick(["float", "float", "double"]);
  const plus = () => random.pick(["+", "+", "-", "*"]);
  return choices.choose("integer", [
    [8, () => wrapping(of(), plus(), of())],
    [2, () => wrapping(wrapping(of(), "*", constant(2, 3, 4, -1)), "+", constant(1, 7, -2))],
    [5, () => typed`(${of()} ${random.pick(["&", "|", "^", "^"])} ${of()})`],
    [2, () => wrapping(of(), "<<", count())],
    [3, () => typed`(${of()} >> ${count()})`],
    [3, () => typed`(${of()} ${random.pick(["/", "%"])} ${divisor()})`],
    [1, () => typed`${random.pick(["~", "clz", "ctz", "popcount"])}(${of()})`],
    [1, () => typed`as_${type}(${random.chance(0.5) ? typed`abs(${of()})` : typed`abs_diff(${of()}, ${of()})`})`],
    [3, () => typed`${random.pick(BINARY_BUILTINS)}(${of()}, ${of()})`],
    [1, () => typed`${random.pick(["bitselect", "select", "mad_sat"])}(${of()}, ${of()}, ${of()})`],
    [1, () => typed`clamp(${of()}, ${constant(0, 3)}, ${constant(3, 100)})`],
    [isScalar && 2, () => typed`(${narrow()} ${plus()} ${random.pick(["", "-"])}${narrow()})`],
    // These leave the promotions and the usual conversions to the compiler.
    [isScalar && 2, () => typed`(${of(random.pick(INTEGERS))} ${random.pick(["^", "|", "/"])} ${divisor()})`],
    [isScalar, () => typed`(${of(random.pick(INTEGERS))} + ${of("ulong")} / 2)`],
    [isScalar, () => typed`mad24((int)${narrow()}, (int)${narrow()}, (int)${narrow()})`],
    [isScalar, () => typed`upsample(${of(random.pick(["int", "uint"]))}, ${of("uint")})`],
    [isScalar && 2, () => typed`bits_of_${float}(${of(float)})`],
    [isScalar, () => typed`${random.pick(["isnan", "isinf", "isfinite", "isnormal", "!"])}(${of(float)})`],
  ]);
}

export function floatOperation(type: string, of: Operand, choices: Choices): Code {
  const { random } = choices;
  const typed = code(type);
  const inexact = (): Code => {
    choices.isPortable = false;
    return typed`${random.pick(["exp2", "log", "rsqrt", "native_recip", "sinpi"])}(${of("float")})`;
  };
  return choices.choose("float", [
    [16, () => typed`(${of()} ${random.pick(["+", "-", "*", "*", "/"])} ${of()})`],
    [4, () => typed`(${of()} * ${of()} ${random.pick(["+", "-"])} ${of()})`],
    [4, () => typed`${random.pick(["-", "-", "fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round"])}(${of()})`],
    [2, () => typed`fma(${of()}, ${of()}, ${of()})`],
    // Either zero may be the greater, so a zero's sign is wiped.
    [2, () => typed`(${random.pick(["fmin", "fmax"])}(${of()}, ${of()}) + 0.0f)`],
    [1, () => typed`copysign(${of()}, convert_${type}(${of(signedOf(type))}))`],
    [lanesOf(type) === 1 && 2, () => typed`(${of()} ${random.pick(["+", "*"])} ${of(random.pick(SCALARS))})`],
    [type === "float", inexact],
    [12, () => edgeOperation(type, of, choices)],
  ]);
}

export function vectorOperation(type: string, of: Operand, choices: Choices): Code {
  const { random } = choices;
  const typed = code(type);
  const [element, lanes] = [elementOf(type), lanesOf(type)];
  const other = vectorOf(element, random.pick([2, 4]));
  const swizzle = () => Array.from({ length: lanes }, () => laneDigit(random.below(lanesOf(other))));
  const comparison = () => code(signedOf(type))`(${of()} ${random.pick(COMPARISONS)} ${of()})`;
  const isEven = lanes !== 3;
  const first = random.pick(lanes > 4 ? [lanes / 2] : [1, lanes - 1, Math.ceil(lanes / 2)]);
  const sameSize = INTEGERS.map((integer) => vectorOf(integer, (lanes * bitsOf(type)) / bitsOf(integer)));
  const reinterpretable = sameSize.filter((each) => /[a-z](2|4|8|16)?$/.test(each));
  return choices.choose("vector", [
    [3, () => typed`(${of(other)}).s${swizzle()}`],
    [2, () => typed`(${type})(${of(vectorOf(element, first))}, ${of(vectorOf(element, lanes - first))})`],
    [2, () => typed`${comparison()} ? ${of()} : ${of()}`],
    [1, () => typed`select(${of()}, ${of()}, ${of(signedOf(type))})`],
    [1, () => typed`convert_${type}(${random.pick(["", "!"])}${comparison()})`],
    [1, () => typed`convert_${type}(${of()} ${random.pick(["&&", "||"])} ${of()})`],
    [3, () => converted(type, of(vectorOf(random.pick(SCALARS), lanes)), random)],
    [2, () => typed`${of()} ${isFloat(type) ? "*" : "^"} ${of(element)}`],
    [isEven && lanes <= 4, () => typed`(${of(vectorOf(element, 2 * lanes))}).${random.pick(["lo", "hi", "odd"])}`],
    [isEven && lanes <= 4, () => typed`shuffle(${of(other)}, ${of(unsignedOf(type))})`],
    [lanes === 2, () => typed`shuffle2(${of(other)}, ${of(other)}, ${of(unsignedOf(type))})`],
    [isEven && !isFloat(type) && 2, () => typed`as_${type}(${of(random.pick(reinterpretable))})`],
  ]);
}
