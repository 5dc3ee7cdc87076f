// Random statements that always end. Loops have bounded counters or burn `fuel`, and a work-item
// writes only its own memory, except through what sharing.ts makes.

import type { Random } from "../../random.ts";
import type { Choices } from "./choices.ts";
import { type Code, statement } from "./code.ts";
import { Expressions, type Scope } from "./expressions.ts";
import { edgeOperation } from "./float-edges.ts";
import { Sharing } from "./sharing.ts";
import { bitsOf, elementOf, isFloat, isUnsigned, lanesOf } from "./types.ts";

export interface Context extends Scope {
  readonly depth: number;
  /** The work-items that are sure to get here together. */
  readonly together: "group" | "sub-group" | "none";
  /** The jumps that a single work-item may take from here. */
  readonly jumps: readonly string[];
}

/** Gives the name of a function that may be called from there, and may write a new one to do so. */
export type HelperSource = (context: Context) => string;

const MAX_DEPTH = 4;
const LOOP_JUMPS = ["break;", "continue;"];

export class Statements {
  private readonly choices: Choices;
  private readonly random: Random;
  private readonly expressions: Expressions;
  private readonly sharing: Sharing;
  private readonly helperFor: HelperSource;
  private labelCount = 0;
  /** The statements still to come. When there are none, what is open is closed as simply as it can be. */
  private budget: number;

  constructor(choices: Choices, budget: number, helperFor: HelperSource) {
    this.choices = choices;
    this.random = choices.random;
    this.expressions = new Expressions(choices);
    this.sharing = new Sharing(choices, this.expressions);
    this.budget = budget;
    this.helperFor = helperFor;
  }

  /** Spends all that is left. */
  body(context: Context): Code {
    const statements: Code[] = [];
    while (this.budget > 0) statements.push(this.statement(context));
    return statement`${statements}`;
  }

  block(context: Context, most = 1 + this.random.below(3)): Code {
    const statements = [this.statement(context)];
    while (statements.length < most && this.budget > 0) statements.push(this.statement(context));
    return statement`${statements}`;
  }

  private statement(context: Context): Code {
    const { random, sharing } = this;
    if (--this.budget < 0) return this.tick(context);
    const nests = context.depth < MAX_DEPTH && this.budget > 0;
    const { isKernel, together, jumps } = context;
    return this.choices.choose("statement", [
      [10, () => this.assignment(context)],
      [2, () => this.floatEdge(context)],
      [2, () => this.sequenced(context)],
      [3, () => this.traffic(context)],
      [3, () => this.aggregate(context)],
      [isKernel && 2, () => this.row(context)],
      [nests && 2, () => this.call(context)],
      [jumps.length > 0 && 4, () => statement`if (${this.condition(context)}) ${random.pick(jumps)}\n`],
      [isKernel && 2, () => sharing.atomic(context)],
      [nests && 5, () => this.branch(context)],
      [nests && 7, () => this.loop(context)],
      [nests && 2, () => this.switch(context)],
      [nests && 2, () => this.gotos(context)],
      [together === "group" && 12, () => sharing.inGroup(context)],
      [together !== "none" && (together === "group" ? 3 : 20), () => sharing.inSubGroup(context)],
      [together !== "none" && nests && 12, () => this.convergedControl(context)],
    ]);
  }

  private condition(context: Context): Code {
    return this.expressions.condition(context, this.random.below(2));
  }

  /** Records the path that was taken, at little cost to compile. */
  private tick(context: Context): Code {
    return statement`v2 = v2 * 3 + ${this.expressions.small(context)};\n`;
  }

  private update(context: Context, depth: number): Code["parts"] {
    const { random, expressions } = this;
    const { target, type } = expressions.place(context);
    const wraps = isUnsigned(type) && (bitsOf(type) !== 16 || lanesOf(type) > 1);
    const arithmetic = isFloat(type) || wraps ? ["+=", "+=", "-=", "*="] : [];
    const operator = random.pick(["=", "=", ...arithmetic, ...(isFloat(type) ? ["/="] : ["^=", "^=", "|=", ">>="])]);
    if (isUnsigned(type) && random.chance(0.1))
      return random.pick([
        ["--", target],
        [target, "++"],
      ]);
    return [target, ` ${operator} `, expressions.value(type, context, lanesOf(type) > 4 ? Math.min(depth, 1) : depth)];
  }

