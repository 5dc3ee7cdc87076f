// Random statements that always end and never race. Loops have bounded counters or burn `fuel`; a
// work-item writes only its own memory, or shares it between barriers; atomics commute and their
// results are dropped.

import { type Code, statement } from "./code.ts";
import { Expressions, type Scope } from "./expressions.ts";

export interface Context extends Scope {
  readonly depth: number;
  /** The whole group gets here together, so barriers are allowed. */
  readonly isConverged: boolean;
  /** The jumps that a single work-item may take from here. */
  readonly jumps: readonly string[];
  /** The functions that may be called. */
  readonly helpers: readonly string[];
}

const MAX_DEPTH = 3;
const LOOP_JUMPS = ["break;", "continue;"];

export class Statements extends Expressions {
  private labelCount = 0;

  block(context: Context, count = 1 + this.random.below(3)): Code {
    return statement`${Array.from({ length: count }, () => this.statement(context))}`;
  }

  private statement(context: Context): Code {
    const { random } = this;
    const nests = context.depth < MAX_DEPTH ? 1 : 0;
    const inKernel = context.isKernel ? 1 : 0;
    const together = context.isConverged ? 1 : 0;
    return random.weighted([
      [14, () => this.assignment(context)],
      [6, () => this.traffic(context)],
      [2, () => this.aggregate(context)],
      [context.helpers.length > 0 ? 2 : 0, () => this.call(context)],
      [
        context.jumps.length > 0 ? 3 : 0,
        () => statement`if (${this.condition(context)}) ${random.pick(context.jumps)}\n`,
      ],
      [inKernel, () => this.atomic(context)],
      [nests * 4, () => this.branch(context)],
      [nests * 5, () => this.loop(context)],
      [nests, () => this.switch(context)],
      [nests, () => this.gotos(context)],
      [together * 5, () => this.exchange(context)],
      [together * nests * 5, () => this.convergedControl(context)],
    ]);
  }

  private assignment(context: Context): Code {
    const { target, type } = this.place(context);
    const accumulates = /^(uint|ulong|float|double)/.test(type) && this.random.chance(0.5);
    const operator = accumulates ? "+=" : !/^(float|double)/.test(type) && this.random.chance(0.4) ? "^=" : "=";
    return statement`${target} ${operator} ${this.value(type, context, 1 + this.random.below(3))};\n`;
  }

  /** A run of plain updates, with nothing between them that would stop a pass from merging accesses. */
  private traffic(context: Context): Code {
    const word = (): Code => {
      const { target, type } = this.place(context, 0);
      return /^u?(int|short|long)$/.test(type) ? target : word();
    };
    const update = () => statement`${word()} ^= (uint)${word()} * 3 + 1;\n`;
    return statement`${Array.from({ length: 2 + this.random.below(3) }, update)}`;
  }

  private aggregate(context: Context): Code {
    const { random } = this;
    const at = (length: number) => this.index(length, context);
    const integer = () => this.value("int", context, 1);
    return random.weighted([
      [2, () => statement`${random.pick(["s = t", "t = s"])};\n`],
      [1, () => statement`s = (Record){ 1, { ${integer()} } };\n`],
      [1, () => statement`t = ${this.condition(context)} ? s : t;\n`],
      [2, () => statement`p = ${random.pick(["&v0", "&v1", "row + 2", "&s.list[1]"])};\n`],
      [1, () => statement`p = &row[${at(6)}];\n`],
      [1, () => statement`for (int *e = row; e < row + 6; e += ${1 + random.below(2)}) *e ^= ${integer()};\n`],
      [1, () => statement`{ int fresh[4] = { ${integer()}, 2 }; fresh[${at(4)}] ^= v1; v0 ^= fresh[${at(4)}]; }\n`],
      [context.isKernel ? 2 : 0, () => statement`q = ${random.pick(["own", "alias"])} + id * 4 + ${at(4)};\n`],
      [context.isKernel ? 1 : 0, () => statement`vstore4(as_uint4(${this.value("int4", context, 1)}), id, own);\n`],
    ]);
  }

  private call(context: Context): Code {
    const helper = this.random.pick(context.helpers);
    return statement`t = ${helper}(${this.value("uint", context, 1)}, ${this.value("char", context, 1)}, n, p, s);\n`;
  }

  private atomic(context: Context): Code {
    const operations = ["add", "xor", "min", "max"];
    const slot = this.random.below(4);
    const target = statement`&totals[${slot * 4} + ${this.index(4, context)}]`;
    return statement`atomic_${operations[slot]}(${target.parts}, ${this.value("uint", context, 1)});\n`;
  }

  /** The context inside control flow that work-items may take differently. */
  private diverged(context: Context, changes: Partial<Context> = {}): Context {
    return { ...context, depth: context.depth + 1, isConverged: false, ...changes };
  }

