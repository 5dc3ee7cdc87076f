// Builds dist/, from the package's root:
//
//   cli.js, cli-*.js    the command line, with a file for each sub-command
//   cli-shared.js       the one copy of the compiler that those files share
//   lsp-worker.js       the thread on which the language server compiles kernels
//   oclgrind*.js        the two stand-ins for Oclgrind
//   server.js           the script that the ICD library starts, which loads server-bundle.js
//   library*.mjs        the TypeScript API, for Node and for browsers
//   python/             what `cleat check` adds to Python: the pytest plugin and its like
//   licenses.md         the notices of the packages that are bundled
//   c/                  the C sources, the generated ones among them
//   prebuilds/          the ICD library and the addon, for this machine or, in a tarball, for each processor
//   native/             what the `cleat` command makes of those on first use
//
// The programs are CommonJS, which Node starts sooner. A file is written only if it has changed.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { BuildOptions, Plugin } from "esbuild";
import { FAST_START_OPTIONS } from "../src/cli/shebang.ts";
import { type BuildIdentity, SERVER_BUNDLE_FILE, SERVER_LOADER_FILE } from "../src/icd/install/installation.ts";
import { bundle, bundledFiles } from "./bundle.ts";
import { generateIcd } from "./generate-icd.ts";
import { SOURCES_FOLDER } from "./native/compile.ts";
import { prebuild, prebuildAll, removeStalePrebuilds } from "./native/prebuilds.ts";
import { renderNotices } from "./notices.ts";

const DIST = "dist";
/** Whether the build is for a tarball, which must suit any machine. */
export const IS_PACKING = ["pack", "publish"].includes(process.env.npm_command ?? "");
const SHEBANG = "#!/usr/bin/env node";
const SHARED_FILE = "cli-shared.js";
/** These have small bundles of their own, since a program waits for them to start. */
const COMMANDS_WITHOUT_COMPILER = ["run", "check", "icd", "playground"];
const written = new Set<string>();

/** Replaces the file in one step, since a program that uses the old one may be starting. */
function emit(name: string, text: string, mode = 0o644): void {
  const path = join(DIST, name);
  written.add(path);
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, text, { mode });
  renameSync(`${path}.new`, path);
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

function filesIn(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  return entries.flatMap((entry) =>
    entry.isDirectory() ? filesIn(join(folder, entry.name)) : join(folder, entry.name),
  );
}

/** Gives a digest of all that decides what is compiled from them. */
function emitNativeSources(): string {
  const sources = [
    ...filesIn("native").map((path) => [relative("native", path), readFileSync(path, "utf8")]),
    ...Object.entries(generateIcd()),
  ];
  const result = digest([...sources.flat(), readFileSync("scripts/native/compile.ts", "utf8")].join("\0"));
  sources.push(["icd/digest.h", `#define SOURCES_DIGEST "${result}"\n`]);
  for (const [name, text] of sources) emit(relative(DIST, join(SOURCES_FOLDER, name)), text);
  // Every C file in the folder gets compiled, so one from an earlier build must go first.
  for (const path of filesIn(SOURCES_FOLDER)) if (!written.has(path)) rmSync(path);
  return result;
}

/** CommonJS has no `import.meta`, and `import()` would start the loader of ES modules. */
const COMMON_JS: BuildOptions = { supported: { "dynamic-import": false } };

async function emitServer(): Promise<string> {
  const text = await bundle("src/icd/server/main.ts", {
    ...COMMON_JS,
    banner: { js: '(function (require, __filename, __dirname) {\n"use strict";\nconst module = {};' },
    footer: { js: "return module.exports;\n})" },
  });
  // esbuild escapes strings, but not comments or regular expressions.
  const ascii = text.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  emit(SERVER_BUNDLE_FILE, ascii);
  return digest(ascii);
}

/** Commander loads node:child_process, a tenth of `cleat run`'s start-up, for a feature that Cleat does not use. */
const lazyChildProcess: Plugin = {
  name: "lazy-child-process",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ importer }) =>
      /node_modules.commander/.test(importer) ? { path: "child_process", namespace: "lazy" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "lazy" }, () => ({
      contents: 'module.exports = new Proxy({}, { get: (_, name) => require("node:child_process")[name] });',
    }));
  },
};

/** With the options that start Node sooner, if this machine's `env` has them and the build stays here. */
function shebang(): string {
  if (IS_PACKING) return SHEBANG;
  const isFast = process.platform === "linux" && spawnSync("/usr/bin/env", [`${FAST_START_OPTIONS} true`]).status === 0;
  return isFast ? `#!/usr/bin/env ${FAST_START_OPTIONS} node` : SHEBANG;
}