  private assignment(context: Context): Code {
    return statement`${this.update(context, this.random.pick([1, 1, 2, 2, 3]))};\n`;
  }

  /** Its bits go straight into the checksum, where a zero's sign cannot be lost. */
  private floatEdge(context: Context): Code {
    const type = this.random.pick(["float", "float", "double"]);
    const inner = () => edgeOperation(type, () => this.expressions.value(type, context, 0), this.choices);
    return statement`v2 = v2 * 3 + bits_of_${type}(${edgeOperation(type, inner, this.choices)});\n`;
  }

  /** Side effects within an expression, with a sequence point between any two. */
  private sequenced(context: Context): Code {
    const { random, expressions } = this;
    const effect = () => ["(", ...this.update(context, 0), ", ", this.condition(context), ")"];
    return random.weighted([
      [2, () => statement`v1 = (${this.condition(context)} ${random.pick(["&&", "||"])} ${effect()}) ? 5 : 6;\n`],
      [1, () => statement`${this.condition(context)} ? ${effect()} : ${effect()};\n`],
      [1, () => statement`row[v2++ % 6] ^= ${expressions.small(context)};\n`],
      [1, () => statement`{ int was = v0; v0 = v1; v1 = was; }\n`],
    ]);
  }

  /** A run of plain updates, with nothing between them that would stop a pass from merging accesses. */
  private traffic(context: Context): Code {
    const word = (): Code => {
      const { target, type } = this.expressions.place(context, 0);
      return isFloat(type) || lanesOf(type) > 1 ? word() : target;
    };
    const update = () => statement`${word()} ${this.random.pick(["^=", "="])} (uint)${word()} * 3 + 1;\n`;
    return statement`${Array.from({ length: 2 + this.random.below(2) }, update)}`;
  }

  /** A whole vector, stored beside those of the neighbouring work-items. */
  private row(context: Context): Code {
    const type = this.choices.rowType;
    const value = this.expressions.value(type, { ...context, isAlongRows: true }, lanesOf(type) > 4 ? 1 : 2);
    const stored = isFloat(type) ? "isnan(whole) ? 1 : whole" : "whole";
    return statement`{ ${type} whole = ${value}; vstore${lanesOf(type)}(${stored}, id, (global ${elementOf(type)} *)rows); }\n`;
  }

  private aggregate(context: Context): Code {
    const { random, expressions } = this;
    const { isKernel, seesGroups } = context;
    const at = (length: number) => expressions.index(length, context);
    const value = (type = "int") => expressions.value(type, context, 1);
    const inMemory = isKernel ? ["records[id]"] : [];
    const record = () => random.pick([["s"], ["t"], ["(*r)"], ["pair[", at(2), "]"], ...inMemory.map((one) => [one])]);
    const shared = isKernel ? ["(global int *)q", ...(seesGroups ? ["&slots[lid]"] : [])] : [];
    const integer = () => random.pick(["&v0", "&v1", "row + 2", "&s.list[1]", "r->list", ...shared]);
    return this.choices.choose("aggregate", [
      [4, () => statement`${record()} = ${record()};\n`],
      [1, () => statement`s = (Record){ .list = { [${random.below(3)}] = ${value()} }, .tag = 1 };\n`],
      [1, () => statement`t = ${this.condition(context)} ? ${record()} : ${record()};\n`],
      [2, () => statement`r = &${record()};\nr->list[1] ^= 9;\n`],
      [3, () => statement`p = ${integer()};\n*p ^= 17;\n`],
      [2, () => statement`p = ${this.condition(context)} ? (int *)(${integer()}) : (int *)(${integer()});\n*p |= 2;\n`],
      [1, () => statement`p = &row[${at(6)}];\nv2 += p - row;\n`],
      [1, () => statement`{ int **indirect = &p; if (*indirect != &v1) **indirect ^= ${value()}; }\n`],
      [1, () => statement`{ int *two[2] = { p, ${integer()} }; *two[${at(2)}] ^= ${value()}; }\n`],
      [1, () => statement`{ int *maybe = ${this.condition(context)} ? p : NULL; if (maybe) *maybe ^= 3; }\n`],
      [1, () => statement`for (int *e = row; e < row + 6; e += ${1 + random.below(2)}) *e ^= ${value()};\n`],
      [1, () => statement`{ int fresh[4] = { ${value()}, 2 }; fresh[${at(4)}] ^= v1; v0 ^= fresh[${at(4)}]; }\n`],
      [1, () => statement`vstore3(${value("int3")}, ${at(2)}, row);\n`],
      [isKernel && 2, () => statement`q = ${random.pick(["own", "alias"])} + id * 4 + ${at(4)};\n*q += 1;\n`],
      [isKernel, () => statement`vstore4(${value("uint4")}, id, own);\n`],
    ]);
  }

