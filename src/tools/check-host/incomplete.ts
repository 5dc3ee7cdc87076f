// The finding that says a check was cut short, so that a run which may hide defects does not pass.

import { displayName } from "../../ir/core/kernel.ts";
import type { Command } from "../../runtime/commands/command.ts";
import * as CL from "../../runtime/constants.ts";
import type { FailedCall } from "../../runtime/hooks.ts";
import type { Observer } from "../../runtime/observer.ts";
import type { Finding } from "../../support/finding.ts";
import { hostFinding, type ReportFinding } from "./host-finding.ts";

export function incompleteCheck(description: string, command?: Command, hint?: string): Finding {
  const kernel = command?.kind === "launch" ? displayName(command.kernel.signature) : undefined;
  return hostFinding({
    kind: "incomplete",
    message: "Incomplete check",
    description,
    kernel,
    hint: hint ?? `to accept this, suppress it with the rule 'incomplete${kernel ? ` kernel=${kernel}` : ""}'`,
  });
}

/** Whether a call failed for want of memory or of a working device, and not by the program's mistake. */
export function isPlatformFailure({ name, code, isOverLimit = false }: FailedCall): boolean {
  // A launch is refused with this code if it asks for more local or constant memory than the device has.
  if (code === CL.OUT_OF_RESOURCES) return name !== "clEnqueueNDRangeKernel" && name !== "clEnqueueTask";
  return isOverLimit || code === CL.MEM_OBJECT_ALLOCATION_FAILURE || code === CL.OUT_OF_HOST_MEMORY;
}

/** A launch that traps or times out is not checked to its end, nor is a program that cannot get its memory. */
export function watchFailures(report: ReportFinding): Observer {
  const reported = new Set<string>();
  return {
    ended(task, command) {
      if (task.failure === undefined || task.outcome !== CL.OUT_OF_RESOURCES) return;
      reported.add(task.failure);
      report(incompleteCheck(task.failure, command), command);
    },
    callFailed(call) {
      // A wait passes on the failure of a command that has no event.
      if (isPlatformFailure(call) && !reported.has(call.reason))
        report(incompleteCheck(`${call.name} failed: ${call.reason}`));
    },
  };
}
