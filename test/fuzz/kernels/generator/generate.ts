// A random valid kernel and its launch, from a seed. Each function runs random statements and folds
// the variables that they mention into a checksum. Only what is mentioned is declared, which keeps
// a kernel quick to compile, and leaves nothing idle in a shrunk one.

import { Random } from "../../random.ts";
import { Choices } from "./choices.ts";
import { type Code, fixed, namesIn, neededBy, render, sizeOf, statement } from "./code.ts";
import { EDGE_TABLES } from "./float-edges.ts";
import { generateLaunch, type Launch, MAX_GROUP_ITEMS, PARAMETERS } from "./launch.ts";
import { type Context, Statements } from "./statements.ts";
import { bitsOf, elementOf, isFloat, laneDigit, lanesOf } from "./types.ts";

export interface FuzzCase extends Launch {
  readonly program: Code;
  /** Every implementation of OpenCL that can run it has to give the same bits. */
  readonly isPortable: boolean;
}

export const BUILD_OPTIONS = "-cl-std=CL3.0 -w";

/** Most faults show in a few statements, and compiling a large kernel takes as long as many small ones. */
const SIZES = [
  { weight: 183, fullWeight: 1, statements: 6, longest: 650 },
  { weight: 16, fullWeight: 6, statements: 9, longest: 1600 },
  { weight: 1, fullWeight: 3, statements: 30, longest: 6000 },
];

const volume = (query: string) => [0, 1, 2].map((axis) => `get_${query}(${axis})`).join(" * ");
const linear = (id: string, size: string) =>
  `(get_${id}(2) * get_${size}(1) + get_${id}(1)) * get_${size}(0) + get_${id}(0)`;

const GEOMETRY = {
  size: `const int size = ${volume("local_size")};`,
  lid: `const int lid = ${linear("local_id", "local_size")};`,
  group: `const int group = ${linear("group_id", "num_groups")};`,
  x: "const int x = get_global_id(0);",
  y: "const int y = get_global_id(1);",
};

export function generateCase(seed: number, isFull = false): FuzzCase {
  const random = new Random(seed);
  const launch = generateLaunch(random);
  const isUniform = launch.global.every((size, axis) => size % launch.local[axis] === 0);
  const { statements, longest } = random.weighted(
    SIZES.map((size) => [isFull ? size.fullWeight : size.weight, () => size]),
  );
  for (;;) {
    const choices = new Choices(random);
    const program = new ProgramWriter(choices, statements - random.below(statements - 1)).program();
    if (sizeOf(program.parts) <= longest) return { ...launch, program, isPortable: isUniform && choices.isPortable };
  }
}

class ProgramWriter {
  private readonly choices: Choices;
  private readonly random: Random;
  private readonly statements: Statements;
  /** In the order of finishing, so none can call itself. */
  private readonly helpers: { name: string; definition: Code }[] = [];

  constructor(choices: Choices, budget: number) {
    this.choices = choices;
    this.random = choices.random;
    this.statements = new Statements(choices, budget, (context) => this.helperFor(context));
  }

  program(): Code {
    const kernel = this.kernel();
    const globals = this.globals();
    // Cleat fuses alike in every tier, but another implementation need not.
    const mayFuse = /float|double/.test(render(kernel)) && this.random.chance(0.3);
    const contraction = mayFuse ? [] : ["#pragma OPENCL FP_CONTRACT OFF"];
    this.choices.isPortable &&= !mayFuse;
    const frame = (text: string) => [...contraction, ...neededBy(text, globals), text].join("\n");
    return { ...fixed`${this.helpers.map(({ definition }) => definition)}${kernel}`, frame };
  }

