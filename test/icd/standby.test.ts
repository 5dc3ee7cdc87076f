// The server that `cleat run` starts ahead of the program's first call.

import { availableParallelism } from "node:os";
import { describe, expect, test } from "vitest";
import { buildHost, CLEAN, CLI, libraryPath, run, temporaryFolder } from "./support.ts";

describe.runIf(process.platform === "linux" && availableParallelism() > 1)("a standby server", () => {
  const folder = temporaryFolder();
  /** In the script, `host` describes its device and its server. */
  const underCleat = (script: string) => {
    const host = buildHost(folder, libraryPath());
    return run([CLI, "run", "bash", "-c", script], { env: { host: `${host} describes_its_server` } });
  };

  test("takes on the variables and the folder of the process that claims it", async () => {
    const outcome = await underCleat(`cd ${folder}; CLEAT_THREADS=5 CLEAT_AS=gpu $host`);
    expect(outcome).toEqual({ ...CLEAN, stdout: expect.stringContaining(`5 gpu\n--standby\n${folder}\n`) });
  });

  test("forgets a variable that the process has dropped", async () => {
    const host = buildHost(folder, libraryPath());
    const { stdout } = await run([CLI, "run", "--as=gpu", "env", "-u", "CLEAT_AS", host, "describes_its_server"]);
    expect(stdout).toMatch(/ cpu\n--standby\n/);
  });

  test("writes to the standard error of that process", async () => {
    const { stdout, stderr } = await underCleat("CLEAT_THREADS=none $host 2>&1 >/dev/null | head -n 1");
    expect([stdout, stderr]).toEqual([expect.stringMatching(/^cleat: CLEAT_THREADS is 'none'/), ""]);
  });

  test("serves one of several processes, and the others start their own", async () => {
    const { stdout, stderr } = await underCleat("$host & $host & $host & wait; $host");
    expect([stdout.match(/ cpu\n/g)?.length, stdout.match(/--standby/g)?.length, stderr]).toEqual([4, 1, ""]);
  });

  test.each([
    ["fewer cores", String.raw`taskset -c $(grep -oP 'Cpus_allowed_list:\s*\K\d+' /proc/self/status)`],
    ["another priority", "nice -n 1"],
    ["another policy", "chrt --batch 0"],
    ["another mask", "umask 0123;"],
    ["a tighter limit", "ulimit -t 1000;"],
    ["a sandbox", "setpriv --no-new-privs"],
    ["another path for libraries", "LD_LIBRARY_PATH=/nowhere"],
  ])("is not used by a process with %s", async (_, prefix) => {
    const outcome = await underCleat(`${prefix} $host`);
    expect(outcome).toEqual({ ...CLEAN, stdout: expect.stringMatching(/ cpu\n[0-9a-f]{16}\n/) });
  });

  test("is not started for a program that would adopt it", async () => {
    const becomeSubreaper =
      "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1); os.execv(sys.argv[1], sys.argv[1:])";
    const { stderr } = await run([
      "python3",
      "-c",
      becomeSubreaper,
      CLI,
      "run",
      "python3",
      "-c",
      "import os; os.wait()",
    ]);
    expect(stderr).toContain("No child processes");
  });

  test("ends with a program that never calls OpenCL", async () => {
    const isListening = 'grep -q "$CLEAT_INTERNAL_STANDBY" /proc/net/unix';
    const { stdout: name } = await underCleat(`${isListening} && printf %s "$CLEAT_INTERNAL_STANDBY"`);
    expect(name).toMatch(/^cleat-standby-/);
    const status = async () => (await run(["sh", "-c", isListening], { env: { CLEAT_INTERNAL_STANDBY: name } })).status;
    await expect.poll(status, { timeout: 8000 }).toBe(1);
  });
});
