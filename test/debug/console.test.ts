import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildHost, CLI, DIST, libraryPath, run, temporaryFolder } from "../icd/support.ts";
import { writeSimFile } from "../support/sim-file.ts";

const folder = temporaryFolder();
const SUMS = readFileSync(join(import.meta.dirname, "sums.cl"), "utf8");
const sums = () => writeSimFile(folder, SUMS, "8 1 1", "4 1 1", ["<size=32 range=100:1:107 dump>", "<size=16>"]);
const pipe = (words, commands) => run([process.execPath, ...words], { input: commands.join("\n") });

/** What follows the first stop, with pointers' values and the kernel's file left out. */
async function debug(sim, ...commands) {
  const { status, stdout } = await pipe([CLI, "debug", sim], commands);
  expect(status).toBe(0);
  return stdout
    .replace(/^[^\t]*\t.*\n/, "")
    .replace(/(?<==|at )0x[\da-f]+/g, "PTR")
    .replace(/ in \S+k\.cl:\d+/g, "");
}

test("stops one work-item on a line, and prints its values", async () => {
  const expressions = [
    "i l p",
    "data[i] * SCALE + get_local_id(0)",
    "p.v * 2",
    "*(global int (*)[2])data",
    "sqrt(p.v.y + 4)",
  ];
  const output = await debug(sums(), "b 11 workitem 5", "c", ...expressions.map((text) => `p ${text}`), "c");
  expect(output.split("\n").slice(0, 9)).toEqual([
    "Breakpoint 1 hit at line 11 by work-item (5,0,0)",
    "11\t  tile[l] = data[i] + twice(i);",
    "i = 5",
    "l = 1",
    "p = {a = 5, v = (0.5,5)}",
    "data[i] * SCALE + get_local_id(0) = 1051",
    "p.v * 2 = (1,10)",
    "*(global int (*)[2])data = {312, 312}",
    "sqrt(p.v.y + 4) = 3",
  ]);
  expect(output).toContain("data[7] = 360\n");
});

test("steps into and out of a call, and across a barrier", async () => {
  const output = await debug(sums(), "n", "n", "s", "bt", "finish", "n", "n", "across i", "n", "p tile", "lmem");
  expect(output).toContain(
    "In function twice(n=0) at line 4\n4\t  int r = n * 2;\n#0 twice(n=0) at line 4\n#1 k(data=PTR, tmp=PTR) at line 11\n",
  );
  expect(output).toMatch(/at line 12\n12\t.*\n13\t.*\nWork-item is at a barrier.\n13\t/);
  expect(output).toContain("(0,0,0) i = 0\n(1,0,0)..(3,0,0) i = <not started>\n");
  expect(output).toMatch(/14\t.*\ntile = \{100, 103, 106, 109\}\n +[\dA-F]+: 64 00 00 00\n/);
});

