// Random expressions with no side effects, no undefined behaviour and no freedom in their result.
// Signed arithmetic is done unsigned, divisors and indices are masked, floats become integers only
// by saturating, and the bits of a NaN are never looked at.

import { type Code, code } from "./code.ts";
import type { Random } from "./random.ts";

export const INTEGERS = [
  "int",
  "int",
  "int",
  "uint",
  "uint",
  "uint",
  "char",
  "uchar",
  "short",
  "ushort",
  "long",
  "ulong",
];
export const SCALARS = [...INTEGERS, "float", "float", "float", "double"];
export const VECTORS = ["int4", "uint2", "float4", "uchar4", "short8", "float3", "ulong2"];

/** What a vectoriser could take for a constant stride, rightly or wrongly. */
const NEAR_LINEAR_INDICES = [
  "items - id",
  "id / 2",
  "id ^ 1",
  "id | 2",
  "id & ~3",
  "id % 6",
  "id * n",
  "(uchar)(id + 250)",
  "(char)(id + 120) + 128",
  "(int)(((long)(int)(id + 0x7ffffffcu) >> 31) + 1)",
  "lid * 2 + (lid & 1)",
  "x % 64 + y * 4",
  "y * 8 + lid",
  "n > 2 ? id : lid",
  "min((int)id, 5)",
];

const FEW_WORDS = ["own[id * 4]", "own[id * 4 + 1]", "alias[id * 4]", "alias[id * 4 + n % 2]", "(*q)", "columns[id]"];

const elementOf = (type: string) => type.replace(/\d+$/, "");
const lanesOf = (type: string) => Number(type.match(/\d+$/)?.[0] ?? 1);
const isFloat = (type: string) => /^(float|double)/.test(type);
const unsigned = (type: string) => (type.startsWith("u") ? type : `u${type}`);

/** What the code at some point may refer to. */
export interface Scope {
  /** Small numbers, not negative, that the whole group agrees on. */
  readonly uniforms: readonly string[];
  /** Small numbers, not negative, of the work-item's own. */
  readonly counters: readonly string[];
  /** The kernel's buffers are in reach. */
  readonly isKernel: boolean;
}

export class Expressions {
  protected readonly random: Random;
  /** The scalar and vector variables that every function declares. */
  readonly variables: readonly { name: string; type: string }[];
  /** Some kernels dwell on a few words of memory, since only accesses that meet can show a fault in aliasing. */
  private readonly favourite: "variables" | "arrays" | "buffers";

  constructor(random: Random) {
    this.random = random;
    this.favourite = random.pick(["variables", "variables", "arrays", "buffers", "buffers"]);
    const types = ["int", "int", "uint", "float", random.pick(SCALARS), random.pick(SCALARS), random.pick(VECTORS)];
    this.variables = types.map((type, index) => ({ name: `v${index}`, type }));
  }

  value(type: string, scope: Scope, depth = 3): Code {
    if (lanesOf(type) > 1) return this.vector(type, scope, depth);
    if (depth <= 0 || this.random.chance(0.15)) return this.leaf(type, scope, depth);
    const of = (operand = type) => this.value(operand, scope, depth - 1);
    const typed = code(type);
    const result = this.random.weighted([
      [12, () => (isFloat(type) ? this.floatOperation(type, of) : this.integerOperation(type, of))],
      [2, () => typed`(${this.condition(scope, depth - 1)} ? ${of()} : ${of()})`],
      [1, () => this.condition(scope, depth - 1)],
      [3, () => this.converted(type, of(this.random.pick(SCALARS)))],
      [1, () => this.converted(type, this.lane(of(this.random.pick(VECTORS))))],
    ]);
    return typed`(${type})${result}`;
  }

  condition(scope: Scope, depth = 2): Code {
    const { random } = this;
    const truth = code("int");
    const compare = () => random.pick(["<", "<=", ">", ">=", "==", "!="]);
    const type = random.pick(SCALARS);
    const of = (operand = type) => this.value(operand, scope, depth - 1);
    const inner = () => this.condition(scope, depth - 1);
    return random.weighted([
      [4, () => truth`(${of()} ${compare()} ${of()})`],
      [3, () => truth`((${of("uint")} & ${random.pick([1, 2, 3, 5])}) != 0)`],
      [4, () => truth`(${this.small(scope)} ${compare()} ${this.small(scope)})`],
      [1, () => this.uniformCondition(scope)],
      [depth > 0 ? 3 : 0, () => truth`(${inner()} ${random.pick(["&&", "||"])} ${inner()})`],
      [depth > 0 ? 1 : 0, () => truth`(!${inner()})`],
      [depth > 1 ? 1 : 0, () => truth`${random.pick(["any", "all"])}(${of("int4")} ${compare()} ${of("int4")})`],
    ]);
  }

