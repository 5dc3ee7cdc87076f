// A random valid kernel and its launch, from a seed. Each function declares the same variables,
// runs random statements on them, and folds them all into a checksum.

import { type Code, code, render, statement } from "./code.ts";
import { Random } from "./random.ts";
import { type Context, Statements } from "./statements.ts";

export interface FuzzCase {
  readonly program: Code;
  readonly global: readonly number[];
  readonly local: readonly number[];
  readonly globalOffset: readonly number[];
  readonly n: number;
  /** `own` and `alias` are one buffer. */
  readonly isAliased: boolean;
}

export const BUILD_OPTIONS = "-cl-std=CL3.0 -w";

const LOCAL_SIZES = [
  [1],
  [2],
  [3],
  [4],
  [7],
  [8],
  [16],
  [16],
  [20],
  [32],
  [64],
  [4, 4],
  [8, 2],
  [16, 2],
  [3, 5],
  [1, 8],
  [2, 2, 2],
  [5, 2, 3],
];

const PRELUDE = `typedef struct { char tag; int list[3]; double real; short2 pair; } Record;
typedef union { uint words[2]; uchar bytes[8]; ulong whole; } Pun;
constant int table[8] = { 3, -1, 4, 100000, -5, 9, 2, 6 };
uint bits_of(float x) { return x != x ? 1 : as_uint(x); }
`;

const KERNEL_HEAD = `kernel void fuzz(global uint *out, global const uint *in, global uint *own, global uint *alias,
    global uint *columns, global uchar *narrow, global uint *totals, local uint *scratch, int n, ulong big) {
local uint tile[64];
const int size = get_local_size(0) * get_local_size(1) * get_local_size(2);
const int items = get_global_size(0) * get_global_size(1) * get_global_size(2);
const int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
const int group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
const int x = get_global_id(0), y = get_global_id(1);
`;

export function generateCase(seed: number): FuzzCase {
  const random = new Random(seed);
  const generator = new Statements(random);
  const local = random.pick(LOCAL_SIZES);
  const isConverged = random.chance(0.4);
  const ragged = !isConverged && random.chance(0.2) ? 3 : 0;
  const helpers: string[] = [];
  const functions: Code[] = [];
  for (let count = random.pick([0, 0, 0, 0, 1, 1, 2]); count > 0; count--) {
    functions.push(helper(`helper${count}`, [...helpers], generator, random));
    helpers.push(`helper${count}`);
  }
  return {
    program: code("fixed")`${PRELUDE}${functions}${kernel(helpers, isConverged, generator, random)}`,
    local,
    global: local.map(
      (size, dimension) =>
        size * (dimension > 0 ? 1 + random.below(2) : random.pick([1, 2, 3, 4, 8, 16])) + random.below(ragged),
    ),
    globalOffset: local.map(() => random.pick([0, 0, 0, 5])),
    n: random.below(6),
    isAliased: random.chance(0.5),
  };
}

function kernel(helpers: readonly string[], isConverged: boolean, generator: Statements, random: Random): Code {
  const context: Context = {
    uniforms: ["n", "n", "group"],
    counters: ["id", "lid", "x", "y"],
    isKernel: true,
    depth: 0,
    isConverged,
    jumps: isConverged ? [] : random.pick([[], ["return;", "goto done;"]]),
    helpers,
  };
  // Only the first numbering gives each group a run of ids, which sharing `own` relies on.
  const id = isConverged ? "group * size + lid" : "get_global_linear_id()";
  const start = `const ${random.pick(["int", "uint", "size_t"])} id = ${id};\nconst uint seed = in[id];\n`;
  const pointers = "int *p = &v0;\nglobal uint *q = own + id * 4;\n";
  const body = generator.block(context, 2 + random.below(5));
  return code(
    "fixed",
  )`${KERNEL_HEAD}${start}${declarations(generator)}${pointers}${body}done:;\n${checksum(generator, body)}out[id] = sum;\n}\n`;
}

function helper(name: string, helpers: readonly string[], generator: Statements, random: Random): Code {
  const context: Context = {
    uniforms: ["n"],
    counters: ["id"],
    isKernel: false,
    depth: 1,
    isConverged: false,
    jumps: ["return s;"],
    helpers,
  };
  const inlining = random.chance(0.4) ? "__attribute__((noinline)) " : "";
  const head = `${inlining}Record ${name}(uint seed, char tag, int n, int *p, Record given) {\nconst int id = seed % 16;\n`;
  const body = generator.block(context, 1 + random.below(2));
  return code(
    "fixed",
  )`${head}${declarations(generator)}t = given;\nt.tag = tag;\n${body}${checksum(generator, body)}t.list[0] = sum;\nreturn t;\n}\n`;
}

function declarations({ variables }: Statements): string {
  const scalars = variables.map(({ name, type }, index) => {
    const element = type.replace(/\d+$/, "");
    return `${type} ${name} = (${type})((${element})(seed >> ${3 * index + 8}));\n`;
  });
  return `${scalars.join("")}int fuel = 9, row[6] = { 1, seed, 3 };
float grid[2][3] = { { 0.5f, n }, { seed % 100 } };
Record s = { 7, { seed, n }, 1.5 }, t = s;
Pun u = { { seed, 77 } };
`;
}

/** Of the variables that the body mentions. Each term is a statement, so that the shrinker can find the one that matters. */
function checksum({ variables }: Statements, body: Code): Code {
  const terms = variables.flatMap(({ name, type }) => {
    const lanes = Number(type.match(/\d+$/)?.[0] ?? 0);
    const values = lanes === 0 ? [name] : Array.from({ length: lanes }, (_, lane) => `${name}.s${lane}`);
    if (/float|double/.test(type)) return values.map((value) => `bits_of(${value})`);
    return values.map((value) => (type.includes("long") ? `(uint)(${value} ^ ${value} >> 32)` : value));
  });
  const records = ["s", "t"].flatMap((name) => [
    `${name}.tag ^ ${name}.pair.y ^ bits_of(${name}.real)`,
    `${name}.list[0] ^ ${name}.list[1] * 3u ^ ${name}.list[2] * 5u`,
  ]);
  const mix = (term: string) => `sum = sum * 33 + (${term});\n`;
  const lines = [
    ...[...terms, ...records, "u.words[0] ^ u.words[1] * 3"].map(mix),
    `for (int i = 0; i < 6; i++) ${mix("row[i]")}`,
    `for (int i = 0; i < 6; i++) ${mix("bits_of(grid[i / 3][i % 3])")}`,
  ];
  const mentioned = new Set(render(body).match(/\w+/g)).add("v0");
  const used = lines.filter((line) => mentioned.has(line.match(/\b(v\d|s|t|u|row|grid)\b/)[1]));
  return code("fixed")`uint sum = 0;\n${used.map((line) => statement`${line}`)}`;
}
