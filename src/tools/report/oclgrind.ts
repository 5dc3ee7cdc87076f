// Findings laid out as Oclgrind prints them, for the scripts that parse that. Where it shows an LLVM
// instruction, this shows the finding's description.

import type { Finding, Occurrence } from "../../support/finding.ts";
import { printable } from "../../support/render.ts";
import { describeWorkItem } from "./text.ts";

export function renderLikeOclgrind(finding: Finding): string {
  const heading = finding.call ? `Oclgrind - ${finding.message}` : finding.message;
  const lines = [heading, ...bodyOf(finding).map((line) => `\t${line}`)];
  return `\n${lines.map(printable).join("\n")}\n${finding.call ? "\n" : "\t\n"}`;
}

function bodyOf(finding: Finding): string[] {
  const { call, kernel, related, workItem } = finding;
  if (call) return [`Function: ${call.name}`, `Error:    ${call.error}`, call.reason];
  const other: Occurrence | undefined = related[0];
  if (finding.message.includes("data race at") && other) {
    const [first, second] = [other, finding];
    return [
      `Kernel: ${kernel}`,
      "",
      `First entity:  ${entityOf(first)}`,
      ...locationOf(first),
      "",
      `Second entity: ${entityOf(second)}`,
      ...locationOf(second),
    ];
  }
  if (finding.message.startsWith("Work-group divergence")) {
    const group = [`Kernel:     ${kernel}`, `Work-group: (${workItem?.group ?? "unknown"})`];
    const counts = /^only (\d+) of (\d+) /.exec(finding.description);
    if (counts) {
      const what = finding.message.endsWith("(barrier)") ? "barrier" : "copy";
      return [...group, `Only ${counts[1]} out of ${counts[2]} work-items executed ${what}`, ...locationOf(finding)];
    }
    const previous = other ? ["", "Previous work-items executed:", ...locationOf(other)] : [];
    return [...group, "", `Work-item:  ${entityOf(finding)}`, ...locationOf(finding), ...previous];
  }
  return [`Kernel: ${kernel}`, `Entity: ${entityOf(finding)}`, ...locationOf(finding)];
}

function entityOf({ workItem, description }: Occurrence): string {
  if (!workItem) return "(unknown)";
  return description.startsWith("an asynchronous copy") ? `Group(${workItem.group})` : describeWorkItem(workItem);
}

function locationOf({ description, stack: [place] }: Occurrence): string[] {
  if (!place) return [`  ${description}`, "Debugging information not available."];
  return [
    `  ${description}`,
    `At line ${place.line} (column ${place.column}) of ${place.file}:`,
    `  ${place.lineText.trimStart()}`,
  ];
}
