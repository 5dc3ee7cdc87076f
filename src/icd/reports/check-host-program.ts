// Sets up the checker in the server of one process, and sends its findings on: to the `cleat check` that
// supervises the program, or else straight to the outputs; and to the log of the test that is running.

import { appendFileSync, readFileSync } from "node:fs";
import { stderr } from "../../os/node/output.ts";
import { readSourceFile } from "../../os/node/source-files.ts";
import { checkOption, checkSettingsFromEnvironment, exitPolicyFromEnvironment } from "../../platform/check-options.ts";
import type { Environment } from "../../platform/options.ts";
import { COUNTER, type Counters, createCounters } from "../../tools/check/coverage.ts";
import type { CheckSettings } from "../../tools/check/settings.ts";
import { placeKey, type Tallied } from "../../tools/report/tally.ts";
import { renderFinding } from "../../tools/report/text.ts";
import { HostFrames } from "../sources/host-frames.ts";
import { Locator } from "../sources/locator.ts";
import { SourceRoot } from "../sources/source-root.ts";
import { captureFolder } from "./capture-folder.ts";
import { raiseFailureFlag } from "./failure-flags.ts";
import { hostProcess } from "./host-process.ts";
import { mpiRank } from "./mpi-rank.ts";
import { isImmediate, Outputs } from "./outputs.ts";
import { SupervisorLink, variableOf } from "./supervisor-link.ts";

/** A repeat gives the index of the finding among those that this process has sent, and needs no answer. */
export type FindingMessage = { readonly finding: Tallied } | { readonly repeat: number; readonly count: number };

/** The suppressions file, which may be a pipe, or unreadable to this process's user. */
export interface FindingsGreeting {
  readonly path?: string;
  readonly text: string;
}

/** A file that a test framework reads and empties after each test. */
const TEST_LOG_VARIABLE = "CLEAT_TEST_LOG";
const COVERAGE_MILLISECONDS = 250;

type Report = (finding: Tallied) => void;

export interface HostProgramCheck {
  readonly settings: CheckSettings;
  readonly report: Report;
}

/** `requireFiles` throws unless this process can use the files that the options name. */
export function checkHostProgram(
  environment: Environment,
  isOnlyPlatform: boolean,
  requireFiles: () => void,
): HostProgramCheck {
  const link = SupervisorLink.open<FindingMessage, FindingsGreeting>(environment, "findings");
  if (!link) requireFiles();
  const shared = link?.greeting;
  const settings = checkSettingsFromEnvironment(environment, (path) =>
    path === shared?.path ? shared.text : readSourceFile(path),
  );
  const { exitStatus, stopsAtFirst, isPerProcess } = exitPolicyFromEnvironment(environment);
  const send = link ? reportToSupervisor(link) : reportDirectly(environment);
  const toTestLog = reportToTestLog(environment[TEST_LOG_VARIABLE]);
  const rank = mpiRank(environment);
  const shown = new Set<string>();

  const report: Report = (found) => {
    const finding = rank === undefined ? found : { ...found, ranks: [rank] };
    if (isImmediate(finding)) {
      const key = placeKey(finding);
      if (link && isPerProcess && !shown.has(key)) stderr.write(renderFinding(finding));
      shown.add(key);
      toTestLog(key, finding);
    }
    send(finding);
    if (stopsAtFirst && shown.size > 0) hostProcess.kill();
  };

  const counters = createCounters();
  // A program that only asks about the platform has still used Cleat, unless it had others to choose from.
  counters[COUNTER.CONTEXTS] = Number(isOnlyPlatform);
  const sendCoverage = reportCoverage(environment, counters);
  // The exit status is the only way left to tell a supervisor that cannot be reached.
  const failsItself = isPerProcess || (!link && environment[variableOf("findings")] !== undefined);
  hostProcess.beforeExit = () => {
    sendCoverage();
    return failsItself && shown.size > 0 ? exitStatus : 0;
  };

  const root = new SourceRoot(checkOption(environment, "source-root") ?? ".");
  const [frames, locator] = [new HostFrames(root), new Locator(root)];
  const folder = checkOption(environment, "capture");
  const surroundings: CheckSettings["surroundings"] = {
    counters,
    captures: folder === undefined ? undefined : captureFolder(folder, root, () => raiseFailureFlag("own-failure")),
    suppressed: report,
    locate: (finding, units) => locator.locate(finding, units),
    currentStack() {
      const { stack } = hostProcess;
      return stack && (() => frames.resolve(stack));
    },
  };
  return { settings: { ...settings, surroundings }, report };
}

function reportToSupervisor(link: SupervisorLink<FindingMessage, FindingsGreeting>): Report {
  const indices = new Map<string, number>();
  return (finding) => {
    const key = placeKey(finding);
    const repeat = indices.get(key);
    if (repeat !== undefined) return link.send({ repeat, count: finding.count });
    indices.set(key, indices.size);
    if (!link.sendAndWait({ finding }) && isImmediate(finding)) stderr.write(renderFinding(finding));
  };
}

/** For a program that loads the ICD directly. It may end in any way, so the files are kept up to date. */
function reportDirectly(environment: Environment): Report {
  const outputs = new Outputs(environment, ".");
  outputs.save();
  return (finding) => {
    outputs.add(finding);
    outputs.save();
  };
}

/** Each test that meets a defect gets its report, but only once. */
function reportToTestLog(path: string | undefined): (key: string, finding: Tallied) => void {
  const written = new Map<string, string>();
  return (key, finding) => {
    if (!path) return;
    try {
      const [log, earlier] = [readFileSync(path, "utf8"), written.get(key)];
      if (earlier !== undefined && log.includes(earlier)) return;
      const text = renderFinding(finding);
      written.set(key, text);
      appendFileSync(path, text);
    } catch {
      // The framework has ended, or runs as another user. The finding still fails the run.
    }
  };
}

/** Sends the counters now and then, and when the host ends. Gives what sends them at once. */
function reportCoverage(environment: Environment, counters: Counters): () => void {
  const link = SupervisorLink.open(environment, "coverage");
  const bytes = Buffer.from(counters.buffer);
  const sent = Buffer.alloc(bytes.length);
  const send = (): void => {
    if (!bytes.equals(sent)) link?.write(bytes);
    bytes.copy(sent);
  };
  link?.writeAtExit(bytes);
  if (link) setInterval(send, COVERAGE_MILLISECONDS).unref();
  return send;
}
