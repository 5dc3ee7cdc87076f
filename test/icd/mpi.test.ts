// Ranks, as launchers announce them. .ci/mpi runs the example under a real one.

import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { mpiRank, pathForRank } from "../../src/icd/reports/mpi-rank.ts";
import { coresInQuota, memoryLimitBytes } from "../../src/os/node/linux.ts";
import { buildHost, CLEAN, CLI, libraryPath, run, temporaryFolder } from "./support.ts";

const folder = temporaryFolder();
const newFolder = () => mkdtempSync(join(folder, "each-"));

test.each([
  [{}, undefined],
  [{ OMPI_COMM_WORLD_RANK: "0", OMPI_COMM_WORLD_SIZE: "4" }, 0],
  [{ OMPI_COMM_WORLD_RANK: "0", OMPI_COMM_WORLD_SIZE: "1" }, undefined],
  [{ PMI_RANK: "12", PMI_SIZE: "16", PMIX_RANK: "1", SLURM_PROCID: "1" }, 12],
  [{ PMIX_RANK: "2" }, 2],
  [{ SLURM_PROCID: "3", SLURM_JOB_ID: "9", SLURM_STEP_NUM_TASKS: "4" }, 3],
  [{ SLURM_PROCID: "0", SLURM_JOB_ID: "9" }, undefined],
  [{ PMI_RANK: "../x" }, undefined],
])("in %j, the rank is %s", (environment, rank) => {
  expect(mpiRank(environment)).toBe(rank);
});

test.runIf(process.platform === "linux").each([
  ["a.b/out.json", "a.b/out.rank3.json"],
  ["/log", "/log.rank3"],
  ["/dev/stdout", "/dev/stdout"],
  ["/dev/null", "/dev/null"],
])("for %s, rank 3 writes %s", (given, written) => {
  expect(pathForRank(given, { PMI_RANK: "3" })).toBe(written);
});

test.each([
  ["no limit", "0::/job\n", { "job/cpu.max": "max 100000\n" }, Infinity],
  ["a container's", "0::/\n", { "cpu.max": "150000 100000\n" }, 2],
  ["an enclosing group's", "0::/job/step\n", { "job/cpu.max": "3000 1000", "job/step/cpu.max": "8000 1000" }, 3],
  ["the task's own", "0::/job/step\n", { "job/cpu.max": "8000 1000", "job/step/cpu.max": "500 1000" }, 1],
  [
    "the older hierarchy's",
    "4:memory:/x\n2:cpu,cpuacct:/docker/1\n",
    { "cpu,cpuacct/cpu.cfs_quota_us": "400000\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n" },
    4,
  ],
  [
    "none in the older one",
    "1:cpu:/\n",
    { "cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "1000\n" },
    Infinity,
  ],
])("the quota of cores is %s", (_, groups, limits, cores) => {
  expect(coresInQuota(mockGroups(groups, limits))).toBe(cores);
});

test.each([
  ["a container's", "0::/\n", { "memory.max": "1073741824\n" }, 2 ** 30],
  ["an enclosing group's", "0::/job/step\n", { "job/memory.max": "4096\n", "job/step/memory.max": "max\n" }, 4096],
  ["the older hierarchy's", "4:memory:/docker/1\n2:cpu:/\n", { "memory/memory.limit_in_bytes": "8192\n" }, 8192],
  ["none", "0::/job\n", { "job/memory.max": "max\n" }, Infinity],
])("the limit on memory is %s", (_, groups, limits, bytes) => {
  expect(memoryLimitBytes(mockGroups(groups, limits))).toBe(bytes);
});

/** Gives a folder that stands for `/`. */
function mockGroups(groups, limits) {
  const root = newFolder();
  const files = Object.entries(limits).map(([name, text]) => [`sys/fs/cgroup/${name}`, text]);
  for (const [name, text] of [["proc/self/cgroup", groups], ...files]) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

describe.runIf(process.platform === "linux")("a rank", () => {
  let host: string;
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
  });

  test.runIf(existsSync("/usr/bin/taskset"))("keeps every thread to the core that it was given", async () => {
    const [, core] = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
    const outcome = await run(["taskset", "-c", core, process.execPath, CLI, "run", host, "lists_its_cores"]);
    expect(outcome).toMatchObject({ status: 0, stdout: expect.stringMatching(`^1 cpu\n(${core}\n){4,}$`) });
  });

  test("names itself in each kind of report, in files of its own", async () => {
    const cwd = newFolder();
    const options = ["--log", "log", "--json", "f.json", "--sarif", "f.sarif"];
    for (const rank of [0, 1]) {
      const env = { OMPI_COMM_WORLD_RANK: String(rank) };
      const outcome = await run([process.execPath, CLI, "check", ...options, host, "overruns_three_times"], {
        cwd,
        env,
      });
      expect(outcome).toEqual({ ...CLEAN, status: 1 });
      const read = (name: string) => readFileSync(join(cwd, name), "utf8");
      expect(read(`log.rank${rank}`)).toContain(`in kernel 'k', rank ${rank}`);
      expect(JSON.parse(read(`f.rank${rank}.json`)).ranks).toEqual([rank]);
      expect(JSON.parse(read(`f.rank${rank}.sarif`)).runs[0].results).toMatchObject([
        { message: { text: expect.stringContaining(`(rank ${rank})`) }, properties: { ranks: [rank] } },
      ]);
    }
    expect(readdirSync(cwd)).toHaveLength(6);
  });

  test("on another machine reports for itself, and fails by its exit status", async () => {
    const cwd = newFolder();
    const script = `CLEAT_INTERNAL_FINDINGS="token ${join(cwd, "none")}" SLURM_PROCID=5 "$0" overruns_three_times`;
    const words = [process.execPath, CLI, "check", "--json", "f.json", "sh", "-c", script, host];
    expect(await run(words, { cwd })).toMatchObject({ status: 1, stderr: expect.stringContaining("rank 5") });
    expect(JSON.parse(readFileSync(join(cwd, "f.rank5.json"), "utf8")).ranks).toEqual([5]);
  });
});
