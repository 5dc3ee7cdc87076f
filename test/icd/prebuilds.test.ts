// The ICD library and the addon, as the package carries them.

import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { OLDEST_GLIBC_MINOR, requirementsOf } from "../../scripts/native/elf.ts";
import { prebuildFolder } from "../../scripts/native/prebuilds.ts";
import { platformTag } from "../../scripts/wheel/platform-tag.ts";
import { run } from "./support.ts";

describe.runIf(process.platform === "linux")("the prebuilt parts", () => {
  const folder = resolve(prebuildFolder(process.arch));

  test("need nothing but the oldest glibc that Cleat supports", () => {
    expect(readdirSync(folder).sort()).toEqual(["cleat.node", "libcleat.so"]);
    for (const name of readdirSync(folder)) {
      const { glibcMinor, libraries } = requirementsOf(join(folder, name));
      // If a function that glibc has moved is the cause, scripts/native/compile.ts has a list for it.
      expect(glibcMinor, name).toBeLessThanOrEqual(OLDEST_GLIBC_MINOR);
      expect(libraries).toContain("libpthread.so.0");
      expect(libraries.filter((each) => !/^(lib(c|m|dl|pthread)\.so|ld-linux)/.test(each))).toEqual([]);
    }
  });

  test("say so if a program loads the library before it is installed", async () => {
    const text = `require("koffi").load(process.argv[1]).func("int clIcdGetPlatformIDsKHR(int, void *, void *)")(0, null, null)`;
    const { stdout, stderr } = await run([process.execPath, "-p", text, join(folder, "libcleat.so")]);
    expect([stdout, stderr]).toEqual(["-1001\n", expect.stringContaining("'cleat icd path'")]);
  });
});

test("a wheel's tag covers only systems that can run what it carries", () => {
  const tagOf = (needs) =>
    platformTag("x64", new Map([["node", { libraries: ["libc.so.6"], glibcMinor: 17, libstdcxxPatch: 21, ...needs }]]));
  expect(tagOf({})).toBe("manylinux_2_28_x86_64");
  expect(tagOf({ glibcMinor: 36 })).toBe("manylinux_2_36_x86_64");
  expect(tagOf({ libstdcxxPatch: 29 })).toBe("manylinux_2_34_x86_64");
  expect(() => tagOf({ libraries: ["libnode.so.108"] })).toThrow(/node needs libnode.so.108/);
  expect(() => tagOf({ libstdcxxPatch: 99 })).toThrow(/GLIBCXX_3.4.99/);
});
