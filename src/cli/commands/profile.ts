// `cleat profile`. A program's processes send the counts of each launch, and this one adds them up.

import type { Command } from "commander";
import { openForRank } from "../../icd/reports/mpi-rank.ts";
import { endAs, HostProgram } from "../../launcher/host-program.ts";
import { stderr } from "../../os/node/output.ts";
import { readSourceFile } from "../../os/node/source-files.ts";
import { CHECK_VARIABLE, launchSelectionFromEnvironment } from "../../platform/check-options.ts";
import { renderAdvice } from "../../tools/profile/advice.ts";
import { renderComparison } from "../../tools/profile/compare.ts";
import { type KernelTotals, parseTotals, renderJson, totalsOf } from "../../tools/profile/json.ts";
import { type KernelProfile, mergeProfiles } from "../../tools/profile/profile.ts";
import { createProfiler } from "../../tools/profile/profiler.ts";
import { renderHtml } from "../../tools/profile/render-html.ts";
import { renderTable } from "../../tools/profile/render-table.ts";
import { addCheckOptions, exportCheckOptions, LAUNCH_OPTIONS } from "../check-options.ts";
import { loadSimFile } from "../load-sim-file.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";
import { isSimFile, runSimCommand } from "../run-sim-file.ts";

export function define(command: Command): void {
  addCheckOptions(addPlatformOptions(command), LAUNCH_OPTIONS)
    .option("--json <FILE>", "also write the profile as JSON")
    .option("--html <FILE>", "also write the source as a heat map")
    .option("--compare <FILE>", "also compare the totals with those of a profile that --json saved")
    .argument("<program>", "an OpenCL program, a .sim file or, with --compare, a second saved profile")
    .argument("[args...]")
    .passThroughOptions()
    .action((program: string, args: string[]) => profile([program, ...args], command));
}

async function profile(words: readonly string[], command: Command): Promise<void> {
  const { compare } = command.opts<{ compare?: string }>();
  const before = compare === undefined ? [] : readTotals(compare);
  if (compare !== undefined && words.length === 1 && words[0].endsWith(".json")) {
    return stderr.write(renderComparison(before, readTotals(words[0]), compare));
  }
  exportCheckOptions(command, LAUNCH_OPTIONS);
  const selection = launchSelectionFromEnvironment(process.env);
  const settings = settingsOf(command);
  const loaded = isSimFile(words) ? loadSimFile(words[0]) : undefined;
  const program = loaded ? undefined : await HostProgram.prepare(words, settings);
  const paths = command.opts<{ json?: string; html?: string }>();
  program?.requireRunnable();
  // Now, so that a wrong path is known before the program runs.
  const [json, html] = openForRank([paths.json, paths.html], process.env);
  const report = (launches: Iterable<KernelProfile>): void => {
    const kernels = mergeProfiles(launches);
    stderr.write(renderTable(kernels) + renderAdvice(kernels));
    if (compare !== undefined) stderr.write(renderComparison(before, kernels.map(totalsOf), compare));
    json?.save(renderJson(kernels));
    html?.save(renderHtml(kernels));
  };

  if (program) {
    delete process.env[CHECK_VARIABLE];
    const launches = (await program.openCollector()).collect<KernelProfile>("profile");
    const ending = await program.supervise();
    report(launches);
    endAs(ending);
  } else if (loaded) {
    const launches: KernelProfile[] = [];
    const tool = createProfiler((launch) => launches.push(launch), selection);
    process.exitCode = await runSimCommand({ loaded, platform: { ...settings, tool } });
    report(launches);
  }
}

function readTotals(path: string): KernelTotals[] {
  return parseTotals(readSourceFile(path), path);
}
