// The finding that says a check was cut short, so that a run which may hide defects does not pass.

import type { Command } from "../../runtime/commands/command.ts";
import * as CL from "../../runtime/constants.ts";
import type { Observer } from "../../runtime/observer.ts";
import type { Finding } from "../../support/finding.ts";
import { hostFinding, type ReportFinding } from "./host-finding.ts";

export function incompleteCheck(description: string, command?: Command, hint?: string): Finding {
  const kernel = command?.kind === "launch" ? command.kernel.signature.name : undefined;
  return hostFinding({
    kind: "incomplete",
    message: "Incomplete check",
    description,
    kernel,
    hint: hint ?? `to accept this, suppress it with the rule 'incomplete${kernel ? ` kernel=${kernel}` : ""}'`,
  });
}

/** A launch that traps or times out is not checked to its end. */
export function watchFailedCommands(report: ReportFinding): Observer {
  return {
    ended(task, command) {
      if (task.failure === undefined || task.outcome !== CL.OUT_OF_RESOURCES) return;
      report(incompleteCheck(task.failure, command), command);
    },
  };
}
