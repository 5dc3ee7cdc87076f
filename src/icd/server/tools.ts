// Chooses the server's settings, and the tool that it runs under, from the host program's variables.

import { isDescriptorPath } from "../../os/node/linux.ts";
import { isStream } from "../../os/node/output.ts";
import { CHECK_OPTIONS, CHECK_VARIABLE, launchSelectionFromEnvironment } from "../../platform/check-options.ts";
import type { PlatformOptions } from "../../platform/create-platform.ts";
import { oclgrindSettings } from "../../platform/oclgrind-options.ts";
import { type Environment, OptionError, optionsFromEnvironment, TRACE_FILE_VARIABLE } from "../../platform/options.ts";
import type { Observer } from "../../runtime/observer.ts";
import { createChecker } from "../../tools/check/checker.ts";
import { createDebugger } from "../../tools/debug/debugger.ts";
import { createProfiler } from "../../tools/profile/profiler.ts";
import { watchCommands } from "../../tools/profile/timeline.ts";
import { createOclgrindTool } from "../oclgrind-tool.ts";
import { checkHostProgram } from "../reports/check-host-program.ts";
import { connectToFrontend, DEBUG_VARIABLE } from "../reports/debug-link.ts";
import { raiseFailureFlag } from "../reports/failure-flags.ts";
import { hostProcess } from "../reports/host-process.ts";
import { pathForRank } from "../reports/mpi-rank.ts";
import { SupervisorLink, variableOf } from "../reports/supervisor-link.ts";
import { traceDirectly } from "./trace-file.ts";

/** `print` writes to the host program's standard output. */
export function platformOptionsOf(
  environment: Environment,
  nativeFolder: string,
  print: (text: string) => void,
): PlatformOptions {
  // Under `cleat check` a timeout is a finding, which the user may suppress.
  const timedOut = environment[variableOf("findings")] ? undefined : (): void => raiseFailureFlag("timeout");
  return { ...chooseTool(environment, nativeFolder, print), observer: traceObserver(environment), timedOut };
}

function traceObserver(environment: Environment): Observer | undefined {
  const link = SupervisorLink.open(environment, "trace");
  if (link) return watchCommands(process.pid, link.send);
  const path = environment[TRACE_FILE_VARIABLE];
  if (!path) return undefined;
  requireRewritable(environment, TRACE_FILE_VARIABLE);
  return watchCommands(process.pid, traceDirectly(pathForRank(path, environment)));
}

function chooseTool(environment: Environment, nativeFolder: string, print: (text: string) => void): PlatformOptions {
  const settings = optionsFromEnvironment(environment);
  const mode = environment[CHECK_VARIABLE] || "0";
  const profile = SupervisorLink.open(environment, "profile");
  // Under the debugger, a launch may be at a stop for any time.
  hostProcess.finishesLaunches = !environment[DEBUG_VARIABLE];
  // `cleat profile` turns checking off, so of two such commands the inner one has its way.
  if (profile && mode === "0")
    return { ...settings, tool: createProfiler(profile.send, launchSelectionFromEnvironment(environment)) };
  const socket = environment[DEBUG_VARIABLE];
  const frontend = socket ? connectToFrontend(socket) : undefined;
  if (mode === "0")
    return {
      ...settings,
      tool: frontend && createDebugger(frontend, undefined, launchSelectionFromEnvironment(environment)),
    };
  if (mode === "oclgrind") {
    if (environment.OCLGRIND_LOG !== "/dev/stdout") requireReachable(environment, "OCLGRIND_LOG");
    const oclgrind = oclgrindSettings(environment);
    const tool = createOclgrindTool(oclgrind, print, frontend);
    const { backend, timeout, traceJit } = settings;
    return { backend, timeout, traceJit, ...oclgrind.platform, ...oclgrind.limits, tool, claimsEveryType: true };
  }
  if (mode !== "1") throw new OptionError(`${CHECK_VARIABLE} is '${mode}', but must be 0, 1 or oclgrind`);

  const isOnlyPlatform =
    environment.OCL_ICD_VENDORS?.startsWith(nativeFolder) === true && !environment.OCL_ICD_FILENAMES;
  const checks = checkHostProgram(environment, isOnlyPlatform, () => {
    const { suppressions, log, json, sarif } = CHECK_OPTIONS;
    for (const { variable } of [suppressions, log]) requireReachable(environment, variable);
    for (const { variable } of [json, sarif]) requireRewritable(environment, variable);
  });
  return {
    ...settings,
    tool: frontend ? createDebugger(frontend, checks) : createChecker(checks.settings, checks.report),
  };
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
