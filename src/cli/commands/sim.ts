// `cleat sim`: runs and checks the one launch that a `.sim` file describes.

import type { Command } from "commander";
import { Locator } from "../../icd/sources/locator.ts";
import { statusOf } from "../../launcher/host-program.ts";
import { EXIT_FAILURE } from "../../os/node/output.ts";
import { createChecker } from "../../tools/check/checker.ts";
import { COUNTER, createCounters } from "../../tools/check/coverage.ts";
import type { Surroundings } from "../../tools/check/settings.ts";
import { CheckRun } from "../check/check-run.ts";
import { addCheckOptions } from "../check-options.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";
import { loadSimFile, runSimCommand } from "../run-sim-file.ts";

export function define(command: Command): void {
  addCheckOptions(addPlatformOptions(command))
    .argument("<FILE.sim>")
    .action((path: string) => sim(path, command));
}

async function sim(path: string, command: Command): Promise<void> {
  const platform = settingsOf(command);
  loadSimFile(path);
  const run = new CheckRun(command, [path]);
  const counters = createCounters();
  counters[COUNTER.CONTEXTS] = 1;
  const locator = new Locator(run.root);
  const surroundings: Surroundings = {
    counters,
    suppressed: run.add,
    locate: (finding, units) => locator.locate(finding, units),
  };
  const tool = createChecker({ ...run.settings, surroundings }, run.add);
  let status = EXIT_FAILURE;
  try {
    // A launch that fails is a finding.
    await runSimCommand({ path, platform: { ...platform, tool } });
    status = 0;
  } finally {
    process.exitCode = statusOf(run.finish(status, counters));
  }
}
