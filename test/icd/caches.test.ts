// The code that Cleat keeps on disk, and the memory that it shares: damage, crowds and other users.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { CHECKSUM_BYTES, SERVER_BUNDLE_FILE } from "../../src/icd/install/installation.ts";
import { privateFolder } from "../../src/icd/install/private-folder.ts";
import { buildHost, CLEAN, CLI, DIST, libraryPath, run, temporaryFolder } from "./support.ts";

const folder = temporaryFolder();
const NOBODY = 65534;
const isRoot = process.geteuid?.() === 0;
let host: string;

const newFolder = () => fs.mkdtempSync(join(folder, "each-"));
const pathsIn = (root: string) => fs.readdirSync(root, { recursive: true }).map((name) => join(root, String(name)));
const filesIn = (root: string) => pathsIn(root).filter((path) => fs.statSync(path).isFile());

function damage(path: string) {
  const bytes = fs.readFileSync(path);
  fs.writeFileSync(path, bytes.fill(0xcc, 200, bytes.length - 200));
}

describe.runIf(process.platform === "linux")("on Linux", () => {
  beforeAll(() => {
    host = buildHost(folder, libraryPath());
  });

  test("eight processes share one cache of kernels, whose damaged entries are rebuilt", async () => {
    const env = { XDG_CACHE_HOME: newFolder() };
    const origin = async () => {
      const { status, stderr } = await run([host, "runs_a_kernel"], { env: { ...env, CLEAT_TRACE_JIT: "1" } });
      return status === 0 && /: cached/.test(stderr) ? "cache" : "compiler";
    };
    const eight = Array.from({ length: 8 }, () => run([host, "runs_a_kernel"], { env }));
    expect(await Promise.all(eight)).toEqual(Array(8).fill(CLEAN));
    expect(await origin()).toBe("cache");
    for (const path of filesIn(env.XDG_CACHE_HOME)) fs.truncateSync(path, 100);
    expect([await origin(), await origin()]).toEqual(["compiler", "cache"]);
  });

  test("CLEAT_PERF_MAP names a kernel's code for perf", async () => {
    const env = { CLEAT_PERF_MAP: "1" };
    const { stdout } = await run(["sh", "-c", 'echo $$; exec "$@"', "sh", host, "runs_a_kernel"], { env });
    const path = `/tmp/perf-${stdout.trim()}.map`;
    onTestFinished(() => fs.rmSync(path, { force: true }));
    expect(fs.readFileSync(path, "utf8")).toMatch(/^([\da-f]+ [\da-f]+ \w+\n)+$/);
  });

  test("kernels run with a home that cannot be written to", async () => {
    expect(await run([host, "runs_a_kernel"], { env: { XDG_CACHE_HOME: "", HOME: "/dev/null" } })).toEqual(CLEAN);
  });

  // It is taken after a kernel has been compiled, so any V8 flag that was left changed would spoil it.
  test("V8 accepts the server's code cache", async () => {
    const caches = filesIn(dirname(libraryPath())).filter((name) => name.endsWith(`${process.version}.cache`));
    expect(caches).toHaveLength(1);
    const text = `
      const [source, cache] = process.argv.slice(1).map((path) => fs.readFileSync(path));
      new vm.Script(source.toString(), { cachedData: cache.subarray(${CHECKSUM_BYTES}) }).cachedDataRejected`;
    const outcome = await run([process.execPath, "-p", text, join(DIST, SERVER_BUNDLE_FILE), caches[0]]);
    expect(outcome).toEqual({ ...CLEAN, stdout: "false\n" });
  });

  test("under any umask, nothing that is built is open to others, and a damaged V8 cache is made again", async () => {
    const root = newFolder();
    const dist = join(root, "dist");
    const isCopied = (path: string) => !["native", "playground"].some((name) => path.startsWith(join(DIST, name)));
    fs.cpSync(DIST, dist, { recursive: true, filter: isCopied });
    const copy = (...args) =>
      run(["sh", "-c", 'umask 0; exec "$@"', "sh", process.execPath, join(dist, "cli.js"), ...args], {
        env: { XDG_CACHE_HOME: join(root, "cache") },
      });
    const program = buildHost(root, (await copy("icd", "path")).stdout.trim());
    expect(await copy("run", program, "runs_a_kernel")).toEqual(CLEAN);
    const made = [join(dist, "native"), join(root, "cache")].flatMap((each) => [each, ...pathsIn(each)]);
    expect(made.filter((path) => /\.(so|cache|node)$/.test(path))).toHaveLength(3);
    expect(made.filter((path) => fs.statSync(path).mode & 0o022)).toEqual([]);

    const cache = made.find((path) => path.endsWith(".cache"));
    damage(cache);
    expect([await run([program, "runs_a_kernel"]), fs.existsSync(cache)]).toEqual([CLEAN, false]);
    expect([await copy("run", program, "runs_a_kernel"), fs.existsSync(cache)]).toEqual([CLEAN, true]);
  });

  test("the library is not kept where another user could replace it", () => {
    const shared = newFolder();
    const inside = join(shared, "cleat");
    fs.chmodSync(shared, 0o1777);
    expect(privateFolder(inside)).toBe(fs.realpathSync(inside));
    fs.symlinkSync(inside, join(shared, "link"));
    expect(() => privateFolder(join(shared, "link"))).toThrow(/not private/);
    fs.chmodSync(shared, 0o777);
    expect(() => privateFolder(inside)).toThrow(/other users can replace/);
    if (!isRoot) return;
    fs.chmodSync(shared, 0o755);
    fs.chownSync(shared, NOBODY, NOBODY);
    expect(() => privateFolder(inside)).toThrow(/other users can replace/);
    expect(() => privateFolder(shared)).toThrow(/not private/);
  });

  test("the shared memory has no name, and is for its owner alone", async () => {
    const command = spawn(process.execPath, [CLI, "check", host, "waits_for_an_endless_kernel"]);
    onTestFinished(() => void command.kill());
    const pids = [
      command.pid,
      ...String((await once(command.stdout, "data"))[0])
        .trim()
        .split(" "),
    ];
    const held = pids.flatMap((pid) => fs.readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`));
    const ours = held.filter((path) => linkOf(path).includes("memfd:cleat"));
    expect(new Set(ours.map(linkOf)).size).toBe(1);
    for (const path of ours) {
      const { nlink, mode } = fs.statSync(path);
      expect([nlink, mode & 0o777]).toEqual([0, 0o600]);
      if (!isRoot) continue;
      const isReadableBy = (uid: number) => spawnSync("test", ["-r", path], { uid, gid: uid, cwd: "/" }).status === 0;
      expect([isReadableBy(0), isReadableBy(NOBODY)]).toEqual([true, false]);
    }
  });

  /** The descriptor may have been closed since it was listed. */
  function linkOf(path: string) {
    try {
      return fs.readlinkSync(path);
    } catch {
      return "";
    }
  }
});
