// `cleat lsp`, driven through the protocol.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createProtocolConnection } from "vscode-languageserver/node";

const CLI = resolve("dist/cli.js");
const PATIENCE = { timeout: 60_000 };
const root = mkdtempSync(join(tmpdir(), "cleat lsp é-"));
const server = spawn(process.execPath, [CLI, "lsp", "--stdio"]);
const client = createProtocolConnection(server.stdout, server.stdin);
const published = new Map();

const uriOf = (name) => pathToFileURL(join(root, name)).href;
const nameOf = (uri) => uri.slice(uriOf("").length + 1);
const ask = (question, name, params) =>
  client.sendRequest(`textDocument/${question}`, { textDocument: { uri: uriOf(name) }, ...params });
const askAt = (question, name, line, character, params) =>
  ask(question, name, { position: { line, character }, ...params });
const markers = (name) =>
  published.get(uriOf(name))?.map(({ range: { start }, message }) => `${start.line}:${start.character} ${message}`);
const expectMarkers = (name, ...expected) => expect.poll(() => markers(name), PATIENCE).toEqual(expected);
const containing = (text) => expect.stringContaining(text);

function write(name, text) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), text);
}

function open(name, text) {
  write(name, text);
  client.sendNotification("textDocument/didOpen", {
    textDocument: { uri: uriOf(name), languageId: "opencl", version: 1, text },
  });
}

let version = 1;

function edit(name, ...contentChanges) {
  const textDocument = { uri: uriOf(name), version: ++version };
  client.sendNotification("textDocument/didChange", { textDocument, contentChanges });
}

beforeAll(async () => {
  client.onNotification("textDocument/publishDiagnostics", ({ uri, diagnostics }) => published.set(uri, diagnostics));
  client.listen();
  const signatureHelp = { signatureInformation: { parameterInformation: { labelOffsetSupport: true } } };
  const capabilities = { textDocument: { hover: { contentFormat: ["markdown"] }, signatureHelp } };
  await client.sendRequest("initialize", { processId: null, rootUri: uriOf(""), capabilities });
});
afterAll(() => {
  server.kill();
  rmSync(root, { recursive: true });
});

test("an error is marked in UTF-16 columns of the real line, and its quick fix cures it", async () => {
  open("fix.cl", "#line 70\r\nkernel void k(global int *output) { /* 😀 */ outpt[0] = 1; }\r\n");
  await expectMarkers("fix.cl", "1:45 use of undeclared identifier 'outpt'\nhint: did you mean 'output'?");
  const [{ range }] = published.get(uriOf("fix.cl"));
  const [action] = await ask("codeAction", "fix.cl", { range, context: { diagnostics: [] } });
  expect(action.title).toBe("Change 'outpt' to 'output'");
  const [change] = action.edit.changes[uriOf("fix.cl")];
  edit("fix.cl", { range: change.range, text: change.newText });
  await expectMarkers("fix.cl");
});

test("options come from the project file, which is read again when it changes", async () => {
  write("project/include/size.h", "#define TWICE (2 * SIZE)\n");
  open("project/src/k.cl", "#include <size.h>\nconstant int n = TWICE;\n");
  await expectMarkers("project/src/k.cl", containing("'size.h' file not found"), containing("'TWICE'"));
  write("project/cleat.json", '\uFEFF{ "buildOptions": "-I include", "files": { "src": "-DSIZE=4", "s": "-USIZE" } }');
  await expectMarkers("project/src/k.cl");
  for (const [text, problem] of [
    ['{ "buildOption": "" }', "cleat.json: 'buildOption' is not a setting"],
    ['{ "version": 2 }', "reads only version 1"],
    ['{ "buildOptions": "-X" }', "in the build options: unknown option '-X'"],
  ]) {
    write("project/cleat.json", text);
    await expect.poll(() => markers("project/src/k.cl")[0], PATIENCE).toContain(problem);
  }
});

test("-Wall in the project file gives warnings, each with its flag", async () => {
  write("strict/cleat.json", '{ "buildOptions": "-Wall" }');
  open("strict/k.cl", "kernel void k(void) { int idle; }\n");
  await expectMarkers("strict/k.cl", containing("unused variable 'idle'"));
  expect(published.get(uriOf("strict/k.cl"))).toMatchObject([{ severity: 2, code: "-Wunused-variable" }]);
});

test("a header is seen as its source sees it, with unsaved edits", async () => {
  write("header/k.cl", 'typedef float real;\n#include "half.h"\nkernel void k(global real *a) { *a = halve(*a); }\n');
  open("header/half.h", "real halve(real x) { return x / 2; }\n");
  await expectMarkers("header/half.h");
  open("header/k.cl", 'typedef float real;\n#include "half.h"\n');
  edit("header/half.h", { text: "real halve(real x) { return y; }\n" });
  await expectMarkers("header/half.h", containing("0:28 use of undeclared identifier 'y'"));
  await expectMarkers("header/k.cl", containing("1:9 in an included file: use of undeclared identifier 'y'"));
});