  /** Its kind keeps the shrinker from swapping in anything that varies. */
  uniformCondition({ uniforms }: Scope): Code {
    const { random } = this;
    return code("fixed")`(${random.pick(uniforms)} % ${2 + random.below(3)} ${random.pick(["==", "!="])} 1)`;
  }

  /** Plain signed arithmetic on ids and counters, as indices are written. It is from 0 to a few million. */
  small(scope: Scope): Code {
    const { random } = this;
    const term = () => random.pick([...scope.counters, ...scope.counters, ...scope.uniforms, random.below(9)]);
    const small = code("small");
    return random.weighted([
      [4, () => small`${term()}`],
      [2, () => small`(${term()} + ${term()})`],
      [2, () => small`(${term()} * ${1 + random.below(5)} + ${term()})`],
      [1, () => small`((${term()} + ${random.below(3)}) * ${random.pick(scope.uniforms)} + ${term()})`],
      [1, () => small`(${term()} ${random.pick(["/", "%", ">>", "&", "^"])} ${1 + random.below(7)})`],
    ]);
  }

  index(length: number, scope: Scope, depth = 1): Code {
    const { random } = this;
    const index = code("index");
    return random.weighted([
      [3, () => index`${random.below(length)}`],
      [4, () => index`${this.small(scope)} % ${length}`],
      [depth > 0 ? 2 : 0, () => index`${this.value("uint", scope, depth - 1)} % ${length}`],
    ]);
  }

  /** Something to assign to, whose kind is its type and "place". */
  place(scope: Scope, depth = 1): { target: Code; type: string } {
    const { random } = this;
    const at = (length: number) => this.index(length, scope, depth);
    const of =
      (type: string) =>
      (texts, ...holes) => ({ type, target: code("place")(texts, ...holes) });
    const variable = random.pick(this.variables);
    const vector = this.variables.at(-1);
    const record = random.pick(["s", "t"]);
    const shared = scope.isKernel ? 1 : 0;
    return random.weighted([
      [this.favourite === "arrays" ? 40 : 0, () => random.pick([of("int")`row[${at(3)}]`, of("int")`(*p)`])],
      [this.favourite === "buffers" ? shared * 50 : 0, () => of("uint")`${random.pick(FEW_WORDS)}`],
      [14, () => of(variable.type)`${variable.name}`],
      [1, () => of(elementOf(vector.type))`${vector.name}.s${random.below(lanesOf(vector.type))}`],
      [3, () => of("int")`row[${at(6)}]`],
      [1, () => of("float")`grid[${at(2)}][${at(3)}]`],
      [1, () => of("int")`${record}.list[${at(3)}]`],
      [1, () => random.pick([of("char")`${record}.tag`, of("double")`${record}.real`, of("short")`${record}.pair.y`])],
      [1, () => random.pick([of("uint")`u.words[${at(2)}]`, of("uchar")`u.bytes[${at(8)}]`, of("ulong")`u.whole`])],
      [2, () => of("int")`(*p)`],
      [shared * 2, () => of("uint")`${random.pick(["own", "alias"])}[id * 4 + ${at(4)}]`],
      [shared * 2, () => of("uint")`columns[(${at(3)}) * items + id]`],
      [shared, () => of("uchar")`narrow[id]`],
      [shared, () => of("uint")`(*q)`],
      [shared, () => of("ushort")`((global ushort *)own)[id * 8 + ${at(8)}]`],
      [shared, () => of("ulong")`((global ulong *)alias)[id * 2 + ${at(2)}]`],
      [shared * 2, () => of("uint")`columns[id]`],
    ]);
  }

  /** A value of any scalar type as another. */
  converted(type: string, value: Code): Code {
    return isFloat(value.kind) && !isFloat(type)
      ? code(type)`convert_${type}_sat(${value})`
      : code(type)`(${type})${value}`;
  }

  literal(type: string): Code {
    const { random } = this;
    if (isFloat(type)) {
      return code(
        type,
      )`(${type})${random.pick(["0.0f", "-0.0f", "1.0f", "-1.0f", "2.0f", "0.5", "0.1f", "-3.25f", "1e9f"])}`;
    }
    const power = 2 ** random.pick([random.below(32), 7, 8, 16, 31]);
    const small = random.below(12);
    const wide = `0x${random.below(2 ** 32).toString(16)}9d2c5680UL`;
    return code(type)`(${type})${random.pick([small, small, -small, power, power - 1, random.below(2 ** 32), wide])}`;
  }

