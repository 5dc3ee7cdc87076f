// Runs a program or a `.sim` file under the debugger, for any front end.

import { listenForEngines } from "../icd/reports/debug-link.ts";
import { Locator } from "../icd/sources/locator.ts";
import { SourceRoot } from "../icd/sources/source-root.ts";
import { type Ending, HostProgram, type Supervision } from "../launcher/host-program.ts";
import { readSourceFile } from "../os/node/source-files.ts";
import {
  CHECK_VARIABLE,
  checkSettingsFromEnvironment,
  launchSelectionFromEnvironment,
} from "../platform/check-options.ts";
import type { Settings } from "../platform/options.ts";
import type { Finding } from "../support/finding.ts";
import { createCounters } from "../tools/check/coverage.ts";
import type { Surroundings } from "../tools/check/settings.ts";
import { createDebugger } from "../tools/debug/debugger.ts";
import type { Frontend } from "../tools/debug/protocol.ts";
import { Tally } from "../tools/report/tally.ts";
import { renderFinding } from "../tools/report/text.ts";
import { enableKindsOf, loadSimFile } from "./load-sim-file.ts";
import { isSimFile, runSimCommand, type Streams } from "./run-sim-file.ts";

export interface DebugTarget {
  readonly words: readonly string[];
  readonly settings: Settings;
  readonly checks: boolean;
  /** For a `.sim` file, and for a program. */
  readonly streams: Streams;
  readonly supervision: Supervision;
}

/** Call it before anything opens a file. Given no front end, the result runs the target without the debugger. */
export async function prepareTarget(target: DebugTarget): Promise<(frontend?: Frontend) => Promise<Ending>> {
  const { words, settings, streams } = target;
  const loaded = isSimFile(words) ? loadSimFile(words[0]) : undefined;
  if (loaded) enableKindsOf(loaded);
  const check = target.checks ? checkSettingsFromEnvironment(process.env, readSourceFile) : undefined;
  const selection = launchSelectionFromEnvironment(process.env);
  if (!loaded) {
    const program = await HostProgram.prepare(words, settings);
    process.env[CHECK_VARIABLE] = check ? "1" : "0";
    return (frontend) => {
      const close = frontend && listenForEngines(frontend);
      return program.supervise(target.supervision).finally(close);
    };
  }
  const locator = new Locator(new SourceRoot("."), loaded.path);
  const surroundings: Surroundings = {
    counters: createCounters(),
    locate: (finding, units) => locator.locate(finding, units),
    suppressed() {},
  };
  const seen = new Tally();
  const report = (finding: Finding): void => void (seen.add(finding) && streams.error(renderFinding(finding)));
  return (frontend) => {
    const tool =
      frontend && createDebugger(frontend, check && { settings: { ...check, surroundings }, report }, selection);
    return runSimCommand({ loaded, platform: { ...settings, tool }, streams });
  };
}
