// Runs packaged OpenCL programs under several implementations in turn, each time with an empty home folder, so that no
// cache of kernels survives. programs.py drives them.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Option } from "commander";
import { compare, comparisonCommand, type Measurement, runHost } from "./comparison.ts";
import type { Contender } from "./contenders.ts";

const DRIVER = "bench/programs.py";

const command = comparisonCommand("npm run bench:programs --")
  .addOption(
    new Option("--metric <name>", "a step of work once the program is warm, or a whole process that does one step")
      .choices(["step", "process"])
      .default("step"),
  )
  .option("--python <path>", "the interpreter that has the programs' packages", "/usr/bin/python3")
  .parse();
const { metric, python } = command.opts<{ metric: string; python: string }>();

function measure({ prefix }: Contender, program: string): Measurement | undefined {
  const home = mkdtempSync(join(tmpdir(), "cleat-bench-"));
  const folders = ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map((name) => `${name}=${home}`);
  try {
    const start = performance.now();
    // NumPy's own threads would spin on the cores that the kernels need.
    const result = runHost([...folders, "OPENBLAS_NUM_THREADS=1", ...prefix, python, DRIVER, program, metric]);
    return result && metric === "process" ? { ...result, milliseconds: performance.now() - start } : result;
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

compare(command, JSON.parse(execFileSync(python, [DRIVER], { encoding: "utf8" })), measure);
