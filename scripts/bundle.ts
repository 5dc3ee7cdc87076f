// What every bundle that scripts/build.ts makes has in common.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";

/** `import text from "./file.cl?raw"`, as Vite has it. */
const rawText: Plugin = {
  name: "raw-text",
  setup(bundler) {
    bundler.onResolve({ filter: /\?raw$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.replace(/\?raw$/, "")),
      suffix: "?raw",
    }));
    bundler.onLoad({ filter: /\.(cl|h|c)$/ }, async ({ path }) => ({ contents: await readFile(path), loader: "text" }));
  },
};

/** The paths of the files that have gone into any bundle so far. */
export const bundledFiles = new Set<string>();

/** Gives the text of one bundle. */
export async function bundle(entry: string, options: BuildOptions = {}): Promise<string> {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: "node",
    target: "node20",
    format: "cjs",
    // node_modules may be a link, and its target's path is of no use in the comments of a bundle.
    preserveSymlinks: true,
    logLevel: "warning",
    // Code that asks where it is uses whichever of `__filename` and `import.meta` it has.
    logOverride: { "empty-import-meta": "silent" },
    ...options,
    plugins: [rawText, ...(options.plugins ?? [])],
    write: false,
    metafile: true,
  });
  for (const path of Object.keys(metafile.inputs)) bundledFiles.add(path);
  return outputFiles[0].text;
}
