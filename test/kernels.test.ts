// Runs every file under kernels/ on every tier. support/README.md gives the files' format.

import { describe, test } from "vitest";
import { listKernelFiles, readKernelFile, runKernelTest } from "./support/run-kernel-file.ts";
import { CHECKED, COARSENED_GPU, GPU, TIERS, USES_GPU } from "./support/tiers.ts";

for (const path of listKernelFiles()) {
  describe(path, () => {
    for (const tier of [...TIERS, CHECKED]) test(tier.name, () => runKernelTest(path, readKernelFile(path), tier));
    // The expected results are exact. A file that is only for the CPU says why.
    test
      .runIf(USES_GPU && !/^\/\/ cpu-only:/m.test(readKernelFile(path)))
      .each([GPU, COARSENED_GPU].map((tier) => [tier.name, tier]))("%s", (_, tier) =>
      runKernelTest(path, readKernelFile(path), { ...tier, buildOptions: "-cl-fp32-correctly-rounded-divide-sqrt" }),
    );
  });
}
