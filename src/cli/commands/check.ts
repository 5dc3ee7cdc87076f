// `cleat check`. The program's processes send their findings; this one reports them as they come, and sums
// them up when the program has ended.

import type { ChildProcess } from "node:child_process";
import { isatty } from "node:tty";
import type { Command } from "commander";
import type { FindingMessage, FindingsGreeting } from "../../icd/reports/check-host-program.ts";
import { isImmediate } from "../../icd/reports/outputs.ts";
import { type Accept, readMessages } from "../../launcher/collector.ts";
import { endAs, HostProgram } from "../../launcher/host-program.ts";
import { isInForeground } from "../../os/node/linux.ts";
import { CHECK_VARIABLE, checkOption } from "../../platform/check-options.ts";
import { findSuppression } from "../../tools/report/suppressions.ts";
import type { Tallied } from "../../tools/report/tally.ts";
import { CheckRun } from "../check/check-run.ts";
import { ProcessCoverage } from "../check/process-coverage.ts";
import { showStatusLine } from "../check/status-line.ts";
import { addCheckOptions, exportCheckOptions } from "../check-options.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";

export function define(command: Command): void {
  addCheckOptions(addPlatformOptions(command))
    .argument("<program>")
    .argument("[args...]")
    .passThroughOptions()
    .action((program: string, args: string[]) => check([program, ...args], command));
}

async function check(words: readonly string[], command: Command): Promise<void> {
  const program = await HostProgram.prepare(words, settingsOf(command));
  program.requireRunnable();
  program.showEveryCall();
  program.adaptPython();
  exportCheckOptions(command);
  const run = new CheckRun(words);
  process.env[CHECK_VARIABLE] = "1";

  let child: ChildProcess | undefined;
  let isStopped = false;
  const receive = (finding: Tallied): void => {
    if (isStopped) return;
    run.add(finding);
    isStopped = run.policy.stopsAtFirst && isImmediate(finding);
    if (isStopped) child?.kill("SIGKILL");
  };
  const coverage = new ProcessCoverage();
  const collector = await program.openCollector();
  const greeting: FindingsGreeting = { path: checkOption(process.env, "suppressions"), text: run.rules };
  collector.listen("findings", acceptFindings(receive), greeting);
  collector.listen("coverage", coverage.accept);

  const showsStatus = isatty(2) && process.env.TERM !== "dumb" && isInForeground();
  const hideStatus = showsStatus ? showStatusLine(() => coverage.totals) : undefined;
  const ending = await program
    .supervise({
      started(started) {
        child = started;
      },
      async ended() {
        const finding = await coverage.findUnfinished();
        const { kinds, suppressions = [] } = run.settings;
        if (finding && kinds.has(finding.kind))
          receive({ ...finding, suppressedBy: findSuppression(finding, suppressions) });
      },
    })
    .finally(hideStatus);
  endAs(run.finish(isStopped ? 0 : ending, coverage.totals));
}

function acceptFindings(receive: (finding: Tallied) => void): Accept {
  return (socket) => {
    const received: Tallied[] = [];
    return readMessages<FindingMessage>((message) => {
      if ("repeat" in message) return receive({ ...received[message.repeat], count: message.count });
      received.push(message.finding);
      receive(message.finding);
      socket.write("null\n");
    });
  };
}
