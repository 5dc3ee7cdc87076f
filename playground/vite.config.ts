import { defineConfig } from "vite";
import { viteThreadScripts } from "../scripts/bundle.ts";

export default defineConfig({
  // Relative addresses in one flat folder, so that any static server can host it under any path.
  base: "./",
  logLevel: "warn",
  plugins: [viteThreadScripts],
  worker: { format: "es", plugins: () => [viteThreadScripts] },
  build: {
    outDir: "../dist/playground",
    emptyOutDir: true,
    assetsDir: "",
    target: "es2023",
    license: { fileName: "licenses.md" },
    rolldownOptions: { checks: { bundlerTimings: false } },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 2000,
  },
});
