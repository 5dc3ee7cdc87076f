// The cache of compiled kernels: its keys, its bounds, damage and other users.

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openDiskCache } from "../../src/os/node/disk-cache.ts";

const NOBODY = 65534;

const digest = (bytes) => createHash("sha256").update(bytes).digest().readUInt32LE();

function createCache(options = {}) {
  const root = fs.mkdtempSync(join(tmpdir(), "cleat-cache-"));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const open = (build = "build") =>
    openDiskCache({ build, checksum: digest, folder: join(root, "cleat/kernels"), ...options });
  const paths = () => fs.readdirSync(root, { recursive: true }).map((name) => join(root, String(name)));
  const files = () => paths().filter((path) => fs.statSync(path).isFile());
  const read = (key) => open()([key]).read()?.toString();
  const write = (key, parts) => open()([key]).write(parts);
  return { root, open, paths, files, read, write, key: "a" };
}

test("a blob comes back, and all that holds it is private", () => {
  const { write, paths, read, key } = createCache();
  expect(read(key)).toBeUndefined();
  write(key, ["one ", Buffer.from("two")]);
  expect(read(key)).toBe("one two");
  expect(paths().filter((path) => fs.statSync(path).mode & 0o077)).toEqual([]);
});

test("keys that collide are told apart, by their build and by where their parts are divided too", () => {
  const { open } = createCache({ checksum: () => 7 });
  open("one")(["ab", "c"]).write(["code"]);
  const entries = [
    open("one")(["ab", "c"]),
    open("one")(["ab", "d"]),
    open("one")(["a", "bc"]),
    open("two")(["ab", "c"]),
  ];
  expect(entries.map((entry) => entry.read()?.toString())).toEqual(["code", undefined, undefined, undefined]);
});

test.each([
  ["truncated", (path) => fs.truncateSync(path, 20)],
  ["empty", (path) => fs.truncateSync(path)],
  ["changed", (path) => fs.appendFileSync(path, "!")],
  ["writable by others", (path) => fs.chmodSync(path, 0o666)],
])("a file that is %s is not used, and is replaced", (_, damage) => {
  const { write, files, read, key } = createCache();
  write(key, ["some code"]);
  damage(files()[0]);
  expect(read(key)).toBeUndefined();
  write(key, ["some code"]);
  expect([read(key), files().length]).toEqual(["some code", 1]);
});

test.runIf(process.geteuid?.() === 0)("another user's file is not read, nor their folder written", () => {
  const { root, write, files, read, key } = createCache();
  write(key, ["some code"]);
  fs.chownSync(files()[0], NOBODY, NOBODY);
  expect(read(key)).toBeUndefined();
  fs.rmSync(join(root, "cleat"), { recursive: true });
  fs.chownSync(root, NOBODY, NOBODY);
  write(key, ["some code"]);
  expect(fs.readdirSync(root)).toEqual([]);
});

test("the least recently used blob makes room", () => {
  const { write, files, read } = createCache({
    limits: { files: 2, bytes: 1000 },
    checksum: (bytes) => 32 * digest(bytes),
  });
  const keys = ["1", "2", "3"];
  write(keys[0], ["first"]);
  write(keys[1], ["second"]);
  for (const path of files()) fs.utimesSync(path, 1, 1);
  read(keys[0]);
  write(keys[2], ["third"]);
  expect(keys.map(read)).toEqual(["first", undefined, "third"]);
  write(keys[1], ["x".repeat(2000)]);
  expect(files()).toHaveLength(2);
});

test("a folder that cannot be made is no error", () => {
  const { read, write, key } = createCache({ folder: "/dev/null/cleat" });
  write(key, ["code"]);
  expect(read(key)).toBeUndefined();
});
