// Kernels that run inside the host program: its memory, its signals, and launches that need no server.

import { beforeAll, describe, expect, test } from "vitest";
import { HAS_NATIVE } from "../support/tiers.ts";
import { buildHost, CLEAN, libraryPath, run, temporaryFolder } from "./support.ts";

const SKIPPED = 77;
const folder = temporaryFolder();
let host: string;
const scenario = (name: string, env = {}) => run([host, name], { env });
const faults = (...kernels: string[]) =>
  kernels.map((name) => `cleat: kernel '${name}' failed: it accessed memory outside every buffer\n`).join("");

describe.runIf(process.platform === "linux")("a host program", () => {
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
  });

  describe.each(["auto", "wasm"])("on the %s back end", (backend) => {
    test.each([
      "reads_a_read_only_host_array_to_its_last_byte",
      "sees_what_the_host_stores_between_commands",
      "takes_buffers_on_one_array_as_one",
      "takes_buffers_that_overlap_in_part_as_one",
      "talks_to_a_running_kernel_through_svm",
      "frees_unified_memory_that_kernels_are_using",
      "follows_pointers_between_kinds_of_unified_memory",
    ])("%s", async (name) => {
      expect(await scenario(name, { CLEAT_BACKEND: backend })).toEqual(CLEAN);
    });
  });

  describe.runIf(HAS_NATIVE)("with native code", () => {
    test.for([
      ["copies_to_and_from_a_variable_by_name", ""],
      ["follows_any_pointer_of_the_host", ""],
      ["gives_a_forked_child_its_own_copy_of_a_mapping", ""],
      ["reaches_past_four_gibibytes", ""],
      ["keeps_its_own_fault_handlers", faults("once", "often").repeat(3)],
      ["waits_on_threads_that_cannot_run_kernels", faults("once", "often").repeat(2)],
      ["keeps_its_floating_point_mode_and_its_signals", ""],
      ["has_no_memory_that_is_writable_and_executable", ""],
      ["may_not_make_memory_executable", expect.stringMatching(/^cleat: kernel 'k' failed: .* executable .*\n$/)],
      ["may_not_start_a_compiler", expect.stringMatching(/^cleat: cannot start: .* executable .*\n$/)],
      ["launches_and_waits_while_the_server_is_stopped", ""],
      ["replays_follow_every_change_of_argument", ""],
      ["a_replay_overtakes_nothing", ""],
      ["replays_have_events_with_times", ""],
      ["a_replay_that_faults_fails_its_wait", faults("put", "put")],
    ])("%s", async ([name, stderr], { skip }) => {
      const outcome = await scenario(name);
      skip(outcome.status === SKIPPED);
      expect(outcome).toEqual({ ...CLEAN, stderr });
    });

    test("still dies of its own fault", async () => {
      expect(await scenario("dies_of_its_own_fault")).toEqual({ ...CLEAN, status: null, signal: "SIGSEGV" });
    });

    test("runs under ulimit -v, and is told once why a buffer cannot be had", async () => {
      const limited = (name: string) => run(["sh", "-c", `ulimit -v 4000000; exec "$0" ${name}`, host]);
      expect(await limited("runs_a_kernel")).toEqual(CLEAN);
      const stderr = expect.stringMatching(/^cleat: the device has no room for 67108864 bytes: .*\n$/);
      expect(await limited("works_in_little_address_space")).toEqual({ ...CLEAN, stderr });
    });
  });
});