test("references and renaming reach sources that are not open", async () => {
  write("shared/inner.h", "\uFEFFint twice(int x) { return 2 * x; }\n");
  write("shared/outer.h", '#include "inner.h"\n');
  write("shared/closed.cl", '#include "outer.h"\nint four(void) { return twice(2); }\n');
  write("shared/unrelated.cl", "int twice(int x) { return x + x; }\n");
  open("shared/open.cl", '#include "inner.h"\nint two(void) { return twice(1); }\n');
  const show = ({ uri, range: { start } }) => `${nameOf(uri)}:${start.line}:${start.character}`;
  expect((await askAt("definition", "shared/open.cl", 1, 24)).map(show)).toEqual(["shared/inner.h:0:4"]);
  const uses = await askAt("references", "shared/open.cl", 1, 24, { context: { includeDeclaration: false } });
  expect(uses.map(show)).toEqual(["shared/open.cl:1:23", "shared/closed.cl:1:24"]);
  const { changes } = await askAt("rename", "shared/open.cl", 1, 24, { newName: "doubled" });
  expect(Object.keys(changes).map(nameOf).sort()).toEqual(["shared/closed.cl", "shared/inner.h", "shared/open.cl"]);
  await expect(askAt("rename", "shared/open.cl", 1, 24, { newName: "two" })).rejects.toThrow("already in use");
  const symbols = await client.sendRequest("workspace/symbol", { query: "FOUR" });
  expect(symbols.map(({ location }) => show(location))).toEqual(["shared/closed.cl:1:4"]);
});

test("a comment in a hover stays text, and signature help marks the parameter", async () => {
  open("text.cl", "// <img src=x> [a](b)\nint f(int a, int b) { return f(a, ");
  const { contents } = await askAt("hover", "text.cl", 1, 4);
  expect(contents.value).toBe("```opencl\nint f(int a, int b)\n```\n\n\\<img src=x\\> \\[a\\](b)");
  const { signatures, activeParameter } = await askAt("signatureHelp", "text.cl", 1, 34);
  expect(signatures[0].label.slice(...signatures[0].parameters[activeParameter].label)).toBe("int b");
});

test("each kernel says whether it vectorises, and why not", async () => {
  const body = "(global int *a) { a[get_global_id(0)] = 1; }\n";
  open("lens.cl", `kernel void wide${body}__attribute__((reqd_work_group_size(64, 1, 1))) kernel void also${body}`);
  const titles = async (name) => (await ask("codeLens", name)).map(({ command }) => command.title);
  expect(await titles("lens.cl")).toEqual([
    expect.stringMatching(/^vectorised: /),
    expect.stringMatching(/^vectorised/),
  ]);
  expect((await askAt("hover", "lens.cl", 0, 13)).contents.value).toContain("vectorised: ");
  write("slow/cleat.json", '{ "buildOptions": "-cl-opt-disable" }');
  open("slow/k.cl", `kernel void k${body}`);
  expect(await titles("slow/k.cl")).toEqual([expect.stringMatching(/^not vectorised: .*-cl-opt-disable/)]);
  edit("slow/k.cl", { text: "void absent(void);\nkernel void k(void) { absent(); }" });
  expect(await titles("slow/k.cl")).toEqual([expect.stringMatching(/^not compiled: .*absent/)]);
});

test("the last check's findings are on their lines, until those lines change", async () => {
  const source = "kernel void k(global int *a) {\n  a[get_global_id(0) + 1] = 1;\n}\n";
  write("checked/cleat.json", "{}");
  write("checked/k.sim", "k.cl\nk\n4 1 1\n1 1 1\n<size=16 fill=0>\n");
  open("checked/k.cl", source);
  await expectMarkers("checked/k.cl");
  spawnSync(process.execPath, [CLI, "sim", "--json", "findings.json", "k.sim"], { cwd: join(root, "checked") });
  await expectMarkers("checked/k.cl", expect.stringMatching(/^1:\d+ out-of-bounds: work-item \(3, 0, 0\) writes/));
  edit("checked/k.cl", { text: `\n\n${source}` });
  await expectMarkers("checked/k.cl", expect.stringMatching(/^3:/));
  edit("checked/k.cl", { text: source.replace(" + 1", "") });
  await expectMarkers("checked/k.cl");
});

test("in a large file, an edit's effect on other functions follows its own diagnostics", async () => {
  const users = Array.from({ length: 1000 }, (_, index) => `int f${index}(int n) { return n + ${index}; }\n`).join("");
  const source = (name) => `constant int ${name} = 1;\n${users}int last(int count) { return base + count; }\n`;
  open("large.cl", source("base"));
  await expectMarkers("large.cl");
  edit("large.cl", { text: source("start").replace("n + 7;", "m + 7;") });
  const lenses = ask("codeLens", "large.cl");
  expect((await askAt("hover", "large.cl", 1001, 38)).contents.value).toContain("int count");
  await expectMarkers("large.cl", containing("identifier 'm'"), containing("identifier 'base'"));
  expect(await askAt("references", "large.cl", 1001, 38)).toHaveLength(2);
  expect(await lenses).toEqual([]);
});

test("no text or request ends the server, and `exit` does", async () => {
  mkdirSync(join(root, "odd"));
  execFileSync("mkfifo", [join(root, "odd/pipe.h")]);
  open("odd/k.cl", '#include "pipe.h"\n#include "k.cl"\n');
  await expect.poll(() => markers("odd/k.cl")?.join(), PATIENCE).toMatch(/'pipe.h' file not found.*nested deeper/s);
  for (const text of ["\0\ud800{".repeat(50_000), "x".repeat(5_000_000), ""]) {
    edit("odd/k.cl", { text });
    for (const question of ["hover", "completion", "signatureHelp", "references", "documentSymbol", "codeLens"]) {
      await askAt(question, "odd/k.cl", 9, 1e9);
    }
  }
  expect(await askAt("hover", "never-opened.cl", 0, 0)).toBeNull();
  await expect(client.sendRequest("textDocument/hover", {})).rejects.toThrow();
  await client.sendRequest("shutdown");
  client.sendNotification("exit");
  expect((await once(server, "exit"))[0]).toBe(0);
});
