// Compares OpenCL implementations on the kernels in kernels/. measure.ts is the host program.

import { fileURLToPath } from "node:url";
import { Option } from "commander";
import { compare, comparisonCommand, runHost } from "./comparison.ts";
import { WORKLOADS } from "./workloads.ts";

const command = comparisonCommand("npm run bench --")
  .addOption(
    new Option("--device <type>", "what to run on, and size the work for").choices(["cpu", "gpu"]).default("cpu"),
  )
  .parse();
const { device } = command.opts<{ device: string }>();
const host = fileURLToPath(new URL("measure.js", import.meta.url));

compare(command, Object.keys(WORKLOADS), ({ prefix }, workload) =>
  runHost([...prefix, process.execPath, host, "bench/kernels", workload, device]),
);
