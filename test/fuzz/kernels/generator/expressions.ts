// Random expressions with no side effects, no undefined behaviour and no freedom in their result.
// Indices are reduced to their range, and operations.ts keeps the arithmetic defined.

import type { Random } from "../../random.ts";
import type { Choices } from "./choices.ts";
import { type Code, code, fixed } from "./code.ts";
import { edgeValue } from "./float-edges.ts";
import { COMPARISONS, converted, floatOperation, integerOperation, literal, vectorOperation } from "./operations.ts";
import { elementOf, isFloat, laneDigit, lanesOf, SCALARS, signedOf, vectorOf } from "./types.ts";

/** What a vectoriser could take for a constant stride, rightly or wrongly. */
const NEAR_LINEAR_INDICES = [
  "items - id",
  "id / 2",
  "id ^ 1",
  "id | 2",
  "id & ~3",
  "id % 6",
  "id * n",
  "id << 1",
  "(uchar)(id + 250)",
  "(char)(id + 120) + 128",
  "(int)(((long)(int)(id + 0x7ffffffcu) >> 31) + 1)",
  "(ulong)((uint)id - 3u) % 509",
  "x % 64 + y * 4",
  "n > 2 ? id : 1",
  "id > 2 ? id - 3 : 0",
  "min((int)id, 5)",
  "clamp((int)id - n, 0, items - 2 + (items < 2))",
];
const INDICES_IN_GROUP = ["lid * 2 + (lid & 1)", "y * 8 + lid", "n > 2 ? id : lid", "size - 1 - lid"];

/** Only accesses that meet can show a fault in aliasing. */
const FEW_WORDS = ["own[id * 4]", "own[id * 4 + 1]", "alias[id * 4]", "alias[id * 4 + n % 2]", "(*q)", "columns[id]"];

/** What the code at some point may refer to. */
export interface Scope {
  /** Small numbers, not negative, that all the work-items that are together here agree on. */
  readonly uniforms: readonly string[];
  /** Small numbers, not negative, of the work-item's own. */
  readonly counters: readonly string[];
  /** The kernel's buffers are in reach. */
  readonly isKernel: boolean;
  /** If not, the device is free to merge or resize groups. */
  readonly seesGroups: boolean;
  /** Vectors come from memory, each work-item's after the last's, or are alike in all components or work-items. */
  readonly isAlongRows?: boolean;
}

export interface Place {
  readonly target: Code;
  readonly type: string;
}

export class Expressions {
  private readonly choices: Choices;
  private readonly random: Random;

  constructor(choices: Choices) {
    this.choices = choices;
    this.random = choices.random;
  }

  value(type: string, scope: Scope, depth: number): Code {
    const { choices, random } = this;
    const isVector = lanesOf(type) > 1;
    if (depth <= 0 || random.chance(0.15)) {
      if (isVector && scope.isAlongRows) return this.rowLeaf(type, scope);
      return isVector ? this.vectorLeaf(type, scope) : this.leaf(type, scope, depth);
    }
    const of = (operand = type) => this.value(operand, scope, depth - 1);
    const typed = code(type);
    const arithmetic = () => (isFloat(type) ? floatOperation : integerOperation)(type, of, choices);
    if (isVector)
      return typed`(${random.chance(scope.isAlongRows ? 0.8 : 0.5) ? arithmetic() : vectorOperation(type, of, choices)})`;
    const result = choices.choose("value", [
      [14, arithmetic],
      [2, () => typed`(${this.condition(scope, depth - 1)} ? ${of()} : ${of()})`],
      [1, () => this.condition(scope, depth - 1)],
      [3, () => converted(type, of(random.pick(SCALARS)), random)],
      [1, () => converted(type, this.lane(of(choices.vectorType())), random)],
    ]);
    return typed`(${type})${result}`;
  }

