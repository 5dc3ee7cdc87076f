// `cleat sim`: runs and checks the one launch that a `.sim` file describes.

import type { Command } from "commander";
import { captureFolder } from "../../icd/reports/capture-folder.ts";
import { Locator } from "../../icd/sources/locator.ts";
import { statusOf } from "../../launcher/host-program.ts";
import { EXIT_FAILURE } from "../../os/node/output.ts";
import { checkOption } from "../../platform/check-options.ts";
import { createChecker } from "../../tools/check/checker.ts";
import { COUNTER, createCounters } from "../../tools/check/coverage.ts";
import type { Surroundings } from "../../tools/check/settings.ts";
import { CheckRun } from "../check/check-run.ts";
import { addCheckOptions, exportCheckOptions } from "../check-options.ts";
import { enableKindsOf, loadSimFile } from "../load-sim-file.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";
import { runSimCommand } from "../run-sim-file.ts";

export function define(command: Command): void {
  addCheckOptions(addPlatformOptions(command))
    .argument("<FILE.sim>")
    .action((path: string) => sim(path, command));
}

async function sim(path: string, command: Command): Promise<void> {
  const platform = settingsOf(command);
  const loaded = loadSimFile(path);
  exportCheckOptions(command);
  enableKindsOf(loaded);
  const run = new CheckRun([path]);
  const counters = createCounters();
  counters[COUNTER.CONTEXTS] = 1;
  const locator = new Locator(run.root, path);
  const folder = checkOption(process.env, "capture");
  let status = 0;
  const surroundings: Surroundings = {
    counters,
    captures: folder === undefined ? undefined : captureFolder(folder, run.root, () => (status = EXIT_FAILURE)),
    suppressed: run.add,
    locate: (finding, units) => locator.locate(finding, units),
  };
  const tool = createChecker({ ...run.settings, surroundings }, run.add);
  try {
    // A launch that fails is a finding.
    await runSimCommand({ loaded, platform: { ...platform, tool } });
  } catch (error) {
    status = EXIT_FAILURE;
    throw error;
  } finally {
    process.exitCode = statusOf(run.finish(status, counters));
  }
}
