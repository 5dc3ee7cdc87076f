// The cache of compiled kernels: its keys, its bounds, damage and other users.

import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openDiskCache } from "../../src/os/node/disk-cache.ts";

const NOBODY = 65534;

function createCache(limits?) {
  const root = fs.mkdtempSync(join(tmpdir(), "cleat-cache-"));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const cache = openDiskCache("build", () => join(root, "cleat/kernels"), limits);
  const paths = () => fs.readdirSync(root, { recursive: true }).map((name) => join(root, String(name)));
  const files = () => paths().filter((path) => fs.statSync(path).isFile());
  const read = (key) => cache.read(key)?.toString();
  return { root, cache, paths, files, read, key: cache.keyOf(["a"]) };
}

test("a blob comes back, and all that holds it is private", () => {
  const { cache, paths, read, key } = createCache();
  expect(read(key)).toBeUndefined();
  cache.write(key, ["one ", Buffer.from("two")]);
  expect(read(key)).toBe("one two");
  expect(paths().filter((path) => fs.statSync(path).mode & 0o077)).toEqual([]);
});

test("a key depends on the build, and on where its parts are divided", () => {
  const [one, other] = ["one", "other"].map((build) => openDiskCache(build));
  expect(new Set([one.keyOf(["ab", "c"]), one.keyOf(["a", "bc"]), other.keyOf(["ab", "c"])]).size).toBe(3);
});

test.each([
  ["truncated", (path) => fs.truncateSync(path, 35)],
  ["empty", (path) => fs.truncateSync(path)],
  ["changed", (path) => fs.appendFileSync(path, "!")],
  ["writable by others", (path) => fs.chmodSync(path, 0o666)],
])("a file that is %s is not used, and is replaced", (_, damage) => {
  const { cache, files, read, key } = createCache();
  cache.write(key, ["some code"]);
  damage(files()[0]);
  expect(read(key)).toBeUndefined();
  cache.write(key, ["some code"]);
  expect([read(key), files().length]).toEqual(["some code", 1]);
});

test.runIf(process.geteuid?.() === 0)("another user's file is not read, nor their folder written", () => {
  const { root, cache, files, read, key } = createCache();
  cache.write(key, ["some code"]);
  fs.chownSync(files()[0], NOBODY, NOBODY);
  expect(read(key)).toBeUndefined();
  fs.rmSync(join(root, "cleat"), { recursive: true });
  fs.chownSync(root, NOBODY, NOBODY);
  cache.write(key, ["some code"]);
  expect(fs.readdirSync(root)).toEqual([]);
});

test("the least recently used blob makes room", () => {
  const { cache, files, read } = createCache({ files: 2, bytes: 1000 });
  const keys = ["1", "2", "3"].map((digit) => digit.padStart(64, "0"));
  cache.write(keys[0], ["first"]);
  cache.write(keys[1], ["second"]);
  for (const path of files()) fs.utimesSync(path, 1, 1);
  read(keys[0]);
  cache.write(keys[2], ["third"]);
  expect(keys.map(read)).toEqual(["first", undefined, "third"]);
  cache.write(keys[1], ["x".repeat(2000)]);
  expect(files()).toHaveLength(2);
});

test("a folder that cannot be made is no error", () => {
  const cache = openDiskCache("build", () => "/dev/null/cleat");
  cache.write(cache.keyOf([]), ["code"]);
  expect(cache.read(cache.keyOf([]))).toBeUndefined();
});
