// What the checks on the host's behaviour have in common.

import { displayName } from "../../ir/core/kernel.ts";
import type { Command } from "../../runtime/commands/command.ts";
import type { Resource } from "../../runtime/objects/resource.ts";
import type { Finding } from "../../support/finding.ts";

/** `command` is the one at fault, and `object` is what leaked, or the memory whose origin matters. */
export type ReportFinding = (finding: Finding, command?: Command, object?: Resource) => void;

/** One occurrence, with no kernel line. */
export function hostFinding(finding: Pick<Finding, "kind" | "message" | "description"> & Partial<Finding>): Finding {
  return { severity: "error", stack: [], related: [], count: 1, ...finding };
}

export function describeCommand(command: Command): string {
  switch (command.kind) {
    case "launch":
      return `a launch of kernel '${displayName(command.kernel.signature)}'`;
    case "read":
      return "a read to the host";
    case "write":
      return "a write from the host";
    case "unmap":
      return "an unmap";
    default:
      return `a ${command.kind}`;
  }
}
