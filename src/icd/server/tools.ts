// Chooses the server's settings, and the tool that it runs under, from the host program's variables.

import { CHECK_VARIABLE, checkSettingsFromEnvironment } from "../../platform/check-options.ts";
import type { PlatformOptions } from "../../platform/create-platform.ts";
import { oclgrindSettings } from "../../platform/oclgrind-options.ts";
import { type Environment, OptionError, optionsFromEnvironment } from "../../platform/options.ts";
import { createChecker } from "../../tools/check/checker.ts";
import { readText, reportDirectly, reportLikeOclgrind } from "../findings/outputs.ts";
import { SPOOL_VARIABLE, writeToSpool } from "../findings/spool.ts";

/** As Open MPI, MPICH and Slurm name it. */
const RANK_VARIABLES = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"];

export function platformOptionsOf(environment: Environment): PlatformOptions {
  const settings = optionsFromEnvironment(environment);
  const mode = environment[CHECK_VARIABLE] || "0";
  if (mode === "0") return settings;
  if (mode === "oclgrind") {
    const oclgrind = oclgrindSettings(environment);
    const tool = createChecker(oclgrind.check, reportLikeOclgrind(oclgrind));
    return { backend: settings.backend, ...oclgrind.platform, ...oclgrind.limits, tool };
  }
  if (mode !== "1") throw new OptionError(`${CHECK_VARIABLE} is '${mode}', but must be 0, 1 or oclgrind`);

  const check = checkSettingsFromEnvironment(environment, readText);
  const spool = environment[SPOOL_VARIABLE];
  const report = spool ? writeToSpool(spool) : reportDirectly(environment);
  const rank = RANK_VARIABLES.map((name) => environment[name]).find((value) => /^\d+$/.test(value ?? ""));
  const ranks = rank === undefined ? undefined : [Number(rank)];
  return { ...settings, tool: createChecker(check, (finding) => report({ ...finding, ranks })) };
}
