import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";

// Inside the package, where its own name can be imported.
mkdirSync("build", { recursive: true });
const folder = resolve(mkdtempSync("build/typed-"));
afterAll(() => rmSync(folder, { recursive: true }));

const run = (program, ...args) =>
  spawnSync(process.execPath, [resolve(program), ...args], { cwd: folder, encoding: "utf8" });

const SOURCE = `#include "shapes.h"
  // \`quotes\`, \${holes} and \\backslashes
  kernel void scale(global T *data, float factor) { data[get_global_id(0)] *= factor * TWICE; }
  kernel void all(global Box *boxes, local int *tile, long big, int2 at, Box box, image2d_t picture, sampler_t how) {}
  kernel void none(void) {}`;

const RIGHT = `
  import { compile } from "./k.ts";
  const program = await compile();
  const size = { globalSize: 2 };
  const data = Float32Array.of(1, 2);
  const picture = program.device.createImage({ width: 1, height: 1 });
  const box = { sides: [1, 2], tag: { real: 1 } };
  const all = { boxes: null, tile: { localBytes: 4 }, big: 1n, at: [1, 2] as const, box, picture, how: {} };
  await program.run("scale", { data, factor: 5 }, size);
  await program.run("scale", { data: program.device.createBuffer(data), factor: 5 }, size);
  await program.run("all", all, size);
  await program.run("none", {}, size);
  console.log(data.join());`;

const WRONG = [
  '"scael", { data, factor: 5 }',
  '"scale", { data }',
  '"scale", { data, factor: 5, extra: 1 }',
  '"scale", { data, factor: 5n }',
  '"scale", { data: new Int32Array(2), factor: 5 }',
  '"scale", { data: program.device.createBuffer(Int32Array, 2), factor: 5 }',
  '"all", { ...all, at: [1, 2, 3] }',
  '"all", { ...all, tile: data }',
  '"all", { ...all, box: { sides: [1, 2] } }',
  '"all", { ...all, picture: program.device.createBuffer(data) }',
  '"all", { ...all, how: { filter: "cubic" } }',
  '"none", { data }',
];

beforeAll(() => {
  const header = "#define TWICE 2\ntypedef struct { float sides[2]; union { int whole; float real; } tag; } Box;";
  writeFileSync(join(folder, "shapes.h"), header);
  writeFileSync(join(folder, "k.cl"), SOURCE);
  expect(run("dist/cli.js", "build", "--emit", "types", "-DT=float", "k.cl", "-o", "k.ts")).toMatchObject({
    status: 0,
  });
  rmSync(join(folder, "shapes.h"));
  writeFileSync(join(folder, "right.ts"), RIGHT);
});

test("a typed module runs, with its headers and options", async () => {
  const { build } = await import("esbuild");
  const outfile = join(folder, "right.mjs");
  await build({ entryPoints: [join(folder, "right.ts")], bundle: true, format: "esm", packages: "external", outfile });
  expect(run(outfile)).toMatchObject({ status: 0, stdout: "10,20\n" });
});

test("each wrong argument is a compile error, and nothing else is", () => {
  writeFileSync(join(folder, "wrong.ts"), [RIGHT, ...WRONG.map((call) => `program.run(${call}, size);`)].join("\n"));
  // `npm run build` writes no declarations, so the package's types are taken from their source.
  const declarations = `export * from "../../src/library/types.ts";
    export declare const compile: import("../../src/library/types.ts").Device["compile"];`;
  writeFileSync(join(folder, "cleat.d.ts"), declarations);
  const compilerOptions = { types: [], paths: { "cleat-opencl": ["./cleat.d.ts"] } };
  const config = { extends: "../../tsconfig.json", compilerOptions, include: ["wrong.ts"] };
  writeFileSync(join(folder, "check.json"), JSON.stringify(config));
  const { stdout } = run("node_modules/typescript/bin/tsc", "-p", "check.json", "--pretty", "false");
  const first = RIGHT.split("\n").length + 1;
  expect(stdout.match(/^\S+\(\d+/gm)).toEqual(WRONG.map((_, index) => `wrong.ts(${first + index}`));
});
