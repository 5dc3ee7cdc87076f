// Runs every file under kernels/ on every tier. support/README.md gives the files' format.

import { describe, test } from "vitest";
import { listKernelFiles, readKernelFile, runKernelTest } from "./support/run-kernel-file.ts";
import { TIERS } from "./support/tiers.ts";

for (const path of listKernelFiles()) {
  describe(path, () => {
    for (const tier of TIERS) test(tier.name, () => runKernelTest(path, readKernelFile(path), tier));
  });
}
