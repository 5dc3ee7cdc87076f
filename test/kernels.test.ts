// Runs every file under kernels/ on every tier. support/README.md gives the files' format.

import { describe, test } from "vitest";
import { listKernelFiles, readKernelFile, runKernelTest } from "./support/run-kernel-file.ts";
import { CHECKED, GPU, TIERS, USES_GPU } from "./support/tiers.ts";

for (const path of listKernelFiles()) {
  describe(path, () => {
    for (const tier of [...TIERS, CHECKED]) test(tier.name, () => runKernelTest(path, readKernelFile(path), tier));
    // The expected results are exact. A file that is only for the CPU says why.
    const onGpu = { ...GPU, buildOptions: "-cl-fp32-correctly-rounded-divide-sqrt" };
    test.runIf(USES_GPU && !/^\/\/ cpu-only:/m.test(readKernelFile(path)))("gpu", () =>
      runKernelTest(path, readKernelFile(path), onGpu),
    );
  });
}
