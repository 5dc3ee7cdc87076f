import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { SERVER_BUNDLE_FILE } from "../../src/icd/installation.ts";
import { CLEAN, DIST, libraryPath, run } from "./support.ts";

// It is taken after a kernel has been compiled, so any V8 flag that was left changed would spoil it.
test.runIf(process.platform === "linux")("V8 accepts the server's code cache", async () => {
  const folder = dirname(libraryPath());
  const caches = readdirSync(folder).filter((name) => name.endsWith(".cache"));
  expect(caches).toHaveLength(1);
  const script = `
    const [source, cachedData] = process.argv.slice(1).map((path) => fs.readFileSync(path));
    new vm.Script(source.toString(), { cachedData }).cachedDataRejected`;
  const outcome = await run([process.execPath, "-p", script, join(DIST, SERVER_BUNDLE_FILE), join(folder, caches[0])]);
  expect(outcome).toEqual({ ...CLEAN, stdout: "false\n" });
});