  private call(context: Context): Code {
    const helper = this.helperFor(context);
    const value = (type: string) => this.expressions.value(type, context, 0);
    const tile = helper.startsWith("meet") ? ", tile" : "";
    const call = [helper, "(", value("uint"), ", ", value("char"), `, n, p${tile}`];
    return helper.endsWith("_record") ? statement`t = ${call}, s);\n` : statement`v2 ^= ${call});\n`;
  }

  /** The context inside control flow that work-items may take differently. */
  private diverged(context: Context, changes: Partial<Context> = {}): Context {
    return { ...context, depth: context.depth + 1, together: "none", ...changes };
  }

  private branch(context: Context): Code {
    const inside = this.diverged(context);
    const taken = this.block(inside);
    const otherwise = this.random.chance(0.5) ? [" else {\n", this.block(inside), "}"] : [];
    return statement`if (${this.condition(context)}) {\n${taken}}${otherwise}\n`;
  }

  private loop(context: Context): Code {
    const { random } = this;
    const k = `k${context.depth}`;
    const jumps = [...new Set([...context.jumps, ...LOOP_JUMPS])];
    const body = (...counters: string[]) =>
      this.block(this.diverged(context, { jumps, counters: [...context.counters, ...counters] }));
    const type = random.pick(["int", "int", "uint", "size_t", "uchar", "long"]);
    const own = random.pick(context.counters);
    const limit = random.pick([random.below(4), 2, 3, 37, "n", "n", "n", `${own} % 5`, `${own} % 5`, "seed % 4"]);
    const pragma = limit === 37 ? "#pragma nounroll\n" : random.pick(["", "", "", "", "#pragma unroll 2\n"]);
    const start = random.pick([0, 0, 0, 1, `${own} % 3`]);
    const head = `${type} ${k} = ${start}; ${k} ${random.pick(["<", "<", "<="])} ${limit}`;
    const step = limit === 37 ? 9 : random.pick([1, 1, 1, 2]);
    const test = () => this.condition(context);
    return this.choices.choose("loop", [
      [8, () => statement`${pragma}for (${head}; ${k} += ${step}) {\n${body(k)}}\n`],
      [1, () => statement`for (int ${k} = (${limit}) % 6; ${k} >= 0; ${k}--) {\n${body(k)}}\n`],
      [1, () => statement`for (int ${k} = 4; ${k} > 0 && ${test()}; ${k} /= 2) {\n${body(k)}}\n`],
      [1, () => statement`for (uchar ${k} = 254 + ${own} % 2; ${k} != n; ${k}++) {\n${body(k)}}\n`],
      [2, () => statement`while (fuel-- > 0 && ${test()}) {\n${body()}}\n`],
      [context.isKernel && 2, () => this.rowWalk(context, type)],
      [1, () => statement`for (;;) {\nif (--fuel < 0) break;\n${body()}}\n`],
      [1, () => statement`do {\n${body()}} while (${test()} && fuel-- > 0);\n`],
    ]);
  }

  /** Each work-item reads on through a stretch of memory of its own. */
  private rowWalk(context: Context, counter: string): Code {
    const { random } = this;
    const own = random.pick(context.counters);
    const element = random.pick(["uchar", "char", "ushort", "short", "uint"]);
    const pitch = random.pick([16, 48, 128]) / (bitsOf(element) / 8);
    const limit = `(${random.pick(["n * 7", `${own} * 5`, "seed"])}) % ${pitch}`;
    const read = `((global const ${element} *)wide)[id * ${pitch} + j]`;
    const effect = random.pick(["", "", "own[id * 4 + j % 4] += v2;", `if (${read} == 7) break;`]);
    const head = `${counter} j = ${random.pick([0, 0, 1, `${own} % 3`])}; j ${random.pick(["<", "<="])} ${limit}; j++`;
    return statement`for (${head}) { v2 = v2 * 3 + ${read}; ${effect} }\n`;
  }

