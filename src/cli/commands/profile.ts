// `cleat profile`. A program's processes send the counts of each launch, and this one adds them up.

import type { Command } from "commander";
import { openForRank } from "../../icd/reports/mpi-rank.ts";
import { endAs, HostProgram } from "../../launcher/host-program.ts";
import { stderr } from "../../os/node/output.ts";
import { CHECK_VARIABLE } from "../../platform/check-options.ts";
import { type KernelProfile, mergeProfiles } from "../../tools/profile/profile.ts";
import { createProfiler } from "../../tools/profile/profiler.ts";
import { renderJson, renderTable } from "../../tools/profile/render.ts";
import { renderHtml } from "../../tools/profile/render-html.ts";
import { loadSimFile } from "../load-sim-file.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";
import { isSimFile, runSimCommand } from "../run-sim-file.ts";

export function define(command: Command): void {
  addPlatformOptions(command)
    .option("--json <FILE>", "also write the profile as JSON")
    .option("--html <FILE>", "also write the source as a heat map")
    .argument("<program>", "an OpenCL program, or a .sim file")
    .argument("[args...]")
    .passThroughOptions()
    .action((program: string, args: string[]) => profile([program, ...args], command));
}

async function profile(words: readonly string[], command: Command): Promise<void> {
  const settings = settingsOf(command);
  const loaded = isSimFile(words) ? loadSimFile(words[0]) : undefined;
  const program = loaded ? undefined : await HostProgram.prepare(words, settings);
  const paths = command.opts<{ json?: string; html?: string }>();
  program?.requireRunnable();
  // Now, so that a wrong path is known before the program runs.
  const [json, html] = openForRank([paths.json, paths.html], process.env);
  const report = (launches: Iterable<KernelProfile>): void => {
    const kernels = mergeProfiles(launches);
    stderr.write(renderTable(kernels));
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
    const tool = createProfiler((launch) => launches.push(launch));
    process.exitCode = await runSimCommand({ loaded, platform: { ...settings, tool } });
    report(launches);
  }
}
