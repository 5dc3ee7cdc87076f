// `cleat check`. The program's processes spool their findings; this one reports them as they come,
// and sums them up when the program has ended.

import type { Command } from "commander";
import { Outputs } from "../../icd/reports/outputs.ts";
import { REPORT_LOG_VARIABLE } from "../../icd/reports/report-log.ts";
import { endAs, HostProgram } from "../../launcher/host-program.ts";
import { isStream } from "../../os/node/output.ts";
import { readSourceFile } from "../../os/node/source-files.ts";
import {
  CHECK_OPTIONS,
  CHECK_VARIABLE,
  checkOption,
  checkSettingsFromEnvironment,
} from "../../platform/check-options.ts";
import { addCheckOptions, exportCheckOptions } from "../check-options.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";

const POLL_MILLISECONDS = 200;

export function define(command: Command): void {
  addCheckOptions(addPlatformOptions(command))
    .argument("<program>")
    .argument("[args...]")
    .passThroughOptions()
    .action((program: string, args: string[]) => check([program, ...args], command));
}

async function check(words: readonly string[], command: Command): Promise<void> {
  const program = await HostProgram.prepare(words, settingsOf(command));
  program.showEveryCall();
  exportCheckOptions(command);
  await prepareSettings(program);
  const outputs = new Outputs(process.env);
  const spool = await program.openReportLog(REPORT_LOG_VARIABLE);
  process.env[CHECK_VARIABLE] = "1";

  let seenBytes = 0;
  const polling = setInterval(() => {
    if (spool.sizeBytes === seenBytes) return;
    seenBytes = spool.sizeBytes;
    outputs.show(spool.read());
  }, POLL_MILLISECONDS);
  // A launch that failed was not checked to its end.
  const ending = await program.supervise({ needsEveryCommand: true }).finally(() => clearInterval(polling));
  const findings = spool.read();
  outputs.finish(findings);
  endAs(ending === 0 && findings.length > 0 ? 1 : ending);
}

/** Refuses wrong options before the program starts. Its processes each read the suppressions, which a pipe gives once. */
async function prepareSettings(program: HostProgram): Promise<void> {
  const path = checkOption(process.env, "suppressions");
  const rules = path === undefined ? "" : readSourceFile(path);
  checkSettingsFromEnvironment(process.env, () => rules);
  if (path !== undefined && isStream(path))
    process.env[CHECK_OPTIONS.suppressions.variable] = await program.share(rules);
}