test("selects frames, repeats commands, and prints in other formats", async () => {
  const commands = ["b twice", "c 3", "up", "p i", "across l / 4", "down", "p/x n + 253", "p/t (char2)(5, -1)"];
  const output = await debug(sums(), ...commands, "frame 1", "d 1", "n 2");
  expect(output).toMatch(/^Breakpoint 1 hit at line 4 by work-item \(2,0,0\)\n/);
  expect(output).toMatch(/#1 k.* at line 11\n11\t.*\ni = 2\n\(0,0,0\)\.\.\(2,0,0\) l \/ 4 = 0\n.*\n#0 twice/);
  expect(output).toContain("n + 253 = 0xff\n(char2)(5, -1) = (101,11111111)\n");
  expect(output).toMatch(/at line 13\n13\t/);
});

test("goes backwards by lines, across a barrier and into calls, and then on to the same result", async () => {
  const back = ["rn", "p tile", "rn 2", "p tile", "rs", "p r", "rf", "p tile", "rn 9"];
  const output = await debug(sums(), "b 15 wi 5", "c", "d 1", ...back, "c");
  expect(output.match(/^(\d+(?=\t)|\w+ = .*|No more.*)/gm)).toEqual([
    ...["15", "14", "tile = {112, 115, 118, 121}", "12", "tile = {112, 115, 0, 0}", "5", "r = 10"],
    ...["11", "tile = {112, 0, 0, 0}", "No more reverse-execution history for work-item (5,0,0).", "9"],
  ]);
  expect(output).toMatch(/data\[0\] = 312\n.*data\[7\] = 360\n/s);
});

test("a watchpoint that is run backwards finds the store, in any group, and printing is undone", async () => {
  const source = `kernel void k(global int *data) {
    int i = get_global_id(0);
    if (i % 300000 == 1234)
      data[0] = i;
    if (i == 500000) printf("once\\n");
    i = -i;
  }`;
  const sim = writeSimFile(folder, source, "1048576 1 1", "64 1 1", ["<size=4 fill=7 dump>"]);
  const commands = ["b 6 if i == 1048575", "c", "w data[0]", "rc", "p i", "rc 3", "rc", "d 2", "c", "p data[0]"];
  const { stdout } = await pipe([CLI, "debug", "--no-check", sim], commands);
  expect(stdout).toMatch(
    /hit at line 4 by work-item \(901234,0,0\) in \S*k\.cl:4\n.* from 601234 to 901234\n.*\ni = 901234\n/,
  );
  expect(stdout).toMatch(/from 7 to 1234\n.*\nNo more reverse-execution history for work-item \(0,0,0\)/);
  expect(stdout).toMatch(/\(1048575,0,0\).*\n.*\ndata\[0\] = 901234\nonce\n\nArgument/);
});

test("has conditions and watchpoints, and switches between groups", async () => {
  const commands = [
    "wi 6",
    "p get_group_id(0)",
    "b 17 if i == 6 && j == 1",
    "c",
    "p sum",
    "watch sum",
    "c",
    "d",
    "y",
    "c",
  ];
  const output = await debug(sums(), ...commands);
  expect(output).toContain("get_group_id(0) = 1\nBreakpoint 1 hit at line 17 by work-item (6,0,0)\n");
  expect(output).toContain(
    "sum = 116\nWatchpoint 2: sum\nWatchpoint 2 hit at line 15 by work-item (6,0,0)\nsum changed from 116 to 236\n",
  );
  expect(output).toMatch(/data\[0\] = 312\n.*data\[7\] = 360\n/s);
});

test("explains what it cannot do, and goes on", async () => {
  const refused = {
    "p i++": "i++: use of undeclared identifier 'i'",
    "p data[0] = 1": "data[0] = 1: it has a side effect",
    "p atomic_inc(data)": "atomic_inc(data): it has a side effect",
    "p twice(1)": "twice(1): only built-in functions can be called",
    "p *(global int *)0": "*(global int *)0: there is no memory at PTR",
    "b 99": "Invalid line number.",
    "d 7": "Breakpoint not found.",
    "wi 8": "Work-item (8,0,0) is not in this launch.",
    "gmem 4": "Invalid memory address.",
    "watch 1 + 1": "'1 + 1' is not an object in memory",
    "c 0": "Usage: continue [COUNT]",
    "p/z i": "The formats are /x, /d, /u, /o, /t, /c.",
    up: "This is the outermost frame.",
    "frame 1": "There is no such frame.",
    frob: "Unrecognized command 'frob'",
  };
  const output = await debug(sums(), ...Object.keys(refused));
  expect(output).toContain(`${Object.values(refused).join("\n")}\n\nArgument 'data'`);
  expect(output).toContain("data[0] = 312\n");
});

test("does not stop on lines that were not run", async () => {
  const source =
    "kernel void k(int n) {\n for (;;) {\n  if (n > 0) {\n   if (n > 5)\n    break;\n  }\n  n += 9;\n }\n}";
  const output = await debug(writeSimFile(folder, source, "1 1 1", "1 1 1", ["<size=4> 1"]), ...Array(6).fill("n"));
  expect(output.match(/^\d+(?=\t)/gm)).toEqual(["4", "7", "3", "4", "5", "9"]);
});

test("dumps private memory without the library's variables, and keeps what was printed", async () => {
  const source = 'kernel void k(int n) {\n  printf("%d\\n", n);\n  n++;\n}';
  const output = await debug(writeSimFile(folder, source, "1 1 1", "1 1 1", ["<size=4> 7"]), "n", "pmem");
  expect(output).toMatch(/^3\t.*\n +[\dA-F]+: 07 00 00 00\n7\n$/);
});

test("stops before a finding, for Oclgrind's flag too", async () => {
  const source = "kernel void k(global int *data) {\n  int i = get_global_id(0);\n  data[i] += 1;\n}";
  const sim = writeSimFile(folder, source, "4 1 1", "1 1 1", ["<size=12 fill=1 dump>"]);
  const { stdout, stderr } = await pipe([join(DIST, "oclgrind-kernel.js"), "-i", sim], ["c", "p i"]);
  expect(stdout).toMatch(/Stopped before an error at line 3 by work-item \(3,0,0\)\nInvalid .*\n3\t.*\ni = 3\n/);
  expect(stdout).toContain("data[2] = 2\n");
  expect(stderr).toContain("Invalid read of size 4");
});

test("stops at a finding in the call and the iteration that go wrong", async () => {
  const source = `void clear(global int *data, int n) {
    for (int j = 0; j < n; j++) data[j] = 0;
  }
  int five() { int n = 0; while (n < 5) n++; return n; }
  kernel void k(global int *data) {
    for (int round = 0; round < 4; round++) {
      clear(data, 2);
      clear(data, 2 + round + get_global_id(0) - 1);
      data[0] = 9 / (five() - round - 2);
    }
  }`;
  const sim = writeSimFile(folder, source, "1 1 1", "1 1 1", ["<size=12 fill=1>"]);
  const { stdout } = await pipe([CLI, "debug", sim], ["c", "p j n", "bt", "c", "p round"]);
  expect(stdout).toMatch(/error at line 2 .*j = 3\nn = 4\n.*at line 8 .*error at line 9 .*round = 3\n/s);
});

test("steps through sub-group functions, with the results of a plain run", async () => {
  const source = `kernel void k(global int *data) {
    int i = get_global_id(0);
    int sum = sub_group_reduce_add(i);
    for (int j = 0; j < i % 4; j++)
      if ((i + j) % 2) sum += sub_group_ballot(1).x << j;
    data[i] = sum + 10000 * sub_group_broadcast(i, 2);
  }`;
  const sim = writeSimFile(folder, source, "24 1 1", "12 1 1", ["<size=96 fill=0 dump>"]);
  const options = ["--build-options", "-cl-std=CL3.0"];
  const plain = await run([process.execPath, CLI, "sim", ...options, sim]);
  const { stdout } = await pipe([CLI, "debug", ...options, sim], ["wi 9", "n", "n", "p sum", "b 6 wi 13", "c", "p i"]);
  expect(plain.stdout).toContain("data[8] = 100038\n");
  expect(stdout).toMatch(/\n4\t.*\nsum = 38\n.*hit at line 6 by work-item \(13,0,0\)/s);
  expect(stdout).toContain(plain.stdout);
});

test("warps keep their size and their lockstep", async () => {
  const source = `kernel void k(global int *data) {
    local int slots[32];
    slots[get_sub_group_local_id()] = get_max_sub_group_size() + get_local_id(0);
    data[get_local_id(0)] = slots[31];
  }`;
  const sim = writeSimFile(folder, source, "32 1 1", "32 1 1", ["<size=128 fill=0 dump>"]);
  const commands = ["p get_max_sub_group_size()", "c"];
  const { stdout } = await pipe([CLI, "debug", "--no-check", "--as", "gpu", sim], commands);
  expect(stdout).toMatch(/ = 32\n.*data\[0\] = 63\n/s);
});

describe.runIf(process.platform === "linux")("a host program", () => {
  test("stops at each launch, and keeps its breakpoints", async () => {
    const host = buildHost(folder, libraryPath());
    const commands = ["b 2 wi 4", "c", "p data[4]", "c", "c", "p data[4]"];
    for (const words of [
      [CLI, "debug", "--no-check"],
      [join(DIST, "oclgrind.js"), "-i"],
    ]) {
      const { status, stdout } = await pipe([...words, host, "overruns_three_times"], commands);
      expect([status, stdout.match(/data\[4\] = \d/)?.[0]]).toEqual([0, "data[4] = 0"]);
      if (words[0] === CLI) expect(stdout).toMatch(/Running kernel.*Running kernel.*hit.*data\[4\] = 1\n/s);
      else expect(stdout).toContain("Stopped before an error at line 2 by work-item (8,0,0)");
    }
  });
});
