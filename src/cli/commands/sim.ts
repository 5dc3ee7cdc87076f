// `cleat sim`: runs and checks the one launch that a `.sim` file describes.

import type { Command } from "commander";
import { Outputs } from "../../icd/reports/outputs.ts";
import { readSourceFile } from "../../os/node/source-files.ts";
import { checkSettingsFromEnvironment } from "../../platform/check-options.ts";
import { createChecker } from "../../tools/check/checker.ts";
import { Tally } from "../../tools/report/tally.ts";
import { addCheckOptions, exportCheckOptions } from "../check-options.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";
import { runSimCommand } from "../run-sim-file.ts";

export function define(command: Command): void {
  addCheckOptions(addPlatformOptions(command))
    .argument("<FILE.sim>")
    .action((path: string) => sim(path, command));
}

async function sim(path: string, command: Command): Promise<void> {
  exportCheckOptions(command);
  const tally = new Tally();
  const tool = createChecker(checkSettingsFromEnvironment(process.env, readSourceFile), (finding) =>
    tally.add(finding),
  );
  const outputs = new Outputs(process.env);
  try {
    const status = await runSimCommand({ path, platform: { ...settingsOf(command), tool } });
    process.exitCode = tally.findings.length > 0 ? 1 : status;
  } finally {
    outputs.finish(tally.findings);
  }
}
