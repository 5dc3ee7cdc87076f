// The corners of floating point: the values where conversions and shortcuts go wrong, and the expressions
// that tempt a compiler to take one.

import type { Choices } from "./choices.ts";
import { type Code, code } from "./code.ts";
import { bitsOf, elementOf, isUnsigned, lanesOf, vectorOf } from "./types.ts";

const bothSigns = (list: string) => list.split(" ").flatMap((value) => [value, `-${value}`]);

/** Zeros, ties, subnormals, the ends of each format, and the neighbours of each integer type's limits. */
const EDGES = {
  float: bothSigns(
    "0.0f 0.5f 0x1.fffffep-2f 0x1.fffffep-1f 1.0f 1.5f 2.5f 0x1p-149f 0x1.fffffcp-127f 0x1p-126f 0x1p-24f 65520.0f " +
      "127.5f 255.5f 32767.5f 0x1.fffffep22f 0x1.000002p23f 0x1p24f 0x1.fffffep30f 0x1p31f 0x1.000002p31f " +
      "0x1.fffffep31f 0x1p32f 0x1.fffffep62f 0x1p63f 0x1.fffffep63f 0x1p64f FLT_MAX INFINITY NAN",
  ),
  double: bothSigns(
    "0.0 0.5 0x1.fffffffffffffp-2 1.5 2.5 0x1p-1074 0x1p-1022 0x1p-150 0x1.8p-149 0x1.000001p0 0x1.0000010000001p0 " +
      "2147483647.0 2147483647.5 2147483648.5 2147483649.0 4294967295.5 0x1p32 0x1.fffffffffffffp51 0x1.0000000000001p52 " +
      "0x1.fffffffffffffp62 0x1p63 0x1.fffffffffffffp63 0x1p64 0x1.ffffffp127 DBL_MAX INFINITY NAN",
  ),
  // Those that a conversion to a float must round, and would get wrong by rounding twice.
  ulong: bothSigns(
    "0UL 1UL 0x1000001UL 0x1000003UL 0x7fffffbfUL 0x7fffffc0UL 0x80000081UL 0xffffff7fUL 0xffffffffUL 0x20000000000001UL " +
      "0x20000020000001UL 0x7fffffffffffffffUL 0x8000000000000401UL 0x8000008000000001UL",
  ),
};

/** Declarations by name, for values that the compiler cannot fold. */
export const EDGE_TABLES = Object.fromEntries(
  Object.entries(EDGES).map(([type, values]) => [`${type}_edges`, `constant ${type} ${type}_edges[] = { ${values} };`]),
);

const WIDE_INTEGERS = ["int", "uint", "long", "ulong"];

/** A constant, or one from a table: by `seed` it differs among work-items, and by `n` it does not. */
export function edgeValue(type: keyof typeof EDGES, { random }: Choices): Code {
  const values = EDGES[type];
  const index = `(${random.pick(["seed", "seed", "n * 7"])} + ${random.below(values.length)}u) % ${values.length}`;
  return random.chance(0.25) ? code(type)`((${type})${random.pick(values)})` : code(type)`${type}_edges[${index}]`;
}

/** A float or a vector of them, from operands that are mostly edge values. */
export function edgeOperation(type: string, operand: () => Code, choices: Choices): Code {
  const { random } = choices;
  const typed = code(type);
  const [element, lanes] = [elementOf(type), lanesOf(type)];
  const like = (other: string) => vectorOf(other, lanes);
  const of = () => (random.chance(0.7) ? typed`((${type})(${edgeValue(element, choices)}))` : operand());
  const constant = () => `(${type})(${random.pick(["0.0f", "-0.0f", "1.0f", "-1.0f", "2.0f", "INFINITY"])})`;
  const operator = () => random.pick(["+", "-", "*", "/"]);
  const rounding = () => random.pick(["", "", "_rte", "_rtz", "_rtp", "_rtn"]);
  const integer = random.pick([...WIDE_INTEGERS, ...WIDE_INTEGERS, "char", "ushort"]);
  const other = element === "float" ? "double" : "float";
  const isScalar = lanes === 1;
  const [a, b] = [of(), of()];
  const cast = (): Code => {
    // Out of range, the value is the implementation's choice, but all tiers must make the same.
    choices.isPortable = false;
    return typed`(${type})(${integer})${a}`;
  };
  const [low, high] = isUnsigned(integer)
    ? ["-1", bitsOf(integer)]
    : [`-0x1p${bitsOf(integer) - 1}`, bitsOf(integer) - 1];
  return choices.choose("float edge", [
    [4, () => typed`(${a} ${operator()} ${constant()})`],
    [3, () => typed`(${constant()} ${operator()} ${a})`],
    [2, () => typed`(${a} ${operator()} ${random.pick(["", "-"])}(${a}))`],
    [2, () => typed`(-(${a} ${operator()} ${b}))`],
    [3, () => typed`(${random.pick(["", "!"])}(${a} ${random.pick(["<", "<=", ">", ">=", "=="])} ${b}) ? ${a} : ${b})`],
    [3, () => typed`${random.pick(["floor", "ceil", "trunc", "rint", "round", "sqrt", "fabs"])}(${a})`],
    [1, () => typed`fma(${random.pick(["", "-"])}(${a}), ${b}, ${random.pick(["", "-"])}${constant()})`],
    [3, () => typed`convert_${type}${rounding()}(convert_${like(integer)}_sat${rounding()}(${a}))`],
    [2, () => typed`convert_${type}${rounding()}(convert_${like(other)}${rounding()}(${a}))`],
    [3, () => typed`convert_${type}${rounding()}((${like(integer)})((${integer})${edgeValue("ulong", choices)}))`],
    [isScalar && 3, () => typed`(${type})(${a} > ${low} && ${a} < 0x1p${high} ? (${integer})${a} : 1)`],
    [isScalar && 2, cast],
  ]);
}
