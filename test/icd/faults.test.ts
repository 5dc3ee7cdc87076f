// What goes wrong around a host program, on each back end and under the checker.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { until } from "../devices/rig.ts";
import { buildHost, CLEAN, CLI, libraryPath, run, temporaryFolder } from "./support.ts";

const folder = temporaryFolder();
let host: string;

const MODES = {
  wasm: ["run", "--backend", "wasm"],
  native: ["run", "--backend", "native"],
  // The scenarios make wrong calls, and wait for ever, on purpose.
  check: ["check", "--disable", "api-misuse,deadlock"],
};
const LOST = "cleat: the Node.js process that runs OpenCL has ended; all OpenCL calls fail from now on\n";
const TIMED_OUT = "cleat: kernel 'spin' failed: it was still running after 2 seconds (--timeout)\n";

const cleat = (args: string[], env = {}) => run([process.execPath, CLI, ...args], { env });

/** A command with a temporary folder of its own, which also marks every process that it starts. */
function startApart(args: string[]) {
  const home = mkdtempSync(join(folder, "apart-"));
  const env = { ...process.env, TMPDIR: home, MARK: home };
  const child = spawn(process.execPath, [CLI, ...args], { env, stdio: ["ignore", "pipe", "ignore"] });
  const processes = () => readdirSync("/proc").filter((pid) => environmentOf(pid).includes(`MARK=${home}\0`));
  onTestFinished(() => {
    for (const pid of processes()) process.kill(Number(pid), "SIGKILL");
  });
  return { child, processes, files: () => readdirSync(home) };
}

function environmentOf(pid: string) {
  try {
    return /^\d+$/.test(pid) ? readFileSync(`/proc/${pid}/environ`, "latin1") : "";
  } catch {
    return "";
  }
}

async function endWith(child: ChildProcess, signal: NodeJS.Signals) {
  child.kill(signal);
  expect(await once(child, "exit")).toEqual([null, signal]);
}

describe.runIf(process.platform === "linux")("a host program", () => {
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
  });

  describe.each(Object.entries(MODES))("on %s", (mode, command) => {
    // The checker also reports that it could not finish.
    const incomplete = (text: string, status = 1) =>
      mode === "check" && { status, stderr: expect.stringMatching(`${text}[^]*\\d incomplete`) };

    test.each([
      [
        "runs_out_of_memory",
        incomplete("no room") || { stderr: expect.stringMatching(/^cleat: the device has no room for .*\n$/) },
      ],
      ["survives_its_server", incomplete(LOST, 2) || { stderr: LOST }],
      ["forks", {}],
      ["calls_from_a_destructor", { stdout: "42\n" }],
      ["serves_sixteen_threads", {}],
    ])("%s", async (name, output) => {
      expect(await cleat([...command, host, name])).toEqual({ ...CLEAN, ...output });
    });

    // The checker waits for the kernel as long as it ever does.
    test("exits_in_a_kernel", { tags: mode === "check" ? ["long"] : [] }, async () => {
      expect(await cleat([...command, host, "exits_in_a_kernel"])).toEqual({
        ...CLEAN,
        ...incomplete("still running"),
      });
    });

    test("lives through stores far outside every buffer", async () => {
      const skipped = { status: 1, stdout: "0\n0\n", stderr: expect.stringContaining("2 findings: 2 out-of-bounds") };
      const failures = ["store", "fill"].map(
        (name) => `cleat: kernel '${name}' failed: it accessed memory outside every buffer\n`,
      );
      const failed = { status: 0, stdout: "-5\n-5\n", stderr: failures.join("") };
      expect(await cleat([...command, host, "stores_wildly"])).toMatchObject(mode === "check" ? skipped : failed);
    });

    test.each(["SIGKILL", "SIGINT"] as const)("leaves nothing behind after %s in an endless kernel", async (signal) => {
      const { child, processes, files } = startApart([...command, host, "waits_for_an_endless_kernel"]);
      await once(child.stdout, "data");
      expect(processes().length).toBeGreaterThanOrEqual(2);
      await endWith(child, signal);
      await until(() => processes().length === 0);
      expect(files()).toEqual([]);
    });
  });

  test("leaves nothing behind when it is killed in a kernel that had always been brief", async () => {
    const { child, processes } = startApart(["run", host, "waits_for_a_kernel_that_turns_endless"]);
    await once(child.stdout, "data");
    await endWith(child, "SIGKILL");
    await until(() => processes().length === 0);
    expect(processes()).toEqual([]);
  });

  test("gets past a wait while a kernel that had always been brief goes on", async () => {
    expect(await cleat(["run", host, "waits_beside_a_kernel_that_turns_endless"])).toEqual(CLEAN);
  });

  test("is called back when its server dies, with no call in progress", async () => {
    expect(await run([host, "is_called_back_when_its_server_dies"])).toEqual({ ...CLEAN, stderr: LOST });
  });

  test("fails its check if a launch could not be checked", async () => {
    const { status, stderr } = await cleat([...MODES.check, host, "ignores_a_failed_launch"]);
    expect([status, stderr]).toEqual([1, expect.stringContaining("kernel 'hoard' failed")]);
  });

  // The kernels that do end have the same limit, so it has to be long even on a crowded machine.
  describe("with a timeout", () => {
    test.each(Object.entries({ ...MODES, profile: ["profile"] }))(
      "goes on, but fails, on %s",
      async (mode, command) => {
        const stderr = mode === "profile" || mode === "check" ? expect.stringContaining(TIMED_OUT) : TIMED_OUT;
        const outcome = await cleat([...command, "--timeout", "2", host, "outlasts_an_endless_kernel"]);
        expect(outcome).toEqual({ ...CLEAN, status: 1, stderr });
      },
    );

    test("ends a kernel that had always been brief", async () => {
      const outcome = await cleat(["run", "--timeout", "2", host, "waits_for_a_kernel_that_turns_endless"]);
      expect(outcome).toMatchObject({ status: 1, stderr: TIMED_OUT });
    });

    test("keeps its own status if nothing times out", async () => {
      expect(await cleat(["run", "--timeout", "100", host, "runs_a_kernel"])).toEqual(CLEAN);
      expect(await cleat(["run", "--timeout", "100", "sh", "-c", "exit 7"])).toEqual({ ...CLEAN, status: 7 });
    });

    test("has it from the variable, when it loads the ICD directly", async () => {
      const outcome = await run([host, "outlasts_an_endless_kernel"], { env: { CLEAT_TIMEOUT: "2" } });
      expect(outcome).toEqual({ ...CLEAN, stderr: TIMED_OUT });
    });
  });
});

test("a timeout ends the kernel of a .sim file, and keeps what it had found", async () => {
  const source = "kernel void spin(volatile global int *p) { p[1] = 1; while (*p == 0); }";
  writeFileSync(join(folder, "spin.cl"), source);
  writeFileSync(join(folder, "spin.sim"), "spin.cl\nspin\n1 1 1\n1 1 1\n<size=4 fill=0>\n");
  const { status, stderr } = await cleat(["sim", "--disable", "deadlock", "--timeout", "2", join(folder, "spin.sim")]);
  expect([status, stderr]).toEqual([1, expect.stringContaining(TIMED_OUT)]);
  expect(stderr).toContain("1 out-of-bounds");
});
