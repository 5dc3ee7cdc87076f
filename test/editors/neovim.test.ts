// editors/nvim, in the Neovim that is on PATH.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const FILES = {
  "twice.clh": "int twice(int x) { return 2 * x; }\n",
  "k.cl": `#include "twice.clh"
kernel void k(global int *out) {
  int i = get_global_id(0);
  out[i] = twice(i);
}
`,
  "k.sim": "k.cl\nk\n8 1 1\n4 1 1\n<size=32 fill=0>\n",
  // No package registry has nvim-dap, so its two tables stand in for it, and the script speaks the protocol.
  "init.lua": `package.loaded.dap = { adapters = {}, configurations = {} }
    vim.opt.runtimepath:prepend([[${resolve("editors/nvim")}]])
    require("cleat").setup({ command = [[${resolve("dist/cli.js")}]] })`,
};

test.skipIf(spawnSync("nvim", ["--version"]).error)("Neovim drives the language server and the debugger", () => {
  const folder = mkdtempSync(join(tmpdir(), "cleat-nvim-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);
  const script = `lua dofile([[${resolve("test/editors/drive-neovim.lua")}]])`;
  const { stderr } = spawnSync("nvim", ["--headless", "-n", "-i", "NONE", "-u", "init.lua", "k.cl", "-c", script], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder },
    encoding: "utf8",
    timeout: 110_000,
  });
  expect(stderr).not.toMatch(/error|deprecated/i);
  expect(JSON.parse(readFileSync(join(folder, "seen.json"), "utf8"))).toEqual({
    fileType: "opencl",
    highlight: "cStorageClass",
    diagnostic: [3, "use of undeclared identifier 'missing'"],
    lens: "vectorised",
    renamed: ["int doubled(int x) { return 2 * x; }", "  out[i] = doubled(i);"],
    stop: [4, "30"],
  });
});
