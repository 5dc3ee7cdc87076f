// Runs the scenarios of hosts/*.c, each in a process of its own.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { compileNative } from "../../src/icd/compile-native.ts";
import { LIBRARY_FILE } from "../../src/icd/installation.ts";
import { buildHost, CLEAN, DIST, libraryPath, run, STRICT, temporaryFolder } from "./support.ts";

const folder = temporaryFolder();
let host: string;
const scenario = (name: string, env = {}) => run([host, name], { cwd: folder, env });

describe.runIf(process.platform === "linux")("a host program", () => {
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
  });

  test.each([
    "adds_vectors",
    "checks_the_size_of_answers",
    "refuses_bad_handles",
    "refuses_what_it_lacks",
    "carries_large_sources_and_binaries",
    "includes_from_the_current_directory",
    "maps_the_storage_itself",
    "copies_rectangles",
    "calls_back_before_returning",
    "moves_bytes_while_a_callback_waits",
    "posted_arguments_keep_their_values",
    "a_release_ends_what_was_accepted",
    "identical_launches_each_run",
    "large_copies_move_every_byte",
    "local_sizes_are_checked_together",
    "events_outnumber_their_first_cells",
    "a_million_launches_take_no_more_memory",
    "serves_sixteen_threads",
    "a_blocked_call_stops_no_other_thread",
    "exits_in_a_kernel",
    "replaces_itself",
    "forks",
    "keeps_its_descriptors_to_itself",
    "starts_without_standard_streams",
    "handles_an_interrupt",
  ])("%s", async (name) => {
    expect(await scenario(name)).toEqual(CLEAN);
  });

  test("gets a kernel's output in order with its own", async () => {
    const stdout = "host 0\nkernel 0\nhost 1\nkernel 1\nhost 2\nkernel 2\n";
    expect(await scenario("prints_in_order")).toEqual({ ...CLEAN, stdout });
  });

  test("calls from a destructor", async () => {
    expect(await scenario("calls_from_a_destructor")).toEqual({ ...CLEAN, stdout: "42\n" });
  });

  test("survives a kernel that traps", async () => {
    const stderr = expect.stringMatching(/^cleat: kernel 'store' failed: .*\n$/);
    expect(await scenario("survives_a_trapping_kernel")).toEqual({ ...CLEAN, stderr });
  });

  test("hears of a failure from a clFinish that used to have nothing to do", async () => {
    const stderr = expect.stringMatching(/^cleat: kernel 'put' failed: .*\n$/);
    expect(await scenario("a_finish_that_was_quick_still_waits_and_fails")).toEqual({ ...CLEAN, stderr });
  });

  test("survives its server", async () => {
    const stderr = expect.stringMatching(/^cleat: the Node.js process .* has ended.*\n$/);
    expect(await scenario("survives_its_server")).toEqual({ ...CLEAN, stderr });
  });

  test("takes its server with it when it is killed", async () => {
    expect(await scenario("is_killed_in_a_kernel")).toEqual({ ...CLEAN, status: null, signal: "SIGKILL" });
  });

  test("is not troubled by Node's variables", async () => {
    expect(await scenario("copies_rectangles", { NODE_OPTIONS: "--require ./nothing" })).toEqual(CLEAN);
  });

  test.each([
    ["ulimit -v 4000000", /ulimit -v/],
    ["ulimit -f 1000", /ulimit -f/],
    ["export CLEAT_THREADS=many", /CLEAT_THREADS is 'many'/],
  ])("is told why there is no platform after %s", async (setting, reason) => {
    const outcome = await run(["sh", "-c", `${setting}; exec "$0" finds_no_platform`, host]);
    expect(outcome).toEqual({ ...CLEAN, stderr: expect.stringMatching(reason) });
    expect(outcome.stderr.trim().split("\n")).toHaveLength(1);
  });

  test("works with a library that builds without warnings", async () => {
    const output = join(folder, "strict");
    mkdirSync(output);
    // A machine with only a compiler may lack the sanitisers' libraries; .ci/run sets this.
    const sanitise = process.env.TEST_SANITISERS ? ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] : [];
    const build = { dist: DIST, output, finalFolder: output };
    await compileNative({ ...build, libraryFlags: [...STRICT, ...sanitise], addonFlags: STRICT });
    const checked = buildHost(output, join(output, LIBRARY_FILE), sanitise);
    for (const name of ["carries_large_sources_and_binaries", "refuses_bad_handles", "serves_sixteen_threads"]) {
      expect(await run([checked, name])).toEqual(CLEAN);
    }
  });
});
