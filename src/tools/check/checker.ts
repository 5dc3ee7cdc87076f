// The checker as one tool: the checks inside kernels, and those on what the host does.

import type { Command } from "../../runtime/commands/command.ts";
import type { Device } from "../../runtime/device.ts";
import type { Tool } from "../../runtime/observer.ts";
import type { Finding } from "../../support/finding.ts";
import { watchCalls, watchLeaks, watchMaps } from "../check-host/calls.ts";
import { CommandOrder } from "../check-host/command-order.ts";
import { tellContextsOfFailedCalls } from "../check-host/context-callbacks.ts";
import { HostRaces } from "../check-host/host-races.ts";
import { PendingWrites } from "../check-host/pending-writes.ts";
import { createKernelChecker } from "../check-kernel/kernel-checker.ts";
import { isSuppressed } from "../report/suppressions.ts";
import type { CheckSettings } from "./settings.ts";

/**
 * `found` hears of each finding that is enabled and not suppressed, with its launch if a kernel made it.
 * A leak is taken back by a count of -1.
 * `notice` hears when a launch passes a limit of the checks: of each message once, unless the settings say otherwise.
 */
export function createChecker(
  settings: CheckSettings,
  found: (finding: Finding, launch?: Command) => void,
  notice: (message: string, launch?: Command) => void,
): Tool {
  const { kinds, kernels, suppressions = [], uniformWrites = false, quick = false } = settings;
  const report = (finding: Finding, launch?: Command): void => {
    if (kinds.has(finding.kind) && !isSuppressed(finding, suppressions)) found(finding, launch);
  };
  const checksKernel = (name: string): boolean => kernels?.test(name) ?? true;
  const writes = new PendingWrites(report);
  const races = new HostRaces(report, checksKernel);
  const order = new CommandOrder([races, writes]);
  const findsRaces = kinds.has("host-race");
  const noticed = new Set<string>();

  const inKernels = createKernelChecker({
    kinds,
    checksKernel,
    uniformWrites,
    quick,
    countsLaps: settings.countsLaps,
    report,
    notice(message, launch) {
      if (settings.repeatsNotices || !noticed.has(message)) notice(message, launch);
      noticed.add(message);
    },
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
      ...inKernels.observers,
      ...(findsRaces ? [order, { leftPending: (command: Command) => writes.leftPending(command) }] : []),
      ...(kinds.has("api-misuse") ? [watchCalls(report, settings.callsLikeOclgrind)] : []),
      ...(settings.callsLikeOclgrind ? [tellContextsOfFailedCalls()] : []),
      ...(kinds.has("overlapping-map") ? [watchMaps(report)] : []),
      ...(kinds.has("leak") ? [watchLeaks(report)] : []),
    ],
  };
}