  private switch(context: Context): Code {
    const { random, expressions } = this;
    const inside = this.diverged(context, { jumps: [...new Set([...context.jumps, "break;"])] });
    const scale = random.pick([1, 1, 1, 1000, -3, "0x100000000L"]);
    const labels = random.shuffled([0, 1, 2, 4].map((value) => `case ${value} * ${scale}`).concat("default"));
    const cases = labels
      .slice(1 + random.below(3))
      .map((label) => [`${label}:;\n`, this.block(inside, 1), random.chance(0.7) ? "break;\n" : ""]);
    // As in Duff's device, the later cases may be entries to a loop.
    const rest = cases.slice(1).flat();
    const later = random.chance(0.2) ? ["do {\n", ...rest, "} while (fuel-- > 6);\n"] : rest;
    return statement`switch ((int)(${expressions.index(6, context)}) * ${scale}) {\n${cases[0]}${later}}\n`;
  }

  /** A jump out of any nest, into one side of a branch, or into a cycle that then has two entries. */
  private gotos(context: Context): Code {
    const [first, second] = [`l${this.labelCount++}`, `l${this.labelCount++}`];
    const inside = this.diverged(context, { jumps: [...context.jumps, `goto ${second};`] });
    const enter = statement`if (${this.condition(context)}) goto ${second};\n`;
    const again = statement`if (fuel-- > 0 && ${this.condition(context)}) goto ${first};\n`;
    const rest = () => this.block(this.diverged(context));
    return this.random.weighted([
      [2, () => statement`${this.block(inside)}${enter}${rest()}${second}:;\n`],
      [1, () => statement`${enter}if (${this.condition(context)}) {\n${this.block(inside)}${second}:;\n${rest()}}\n`],
      [2, () => statement`${enter}${first}:;\n${this.block(inside)}${second}:;\n${rest()}${again}`],
    ]);
  }

  /** Control flow that the group, or each sub-group, takes as one. */
  private convergedControl(outside: Context): Code {
    const { random, expressions } = this;
    const splits = outside.together === "group" && random.chance(0.15);
    this.choices.isPortable &&= !splits;
    const uniforms = ["n", "get_sub_group_id()", "get_sub_group_id()"];
    const context: Context = splits ? { ...outside, together: "sub-group", uniforms } : outside;
    const k = `k${context.depth}`;
    const inside = { ...context, depth: context.depth + 1, jumps: [] };
    const looping = { ...inside, uniforms: [...context.uniforms, k] };
    const test = (scope = context) => expressions.uniformCondition(scope);
    const uniform = random.pick(context.uniforms);
    const label = this.labelCount++;
    const loop = (): Code => {
      const jump = random.chance(0.4) ? [statement`if (${test(looping)}) ${random.pick(LOOP_JUMPS)}\n`] : [];
      const body = [this.block(looping), ...jump, this.block(looping, 1)];
      return statement`for (int ${k} = 0; ${k} < ${random.pick([2, "n", `${uniform} % 4`])}; ${k}++) {\n${body}}\n`;
    };
    const cycle = (): Code => {
      const halves = [`a${label}:;\n`, this.block(looping, 1), `b${label}:;\n`, this.block(looping, 1)];
      return statement`{\nint ${k} = 0;\nif (${test()}) goto b${label};\n${halves}if (++${k} < n) goto a${label};\n}\n`;
    };
    const cases = () => ["case 0:;\n", this.block(inside, 1), "case 1:;\n", this.block(inside, 1)];
    return this.choices.choose("converged control", [
      [2, () => statement`if (${test()}) {\n${this.block(inside)}}\n`],
      [2, () => statement`if (${test()}) {\n${this.block(inside)}} else {\n${this.block(inside)}}\n`],
      [5, loop],
      [1, cycle],
      [1, () => statement`switch (${uniform} % 3) {\n${cases()}break;\ndefault: v2++;\n}\n`],
    ]);
  }
}
