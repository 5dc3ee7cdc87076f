// The tool that Oclgrind's flags ask for.

import { warn } from "../host/output.ts";
import type { OclgrindSettings } from "../platform/oclgrind-options.ts";
import type { Tool } from "../runtime/observer.ts";
import { createChecker } from "../tools/check/checker.ts";
import { createDebugger } from "../tools/debug/debugger.ts";
import type { Frontend } from "../tools/debug/protocol.ts";
import { createProfiler } from "../tools/profile/profiler.ts";
import { renderInstructionCounts } from "../tools/profile/render.ts";
import { withRehearsal } from "../tools/rehearsal.ts";
import { reportLikeOclgrind } from "./findings/outputs.ts";

export function createOclgrindTool(
  settings: OclgrindSettings,
  print: (text: string) => void,
  frontend?: Frontend,
): Tool {
  const report = reportLikeOclgrind(settings, print);
  if (frontend) return createDebugger(frontend, { settings: settings.check, report });
  const checker = createChecker(settings.check, report, warn);
  if (!settings.countsInstructions) return checker;
  const counter = createProfiler(({ name }, instructions) => print(renderInstructionCounts(name, instructions)));
  return withRehearsal(checker, counter);
}
