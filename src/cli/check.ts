// `cleat check`. The program's processes spool their findings; this one reports them as they come,
// and sums them up when the program has ended.

import type { Command } from "commander";
import { Outputs, readText } from "../icd/findings/outputs.ts";
import { SPOOL_VARIABLE, Spool } from "../icd/findings/spool.ts";
import { CHECK_VARIABLE, checkSettingsFromEnvironment } from "../platform/check-options.ts";
import { addCheckOptions, exportCheckOptions } from "./check-options.ts";
import { endAs, HostProgram } from "./host-program.ts";
import { addPlatformOptions, settingsOf } from "./platform-options.ts";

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
  // Only to refuse wrong options before the program starts.
  checkSettingsFromEnvironment(process.env, readText);
  const outputs = new Outputs(process.env);
  const spool = new Spool(SPOOL_VARIABLE);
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
