// The C parts build without warnings, and run under AddressSanitizer and UBSan, and the thread pool under
// ThreadSanitizer. The runs with sanitisers are long tests: a machine with only a compiler may lack those libraries.

import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { compileNative } from "../../scripts/native/compile.ts";
import { copyLibrary } from "../../src/icd/install/copy-library.ts";
import { LIBRARY_FILE } from "../../src/icd/install/installation.ts";
import { HAS_NATIVE } from "../support/tiers.ts";
import { buildHost, CLEAN, DIST, run, STRICT, temporaryFolder } from "./support.ts";

const SANITISERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

/** AddressSanitizer has to come first in a process, so the addons need a Node that preloads it. */
function sanitisedNode(folder: string) {
  const path = join(folder, "node");
  const runtime = execFileSync("cc", ["-print-file-name=libasan.so"], { encoding: "utf8" }).trim();
  // Node never frees everything, and faults in kernels are for V8 and the addon to handle.
  const options = "detect_leaks=0:handle_segv=0:handle_sigbus=0:allocator_may_return_null=1";
  // The compiler, and the system's tools around it, are not under test.
  const setUp = join(folder, "set-up.cjs");
  writeFileSync(setUp, "delete process.env.LD_PRELOAD;");
  const text = `#!/bin/sh\nLD_PRELOAD='${runtime}' ASAN_OPTIONS=${options} exec '${process.execPath}' -r '${setUp}' "$@"\n`;
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

function testParts(sanitisers: string[]) {
  const folder = temporaryFolder();
  let host: string;
  let env: NodeJS.ProcessEnv;
  beforeAll(async () => {
    const node = sanitisers.length > 0 ? sanitisedNode(folder) : process.execPath;
    await compileNative(folder, ["cc", ...STRICT, ...sanitisers]);
    copyLibrary(folder, folder, { node, server: join(DIST, "server.js"), folder });
    host = buildHost(folder, join(folder, LIBRARY_FILE), sanitisers);
    env = { XDG_CACHE_HOME: folder };
  });

  const expectClean = async (name: string, more = {}) => {
    const { status, stderr } = await run([host, name], { cwd: folder, env: { ...env, ...more } });
    expect([status, stderr.replace(/^cleat: .*\n/gm, "")]).toEqual([0, ""]);
  };

  test("run kernels", async () => {
    await expectClean("builds_again_and_again", { REPEATS: "10" });
    await expectClean("launches_again_and_again", { REPEATS: "1000" });
  });

  test.runIf(HAS_NATIVE)("keep a pool's jobs in order under stress", async () => {
    const sources = ["pool", "os"].flatMap((part) =>
      readdirSync(join(DIST, "c", part)).flatMap((name) => (name.endsWith(".c") ? join(DIST, "c", part, name) : [])),
    );
    const program = join(folder, "stress");
    const flags = [...STRICT, "-O1", "-g", "-D_GNU_SOURCE", "-pthread", `-I${join(DIST, "c")}`];
    if (sanitisers.length > 0) flags.push("-fsanitize=thread");
    execFileSync("cc", [...flags, join(import.meta.dirname, "pool/stress.c"), ...sources, "-o", program]);
    // ThreadSanitizer's fixed layout may clash with randomised addresses.
    expect(await run(sanitisers.length > 0 ? ["setarch", "-R", program] : [program])).toEqual(CLEAN);
  });

  test.runIf(sanitisers.length > 0).each([
    ["carries_large_sources_and_binaries"],
    ["refuses_bad_handles"],
    ["copies_rectangles"],
    ["prints_in_order"],
    ["moves_bytes_while_a_callback_waits"],
    ["serves_sixteen_threads"],
    ["stores_wildly"],
    ["large_copies_move_every_byte"],
    ["replays_follow_every_change_of_argument"],
    ["replays_have_events_with_times"],
    ["survives_its_server"],
    ["calls_from_a_destructor"],
    ["outlasts_an_endless_kernel", { CLEAT_TIMEOUT: "4" }],
    // The child's leak check cannot see the stacks of the threads that it did not inherit.
    ["forks", { ASAN_OPTIONS: "detect_leaks=0" }],
  ])("are clean in %s", (name, more = {}) => expectClean(name, more));
}

describe.runIf(process.platform === "linux")("the C parts", () => {
  describe("as they are", () => testParts([]));
  describe("with sanitisers", { tags: ["long"] }, () => testParts(SANITISERS));
});