  condition(scope: Scope, depth = 1): Code {
    const { choices, random } = this;
    const truth = code("int");
    const compare = () => random.pick(COMPARISONS);
    const type = random.pick(SCALARS);
    const of = (operand = type) => this.value(operand, scope, depth - 1);
    const inner = () => this.condition(scope, depth - 1);
    const pair = vectorOf(type, 2);
    return choices.choose("condition", [
      [3, () => truth`(${of()} ${compare()} ${of()})`],
      [1, () => truth`(${of()} ${compare()} ${of(random.pick(SCALARS))})`],
      [4, () => truth`((${of("uint")} & ${random.pick([1, 2, 3, 5])}) != 0)`],
      [1, () => truth`(bool)${of()}`],
      [5, () => truth`(${this.small(scope)} ${compare()} ${this.small(scope)})`],
      [2, () => this.uniformCondition(scope)],
      [depth > 0 && 3, () => truth`(${inner()} ${random.pick(["&&", "||", "&&", "||", "&", "^"])} ${inner()})`],
      [depth > 0, () => truth`(!${inner()})`],
      [depth > 0, () => truth`${random.pick(["any", "all"])}(${of(pair)} ${compare()} ${of(pair)})`],
    ]);
  }

  uniformCondition({ uniforms }: Scope): Code {
    const { random } = this;
    return fixed`(${random.pick(uniforms)} % ${2 + random.below(3)} ${random.pick(["==", "!="])} 1)`;
  }

