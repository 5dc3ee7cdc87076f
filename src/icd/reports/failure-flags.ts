// Failures of Cleat or of a launch, for the exit status of the `cleat` command that supervises it.
// Many programs ignore the errors that OpenCL returns, so their own status cannot be trusted to show it.

import { SupervisorLink } from "./supervisor-link.ts";

/** native/icd/failure-flags.c raises the second too, when the library loses its server. */
export type FailureFlag = "timeout" | "own-failure";

const raised = new Set<FailureFlag>();

export function raiseFailureFlag(flag: FailureFlag): void {
  if (raised.has(flag)) return;
  raised.add(flag);
  SupervisorLink.open<FailureFlag>(process.env, "flags")?.send(flag);
}