async function emitCommandLine(options: BuildOptions): Promise<void> {
  const parts: string[] = [];
  const fileOf = (path: string): string => `cli-${basename(path, ".ts")}.js`;
  const separateParts: Plugin = {
    name: "separate-parts",
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\// }, ({ path, kind, resolveDir }) => {
        if (kind !== "dynamic-import" || resolveDir !== resolve("src/cli")) return undefined;
        parts.push(join(resolveDir, path));
        return { path: `./${fileOf(path)}`, external: true };
      });
    },
  };
  const split = { ...options, plugins: [separateParts, lazyChildProcess] };
  emit("cli.js", await bundle("src/cli/entry.ts", { ...split, banner: { js: shebang() } }), 0o755);
  for (const main of parts.splice(0)) emit(fileOf(main), await bundle(main, split));

  const whole = { ...options, plugins: [lazyChildProcess] };
  const separate = parts.filter((path) => COMMANDS_WITHOUT_COMPILER.includes(basename(path, ".ts")));
  await Promise.all(separate.map(async (path) => emit(fileOf(path), await bundle(path, whole))));
  emit("oclgrind.js", await bundle("src/cli/oclgrind/oclgrind.ts", { ...options, banner: { js: SHEBANG } }), 0o755);
  await emitSharing(whole, {
    ...Object.fromEntries(parts.filter((path) => !separate.includes(path)).map((path) => [fileOf(path), path])),
    "lsp-worker.js": "src/cli/lsp/remarks-worker.ts",
    "oclgrind-kernel.js": "src/cli/oclgrind/oclgrind-kernel.ts",
  });
}

/** Puts these modules, given by their files in dist/, in one bundle. Each file evaluates only what its module imports. */
async function emitSharing(options: BuildOptions, modules: Readonly<Record<string, string>>): Promise<void> {
  const loaders = Object.entries(modules).map(
    ([file, path]) => `exports["${file}"] = () => require(${JSON.stringify(resolve(path))});`,
  );
  const stdin = { contents: loaders.join("\n"), resolveDir: "." };
  emit(SHARED_FILE, await bundle("", { ...options, entryPoints: [], stdin }));
  for (const file of Object.keys(modules)) {
    emit(file, `${SHEBANG}\nmodule.exports = require("./${SHARED_FILE}")["${file}"]();\n`, 0o755);
  }
}

async function emitPrograms(identity: BuildIdentity): Promise<void> {
  const options = { ...COMMON_JS, define: { BUILD: JSON.stringify(identity) } };
  emit(SERVER_LOADER_FILE, await bundle("src/icd/server-loader.ts", options));
  await emitCommandLine(options);
  const imports = { "#dist": "./package.json" };
  emit("package.json", `${JSON.stringify({ type: "commonjs", imports })}\n`);
}

async function emitLibrary(): Promise<void> {
  emit("library.mjs", await bundle("src/library/index.ts", { format: "esm" }));
  emit(
    "library.browser.mjs",
    await bundle("src/library/index.ts", { format: "esm", platform: "browser", target: "es2023" }),
  );
  // `npm run build:types` puts the declarations beside this.
  emit("types/package.json", `${JSON.stringify({ type: "module" })}\n`);
}

/** Compiles the C parts, and installs them as a first use would. Without a compiler, the rest of the package still works. */
async function prepareIcd(nativeDigest: string): Promise<string | undefined> {
  removeStalePrebuilds(nativeDigest);
  if (process.platform !== "linux" || !process.arch.endsWith("64")) return undefined;
  const missing = await prebuild(process.arch);
  if (missing) {
    console.warn(`warning: ${missing}. On Debian or Ubuntu, install gcc and libc6-dev, or name another in CC.`);
    return undefined;
  }
  const { status, stdout } = spawnSync(process.execPath, [join(DIST, "cli.js"), "icd", "path"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  return status === 0 ? dirname(stdout.trim()) : undefined;
}

/** Anyone can pack a tarball for their own machines. One that is published must have everything. */
async function prebuildForTarball(): Promise<void> {
  const problems = await prebuildAll();
  if (problems.length > 0 && process.env.npm_command === "publish") throw new Error(problems.join("\n"));
  for (const problem of problems) console.warn(`warning: ${problem}. See docs/guides/installing.md.`);
}

function removeLeftovers(nativeFolder: string | undefined, serverDigest: string): void {
  const remove = (path: string): void => rmSync(path, { recursive: true, force: true });
  for (const path of filesIn(DIST)) {
    const isOldCache = path.endsWith(".cache") && !path.includes(serverDigest);
    if (isOldCache || (!written.has(path) && !/^dist.(native|prebuilds|types|playground)/.test(path))) remove(path);
  }
  if (nativeFolder === undefined || !nativeFolder.startsWith(resolve(DIST))) return;
  for (const name of readdirSync(dirname(nativeFolder))) {
    if (name !== basename(nativeFolder)) remove(join(dirname(nativeFolder), name));
  }
}

const [serverDigest] = await Promise.all([emitServer(), emitLibrary()]);
const nativeDigest = emitNativeSources();
await emitPrograms({ nativeDigest, serverDigest });
for (const path of filesIn("src/launcher/python")) emit(relative("src/launcher", path), readFileSync(path, "utf8"));
emit("licenses.md", renderNotices(bundledFiles));
removeLeftovers(await prepareIcd(nativeDigest), serverDigest);
if (IS_PACKING) await prebuildForTarball();
