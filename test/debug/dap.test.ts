import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import { afterEach, beforeEach, expect, test } from "vitest";
import { buildHost, CLI, libraryPath, temporaryFolder } from "../icd/support.ts";
import { writeSimFile } from "../support/sim-file.ts";

const folder = temporaryFolder();
const path = join(folder, "k.cl");
let client: DebugClient;

beforeEach(async () => {
  // The client passes no arguments.
  const adapter = join(folder, "adapter.cjs");
  writeFileSync(adapter, `process.argv.push("dap"); require(${JSON.stringify(CLI)});`);
  client = new DebugClient(process.execPath, adapter, "cleat");
  client.defaultTimeout = 60_000;
  await client.start();
  await client.initializeRequest();
});
afterEach(() => client.stop());

async function stopAfter(request) {
  const [{ body }] = await Promise.all([client.waitForEvent("stopped"), request]);
  const { stackFrames } = (await client.stackTraceRequest({ threadId: body.threadId })).body;
  return { ...body, frames: stackFrames };
}
const variables = async ({ variablesReference }) =>
  (await client.variablesRequest({ variablesReference })).body.variables;
const named = (list, wanted) => list.find(({ name }) => name === wanted);
const evaluate = async (expression, frame) =>
  (await client.evaluateRequest({ expression, frameId: frame.id })).body.result;

test("stops one work-item on a line, shows its values, and steps", async () => {
  const source = readFileSync(join(import.meta.dirname, "sums.cl"), "utf8");
  const program = writeSimFile(folder, source, "8 1 1", "4 1 1", ["<size=32 range=100:1:107 dump>", "<size=16>"]);
  await client.launchRequest({ program });
  await client.setBreakpointsRequest({
    source: { path },
    breakpoints: [{ line: 11, condition: "get_global_id(0) == 5" }],
  });
  const { reason, threadId, frames } = await stopAfter(client.configurationDoneRequest());
  expect([reason, frames]).toMatchObject(["breakpoint", [{ name: "k", line: 11, source: { path } }]]);
  const { threads } = (await client.threadsRequest()).body;
  expect(threads.slice(0, 2)).toMatchObject([{ name: "work-item (4,0,0), at a barrier" }, { id: threadId }]);

  const [own, group] = (await client.scopesRequest({ frameId: frames[0].id })).body.scopes;
  expect(await variables(named(await variables(own), "p"))).toMatchObject([{ value: "5" }, { value: "(0.5,5)" }]);
  const across = await variables(named(await variables(group), "l"));
  expect(across.map(({ value }) => value)).toEqual(["0", "1", "<not started>"]);
  await expect(evaluate("i++", frames[0])).rejects.toThrow("side effect");

  const inside = await stopAfter(client.stepInRequest({ threadId }));
  expect(inside.frames).toMatchObject([{ name: "twice", line: 4 }, { line: 11 }]);
  expect([await evaluate("n", inside.frames[0]), await evaluate("data[i]", inside.frames[1])]).toEqual(["5", "105"]);

  let output = "";
  client.on("output", ({ body }) => {
    output += body.output;
  });
  await Promise.all([client.waitForEvent("terminated"), client.continueRequest({ threadId })]);
  expect(output).toContain("data[7] = 360");
});

test("verifies only lines with code, and goes back to a store and by a line", async () => {
  const source = readFileSync(join(import.meta.dirname, "sums.cl"), "utf8");
  const program = writeSimFile(folder, source, "8 1 1", "4 1 1", ["<size=32 range=100:1:107>", "<size=16>"]);
  await client.launchRequest({ program });
  const breakpoints = [2, 19, 999].map((line) => ({ line }));
  const { body } = await client.setBreakpointsRequest({ source: { path }, breakpoints });
  expect(body.breakpoints.map(({ verified }) => verified)).toEqual([false, true, false]);
  const { threadId, frames } = await stopAfter(client.configurationDoneRequest());

  const [own] = (await client.scopesRequest({ frameId: frames[0].id })).body.scopes;
  const { variablesReference } = named(await variables(own), "tile");
  const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name: "[2]" })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
  const store = await stopAfter(client.reverseContinueRequest({ threadId }));
  expect(store).toMatchObject({
    threadId: 3,
    text: "tile[2] is about to change from 0 to 106",
    frames: [{ line: 11 }],
  });
  expect((await stopAfter(client.stepBackRequest({ threadId: 3 }))).frames).toMatchObject([{ line: 11 }]);
  expect((await stopAfter(client.stepBackRequest({ threadId: 3 }))).frames).toMatchObject([{ line: 10 }]);
});

test("with noDebug, neither a breakpoint nor a finding stops the program", async () => {
  const program = writeSimFile(folder, "kernel void k(global int *a) {\n  a[1] = 1;\n}", "1 1 1", "1 1 1", [
    "<size=4> 0",
  ]);
  await client.launchRequest({ program, noDebug: true, stopOnEntry: true });
  await client.setBreakpointsRequest({ source: { path }, breakpoints: [{ line: 2 }] });
  const [{ body }] = await Promise.all([client.waitForEvent("exited"), client.configurationDoneRequest()]);
  expect(body.exitCode).toBe(0);
});

test("pauses a loop that never ends", async () => {
  const source = "kernel void k(int n) {\n  n = 1;\n  while (n)\n    n |= 2;\n}";
  const program = writeSimFile(folder, source, "1 1 1", "1 1 1", ["<size=4> 0"]);
  await client.launchRequest({ program, check: false, stopOnEntry: true });
  const { threadId } = await stopAfter(client.configurationDoneRequest());
  await stopAfter(client.nextRequest({ threadId }));
  await client.continueRequest({ threadId });
  const { reason, frames } = await stopAfter(client.pauseRequest({ threadId }));
  expect([reason, await evaluate("n & 1", frames[0])]).toEqual(["pause", "1"]);
});

test.runIf(process.platform === "linux")("stops a host program at a finding, and sends its source", async () => {
  await client.launchRequest({ program: buildHost(folder, libraryPath()), args: ["overruns_three_times"] });
  const { reason, text, frames } = await stopAfter(client.configurationDoneRequest());
  expect([reason, text, frames[0].line]).toEqual(["exception", expect.stringMatching(/^Invalid/), 2]);
  expect(await evaluate("get_global_id(0)", frames[0])).toBe("8");
  expect((await client.sourceRequest(frames[0].source)).body.content).toContain("data[get_global_id(0)] += 1;");
});
