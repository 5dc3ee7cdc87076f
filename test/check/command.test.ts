import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { buildHost, CLEAN, CLI, DIST, libraryPath, run, temporaryFolder } from "../icd/support.ts";

const folder = temporaryFolder();
const DEFECTS = "test/icd/hosts/defects.c";
const json = join(folder, "findings.jsonl");
const saved = () =>
  readFileSync(json, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

function loaderTakesLayers() {
  const paths = ["x86_64", "aarch64"].map((machine) => `/usr/lib/${machine}-linux-gnu/libOpenCL.so.1`);
  return paths.some((path) => existsSync(path) && readFileSync(path).includes("OPENCL_LAYERS"));
}

describe.runIf(process.platform === "linux")("cleat check", () => {
  let host = "";
  beforeAll(() => {
    host = buildHost(folder, libraryPath(), ["-g"]);
  });
  const check = async (...args) => ({
    ...(await run([process.execPath, CLI, "check", "--json", json, ...args])),
    findings: saved(),
  });

  test("says nothing of a host that orders its queues", async () => {
    expect(await check(host, "orders_queues_in_every_way")).toEqual({ ...CLEAN, findings: [] });
  });

  test("merges a place across launches, processes and ranks", async () => {
    const sarif = join(folder, "log.sarif");
    const script = `for rank in 0 1; do PMI_RANK=$rank ${host} overruns_three_times; done`;
    const { status, stdout, stderr, findings } = await check("--sarif", sarif, "sh", "-c", script);
    expect([status, stdout]).toEqual([1, ""]);
    expect(findings).toMatchObject([{ kind: "out-of-bounds", file: DEFECTS, line: 17, kernel: "k", ranks: [0, 1] }]);
    expect(findings[0].count).toBeGreaterThanOrEqual(6);
    expect(stderr.match(/^Invalid /gm)).toHaveLength(1);
    expect(stderr).toContain("cleat: 1 finding: 1 out-of-bounds");
    const [result] = JSON.parse(readFileSync(sarif, "utf8")).runs[0].results;
    expect(result).toMatchObject({
      ruleId: "out-of-bounds",
      locations: [{ physicalLocation: { region: { startLine: 17 } } }],
    });
  });

  test("keeps the findings of a host that is killed, and ends as it did", async () => {
    const log = join(folder, "log");
    const outcome = await check("--log", log, host, "overruns_and_dies");
    expect(outcome).toMatchObject({ signal: "SIGKILL", stderr: "", findings: [{ kind: "out-of-bounds" }] });
    expect(readFileSync(log, "utf8")).toMatch(/^Invalid (read|write) of size 4/);
  });

  test("names the error of a failed call in the summary", async () => {
    const { stderr } = await check(host, "passes_a_wrong_size_and_probes");
    expect(stderr).toContain(`\n  ${DEFECTS}:35, clSetKernelArg (CL_INVALID_ARG_SIZE): api-misuse, 2 times\n`);
  });

  test("checks even within a script that is being profiled", async () => {
    const cleat = [process.execPath, CLI];
    expect((await run([...cleat, "profile", ...cleat, "check", host, "overruns_three_times"])).status).toBe(1);
  });

  test("prefers the program's own status", async () => {
    expect((await check("sh", "-c", `${host} overruns_three_times; exit 7`)).status).toBe(7);
  });

  test.each([
    [
      "passes_a_wrong_size_and_probes",
      [],
      [{ kind: "api-misuse", line: null, count: 2, call: { error: "CL_INVALID_ARG_SIZE" } }],
    ],
    ["reads_without_waiting", [], [{ kind: "host-race", kernel: "k" }]],
    ["frees_the_source_of_a_write", [], [{ kind: "host-race", message: expect.stringContaining("Host memory") }]],
    [
      "maps_twice_and_leaks",
      ["--enable", "leak", "--enable", "overlapping-map"],
      [{ kind: "leak", count: 1 }, { kind: "overlapping-map" }],
    ],
    ["reuses_the_source_of_a_write_and_reads_into_it", [], [{ kind: "host-race", count: 1 }]],
    ["reads_into_the_source_of_another_queues_write", [], [{ kind: "host-race", count: 1 }]],
    ["reads_an_input_on_a_later_queue", [], []],
    ["copies_shared_memory_without_waiting", [], [{ related: [{ description: expect.stringContaining("'middle'") }] }]],
    ["asks_with_too_little_room", [], [{ description: expect.stringContaining("CL_DEVICE_NAME takes") }]],
    ["lets_commands_change_the_source_of_a_write", [], []],
    ["maps_twice_and_leaks", [], []],
    ["overruns_three_times", ["--launch", "2-3"], [{ kind: "out-of-bounds", count: 4 }]],
  ])("judges %s with %j", async (scenario, options, expected) => {
    expect(await check(...options, host, scenario)).toMatchObject({
      status: expected.length > 0 ? 1 : 0,
      findings: expected,
    });
  });

  test.runIf(loaderTakesLayers())("hears of a call that the loader would refuse by itself", async () => {
    const { findings } = await check(host, "releases_null_through_the_loader");
    expect(findings).toMatchObject([{ call: { name: "clReleaseMemObject", error: "CL_INVALID_MEM_OBJECT" } }]);
  });

  test("prints the errors of probing too, as oclgrind does", async () => {
    const standIn = [process.execPath, join(DIST, "oclgrind.js"), "--check-api"];
    const { stderr } = await run([...standIn, host, "passes_a_wrong_size_and_probes"]);
    expect(stderr.match(/(?<=Function: )\w+/g)).toEqual(["clSetKernelArg", "clSetKernelArg", "clGetPlatformInfo"]);
  });

  test("refuses wrong options before the program starts", async () => {
    const rules = join(folder, "rules");
    writeFileSync(rules, "data-race\nraces\n");
    for (const [options, message] of [
      [["--suppressions", rules], /rules:2: the rule has 'races'/],
      [["--log", join(folder, "no/log")], /cannot write/],
    ]) {
      expect(await check(...options, "echo", "ran")).toMatchObject({
        status: 2,
        stdout: "",
        stderr: expect.stringMatching(message),
      });
    }
  });

  test("checks a program that loads the ICD directly", async () => {
    const { status, stderr } = await run([host, "overruns_three_times"], {
      env: { CLEAT_CHECK: "1", CLEAT_JSON: json },
    });
    expect([status, stderr.match(/^Invalid /gm)?.length, saved().length]).toEqual([0, 1, 1]);
  });

  test.each([
    [0, 0, 1],
    [1, 1, 1],
    [5, 2, 1],
    [6, 2, 0],
  ])("counts every access towards --max-errors %i", async (cap, reports, notices) => {
    const standIn = [process.execPath, join(DIST, "oclgrind.js"), "--max-errors", String(cap)];
    const { stderr } = await run([...standIn, host, "overruns_three_times"]);
    const count = (text) => stderr.split(text).length - 1;
    expect([count("\nInvalid "), count(`Oclgrind: ${cap} errors generated`)]).toEqual([reports, notices]);
  });

  test("tells the context's callback of a failed call, as oclgrind does", async () => {
    const outcome = await run([process.execPath, join(DIST, "oclgrind.js"), host, "prints_errors_from_its_callback"]);
    const stdout =
      /^\nOclgrind - .*\n\tFunction: clCreateBuffer\n\tError: {4}CL_INVALID_BUFFER_SIZE\n\t.*\nreturned\n$/;
    expect(outcome).toEqual({ ...CLEAN, stdout: expect.stringMatching(stdout) });
  });

  test("claims a size of global memory without enforcing it, as oclgrind does", async () => {
    const standIn = [process.execPath, join(DIST, "oclgrind.js"), "--check-api", "--global-mem-size", "4096"];
    expect(await run([...standIn, host, "allocates_more_than_is_claimed"])).toEqual({ ...CLEAN, stdout: "4096\n" });
  });

  test("stands in for oclgrind, whose findings leave the status alone", async () => {
    const { status, stderr } = await run([
      process.execPath,
      join(DIST, "oclgrind.js"),
      "--plugins",
      "x.so",
      host,
      "overruns_three_times",
    ]);
    expect(status).toBe(0);
    expect(stderr).toMatch(/^cleat-oclgrind: --plugins has no effect/);
    expect(stderr).toMatch(
      /\n\tKernel: k\n\tEntity: Global\(8,0,0\) .*\n\t {2}.*\n\tAt line 2 \(column \d+\) of input.cl:\n\t {2}data\[/,
    );
  });
});

describe("cleat sim", () => {
  writeFileSync(join(folder, "twice.cl"), "kernel void twice(global float *x, int at) {\n  x[at] *= 2;\n}\n");
  const sim = (text, program = [CLI, "sim"]) => {
    writeFileSync(join(folder, "twice.sim"), `twice.cl twice\n1 1 1\n1 1 1\n${text}`);
    return run([process.execPath, ...program, join(folder, "twice.sim")]);
  };

  test("dumps a buffer, from another folder", async () => {
    const stdout = "\nArgument 'x': 8 bytes\n  x[0] = 1e+10\n  x[1] = 2.46914\n\n";
    expect(await sim("<size=8 dump> 1e10 1.234568\r\n<size=4> 1 # last")).toEqual({ ...CLEAN, stdout });
  });

  test("exits with 1 for a finding and 2 for a wrong file", async () => {
    expect(await sim("<size=8 fill=0> <size=4> 2")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("twice.cl:2:"),
    });
    expect(await sim("<size=8 fill=x> <size=4> 0")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Line 4: Invalid fill"),
    });
  });

  test("fails when a launch exceeds a limit of the race check", async () => {
    const loop = "for (int i = 0; get_group_id(0) == 0 && i < 1 << 22; i++) barrier(CLK_GLOBAL_MEM_FENCE);";
    writeFileSync(join(folder, "long.cl"), `kernel void k(global int *x) { ${loop} if (*x) printf("!"); }`);
    writeFileSync(join(folder, "long.sim"), `long.cl k ${2 ** 24} 1 1 2 1 1 <size=4 fill=0>`);
    expect(await run([process.execPath, CLI, "sim", join(folder, "long.sim")])).toEqual({
      ...CLEAN,
      status: 1,
      stderr: expect.stringMatching(/^Incomplete check\nerror: a work-group of 'k' synchronised too often/),
    });
  });

  test("counts the work-items at a barrier in Oclgrind's words", async () => {
    writeFileSync(join(folder, "part.cl"), "kernel void part() { if (get_local_id(0) < 3) barrier(0); }");
    writeFileSync(join(folder, "part.sim"), "part.cl part 4 1 1 4 1 1");
    const { stderr } = await run([process.execPath, join(DIST, "oclgrind-kernel.js"), join(folder, "part.sim")]);
    expect(stderr).toContain("\tWork-group: (0,0,0)\n\tOnly 3 out of 4 work-items executed barrier\n");
  });

  test("ends as oclgrind-kernel does for a wrong value", async () => {
    const outcome = await sim("", [join(DIST, "oclgrind-kernel.js"), "--num-threads", "0"]);
    expect(outcome).toEqual({ ...CLEAN, status: 134, stderr: "Oclgrind: Invalid value for OCLGRIND_NUM_THREADS\n" });
  });

  test("stands in for oclgrind-kernel", async () => {
    const stdout = "\nGlobal Memory:\n\n   1000000000000: 00 00 00 40\n";
    expect(await sim("<size=4> 1 <size=4> 0", [join(DIST, "oclgrind-kernel.js"), "-g"])).toEqual({ ...CLEAN, stdout });
    const wrong = { ...CLEAN, status: 1, stderr: "Unrecognised option '--fast'\n" };
    expect(await sim("", [join(DIST, "oclgrind-kernel.js"), "--fast"])).toEqual(wrong);
  });
});