  private kernel(): Code {
    const { random } = this;
    const isConverged = random.chance(0.35);
    const seesGroups = isConverged || random.chance(0.5);
    const body = this.statements.body({
      // The compiler cannot tell that `steady` is the same for all.
      uniforms: ["n", "n", "steady", ...(seesGroups ? ["group"] : [])],
      counters: ["id", "id", "x", "y", ...(seesGroups ? ["lid"] : [])],
      isKernel: true,
      seesGroups,
      depth: 0,
      together: isConverged ? "group" : "none",
      jumps: isConverged ? [] : random.pick([[], ["return;", "goto done;"]]),
    });
    // Only the first numbering gives each group a run of ids, which sharing `own` relies on.
    const whole = volume("enqueued_local_size");
    const id = isConverged ? `group * (${whole}) + lid` : "get_global_linear_id()";
    const locals = {
      ...GEOMETRY,
      items: `const int items = ${isConverged ? `${volume("num_groups")} * ${whole}` : volume("global_size")};`,
      id: `const ${random.pick(["int", "uint", "size_t"])} id = ${id};`,
      seed: "const uint seed = in[id];",
      steady: `const int steady = level[id % ${MAX_GROUP_ITEMS}];`,
      tile: `local uint tile[${MAX_GROUP_ITEMS}];`,
      lanes: `local uint lanes[${MAX_GROUP_ITEMS}];`,
      slots: `local int slots[${MAX_GROUP_ITEMS}];\nslots[lid] = seed;`,
      ...this.variables(),
      p: "int *p = &v0;",
      q: "global uint *q = own + id * 4;",
    };
    const frame = (text: string): string => {
      const lines = [...neededBy(text, locals), text].join("\n");
      return `kernel void fuzz(${neededBy(lines, PARAMETERS).join(", ")}) {\n${lines}}\n`;
    };
    return { ...fixed`${body}done:;\n${this.checksum(body)}out[id] += sum;\n`, frame };
  }

  /** The name says how to call it: `meet` has barriers and takes a tile, and `_record` passes structures. */
  private helperFor(caller: Context): string {
    const { random, helpers } = this;
    const mayMeet = caller.together === "group";
    const callable = helpers.filter(({ name }) => mayMeet || !name.startsWith("meet"));
    if (callable.length > 0 && random.chance(0.6)) return random.pick(callable).name;

    const meets = mayMeet && random.chance(0.7);
    const passesRecords = random.chance(0.4);
    const body = this.statements.block({
      uniforms: ["n"],
      counters: meets ? ["id", "lid"] : ["id"],
      isKernel: false,
      seesGroups: meets,
      depth: 1,
      together: meets ? "group" : "none",
      jumps: meets ? [] : [passesRecords ? "return s;" : "return v2;"],
    });
    const name = `${meets ? "meet" : "help"}${helpers.length}${passesRecords ? "_record" : ""}`;
    const parameters = `uint first, char tag, int n, int *p${meets ? ", local uint *tile" : ""}`;
    const head = passesRecords ? `Record ${name}(${parameters}, Record s)` : `uint ${name}(${parameters})`;
    const { s, ...others } = this.variables();
    const locals = {
      ...GEOMETRY,
      seed: "const uint seed = first + tag;",
      id: "const int id = seed % 16;",
      ...(passesRecords ? others : this.variables()),
    };
    const prefix = random.pick(["", "", "static inline ", "__attribute__((noinline)) ", "__attribute__((noinline)) "]);
    const frame = (text: string) => `${prefix}${head} {\n${[...neededBy(text, locals), text].join("\n")}}\n`;
    const result = passesRecords ? "s.list[0] = sum;\nreturn s;" : "return sum;";
    helpers.push({ name, definition: { ...fixed`${body}${this.checksum(body)}${result}\n`, frame } });
    return name;
  }

