// The checker as one tool: the checks inside kernels, and those on what the host does.

import type { Command, LaunchCommand } from "../../runtime/commands/command.ts";
import type { Device } from "../../runtime/device.ts";
import type { Tool } from "../../runtime/observer.ts";
import type { Finding } from "../../support/finding.ts";
import { watchCalls, watchLeaks, watchMaps } from "../check-host/calls.ts";
import { CommandOrder } from "../check-host/command-order.ts";
import { tellContextsOfFailedCalls } from "../check-host/context-callbacks.ts";
import type { ReportFinding } from "../check-host/host-finding.ts";
import { HostRaces } from "../check-host/host-races.ts";
import { incompleteCheck, watchFailedCommands } from "../check-host/incomplete.ts";
import { PendingWrites } from "../check-host/pending-writes.ts";
import { createKernelChecker } from "../check-kernel/kernel-checker.ts";
import { isSuppressed } from "../report/suppressions.ts";
import { LaunchFilter } from "./launch-filter.ts";
import type { CheckSettings } from "./settings.ts";

/**
 * `found` hears of each finding that is enabled and not suppressed, with its launch if a kernel made it.
 * A leak is taken back by a count of -1.
 */
export function createChecker(settings: CheckSettings, found: ReportFinding): Tool {
  const { kinds, suppressions = [], uniformWrites = false, quick = false } = settings;
  const report = (finding: Finding, launch?: Command): void => {
    if (kinds.has(finding.kind) && !isSuppressed(finding, suppressions)) found(finding, launch);
  };
  const filter = new LaunchFilter(settings);
  const checksLaunch = (command: LaunchCommand): boolean => filter.selects(command);
  const writes = new PendingWrites(report);
  const races = new HostRaces(report, checksLaunch);
  const order = new CommandOrder([races, writes]);
  const findsRaces = kinds.has("host-race");

  const inKernels = createKernelChecker({
    kinds,
    checksLaunch,
    uniformWrites,
    quick,
    countsBackEdges: settings.countsBackEdges,
    report,
    notice: (message, launch) => report(incompleteCheck(message, launch), launch),
    wantsFootprint: () => findsRaces && order.mayBeConcurrent,
    touched: (command, footprints) => races.touched(command, footprints),
    mayWrite: (command, positions) => races.mayWrite(command, positions),
  });
  return {
    wrap: (device: Device) => {
      writes.useMemory(device.memory);
      return inKernels.wrap?.(device) ?? device;
    },
    observers: [
      filter,
      watchFailedCommands(report),
      ...inKernels.observers,
      ...(findsRaces ? [order, { leftPending: (command: Command) => writes.leftPending(command) }] : []),
      ...(kinds.has("api-misuse") ? [watchCalls(report, settings.callsLikeOclgrind)] : []),
      ...(settings.callsLikeOclgrind ? [tellContextsOfFailedCalls()] : []),
      ...(kinds.has("overlapping-map") ? [watchMaps(report)] : []),
      ...(kinds.has("leak") ? [watchLeaks(report)] : []),
    ],
  };
}
