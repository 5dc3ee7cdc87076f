// Chooses the server's settings, and the tool that it runs under, from the host program's variables.

import { CHECK_VARIABLE, checkSettingsFromEnvironment } from "../../platform/check-options.ts";
import type { PlatformOptions } from "../../platform/create-platform.ts";
import { oclgrindSettings } from "../../platform/oclgrind-options.ts";
import { type Environment, OptionError, optionsFromEnvironment } from "../../platform/options.ts";
import { createChecker } from "../../tools/check/checker.ts";
import { createDebugger } from "../../tools/debug/debugger.ts";
import { createProfiler } from "../../tools/profile/profiler.ts";
import { watchCommands } from "../../tools/profile/timeline.ts";
import { connectToFrontend, DEBUG_VARIABLE } from "../debug-link.ts";
import { readText, reportDirectly } from "../findings/outputs.ts";
import { appendToSpool, PROFILE_VARIABLE, SPOOL_VARIABLE, TRACE_VARIABLE, writeToSpool } from "../findings/spool.ts";
import { createOclgrindTool } from "../oclgrind-tool.ts";
import { warn } from "./warn.ts";

/** As Open MPI, MPICH and Slurm name it. */
const RANK_VARIABLES = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"];

/** `print` writes to the host program's standard output. */
export function platformOptionsOf(environment: Environment, print: (text: string) => void): PlatformOptions {
  const trace = environment[TRACE_VARIABLE];
  const observer = trace ? watchCommands(process.pid, appendToSpool(trace)) : undefined;
  return { ...chooseTool(environment, print), observer };
}

function chooseTool(environment: Environment, print: (text: string) => void): PlatformOptions {
  const settings = optionsFromEnvironment(environment);
  const profile = environment[PROFILE_VARIABLE];
  if (profile) return { ...settings, tool: createProfiler(appendToSpool(profile)) };
  const mode = environment[CHECK_VARIABLE] || "0";
  const socket = environment[DEBUG_VARIABLE];
  const frontend = socket ? connectToFrontend(socket) : undefined;
  if (mode === "0") return { ...settings, tool: frontend && createDebugger(frontend) };
  if (mode === "oclgrind") {
    const oclgrind = oclgrindSettings(environment);
    const tool = createOclgrindTool(oclgrind, print, frontend);
    return { backend: settings.backend, ...oclgrind.platform, ...oclgrind.limits, tool };
  }
  if (mode !== "1") throw new OptionError(`${CHECK_VARIABLE} is '${mode}', but must be 0, 1 or oclgrind`);

  const check = checkSettingsFromEnvironment(environment, readText);
  const spool = environment[SPOOL_VARIABLE];
  const report = spool ? writeToSpool(spool) : reportDirectly(environment);
  if (frontend) return { ...settings, tool: createDebugger(frontend, { settings: check, report }) };
  const rank = RANK_VARIABLES.map((name) => environment[name]).find((value) => /^\d+$/.test(value ?? ""));
  const ranks = rank === undefined ? undefined : [Number(rank)];
  return { ...settings, tool: createChecker(check, (finding) => report({ ...finding, ranks }), warn) };
}
