// The console over many launches: selecting them, counting through them, and breakpoints in code yet to run.

import { expect, test } from "vitest";
import { ConsoleState, ConsoleStop } from "../../src/tools/debug/console/console.ts";
import { createDebugger } from "../../src/tools/debug/debugger.ts";
import { setArg, useHost } from "../api/host.ts";

const FIRST = "kernel void first(global int *x, int now) {\n  x[get_global_id(0)] += now;\n}";
const SECOND = "kernel void second(global int *x, int now) {\n  int doubled = 2 * now;\n  x[0] = doubled;\n}";
const APP = `import pyopencl\n\nsource = """${SECOND}"""\n`;

let typed = [];
let printed = [];
let state = new ConsoleState();
const terminal = {
  read: async () => typed.shift() ?? "continue 999",
  print: (line) => printed.push(line),
  readFile: (path) => (path === "app.py" ? APP : undefined),
};
const frontend = {
  notice: terminal.print,
  onInterrupt: () => {},
  stopped: (stop, inspector) => new ConsoleStop(state, terminal, stop, inspector).converse(),
};
const selection = { kernels: /./ };
const host = useHost({ tool: createDebugger(frontend, undefined, selection) });

/** Launches the two kernels in turn, five times. Gives the values that were printed. */
async function debug(...commands) {
  [typed, printed, state] = [commands, [], new ConsoleState()];
  const kernels = [FIRST, SECOND].map((source) => host.kernel(source));
  const data = host.buffer(new Int32Array(1));
  for (let now = 0; now < 5; now++) {
    for (const kernel of kernels) {
      setArg(kernel, 0, data);
      setArg(kernel, 1, Int32Array.of(now));
      host.launch(kernel, [1]);
    }
  }
  await host.finish();
  return printed.filter((line) => / = /.test(line) && !line.includes("\t"));
}

test("a count passes launches, or the hits of a breakpoint in them", async () => {
  expect(await debug("c 4", "p now", "b 2", "c", "c 2", "p now")).toEqual(["now = 2", "now = 4"]);
});

test("a breakpoint on a kernel goes straight to its launches", async () => {
  expect(await debug("b second", "c", "c 3", "p now")).toEqual(["now = 3"]);
  expect(printed.filter((line) => line.startsWith("Running"))).toHaveLength(3);
});

test("a breakpoint in a host program's string waits for that kernel", async () => {
  expect(await debug("b app.py:5 if now == 3", "c", "p doubled")).toEqual(["doubled = 6"]);
  expect(printed).toContain("Breakpoint 1 is pending until such code is launched.");
});

test("only selected launches stop", async () => {
  selection.kernels = /second/;
  expect(await debug("c", "p now x[0]")).toEqual(["now = 1", "x[0] = 1"]);
});

test("a generic pointer has the address space of the source, though every variable is in the debugger's memory", async () => {
  const source = `int space(int *p) { return to_local(p) ? 1 : to_private(p) ? 2 : to_global(p) ? 3 : 0; }
    kernel void k(global int *out) {
      local int tile[2];
      int own;
      out[0] = 100 * space(tile + 1) + 10 * space(&own) + space(out);
    }`;
  [typed, printed, state] = [[], [], new ConsoleState()];
  const data = host.buffer(new Int32Array(1));
  host.launch(host.kernel(source, [data], "-cl-std=CL2.0"), [1]);
  expect(await host.read(data, Int32Array)).toEqual([123]);
});
