// Large programs of the shapes that generators and macros produce, each made to about a given number
// of lines. Every one has `kernel void run(global uint *out, global const uint *in)`, for groups of
// 64 work-items and buffers of 1,024 elements, and its result does not depend on the implementation.

type Shape = (lines: number) => string;

/** `piece` gives `linesEach` lines at a time. */
function repeat(lines: number, linesEach: number, piece: (index: number) => string): string {
  return Array.from({ length: Math.ceil(lines / linesEach) }, (_, index) => piece(index)).join("\n");
}

function kernel(body: string, name = "run"): string {
  return `kernel void ${name}(global uint *out, global const uint *in) {
  uint id = get_global_id(0), x = in[id], y = id;
${body}
  out[id] = x + y;
}
`;
}

/** Numbers with no pattern for a compiler to exploit. */
function scatter(index: number): number {
  return (Math.imul(index + 1, 0x9e3779b1) >>> 8) | 1;
}

function step(index: number): string {
  return index % 2 === 0 ? `  x = x * ${scatter(index)}u + (y >> ${1 + (index % 13)});` : `  y ^= x + ${index}u;`;
}

export const SHAPES: Record<string, Shape> = {
  kernels: (lines) =>
    repeat(lines, 20, (i) =>
      kernel(
        repeat(15, 1, (j) => step(i + j)),
        i === 0 ? "run" : `other${i}`,
      ),
    ),
  helpers: (lines) =>
    `${repeat(lines, 6, (i) => `uint f${i}(uint x, uint y) {\n${step(2 * i + 1)}\n${step(2 * i)}\n  return x;\n}`)}
${kernel(repeat(lines, 6, (i) => `  x += f${i}(x, y);`))}`,
  calls: (lines) => {
    const link = (i: number): string => (i === 0 ? "x" : `f${i - 1}(x, y + get_local_id(0))`);
    return `${repeat(lines, 4, (i) => `uint f${i}(uint x, uint y) {\n${step(2 * i)}\n  return ${link(i)} ^ y;\n}`)}
${kernel(`  x = ${link(Math.ceil(lines / 4))};`)}`;
  },
  straight: (lines) => kernel(repeat(lines, 1, step)),
  sum: (lines) => kernel(`  x = y\n${repeat(lines, 1, (i) => `    + (in[${i % 1024}] ^ (x + ${i}u))`)};`),
  ifs: (lines) =>
    kernel(repeat(lines, 4, (i) => `  if ((x >> ${i % 24}) & 1) {\n  ${step(2 * i)}\n    out[id] += x;\n  }`)),
  elseifs: (lines) =>
    kernel(`  if (x == 0) y++;\n${repeat(lines, 2, (i) => `  else if (x % 9973 == ${i})\n  ${step(2 * i)}`)}`),
  returns: (lines) =>
    kernel(repeat(lines, 5, (i) => `${step(2 * i)}\n  if (x % 9973 == ${i}) {\n    out[id] = x;\n    return;\n  }`)),
  loops: (lines) =>
    kernel(
      repeat(
        lines,
        4,
        (i) => `  for (uint i = 0; i < (x & 3); i++) {\n    y += in[(y + i) & 1023];\n  }\n${step(2 * i)}`,
      ),
    ),
  barriers: (lines) => {
    const wait = "  barrier(CLK_LOCAL_MEM_FENCE);";
    const exchange = (i: number): string =>
      `  tile[id & 63] = x;\n${wait}\n  y += tile[(id + ${i}) & 63];\n${wait}\n${step(2 * i)}`;
    return kernel(`  local uint tile[64];\n${repeat(lines, 5, exchange)}`);
  },
  variables: (lines) =>
    kernel(`${repeat(lines, 3, (i) => `  uint v${i} = in[(id + ${i}) & 1023] + ${i};`)}
${repeat(lines, 3, (i) => `  if (y & ${1 << (i % 8)}) v${i} ^= x;`)}
${repeat(lines, 3, (i) => `  x = x * 3 + v${i};`)}`),
  shifts: (lines) => {
    const count = Math.ceil(lines / 2);
    return kernel(`${repeat(lines, 2, (i) => `  uint v${i} = in[${i % 1024}];`)}
  for (uint i = 0; i < 3 + (*in & 1); i++) {
${repeat(lines, 2, (i) => `    v${i} = ${i + 1 < count ? `v${i + 1}` : "x"} + 1;`)}
  }
  y = v0;`);
  },
  cases: (lines) =>
    kernel(`  for (int i = 0; i < 4; i++) switch (x % ${Math.ceil(lines / 3)}) {
${repeat(lines, 3, (i) => `  case ${i}:\n  ${step(2 * i)}\n    break;`)}
  }`),
  gotos: (lines) => {
    const count = Math.ceil(lines / 4);
    const state = (i: number): string =>
      `s${i}:\n${step(2 * i)}\n  if (++y > 200) goto done;\n  if (x & 256) goto s${scatter(i) % count};`;
    return kernel(`${repeat(lines, 4, state)}\ndone:`);
  },
  table: (lines) => {
    const row = (i: number): string => Array.from({ length: 8 }, (_, j) => `${scatter(8 * i + j)},`).join(" ");
    return `constant uint table[] = {\n${repeat(lines, 1, row)}\n};\n${kernel(`  x = table[x % ${8 * lines}];`)}`;
  },
  fields: (lines) => `typedef struct {\n${repeat(lines, 3, (i) => `  uint f${i};`)}\n} Big;
${kernel(`  Big a, b;\n${repeat(lines, 3, (i) => `  a.f${i} = x + ${i};`)}
  b = a;\n${repeat(lines, 3, (i) => `  y = y * 3 + b.f${i};`)}`)}`,
  macros: (lines) => `#define JOIN(a, b) a##b
#define ROTATE(v, n) (((v) << (n)) | ((v) >> (32 - (n))))
#define ROUND(a, b, n) a += ROTATE(b, n % 31 + 1) ^ JOIN(KEY, n)
${repeat(lines, 2, (i) => `#define KEY${i} ${scatter(i)}u`)}
${kernel(repeat(lines, 2, (i) => `  ROUND(${i % 2 === 0 ? "x, y" : "y, x"}, ${i});`))}`,
  math: (lines) => {
    const names = ["sin", "exp", "cos", "log", "sqrt", "tanh"];
    const call = (i: number): string => `  f = ${names[i % names.length]}(fabs(f) * 0.25f + ${1 + (i % 3)}.0f);`;
    return kernel(`  float f = x & 7;\n${repeat(lines, 1, call)}\n  x = f < 100;`);
  },
};
