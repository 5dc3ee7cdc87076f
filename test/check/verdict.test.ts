// When `cleat check` passes and when it fails, and that its outputs harm nothing.

import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { buildHost, CLEAN, CLI, libraryPath, run, temporaryFolder } from "../icd/support.ts";
import { useProjects } from "./project.ts";

const newProject = useProjects();
const folder = temporaryFolder();
const works = (...words) => spawnSync(words[0], [...words.slice(1), "true"]).status === 0;

describe.runIf(process.platform === "linux")("cleat check", () => {
  let host = "";
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
    chmodSync(folder, 0o755);
  });
  const check = (...words) => newProject().findings("check", ...words.map((word) => word.replaceAll("HOST", host)));

  test.each([
    [["true"], "no process used Cleat"],
    [["HOST", "ignores_a_failed_build"], "a build failed"],
    [["--kernel", "typo", "HOST", "overruns_three_times"], "--kernel typo matched no launch, out of 3"],
    [["--launch", "4", "HOST", "overruns_three_times"], "--launch 4 matched no launch"],
  ])("fails when %j checks nothing", async (words, reason) => {
    expect(await check(...words)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`nothing was checked: ${reason}`),
    });
  });

  test.each([
    ["exits_without_waiting", ["out-of-bounds"]],
    ["dies_in_a_launch", ["incomplete"]],
    ["dies_after_waiting", []],
    ["races_after_a_long_loop", ["host-race"]],
    ["races_after_too_many_commands", ["incomplete"]],
    ["changes_the_end_of_a_large_write", ["host-race"]],
  ])("judges a host that %s", async (scenario, kinds) => {
    const { status, findings } = await check("HOST", scenario);
    expect([status, findings.map(({ kind }) => kind)]).toEqual([kinds.length, kinds]);
  });

  test.each([
    ["--timeout", "0.2", "HOST", "waits_for_an_endless_launch"],
    ["--global-memory", "10000", "HOST", "races_after_a_long_loop"],
  ])("a call that fails for %s is no misuse, but leaves the check incomplete", async (...words) => {
    expect((await check(...words)).findings.map(({ kind }) => kind)).toEqual(["incomplete"]);
  });

  test("an incomplete check is in every output, whatever the kinds, until it is suppressed", async () => {
    const project = newProject({ rules: "incomplete" });
    const words = ["--disable", "all", "--log", "log", "--sarif", "sarif", host, "dies_in_a_launch"];
    expect(await project.findings("check", ...words)).toMatchObject({ status: 1, findings: [{ kind: "incomplete" }] });
    expect(project.read("log")).toMatch(/^Incomplete check/);
    expect(JSON.parse(project.read("sarif")).runs[0].invocations).toMatchObject([
      { executionSuccessful: false, exitCode: 1 },
    ]);
    expect(await project.cleat("check", "--suppressions", "rules", ...words)).toEqual(CLEAN);
  });

  test.for([
    ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"],
    ["unshare", "--net"],
    ["unshare", "--pid", "--fork", "--mount-proc"],
  ])("hears from a child under %s %s", async (sandbox, { skip }) => {
    skip(!works(...sandbox, process.execPath, CLI, "--version"), "this user cannot run Cleat in that sandbox");
    const { status, findings } = await check(...sandbox, "HOST", "overruns_three_times");
    expect([status, findings.length]).toEqual([1, 1]);
  });

  test("has every output up to date when the host goes on", async () => {
    const project = newProject();
    const script = `${host} overruns_three_times; cat log json sarif | grep -c 'Invalid '`;
    const { stdout } = await project.cleat(
      "check",
      "--log",
      "log",
      "--json",
      "json",
      "--sarif",
      "sarif",
      "sh",
      "-c",
      script,
    );
    expect(stdout).toBe("3\n");
  });

  test("stops at the first finding, with the status that was chosen", async () => {
    const outcome = await check(
      "--stop-at-first",
      "--error-exitcode",
      "9",
      "sh",
      "-c",
      "HOST overruns_three_times; echo went on",
    );
    expect(outcome).toMatchObject({ status: 9, stdout: "", findings: [{ launch: 1 }] });
  });

  test("fails only the guilty process with --per-process", async () => {
    const script = "for name in runs_a_kernel overruns_three_times; do HOST $name 2>&1 >/dev/null; echo $?; done";
    expect((await check("--per-process", "sh", "-c", script)).stdout).toMatch(/^0\nInvalid .*\n1\n$/s);
  });

  test.runIf(works("script", "-q", "/dev/null", "-c"))(
    "counts what it checked on a terminal, and notes unused rules",
    async () => {
      const { folder: cwd } = newProject({ rules: "\nleak" });
      const command = `'${process.execPath}' '${CLI}' check --suppressions rules '${host}' runs_a_kernel`;
      const { stdout } = await run(["script", "-qec", command, "/dev/null"], { cwd });
      expect(stdout).toMatch(
        /rules:2: this suppression matched nothing\s+cleat: checked 1 launch with 1 work-item; no findings/,
      );
    },
  );

  test.each([
    ["check --json ./app input.txt", "cannot run"],
    ["check --json ./app ./copy", "it is a program"],
    ["check --log kept.log --sarif input.txt ./app --in=input.txt", "it is an input"],
    ["check --log kept.log --enable typo ./app", "not a kind"],
    ["check --log kept.log --json ./kept.log ./app", "two options"],
    ["check --suppressions kept.log --gen-suppressions kept.log ./app", "it is an input"],
    ["run --trace k.cl ./app", "a source file"],
    ["profile --html ./app k.sim", "it is a program"],
    ["sim --json k.sim k.sim", "it is an input"],
    ["sim --json kept.log missing.sim", "Unable to open"],
    ["build --emit ir -o k.cl k.cl", "it is an input"],
  ])("%s leaves every file as it was", async (line, message) => {
    const texts = {
      "input.txt": "data",
      "kept.log": "leak",
      "k.cl": "kernel void k() {}",
      "k.sim": "k.cl k 1 1 1 1 1 1",
    };
    const project = newProject(texts);
    for (const name of ["app", "copy"]) copyFileSync(host, project.path(name));
    expect(await project.cleat(...line.split(" "))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
    expect(Object.keys(texts).map(project.read)).toEqual(Object.values(texts));
    expect(readFileSync(project.path("app")).equals(readFileSync(host))).toBe(true);
  });

  test("its layer has the entry points that every loader asks for", () => {
    const { stdout } = spawnSync("nm", ["-D", libraryPath()], { encoding: "utf8" });
    expect(stdout.match(/cl\w*Layer\w*/g).sort()).toEqual([
      "clDeinitLayer",
      "clGetLayerInfo",
      "clInitLayer",
      "clInitLayerWithProperties",
    ]);
  });
});
