// Long runs leave memory flat. REPEATS in the environment of hosts/endurance.c sets their length.

import { beforeAll, describe, expect, test } from "vitest";
import { HAS_NATIVE } from "../support/tiers.ts";
import { buildHost, libraryPath, run, temporaryFolder } from "./support.ts";

const folder = temporaryFolder();
let host: string;

/** What the two processes hold after each tenth of the run. */
async function samplesOf(scenario: string, repeats: number, backend: string) {
  const env = { REPEATS: String(repeats), CLEAT_BACKEND: backend, XDG_CACHE_HOME: folder };
  const { status, stdout, stderr } = await run([host, scenario], { env });
  expect([status, stderr]).toEqual([0, ""]);
  return stdout
    .trim()
    .split("\n")
    .map((line) => {
      const [hostKiB, serverKiB, codeMappings, descriptors] = line.split(" ").map(Number);
      return { hostKiB, serverKiB, codeMappings, descriptors };
    });
}

describe.runIf(process.platform === "linux")("a long run", { tags: ["long"] }, () => {
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
  });

  test.each(["auto", "wasm"])("of a million launches on %s takes no more memory", async (backend) => {
    const samples = await samplesOf("launches_again_and_again", 1_000_000, backend);
    // Keeping anything at all of each launch would take more than these.
    expect(samples[9].serverKiB - samples[2].serverKiB).toBeLessThan(40 * 1024);
    expect(samples[9].hostKiB - samples[2].hostKiB).toBeLessThan(4 * 1024);
  });

  test.runIf(HAS_NATIVE)("of native builds keeps no code and no descriptor", async () => {
    const samples = await samplesOf("builds_again_and_again", 20, "native");
    expect(samples.map(({ codeMappings }) => codeMappings)).toEqual(Array(10).fill(0));
    // A worker that is still starting opens a few.
    expect(samples[9].descriptors - samples[1].descriptors).toBeLessThan(16);
  });
});
