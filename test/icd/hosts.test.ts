// Runs the scenarios of hosts/*.c, each in a process of its own.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { buildHost, CLEAN, libraryPath, run, temporaryFolder } from "./support.ts";

const folder = temporaryFolder();
let host: string;
const scenario = (name: string, env = {}) => run([host, name], { cwd: folder, env });

const SILENT = [
  "adds_vectors",
  "checks_the_size_of_answers",
  "asks_what_opencl_3_1_added",
  "replays_a_command_buffer",
  "refuses_bad_handles",
  "refuses_what_it_lacks",
  "carries_large_sources_and_binaries",
  "joins_a_character_that_is_cut_between_strings",
  "includes_from_the_current_directory",
  "maps_the_storage_itself",
  "copies_rectangles",
  "calls_back_before_returning",
  "moves_bytes_while_a_callback_waits",
  "a_native_kernel_holds_up_nothing_else",
  "a_wait_for_what_has_ended_lets_its_callback_run",
  "posted_arguments_keep_their_values",
  "a_release_ends_what_was_accepted",
  "repeated_queries_stay_right",
  "identical_launches_each_run",
  "large_copies_move_every_byte",
  "local_sizes_are_checked_together",
  "events_outnumber_their_first_cells",
  "a_blocked_call_stops_no_other_thread",
  "replaces_itself",
  "keeps_its_descriptors_to_itself",
  "starts_without_standard_streams",
  "handles_an_interrupt",
];

describe.runIf(process.platform === "linux")("a host program", () => {
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
  });

  test.each(SILENT)("%s", async (name) => {
    expect(await scenario(name)).toEqual(CLEAN);
  });

  test("gets a kernel's output in order with its own", async () => {
    const stdout = "host 0\nkernel 0\nhost 1\nkernel 1\nhost 2\nkernel 2\n";
    expect(await scenario("prints_in_order")).toEqual({ ...CLEAN, stdout });
  });

  test("hears of a failure from a clFinish whose earlier calls had nothing to do", async () => {
    const stderr = expect.stringMatching(/^cleat: kernel 'put' failed: .*\n$/);
    expect(await scenario("a_finish_that_was_quick_still_waits_and_fails")).toEqual({ ...CLEAN, stderr });
  });

  test("is not troubled by Node's variables", async () => {
    expect(await scenario("copies_rectangles", { NODE_OPTIONS: "--require ./nothing" })).toEqual(CLEAN);
  });

  test.each([
    ["ulimit -f 1000", /ulimit -f/],
    ["export CLEAT_THREADS=many", /CLEAT_THREADS is 'many'/],
  ])("is told why there is no platform after %s", async (setting, reason) => {
    const outcome = await run(["sh", "-c", `${setting}; exec "$0" finds_no_platform`, host]);
    expect(outcome).toEqual({ ...CLEAN, stderr: expect.stringMatching(reason) });
    expect(outcome.stderr.trim().split("\n")).toHaveLength(1);
  });

  test("writes a timeline when it loads the ICD directly", async () => {
    const path = join(folder, "trace.json");
    expect(await scenario("runs_a_kernel", { CLEAT_TRACE: path })).toEqual(CLEAN);
    const { traceEvents } = JSON.parse(readFileSync(path, "utf8"));
    expect(traceEvents.map(({ name }) => name)).toEqual(["thread_name", "add_one", "read"]);
  });
});
