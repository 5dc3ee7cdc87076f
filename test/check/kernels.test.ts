// Runs each file under kernels/ with the checks on. ../support/README.md gives the files' format.

import { readdirSync, readFileSync } from "node:fs";
import { test } from "vitest";
import { runKernelTest } from "../support/run-kernel-file.ts";
import { CHECKED, NATIVE } from "../support/tiers.ts";

const FOLDER = new URL("kernels/", import.meta.url);
const read = (name) => readFileSync(new URL(name, FOLDER), "utf8");

const NATIVE_CHECKED = { ...NATIVE, isChecked: true };

test.each(readdirSync(FOLDER))("%s", (name) => runKernelTest(name, read(name), NATIVE_CHECKED));

test.each(["bounds.cl", "races.cl", "uninitialized.cl", "division.cl"])("%s, with the checks out of line", (name) =>
  runKernelTest(name, read(name), { ...NATIVE_CHECKED, outlinesAllChecks: true }),
);

test.each(["pointers.cl", "races.cl", "copies.cl"])("%s, on WebAssembly", (name) =>
  runKernelTest(name, read(name), CHECKED),
);