  /** Plain signed arithmetic on ids and counters, as indices are written. It fits an `int` and is not negative. */
  small(scope: Scope): Code {
    const { random } = this;
    const term = () => random.pick([...scope.counters, ...scope.counters, ...scope.uniforms, random.below(9)]);
    const small = code("small");
    return random.weighted([
      [5, () => small`${term()}`],
      [2, () => small`(${term()} + ${term()})`],
      [2, () => small`(${term()} * ${1 + random.below(5)} + ${term()})`],
      [1, () => small`((${term()} + ${random.below(3)}) * ${random.pick(scope.uniforms)} + ${term()})`],
      [2, () => small`(${term()} ${random.pick(["/", "%", ">>", "&", "^"])} ${1 + random.below(7)})`],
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

  /** Something that only this work-item assigns to. */
  place(scope: Scope, depth = 1): Place {
    const { choices, random } = this;
    const at = (length: number) => this.index(length, scope, depth);
    const of =
      (type: string) =>
      (texts, ...holes): Place => ({ type, target: fixed(texts, ...holes) });
    const variable = random.pick(choices.variables);
    const member = random.pick(choices.members);
    const record = random.pick(["s.", "s.", "t.", "r->"]);
    const { isKernel, seesGroups } = scope;
    return choices.choose("place", [
      [20, () => of(variable.type)`${variable.name}`],
      [2, () => this.components(choices.variables.at(-1))],
      [4, () => of("int")`row[${at(6)}]`],
      [3, () => of("int")`(*p)`],
      [1, () => of("float")`grid[${at(2)}][${at(3)}]`],
      [1, () => of("int")`${record}list[${at(3)}]`],
      [2, () => of(member.type)`${record}${member.name}`],
      [1, () => of(member.type)`pair[${at(2)}].${member.name}`],
      [1, () => of(variable.type)`${variable.name}s[${at(2)}]`],
      [1, () => random.pick([of("uint")`u.words[${at(2)}]`, of("uchar")`u.bytes[${at(8)}]`, of("ulong")`u.whole`])],
      [1, () => of("uchar")`((uchar *)p)[${at(4)}]`],
      [isKernel && 8, () => of("uint")`${random.pick(FEW_WORDS)}`],
      [isKernel && 2, () => of("uint")`${random.pick(["own", "alias"])}[id * 4 + ${at(4)}]`],
      [isKernel && 2, () => of("uint")`columns[(${at(3)}) * items + id]`],
      [isKernel, () => of("uchar")`narrow[id]`],
      [isKernel, () => of(member.type)`records[id].${member.name}`],
      [isKernel, () => of("ushort")`((global AnyShort *)own)[id * 8 + ${at(8)}]`],
      [isKernel, () => of("ulong")`((global AnyLong *)alias)[id * 2 + ${at(2)}]`],
      [isKernel && seesGroups && 2, () => of("int")`slots[lid]`],
    ]);
  }

  private components({ name, type }: { name: string; type: string }): Place {
    const { random } = this;
    const lanes = Array.from({ length: lanesOf(type) }, (_, lane) => laneDigit(lane));
    const picked = random.shuffled(lanes).slice(0, random.pick([1, 1, 2, 3]));
    return { type: vectorOf(elementOf(type), picked.length), target: fixed`${name}.s${picked}` };
  }

  private leaf(type: string, scope: Scope, depth: number): Code {
    const { choices, random } = this;
    const read = (): Code => {
      const { target, type: held } = this.place(scope, depth + 1);
      const value = code(held)`${target}`;
      return lanesOf(held) > 1 ? this.lane(value) : value;
    };
    const { isKernel, seesGroups } = scope;
    const nearLinear = seesGroups ? [...NEAR_LINEAR_INDICES, ...INDICES_IN_GROUP] : NEAR_LINEAR_INDICES;
    const value = choices.choose("leaf", [
      [14, read],
      [4, () => literal(type, random)],
      [isFloat(type) && 4, () => edgeValue(random.pick([type, type, "float", "double", "ulong"]), choices)],
      [2, () => code("int")`${this.small(scope)}`],
      [1, () => code("int")`table[${this.index(8, scope, depth)}]`],
      [isKernel && 2, () => code("uint")`in[${this.index(256, scope, depth)}]`],
      [isKernel && 2, () => code("uint")`in[id * ${1 + random.below(4)} + ${random.pick(scope.uniforms)}]`],
      [isKernel && 3, () => code("uint")`in[${random.pick(nearLinear)}]`],
      [isKernel && 2, () => code("float")`reals[${random.pick(["id", ...scope.uniforms, ...nearLinear.slice(0, 2)])}]`],
      [isKernel, () => code("ulong")`((global const AnyLong *)in)[id * ${1 + random.below(2)} + 1]`],
      [isKernel, () => code("short")`(short)((global const AnyShort *)in)[id + ${random.below(4)}]`],
      [isKernel, () => code("ulong")`${random.pick(["big", "given.whole", "four.z", "lookup[id % 16]"])}`],
      [1, () => code("ulong")`${this.workItemQuery(scope)}`],
    ]);
    return converted(type, value, random);
  }

  private workItemQuery(scope: Scope): Code {
    const { random } = this;
    const ofGroups = scope.seesGroups ? ["local_id", "local_size", "group_id", "num_groups"] : [];
    const query = random.pick(["global_id", "global_size", "global_offset", ...ofGroups]);
    return fixed`get_${query}(${random.chance(0.8) ? random.below(3) : this.index(3, scope, 0)})`;
  }

  private vectorLeaf(type: string, scope: Scope): Code {
    const { choices, random } = this;
    const typed = code(type);
    const [element, lanes] = [elementOf(type), lanesOf(type)];
    const variable = choices.variables.at(-1);
    const swizzle = Array.from({ length: lanes }, () => laneDigit(random.below(lanesOf(variable.type))));
    const saturates = isFloat(variable.type) && !isFloat(type) ? "_sat" : "";
    const scalar = () => this.value(element, scope, 0);
    return choices.choose("vector leaf", [
      [variable.type === type && 8, () => typed`${variable.name}`],
      [3, () => typed`convert_${type}${saturates}(${variable.name}.s${swizzle})`],
      [1, () => typed`((${type})(${scalar()}))`],
      [lanes <= 4 && 2, () => typed`((${type})(${swizzle.flatMap((_, lane) => [lane > 0 ? ", " : "", scalar()])}))`],
      [lanes <= 4, () => typed`convert_${type}(vload${lanes}(0, row + ${this.index(3, scope, 0)}))`],
      [scope.isKernel && 2, () => typed`convert_${type}(vload${lanes}(id / ${Math.ceil(lanes / 8)}, in))`],
      [
        scope.isKernel && lanes <= 4,
        () => typed`convert_${type}(convert_${signedOf(type)}_sat(vload${lanes}(id, reals)))`,
      ],
    ]);
  }

  private rowLeaf(type: string, scope: Scope): Code {
    const { choices, random } = this;
    const typed = code(type);
    const [element, lanes] = [elementOf(type), lanesOf(type)];
    const steady = (lane: number) => [lane > 0 ? ", " : "", `(${element})(n * ${1 + random.below(9)} + ${lane + 2})`];
    return random.weighted([
      [5, () => typed`vload${lanes}(id, (global const ${element} *)wide)`],
      [type === choices.rowType ? 3 : 0, () => typed`vload${lanes}(id, (global ${element} *)rows)`],
      [2, () => typed`((${type})(${this.value(element, { ...scope, isAlongRows: false }, 0)}))`],
      [1, () => typed`((${type})(${Array.from({ length: lanes }, (_, lane) => steady(lane)).flat()}))`],
    ]);
  }

  private lane(vector: Code): Code {
    return code(elementOf(vector.kind))`(${vector}).s${laneDigit(this.random.below(lanesOf(vector.kind)))}`;
  }
}
