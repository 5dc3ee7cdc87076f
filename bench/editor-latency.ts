// How long `cleat lsp` takes to answer an edit to a file of 5,000 lines: with its diagnostics, and
// then with a completion. Any other server's command may be given in its place, such as `clangd`.

import { spawn } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createProtocolConnection } from "vscode-languageserver/node";

const LINES = 5000;
const EDITS = 30;

function kernel(index: number): string {
  return `kernel void step${index}(global const Body *in, global Body *out, local float4 *tile, int count, float dt) {
  int i = get_global_id(0), lane = get_local_id(0);
  float4 force = (float4)(0.0f), here = in[i].place;
  for (int start = 0; start < count; start += get_local_size(0)) {
    tile[lane] = in[min(start + lane, count - 1)].place;
    barrier(CLK_LOCAL_MEM_FENCE);
    force += (tile[lane] - here) * rsqrt(SQUARE(distance(tile[lane], here)) + ${index}.5f);
  }
  out[i].place = here + dt * (in[i].speed + 0.5f * dt * force);
}
`;
}

const head = "typedef struct { float4 place, speed; } Body;\n#define SQUARE(x) ((x) * (x))\n";
const text = head + Array.from({ length: LINES / 10 }, (_, index) => kernel(index)).join("");
const uri = pathToFileURL(join(tmpdir(), "latency.cl")).href;
const [command, ...args] = process.argv.length > 2 ? process.argv.slice(2) : [process.execPath, "dist/cli.js", "lsp"];
const server = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
const client = createProtocolConnection(server.stdout, server.stdin);
let published = (): void => {};
client.onNotification("textDocument/publishDiagnostics", () => published());
client.listen();

async function timeDiagnostics(method: string, params: object): Promise<number> {
  const start = performance.now();
  await new Promise<void>((resolve) => {
    published = resolve;
    void client.sendNotification(method, params);
  });
  return performance.now() - start;
}

function report(what: string, times: readonly number[]): void {
  const sorted = times.toSorted((a, b) => a - b);
  const [median, worst] = [sorted[sorted.length >> 1], sorted[sorted.length - 1]];
  console.log(`${what}: first ${times[0].toFixed(0)} ms, median ${median.toFixed(0)} ms, worst ${worst.toFixed(0)} ms`);
}

await client.sendRequest("initialize", { processId: process.pid, rootUri: null, capabilities: {} });
await client.sendNotification("initialized", {});
const textDocument = { uri, languageId: "opencl", version: 0, text };
report("opening", [await timeDiagnostics("textDocument/didOpen", { textDocument })]);
const [diagnostics, completions]: number[][] = [[], []];
const position = { line: LINES / 2 + 3, character: 0 };
for (let version = 1; version <= EDITS; version++) {
  const contentChanges = [{ range: { start: position, end: position }, text: "x" }];
  diagnostics.push(await timeDiagnostics("textDocument/didChange", { textDocument: { uri, version }, contentChanges }));
  const start = performance.now();
  await client.sendRequest("textDocument/completion", { textDocument: { uri }, position });
  completions.push(performance.now() - start);
}
report("diagnostics", diagnostics);
report("completion", completions);
server.kill();
