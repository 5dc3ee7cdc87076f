// Chooses the server's settings, and the tool that it runs under, from the host program's variables.

import { CHECK_VARIABLE, checkSettingsFromEnvironment } from "../../platform/check-options.ts";
import type { PlatformOptions } from "../../platform/create-platform.ts";
import { oclgrindSettings } from "../../platform/oclgrind-options.ts";
import { type Environment, OptionError, optionsFromEnvironment, TRACE_FILE_VARIABLE } from "../../platform/options.ts";
import type { Observer } from "../../runtime/observer.ts";
import { createChecker } from "../../tools/check/checker.ts";
import { createDebugger } from "../../tools/debug/debugger.ts";
import { createProfiler } from "../../tools/profile/profiler.ts";
import { watchCommands } from "../../tools/profile/timeline.ts";
import { connectToFrontend, DEBUG_VARIABLE } from "../debug-link.ts";
import { readText, reportDirectly } from "../findings/outputs.ts";
import {
  appendToSpool,
  findSpool,
  PROFILE_VARIABLE,
  SPOOL_VARIABLE,
  TRACE_VARIABLE,
  writeToSpool,
} from "../findings/spool.ts";
import { noteMishap } from "../mishaps.ts";
import { mpiRank, pathForRank } from "../mpi-rank.ts";
import { createOclgrindTool } from "../oclgrind-tool.ts";
import { traceDirectly } from "./trace-file.ts";
import { warn } from "./warn.ts";

/** `print` writes to the host program's standard output. */
export function platformOptionsOf(environment: Environment, print: (text: string) => void): PlatformOptions {
  const timedOut = (): void => noteMishap("timeout");
  return { ...chooseTool(environment, print), observer: traceObserver(environment), timedOut };
}

function traceObserver(environment: Environment): Observer | undefined {
  const spool = findSpool(environment, TRACE_VARIABLE);
  if (spool) return watchCommands(process.pid, appendToSpool(spool));
  const path = environment[TRACE_FILE_VARIABLE];
  return path ? watchCommands(process.pid, traceDirectly(pathForRank(path, environment))) : undefined;
}

function chooseTool(environment: Environment, print: (text: string) => void): PlatformOptions {
  const settings = optionsFromEnvironment(environment);
  const profile = findSpool(environment, PROFILE_VARIABLE);
  if (profile) return { ...settings, tool: createProfiler(appendToSpool(profile)) };
  const mode = environment[CHECK_VARIABLE] || "0";
  const socket = environment[DEBUG_VARIABLE];
  const frontend = socket ? connectToFrontend(socket) : undefined;
  if (mode === "0") return { ...settings, tool: frontend && createDebugger(frontend) };
  if (mode === "oclgrind") {
    const oclgrind = oclgrindSettings(environment);
    const tool = createOclgrindTool(oclgrind, print, frontend);
    return { backend: settings.backend, timeout: settings.timeout, ...oclgrind.platform, ...oclgrind.limits, tool };
  }
  if (mode !== "1") throw new OptionError(`${CHECK_VARIABLE} is '${mode}', but must be 0, 1 or oclgrind`);

  const check = checkSettingsFromEnvironment(environment, readText);
  const spool = findSpool(environment, SPOOL_VARIABLE);
  const report = spool ? writeToSpool(spool) : reportDirectly(environment);
  if (frontend) return { ...settings, tool: createDebugger(frontend, { settings: check, report }) };
  const rank = mpiRank(environment);
  const ranks = rank === undefined ? undefined : [rank];
  return { ...settings, tool: createChecker(check, (finding) => report({ ...finding, ranks }), warn) };
}
