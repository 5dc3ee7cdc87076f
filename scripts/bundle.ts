// What every bundle has in common.

import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";

const THREAD_QUERY = /\?thread$/;

/** `import text from "./file.cl?raw"`, as Vite has it. */
const rawText: Plugin = {
  name: "raw-text",
  setup(bundler) {
    bundler.onResolve({ filter: /\?raw$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.replace(/\?raw$/, "")),
      suffix: "?raw",
    }));
    bundler.onLoad({ filter: /\.(cl|h|c|py)$/ }, async ({ path }) => ({
      contents: await readFile(path),
      loader: "text",
    }));
  },
};

/** `import script from "./worker.ts?thread"`; see src/os/thread-script.d.ts. */
const threadScripts: Plugin = {
  name: "thread-scripts",
  setup(bundler) {
    bundler.onResolve({ filter: THREAD_QUERY }, ({ path, resolveDir }) => ({
      path: relative(".", join(resolveDir, path.replace(THREAD_QUERY, ""))),
      namespace: "thread",
    }));
    bundler.onLoad({ filter: /./, namespace: "thread" }, async ({ path }) => ({
      contents: await bundleThread(path),
      loader: "text",
    }));
  },
};

/** The same for Vite, which runs the tests and builds the playground. */
export const viteThreadScripts = {
  name: "thread-scripts",
  enforce: "pre",
  load: async (id: string): Promise<string | undefined> =>
    THREAD_QUERY.test(id)
      ? `export default ${JSON.stringify(await bundleThread(id.replace(THREAD_QUERY, "")))};`
      : undefined,
} as const;

function bundleThread(entry: string): Promise<string> {
  return bundle(entry, { format: "iife", globalName: "threadModule", platform: "neutral" });
}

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
    // A package must be small. `npm run build` keeps the names, for stack traces and profiles.
    minifyIdentifiers: process.env.npm_lifecycle_event === "prepare",
    minifyWhitespace: true,
    lineLimit: 200,
    logLevel: "warning",
    // Code that asks where it is uses whichever of `__filename` and `import.meta` it has.
    logOverride: { "empty-import-meta": "silent" },
    ...options,
    plugins: [rawText, threadScripts, ...(options.plugins ?? [])],
    write: false,
    metafile: true,
  });
  for (const path of Object.keys(metafile.inputs)) bundledFiles.add(path);
  return outputFiles[0].text;
}