  private leaf(type: string, scope: Scope, depth: number): Code {
    const { random } = this;
    const read = (): Code => {
      const { target, type: held } = this.place(scope, depth + 1);
      const value = code(held)`${target}`;
      return lanesOf(held) > 1 ? this.lane(value) : value;
    };
    const inKernel = scope.isKernel ? 1 : 0;
    const value = random.weighted([
      [10, read],
      [4, () => this.literal(type)],
      [2, () => code("int")`${this.small(scope)}`],
      [1, () => code("int")`table[${this.index(8, scope, depth)}]`],
      [inKernel * 2, () => code("uint")`in[${this.index(256, scope, depth)}]`],
      [inKernel * 2, () => code("uint")`in[id * ${1 + random.below(4)} + ${random.pick(scope.uniforms)}]`],
      [inKernel * 3, () => code("uint")`in[${random.pick(NEAR_LINEAR_INDICES)}]`],
      [inKernel, () => code("ulong")`((global const ulong *)in)[id * ${1 + random.below(2)} + 1]`],
      [inKernel, () => code("short")`((global const short *)in)[id + ${random.below(4)}]`],
      [inKernel, () => code("ulong")`${random.pick(["big", "get_global_id(0)", "get_local_size(0)"])}`],
    ]);
    return this.converted(type, value);
  }

  private lane(vector: Code): Code {
    return code(elementOf(vector.kind))`(${vector}).s${this.random.below(lanesOf(vector.kind))}`;
  }

  private integerOperation(type: string, of: (type?: string) => Code): Code {
    const { random } = this;
    const typed = code(type);
    const wrapping = type.endsWith("long") ? "ulong" : "uint";
    const divisor = () =>
      random.chance(0.6)
        ? `(${type})${random.pick([2, 3, 5, 7, 8, 10, 16, 100, -3, -4])}`
        : typed`((${of()} & 63) + 1)`;
    return random.weighted([
      [8, () => typed`((${wrapping})${of()} ${random.pick(["+", "+", "-", "*"])} (${wrapping})${of()})`],
      [5, () => typed`(${of()} ${random.pick(["&", "|", "^", "^"])} ${of()})`],
      [2, () => typed`((${wrapping})${of()} << ${random.chance(0.6) ? random.below(32) : typed`(${of()} & 31)`})`],
      [2, () => typed`(${of()} >> ${random.chance(0.6) ? random.below(32) : typed`(${of()} & 31)`})`],
      [3, () => typed`(${of()} ${random.pick(["/", "%"])} ${divisor()})`],
      [1, () => typed`${random.pick(["~", "clz", "popcount", "abs"])}(${of()})`],
      [
        2,
        () => typed`${random.pick(["min", "max", "rotate", "mul_hi", "add_sat", "sub_sat", "hadd"])}(${of()}, ${of()})`,
      ],
      [1, () => typed`bits_of(${of("float")})`],
    ]);
  }

  private floatOperation(type: string, of: (type?: string) => Code): Code {
    const { random } = this;
    const typed = code(type);
    return random.weighted([
      [8, () => typed`(${of()} ${random.pick(["+", "-", "*", "*", "/"])} ${of()})`],
      [2, () => typed`(${of()} * ${of()} + ${of()})`],
      [2, () => typed`${random.pick(["-", "fabs", "sqrt", "floor", "ceil", "trunc", "rint"])}(${of()})`],
      [1, () => typed`fma(${of()}, ${of()}, ${of()})`],
    ]);
  }

  private vector(type: string, scope: Scope, depth: number): Code {
    const { random } = this;
    const typed = code(type);
    const [element, lanes] = [elementOf(type), lanesOf(type)];
    const of = (operand = type) => this.value(operand, scope, depth - 1);
    const list = (make) => Array.from({ length: lanes }, (_, lane) => [lane > 0 ? ", " : "", make()]).flat();
    const variable = this.variables.at(-1);
    const deeper = depth > 0 ? 1 : 0;
    const arithmetic = (operator: string) =>
      isFloat(type)
        ? typed`(${of()} ${operator} ${of()})`
        : typed`as_${type}(as_${unsigned(type)}(${of()}) ${operator} as_${unsigned(type)}(${of()}))`;
    return random.weighted([
      [variable.type === type ? 6 : 0, () => typed`${variable.name}`],
      [1, () => typed`((${type})(${this.value(element, scope, 0)}))`],
      [1, () => typed`((${type})(${list(() => this.value(element, scope, 0))}))`],
      [scope.isKernel ? 1 : 0, () => typed`convert_${type}(vload${lanes}(id, in))`],
      [deeper * 4, () => arithmetic(random.pick(["+", "-", "*"]))],
      [deeper * 2, () => typed`(${of()}).s${Array.from({ length: lanes }, () => random.below(lanes))}`],
      [deeper, () => typed`(${of()} < ${of()} ? ${of()} : ${of()})`],
      [type === "int4" ? deeper * 2 : 0, () => typed`as_int4(${of(random.pick(["short8", "ulong2"]))})`],
      [type === "uchar4" ? deeper * 2 : 0, () => typed`as_uchar4(${of("uint")})`],
      [type === "ulong2" ? deeper * 2 : 0, () => typed`as_ulong2(${of("int4")})`],
    ]);
  }
}
