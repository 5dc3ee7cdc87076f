import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { defineConfig, type TestProjectInlineConfiguration, type TestUserConfig } from "vitest/config";
import { viteThreadScripts } from "./scripts/bundle.ts";

const missing = ["clang-15", "llvm-spirv-15", "spirv-as"].filter((tool) => spawnSync(tool, ["--version"]).error);
if (missing.length > 0) console.warn(`The SPIR-V tests are left out, for want of ${missing.join(", ")}.`);

/** These replace a module with `vi.mock`, and so need a process of their own. */
const ISOLATED = ["test/frontend/lowered-size.test.ts"];

function project(name: string, options: TestUserConfig): TestProjectInlineConfiguration {
  const env = {
    // Code that the tests compile stays out of the user's cache.
    XDG_CACHE_HOME: resolve("build/test-cache"),
    // With this set, each of the many Node.js processes that the tests start would parse every root certificate.
    NODE_EXTRA_CA_CERTS: "",
  };
  const tags = [{ name: "long", description: "Left to `npm run test:long`, which CI runs." }];
  // Other workers, and the programs that they start, compete for the cores.
  const patience = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 30_000 } } };
  return {
    plugins: [viteThreadScripts],
    resolve: { alias: process.env.TEST_ARM64 ? { "#pool": resolve("test/support/arm64/emulated-pool.ts") } : {} },
    test: { name, env, tags, ...patience, ...options },
  };
}

export default defineConfig({
  test: {
    // Not in the projects, where `--maxWorkers` would not override it.
    maxWorkers: "100%",
    projects: [
      // A worker loads the compiler once, and V8 optimises it once.
      project("shared", {
        isolate: false,
        include: ["test/**/*.test.ts"],
        exclude: [...ISOLATED, ...(missing.length > 0 ? ["test/spirv/**"] : [])],
      }),
      project("isolated", { include: ISOLATED }),
    ],
  },
});
