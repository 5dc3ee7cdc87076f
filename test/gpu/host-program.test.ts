// A host program's memory, with a real GPU as its device.

import { beforeAll, describe, expect, test } from "vitest";
import { buildHost, CLEAN, libraryPath, run, temporaryFolder } from "../icd/support.ts";
import { USES_GPU } from "../support/tiers.ts";

const folder = temporaryFolder();
let host: string;

describe.runIf(USES_GPU)("a host program on a GPU", () => {
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
  });

  test.each([
    "reaches_past_four_gibibytes",
    "reads_a_read_only_host_array_to_its_last_byte",
    "large_copies_move_every_byte",
    "copies_rectangles",
    "posted_arguments_keep_their_values",
    "copies_to_and_from_a_variable_by_name",
    "frees_unified_memory_that_kernels_are_using",
    "follows_pointers_between_kinds_of_unified_memory",
  ])("%s", async (name) => {
    expect(await run([host, name], { env: { CLEAT_DEVICE: "gpu" } })).toEqual(CLEAN);
  });
});
