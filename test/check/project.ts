// A user's project in a temporary folder, and `cleat` run inside it.

import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CLI, run, temporaryFolder } from "../icd/support.ts";

/** Gives what makes a project from the text of its files. */
export function useProjects() {
  const parent = temporaryFolder();
  return (files: Record<string, string | Uint8Array> = {}) => {
    const folder = mkdtempSync(join(parent, "project-"));
    const path = (name) => join(folder, name);
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), text);
    }
    const read = (name) => readFileSync(path(name), "utf8");
    const cleat = (...words) =>
      run([process.execPath, CLI, ...words], { cwd: folder, env: { PYOPENCL_NO_CACHE: "1" } });
    /** Runs `check` or `sim`, and adds the records of `--json`. */
    const findings = async (command, ...words) => {
      const outcome = await cleat(command, "--json", "findings.json", ...words);
      const lines = existsSync(path("findings.json")) ? read("findings.json").split("\n").filter(Boolean) : [];
      return { ...outcome, findings: lines.map((line) => JSON.parse(line)) };
    };
    return { folder, path, read, cleat, findings };
  };
}
