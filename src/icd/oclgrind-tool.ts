// The tool that Oclgrind's flags ask for.

import type { OclgrindSettings } from "../platform/oclgrind-options.ts";
import type { Tool } from "../runtime/observer.ts";
import { createChecker } from "../tools/check/checker.ts";
import { createProfiler } from "../tools/profile/profiler.ts";
import { renderInstructionCounts } from "../tools/profile/render.ts";
import { withRehearsal } from "../tools/rehearsal.ts";
import { reportLikeOclgrind } from "./findings/outputs.ts";
import { warn } from "./server/warn.ts";

export function createOclgrindTool(settings: OclgrindSettings, print: (text: string) => void): Tool {
  const checker = createChecker(settings.check, reportLikeOclgrind(settings), warn);
  if (!settings.countsInstructions) return checker;
  const counter = createProfiler(({ name }, instructions) => print(renderInstructionCounts(name, instructions)));
  return withRehearsal(checker, counter);
}