  private globals(): Record<string, string> {
    const { random } = this;
    const [tag, item, part] = this.choices.members.map(({ type }) => type);
    const members = [`${tag} tag;`, `${item} item;`, `struct { char pad; ${part} part; } inner;`];
    // Packing would leave a pointer into `list` misaligned, so only the member after it is packed.
    const [first, second, third] = random.shuffled(members);
    const packed = random.chance(0.15) ? second.replace(/;$/, " __attribute__((packed));") : second;
    const tame = (type: string) => `${type} tame_${type}(${type} a) { return a > -1 && a < 127 ? a : 1; }`;
    return {
      Record: `typedef struct { ${first} int list[3]; ${packed} ${third} } Record;`,
      Pun: "typedef union { uint words[2]; uchar bytes[8]; ulong whole; } Pun;",
      AnyShort: "typedef ushort __attribute__((may_alias)) AnyShort;",
      AnyLong: "typedef ulong __attribute__((may_alias)) AnyLong;",
      table: "constant int table[8] = { 3, -1, 4, 100000, -5, 9, 2, 6 };",
      ...EDGE_TABLES,
      fold: "uint fold(ulong a) { return a ^ a >> 32; }",
      bits_of_float: "uint bits_of_float(float a) { return a != a ? 1 : as_uint(a); }",
      bits_of_double: "uint bits_of_double(double a) { return a != a ? 1 : fold(as_ulong(a)); }",
      tame_float: tame("float"),
      tame_double: tame("double"),
    };
  }

  private variables(): Record<string, string> {
    const declarations = this.choices.variables.flatMap(({ name, type }, index) => {
      const element = elementOf(type);
      const lane = (at: number) => `(${element})(seed >> ${(3 * index + at) % 12})`;
      const start = `(${type})(${Array.from({ length: lanesOf(type) }, (_, at) => lane(at)).join(", ")})`;
      return [
        [name, `${type} ${name} = ${start};`],
        [`${name}s`, `${type} ${name}s[2] = { (${type})(${lane(1)}) };`],
      ];
    });
    return {
      ...Object.fromEntries(declarations),
      fuel: "int fuel = 9;",
      row: "int row[6] = { 1, seed, 3 };",
      grid: "float grid[2][3] = { { 0.5f, n }, { seed % 100 } };",
      s: "Record s = { .tag = 7, .list = { seed, n }, .item = seed % 99 };",
      t: "Record t = { .list[2] = seed >> 3 };",
      pair: "Record pair[2] = { [1].tag = seed };",
      r: "Record *r = &s;",
      u: "Pun u = { { seed, 77 } };",
    };
  }

  /** Each term is a statement, so that the shrinker can find the one that matters. */
  private checksum(body: Code): Code {
    const { variables, members } = this.choices;
    const record = (name: string) => [
      ...members.flatMap((member) => wordsOf(`${name}.${member.name}`, member.type)),
      `${name}.list[0] ^ ${name}.list[1] * 3u ^ ${name}.list[2] * 5u`,
    ];
    const six = [0, 1, 2, 3, 4, 5];
    const terms: Record<string, string[]> = {
      ...Object.fromEntries(variables.map(({ name, type }) => [name, wordsOf(name, type)])),
      ...Object.fromEntries(variables.map(({ name, type }) => [`${name}s`, wordsOf(`${name}s[seed % 2]`, type)])),
      s: record("s"),
      t: record("t"),
      pair: record("pair[seed % 2]"),
      records: record("records[id]"),
      row: six.map((index) => `row[${index}]`),
      grid: ["bits_of_float(grid[seed % 2][seed % 3])"],
      u: ["fold(u.whole)"],
      slots: ["slots[lid]"],
      fuel: ["fuel"],
    };
    const names = namesIn(render(body));
    if (names.has("p")) names.add("v0");
    if (names.has("r")) names.add("s");
    const used = Object.entries(terms).flatMap(([name, words]) => (names.has(name) ? words : []));
    return fixed`uint sum = 1;\n${used.map((word) => statement`sum = sum * 33 + (${word});\n`)}`;
  }
}

function wordsOf(value: string, type: string): string[] {
  const lanes = Array.from({ length: lanesOf(type) }, (_, lane) => `${value}.s${laneDigit(lane)}`);
  const word = isFloat(type) ? `bits_of_${elementOf(type)}` : bitsOf(type) === 64 ? "fold" : "";
  return (lanes.length > 1 ? lanes : [value]).map((each) => `${word}(${each})`);
}
