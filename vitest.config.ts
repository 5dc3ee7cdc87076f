import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { viteThreadScripts } from "./scripts/bundle.ts";

const missing = ["clang-15", "llvm-spirv-15", "spirv-as"].filter((tool) => spawnSync(tool, ["--version"]).error);
if (missing.length > 0) console.warn(`The SPIR-V tests are left out, for want of ${missing.join(", ")}.`);

export default defineConfig({
  plugins: [viteThreadScripts],
  resolve: { alias: process.env.TEST_ARM64 ? { "#pool": resolve("test/support/arm64/emulated-pool.ts") } : {} },
  test: {
    include: ["test/**/*.test.ts"],
    exclude: missing.length > 0 ? ["test/spirv/**"] : [],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Code that the tests compile stays out of the user's cache.
    env: { XDG_CACHE_HOME: resolve("build/test-cache") },
  },
});
