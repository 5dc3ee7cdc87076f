// Chooses the server's settings, and the tool that it runs under, from the host program's variables.

import { isDescriptorPath, isStream } from "../../os/node/output.ts";
import { readSourceFile } from "../../os/node/source-files.ts";
import { CHECK_OPTIONS, CHECK_VARIABLE, checkSettingsFromEnvironment } from "../../platform/check-options.ts";
import type { PlatformOptions } from "../../platform/create-platform.ts";
import { oclgrindSettings } from "../../platform/oclgrind-options.ts";
import { type Environment, OptionError, optionsFromEnvironment, TRACE_FILE_VARIABLE } from "../../platform/options.ts";
import type { Observer } from "../../runtime/observer.ts";
import { createChecker } from "../../tools/check/checker.ts";
import { createDebugger } from "../../tools/debug/debugger.ts";
import { createProfiler } from "../../tools/profile/profiler.ts";
import { watchCommands } from "../../tools/profile/timeline.ts";
import { createOclgrindTool } from "../oclgrind-tool.ts";
import { connectToFrontend, DEBUG_VARIABLE } from "../reports/debug-link.ts";
import { raiseFailureFlag } from "../reports/failure-flags.ts";
import { mpiRank, pathForRank } from "../reports/mpi-rank.ts";
import { reportDirectly } from "../reports/outputs.ts";
import {
  appendToReportLog,
  findReportLog,
  PROFILE_VARIABLE,
  REPORT_LOG_VARIABLE,
  TRACE_VARIABLE,
  writeToReportLog,
} from "../reports/report-log.ts";
import { traceDirectly } from "./trace-file.ts";

/** `print` writes to the host program's standard output. */
export function platformOptionsOf(environment: Environment, print: (text: string) => void): PlatformOptions {
  const timedOut = (): void => raiseFailureFlag("timeout");
  return { ...chooseTool(environment, print), observer: traceObserver(environment), timedOut };
}

function traceObserver(environment: Environment): Observer | undefined {
  const spool = findReportLog(environment, TRACE_VARIABLE);
  if (spool) return watchCommands(process.pid, appendToReportLog(spool));
  const path = environment[TRACE_FILE_VARIABLE];
  if (!path) return undefined;
  requireRewritable(environment, TRACE_FILE_VARIABLE);
  return watchCommands(process.pid, traceDirectly(pathForRank(path, environment)));
}

function chooseTool(environment: Environment, print: (text: string) => void): PlatformOptions {
  const settings = optionsFromEnvironment(environment);
  const mode = environment[CHECK_VARIABLE] || "0";
  const profile = findReportLog(environment, PROFILE_VARIABLE);
  // `cleat profile` turns checking off, so of two such commands the inner one has its way.
  if (profile && mode === "0") return { ...settings, tool: createProfiler(appendToReportLog(profile)) };
  const socket = environment[DEBUG_VARIABLE];
  const frontend = socket ? connectToFrontend(socket) : undefined;
  if (mode === "0") return { ...settings, tool: frontend && createDebugger(frontend) };
  if (mode === "oclgrind") {
    if (environment.OCLGRIND_LOG !== "/dev/stdout") requireReachable(environment, "OCLGRIND_LOG");
    const oclgrind = oclgrindSettings(environment);
    const tool = createOclgrindTool(oclgrind, print, frontend);
    const { backend, timeout, traceJit } = settings;
    return { backend, timeout, traceJit, ...oclgrind.platform, ...oclgrind.limits, tool, claimsEveryType: true };
  }
  if (mode !== "1") throw new OptionError(`${CHECK_VARIABLE} is '${mode}', but must be 0, 1 or oclgrind`);

  requireReachable(environment, CHECK_OPTIONS.suppressions.variable);
  const check = checkSettingsFromEnvironment(environment, readSourceFile);
  const spool = findReportLog(environment, REPORT_LOG_VARIABLE);
  if (!spool) {
    requireReachable(environment, CHECK_OPTIONS.log.variable);
    for (const { variable } of [CHECK_OPTIONS.json, CHECK_OPTIONS.sarif]) requireRewritable(environment, variable);
  }
  const report = spool ? writeToReportLog(spool) : reportDirectly(environment);
  if (frontend) return { ...settings, tool: createDebugger(frontend, { settings: check, report }) };
  const rank = mpiRank(environment);
  const ranks = rank === undefined ? undefined : [rank];
  return { ...settings, tool: createChecker(check, (finding) => report({ ...finding, ranks })) };
}

/** Of the program's descriptors, the server has only standard error. */
function requireReachable(environment: Environment, variable: string): void {
  const path = environment[variable];
  if (!path || path === "/dev/stderr" || !isDescriptorPath(path)) return;
  throw new OptionError(`${variable} is '${path}', which only the program itself has open; name a file`);
}

/** Nothing runs at the end of a program that loads the ICD directly, so these files are written again and again. */
function requireRewritable(environment: Environment, variable: string): void {
  const path = environment[variable];
  if (!path || path === "/dev/null" || !isStream(path)) return;
  throw new OptionError(`${variable} is '${path}', but must be a regular file unless a cleat command writes it`);
}
