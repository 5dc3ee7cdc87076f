// Runs the files under kernels/ as SPIR-V from clang, optimised and not. They must give what they give from source.

import { fileURLToPath } from "node:url";
import { describe, test } from "vitest";
import { parseKernelFile } from "../support/kernel-file.ts";
import { buildKernels } from "../support/run-kernel.ts";
import { checkRun, listKernelFiles, readKernelFile } from "../support/run-kernel-file.ts";
import { GPU, NATIVE, USES_GPU } from "../support/tiers.ts";
import { buildIl, compileToSpirv } from "./tools.ts";

const NOT_FOR_CLANG = [
  // Clang 15 or its llvm-spirv refuses these.
  /^(clang|preprocessor)\//,
  /c11-compare-exchange|float-atomics|legacy-atomics-on-64-bits|sub-group-extensions|sub-groups-reconverge/,
  /ambiguous-calls|overloads|constant-expressions|half-arithmetic|literal-types|long-long/,
  /program-scope-variables|reinterpret|scopes|tiles-filled-by-linear-ids|vector-literals/,
  // They change the meaning of these: a store to lanes writes the whole vector, a trap is dropped, and so is the
  // default for a dimension past the third.
  /partial-stores|trap|work-item-dimensions/,
];

for (const path of listKernelFiles()) {
  const source = readKernelFile(path);
  const { options, runs } = parseKernelFile(source);
  if (runs.length === 0 || NOT_FOR_CLANG.some((pattern) => pattern.test(path))) continue;

  async function check(level, tier) {
    const file = fileURLToPath(new URL(`../kernels/${path}`, import.meta.url));
    const program = buildIl(compileToSpirv(file, `${options} ${level}`), { tier });
    // The runs name parameters and their signed or unsigned types, which only the source knows.
    const fromSource = buildKernels(source, { options, tier, readFile: readKernelFile });
    program.signature = (name) => fromSource.signature(name);
    try {
      for (const run of runs) await checkRun(program, run, tier);
    } finally {
      program.release();
      fromSource.release();
    }
  }

  describe(path, () => {
    for (const level of ["-O0 -g", "-O2"]) test(level, () => check(level, NATIVE));
    test.runIf(USES_GPU && !/^\/\/ cpu-only:/m.test(source))("gpu", () => check("-O2", GPU));
  });
}
