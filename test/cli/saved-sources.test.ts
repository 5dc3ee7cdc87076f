// Sources work however an editor saved them, and wherever they and Cleat are.

import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { printModule } from "../../src/ir/text/print.ts";
import { findSourceFile, readSourceFile } from "../../src/os/node/source-files.ts";
import { parseSuppressions } from "../../src/tools/report/suppressions.ts";
import { TARGET } from "../support/preprocess-text.ts";

const HEADER = "#ifndef SCALE // à côté\n#define SCALE(x) \\\n  ((x) * __LINE__)\n#endif\n";
const SOURCE = '#include "é h.h"\n/* déjà */\nkernel void k(global int *out) { *out = SCALE(7); } // fin é\n';
const SIM = '# Größe\n"mön k.cl"\nk\n1 1 1\n1 1 1\n<size=4 int fill=0 dump>\n\0';

const SAVERS: [string, (text: string) => Buffer][] = [
  ["CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
  ["CR", (text) => Buffer.from(text.replaceAll("\n", "\r"))],
  ["a byte-order mark", (text) => Buffer.from(`\ufeff${text}`)],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  [
    "Latin-1 comments",
    (text) => Buffer.concat(text.split(/(\/[/*].*)/).map((part, i) => Buffer.from(part, i % 2 ? "latin1" : "utf8"))),
  ],
  ["no final newline", (text) => Buffer.from(text.trimEnd())],
  ["a trailing NUL", (text) => Buffer.from(`${text}\0`)],
];

let folder: string;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), "cleat où l'été "));
  mkdirSync(join(folder, "mes en-têtes"));
});
afterAll(() => rmSync(folder, { recursive: true }));

function save(encode: (text: string) => Buffer) {
  writeFileSync(join(folder, "mön k.cl"), encode(SOURCE));
  writeFileSync(join(folder, "mes en-têtes", "é h.h"), encode(HEADER));
}

function compileSaved(encode: (text: string) => Buffer) {
  save(encode);
  const name = join(folder, "mön k.cl");
  const input = { name, text: readSourceFile(name), options: `-I "${folder}/mes en-têtes"`, readFile: findSourceFile };
  const { diagnostics, program } = buildProgram(input, TARGET);
  expect(diagnostics).toEqual([]);
  return printModule(program.module);
}

test.each(SAVERS)("a source and its header compile alike with %s", (_, encode) => {
  expect(compileSaved(encode)).toBe(compileSaved((text) => Buffer.from(text)));
});

test.each(SAVERS)("suppressions are read alike with %s", (_, encode) => {
  const [path, rules] = [join(folder, "règles"), "version 1\ndata-race kernel=k\n"];
  writeFileSync(path, encode(rules));
  expect(parseSuppressions(readSourceFile(path), path)).toMatchObject([
    { kinds: ["data-race"], patterns: { kernel: "k" } },
  ]);
});

test("a copy of Cleat under such a path builds and runs them", { timeout: 60_000 }, () => {
  cpSync("dist", join(folder, "dist"), { recursive: true });
  const cleat = (...args: string[]) =>
    spawnSync(process.execPath, [join(folder, "dist", "cli.js"), ...args], { cwd: folder, encoding: "utf8" });
  const windows = (text: string) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`);
  save(windows);
  expect(cleat("build", "-I", "mes en-têtes", "mön k.cl")).toMatchObject({ status: 0, stderr: "" });
  writeFileSync(join(folder, "é h.h"), windows(HEADER));
  writeFileSync(join(folder, "é s.sim"), windows(SIM));
  expect(cleat("sim", "é s.sim")).toMatchObject({ status: 0, stdout: expect.stringContaining("out[0] = 21") });
});
