// Output that goes to pipes, or cannot be written, and machines with no temporary folder.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { buildHost, CLEAN, CLI, DIST, libraryPath, run, temporaryFolder } from "../icd/support.ts";

const folder = temporaryFolder();
/** In the script, `cleat` is the command. */
const shell = (script: string) =>
  run(["bash", "-c", `set -o pipefail; cleat() { "$0" '${CLI}' "$@"; }; ${script}`, process.execPath], { cwd: folder });
const ownLines = (stderr: string) => stderr.match(/^(cleat: (?!1 finding)|\s+at ).*/gm) ?? [];

describe.runIf(process.platform === "linux")("output", () => {
  beforeAll(() => {
    buildHost(folder, libraryPath());
    writeFileSync(join(folder, "k.cl"), 'kernel void k() { printf("hello\\n"); }');
    writeFileSync(join(folder, "k.sim"), "k.cl k 1 1 1 1 1 1");
  });

  test.each([
    ["cleat --help >/dev/full", 2],
    ["cleat devices >/dev/full", 2],
    ["cleat build --emit ir k.cl >/dev/full", 2],
    ["cleat sim k.sim >/dev/full", 2],
    ["cleat check --log /dev/full ./host overruns_three_times", 2],
    ["CLEAT_CHECK=1 CLEAT_LOG=/dev/full ./host overruns_three_times", 0],
  ])("that is lost is told once by %s", async (script, status) => {
    const outcome = await shell(script);
    expect([outcome.status, ownLines(outcome.stderr)]).toEqual([
      status,
      [expect.stringMatching(/cannot write.*ENOSPC/)],
    ]);
  });

  test("that nobody reads is dropped", async () => {
    expect(await shell("cleat build --dump-ir all k.cl | true")).toEqual(CLEAN);
  });

  test.each([
    "cleat run --trace /dev/stdout ./host runs_a_kernel",
    "cleat profile --json /dev/stdout ./host runs_a_kernel",
    "mkfifo pipe; cat pipe & cleat check --sarif pipe ./host runs_a_kernel",
  ])("to a pipe is one document from %s", async (script) => {
    const { status, stdout } = await shell(script);
    expect([status, typeof JSON.parse(stdout)]).toEqual([0, "object"]);
  });

  test("to /dev/stdout follows what the program wrote there", async () => {
    await shell("cleat check --log /dev/stdout sh -c 'echo first; ./host overruns_three_times' >both");
    expect(readFileSync(join(folder, "both"), "utf8")).toMatch(/^first\nInvalid /);
    const standIn = `"$0" '${join(DIST, "oclgrind.js")}' --log /dev/stdout ./host overruns_three_times`;
    expect(await shell(standIn)).toEqual({ ...CLEAN, stdout: expect.stringContaining("Invalid ") });
  });

  test.each(["CLEAT_TRACE=/dev/stderr", "CLEAT_JSON=/dev/stdout", "CLEAT_LOG=/dev/fd/3"])(
    "that the ICD alone cannot give is refused for %s",
    async (setting) => {
      const { stderr } = await shell(`CLEAT_CHECK=1 ${setting} ./host finds_no_platform`);
      expect(ownLines(stderr)).toEqual([expect.stringContaining(`${setting.replace("=", " is '")}'`)]);
    },
  );

  test("is silenced by suppressions that come from a pipe", async () => {
    const twice = "sh -c './host overruns_three_times && ./host overruns_three_times'";
    expect(await shell(`cleat check --suppressions <(echo out-of-bounds) ${twice}`)).toEqual(CLEAN);
  });

  test("needs no temporary folder", async () => {
    const { status, stderr } = await shell("TMPDIR=/nowhere cleat check ./host overruns_three_times");
    expect([status, stderr]).toEqual([1, expect.stringContaining("1 out-of-bounds")]);
  });

  test("leaves no socket beside a temporary folder with a long name", async () => {
    const name = "t".repeat(110);
    mkdirSync(join(folder, "long", name), { recursive: true });
    expect(await shell(`TMPDIR=long/${name} cleat debug true`)).toEqual(CLEAN);
    expect(readdirSync(join(folder, "long"), { recursive: true })).toEqual([name]);
  });

  test("leaves no folder behind when the debugger is killed", async () => {
    const TMPDIR = join(folder, "tmp");
    mkdirSync(TMPDIR);
    const words = [CLI, "debug", "sh", "-c", "echo started; exec sleep 60"];
    const command = spawn(process.execPath, words, { env: { ...process.env, TMPDIR } });
    await once(command.stdout, "data");
    expect(readdirSync(TMPDIR)).toHaveLength(1);
    command.kill("SIGKILL");
    await expect.poll(() => readdirSync(TMPDIR), { timeout: 10_000 }).toEqual([]);
  });
});