  private branch(context: Context): Code {
    const inside = this.diverged(context);
    const otherwise = this.random.chance(0.5) ? [" else {\n", this.block(inside), "}"] : [];
    return statement`if (${this.condition(context)}) {\n${this.block(inside)}}${otherwise}\n`;
  }

  private loop(context: Context): Code {
    const { random } = this;
    const k = `k${context.depth}`;
    const jumps = [...new Set([...context.jumps, ...LOOP_JUMPS])];
    const body = (counters: string[]) =>
      this.block(this.diverged(context, { jumps, counters: [...context.counters, ...counters] }));
    const type = random.pick(["int", "int", "uint", "size_t", "uchar"]);
    const limit = random.pick([1 + random.below(6), 1 + random.below(6), "n", `${context.counters[0]} % 5`]);
    const pragma = random.pick(["", "", "", "#pragma unroll\n", "#pragma unroll 2\n"]);
    const start = random.pick([0, 0, 0, 1, `${context.counters[0]} % 3`]);
    const test = () => this.condition(context);
    return random.weighted([
      [
        8,
        () =>
          statement`${pragma}for (${type} ${k} = ${start}; ${k} < ${limit}; ${k} += ${random.pick([1, 1, 1, 2])}) {\n${body([k])}}\n`,
      ],
      [1, () => statement`for (int ${k} = ${limit}; ${k} >= 0; ${k}--) {\n${body([k])}}\n`],
      [1, () => statement`for (int ${k} = 8; ${k} > 0 && ${test()}; ${k} /= 2) {\n${body([k])}}\n`],
      [2, () => statement`while (fuel-- > 0 && ${test()}) {\n${body([])}}\n`],
      [1, () => statement`do {\n${body([])}} while (${test()} && fuel-- > 0);\n`],
    ]);
  }

  private switch(context: Context): Code {
    const { random } = this;
    const inside = this.diverged(context, { jumps: [...new Set([...context.jumps, "break;"])] });
    const labels = random.shuffled(["case 0", "case 1", "case 2", "case 4", "default"]).slice(random.below(3));
    const cases = labels.flatMap((label) => [
      `${label}:;\n`,
      this.block(inside, 1),
      random.chance(0.7) ? "break;\n" : "",
    ]);
    return statement`switch (${this.index(6, context)}) {\n${cases}}\n`;
  }

  /** A jump out of any nest, or a cycle with two entries. */
  private gotos(context: Context): Code {
    const [first, second] = [`l${this.labelCount++}`, `l${this.labelCount++}`];
    const inside = this.diverged(context, { jumps: [...context.jumps, `goto ${second};`] });
    if (this.random.chance(0.5)) return statement`${this.block(inside)}${second}:;\n`;
    const enter = statement`if (${this.condition(context)}) goto ${second};\n`;
    const again = statement`if (fuel-- > 0 && ${this.condition(context)}) goto ${first};\n`;
    return statement`${enter}${first}:;\n${this.block(inside)}${second}:;\n${this.block(this.diverged(context))}${again}`;
  }

  private exchange(context: Context): Code {
    const { random } = this;
    const value = () => this.value("uint", context, 2);
    const tile = random.pick(["tile", "scratch"]);
    const wait = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n";
    const other = () => [this.index(1024, context), " % size"];
    return random.weighted([
      [4, () => statement`${tile}[lid] = ${value()};\n${wait}v2 ^= ${tile}[${other()}];\n${wait}`],
      [
        2,
        () =>
          statement`if (lid == 0) ${tile}[0] = 1;\n${wait}atomic_add(${tile}, ${value()});\n${wait}v2 += ${tile}[0];\n${wait}`,
      ],
      [2, () => statement`${wait}v2 ^= own[(id - lid + ${other()}) * 4];\n${wait}`],
      [1, () => statement`${wait}`],
      [
        1,
        () =>
          statement`v2 += ${random.pick(["sub", "work"])}_group_${random.pick(["reduce_add", "scan_inclusive_max"])}(${value()});\n`,
      ],
    ]);
  }

  private convergedControl(context: Context): Code {
    const { random } = this;
    const k = `k${context.depth}`;
    const inside = { ...context, depth: context.depth + 1, jumps: [] };
    if (random.chance(0.4)) {
      return statement`if (${this.uniformCondition(context)}) {\n${this.block(inside)}} else {\n${this.block(inside)}}\n`;
    }
    const looping = { ...inside, uniforms: [...context.uniforms, k] };
    const jump = random.chance(0.4)
      ? [statement`if (${this.uniformCondition(looping)}) ${random.pick(LOOP_JUMPS)}\n`]
      : [];
    const limit = random.pick([2, 3, "n", "group % 3"]);
    return statement`for (int ${k} = 0; ${k} < ${limit}; ${k}++) {\n${this.block(looping)}${jump}${this.block(looping, 1)}}\n`;
  }
}
