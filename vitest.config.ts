import { resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { viteThreadScripts } from "./scripts/bundle.ts";

export default defineConfig({
  plugins: [viteThreadScripts],
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Code that the tests compile stays out of the user's cache.
    env: { XDG_CACHE_HOME: resolve("build/test-cache") },
  },
});
