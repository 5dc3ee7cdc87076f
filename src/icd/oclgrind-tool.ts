// The tool that Oclgrind's flags ask for, and its reports, which are worded and counted as Oclgrind's are.

import { Output, stderr, warn } from "../os/node/output.ts";
import type { OclgrindSettings } from "../platform/oclgrind-options.ts";
import type { Tool } from "../runtime/observer.ts";
import type { Finding } from "../support/finding.ts";
import { createChecker } from "../tools/check/checker.ts";
import { withPreRun } from "../tools/check/pre-run.ts";
import { createDebugger } from "../tools/debug/debugger.ts";
import type { Frontend } from "../tools/debug/protocol.ts";
import { createProfiler } from "../tools/profile/profiler.ts";
import { renderInstructionCounts } from "../tools/profile/render-table.ts";
import { renderLikeOclgrind } from "../tools/report/oclgrind.ts";
import { Tally } from "../tools/report/tally.ts";

const MAX_ERRORS = 1000;

export function createOclgrindTool(
  settings: OclgrindSettings,
  print: (text: string) => void,
  frontend?: Frontend,
): Tool {
  const report = reportLikeOclgrind(settings, print);
  if (frontend) return createDebugger(frontend, { settings: settings.check, report });
  const checker = createChecker(settings.check, report);
  if (!settings.countsInstructions) return checker;
  const counter = createProfiler(({ name }, instructions) => print(renderInstructionCounts(name, instructions)));
  return withPreRun(checker, counter);
}

/** `print` writes to the standard output of the program that is checked. */
function reportLikeOclgrind(
  { log, maxErrors }: OclgrindSettings,
  print: (text: string) => void,
): (finding: Finding) => void {
  const seen = new Set<string>();
  const tally = new Tally();
  const output = openOclgrindLog(log, print);
  let errors = 0;
  const cap = maxErrors ?? MAX_ERRORS;
  return (finding) => {
    if (finding.kind === "incomplete") return void (tally.add(finding) && warn(finding.description));
    if (finding.call) return stderr.write(renderLikeOclgrind(finding));
    if (errors > cap) return;
    // `x[i] += 1` is both a read and a write, and a script may search for either wording.
    tally.add(finding);
    const key = `${tally.keyOf(finding)}\n${finding.message.replace(/0x[\da-f]+|\d+/g, "")}`;
    const isNew = !seen.has(key);
    seen.add(key);
    if (isNew && errors < cap) output.write(renderLikeOclgrind(finding));
    // A user's cap counts every access, as in Oclgrind. The default must not let one place hide the rest.
    errors += maxErrors === undefined ? Number(isNew) : finding.count;
    if (errors > cap) output.write(`\nOclgrind: ${cap} errors generated - suppressing further errors\n\n`);
  };
}

function openOclgrindLog(path: string | undefined, print: (text: string) => void): { write(text: string): void } {
  if (path === "/dev/stdout") return { write: print };
  try {
    // Appending lets the processes of one run share a log, which `cleat-oclgrind` has emptied.
    return path === undefined ? stderr : Output.open(path, { appends: true });
  } catch {
    stderr.write(`Oclgrind: Unable to open log file '${path}'\n`);
    return stderr;
  }
}
