// Builds the C test hosts against the ICD library in dist/, and runs programs to their end.

import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll } from "vitest";

export const DIST = resolve("dist");
export const CLI = join(DIST, "cli.js");
export const STRICT = ["-Wall", "-Wextra", "-Werror"];

/** Removed when the calling file's tests end. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "cleat-test-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

let installedLibrary: string | undefined;

export function libraryPath() {
  installedLibrary ??= execFileSync(process.execPath, [CLI, "icd", "path"], { encoding: "utf8" }).trim();
  return installedLibrary;
}

/** By the compiler's arguments. The test files of one worker share them. */
const builtHosts = new Map<string, Buffer>();

/** One program that has every scenario of hosts/, linked straight to the library. */
export function buildHost(folder: string, library: string, flags: string[] = []) {
  const hosts = join(import.meta.dirname, "hosts");
  const sources = readdirSync(hosts).filter((name) => name.endsWith(".c"));
  const program = join(folder, "host");
  const inputs = [...sources.map((name) => join(hosts, name)), library];
  const args = [...STRICT, ...flags, "-pthread", `-I${join(DIST, "c/icd")}`, ...inputs, "-lm"];
  const built = builtHosts.get(args.join("\0"));
  if (built) {
    writeFileSync(program, built, { mode: 0o755 });
  } else {
    execFileSync("cc", [...args, "-o", program]);
    builtHosts.set(args.join("\0"), readFileSync(program));
  }
  return program;
}

export interface Outcome {
  status: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

export const CLEAN: Outcome = { status: 0, signal: null, stdout: "", stderr: "" };

/** Ends only when no process holds the program's stderr, which a server that lived on would. */
export function run(
  [program, ...args]: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv; input?: string } = {},
) {
  const env = { ...process.env, ...options.env };
  const stdin = options.input === undefined ? "ignore" : "pipe";
  const child = spawn(program, args, { ...options, env, stdio: [stdin, "pipe", "pipe"], timeout: 100_000 });
  child.stdin?.end(options.input);
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (text) => {
    output.stdout += text;
  });
  child.stderr.on("data", (text) => {
    output.stderr += text;
  });
  return new Promise<Outcome>((done, fail) => {
    child.on("error", fail);
    child.on("close", (status, signal) => done({ status, signal, ...output }));
  });
}
