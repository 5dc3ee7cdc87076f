// What went wrong beneath a program, for the exit status of the `cleat` command that supervises it.
// Many programs ignore the errors that OpenCL returns, so their own status cannot be trusted to show it.

import { appendToReportLog, findReportLog } from "./report-log.ts";

/** Only for Cleat's own use. It names a spool, to which the ICD library also writes when it loses its server. */
export const FAILURE_FLAGS_VARIABLE = "CLEAT_INTERNAL_FAILURE_FLAGS";

export type FailureFlag = "timeout" | "failed-command" | "own-failure";

const noted = new Set<FailureFlag>();

export function raiseFailureFlag(flag: FailureFlag): void {
  if (noted.has(flag)) return;
  noted.add(flag);
  const spool = findReportLog(process.env, FAILURE_FLAGS_VARIABLE);
  if (spool) appendToReportLog(spool)(flag);
}
