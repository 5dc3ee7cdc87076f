// The disk cache of native code.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { CCompiler, findCompiler } from "../../src/os/node/native/c-compiler.ts";
import { CodeCache, cacheKey, STORE_COMMAND } from "../../src/os/node/native/code-cache.ts";

function createCache(maxBytes = undefined) {
  const root = fs.mkdtempSync(join(tmpdir(), "cleat-cache-"));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return new CodeCache(join(root, "it's a $cache"), maxBytes);
}

function put(cache, key, text) {
  const { folder: file, entry } = cache.makeRoomFor(key);
  fs.writeFileSync(join(cache.root, file), text, { mode: 0o600 });
  execFileSync("/bin/sh", ["-c", STORE_COMMAND], { cwd: cache.root, env: { ...process.env, key, file, entry } });
  return cache.pathOf(key);
}

describe.runIf(process.platform === "linux")("the cache", () => {
  test("is private, and refuses a folder that others can write to", () => {
    const { folder } = createCache();
    expect(fs.statSync(folder).mode & 0o777).toBe(0o700);
    fs.chmodSync(folder, 0o777);
    expect(() => new CodeCache(folder)).toThrow(/other users/);
  });

  test("stays with the folder that it checked, when another takes its name", () => {
    const cache = createCache();
    put(cache, "a1", "mine");
    fs.renameSync(cache.folder, `${cache.folder}.old`);
    put(new CodeCache(cache.folder), "a1", "planted");
    expect(fs.readFileSync(cache.find("a1"), "utf8")).toMatch(/^mine/);
  });

  test("misses an entry that another user could have written", () => {
    const cache = createCache();
    const path = put(cache, "a1", "code");
    fs.chmodSync(path, 0o666);
    expect(cache.find("a1")).toBeUndefined();
    fs.chmodSync(dirname(path), 0o777);
    expect(() => cache.makeRoomFor("a1")).toThrow(/other users/);
  });

  test("fails a build, and does not hang, once it has been removed", () => {
    const cache = createCache();
    fs.rmSync(cache.folder, { recursive: true });
    expect(() => new CCompiler(findCompiler(), cache, "one").compile({ source: "", flags: [] })).toThrow(/ENOENT/);
  });

  test.each([
    ["cut short", (bytes) => bytes.subarray(0, -1)],
    ["emptied", () => ""],
    ["altered", (bytes) => bytes.fill(0, 3, 4)],
    ["swapped for another", (_, other) => other],
  ])("misses an entry that was %s", (_, damage) => {
    const cache = createCache();
    const [path, other] = [put(cache, cacheKey("a"), "the first"), put(cache, cacheKey("b"), "the second")];
    expect(cache.find(cacheKey("a"))).toBe(path);
    fs.writeFileSync(path, damage(fs.readFileSync(path), fs.readFileSync(other)));
    expect(cache.find(cacheKey("a"))).toBeUndefined();
  });

  test("drops what was used longest ago once it is full", () => {
    const cache = createCache(16 * 2500);
    const keys = ["a1", "a2", "a3"];
    for (const [index, key] of keys.entries()) fs.utimesSync(put(cache, key, "x".repeat(1000)), index, index);
    cache.find("a1");
    put(cache, "a4", "x".repeat(1000));
    expect([...keys, "a4"].filter((key) => cache.find(key))).toEqual(["a1", "a3", "a4"]);
  });

  test("is keyed on the source, the flags, the compiler and the processor", async () => {
    const cache = createCache();
    const compiler = new CCompiler(findCompiler(), cache, "one");
    const unit = { source: "int answer = 42;", flags: ["-O1"] };
    const alive = setInterval(() => {}, 1000);
    const path = await compiler.compileInBackground(unit).finally(() => clearInterval(alive));
    expect(compiler.find(unit)).toBe(path);
    expect([
      compiler.find({ ...unit, source: "int answer = 43;" }),
      compiler.find({ ...unit, flags: ["-O2"] }),
      new CCompiler([...findCompiler(), "-g"], cache, "one").find(unit),
      new CCompiler(findCompiler(), cache, "two").find(unit),
    ]).toEqual([undefined, undefined, undefined, undefined]);
  });

  test("gets an entry without any more help from the process that asked for it", () => {
    const compiler = new CCompiler(findCompiler(), createCache(), "one");
    const unit = { source: "int answer = 42;", flags: [] };
    void compiler.compileInBackground(unit);
    // This never returns to the event loop, so the end of the job goes unnoticed.
    const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    for (let tries = 0; tries < 10_000 && !compiler.find(unit); tries++) pause();
    expect(compiler.find(unit)).toMatch(/\.so$/);
  });

  test("keeps nothing of a build that fails", () => {
    const cache = createCache();
    const compiler = new CCompiler(findCompiler(), cache, "one");
    expect(() => compiler.compile({ source: "not C", flags: [] })).toThrow(/failed: .*error/);
    expect(fs.readdirSync(cache.folder).flatMap((name) => fs.readdirSync(join(cache.folder, name)))).toEqual([]);
  });
});
