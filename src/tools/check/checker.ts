// The checker as one tool: the checks inside kernels, and those on what the host does.

import type { Command, LaunchCommand } from "../../runtime/commands/command.ts";
import type { Device } from "../../runtime/device.ts";
import type { Tool } from "../../runtime/observer.ts";
import { watchCalls, watchLeaks, watchMaps } from "../check-host/calls.ts";
import { CommandOrder } from "../check-host/command-order.ts";
import { tellContextsOfFailedCalls } from "../check-host/context-callbacks.ts";
import type { ReportFinding } from "../check-host/host-finding.ts";
import { HostRaces } from "../check-host/host-races.ts";
import { incompleteCheck, watchFailures } from "../check-host/incomplete.ts";
import { PendingWrites } from "../check-host/pending-writes.ts";
import { StaleMappings } from "../check-host/stale-mappings.ts";
import { watchUnwrittenReads } from "../check-host/unwritten-reads.ts";
import { createKernelChecker } from "../check-kernel/kernel-checker.ts";
import { toolMemoryOf } from "../instrument/memory.ts";
import { findSuppression } from "../report/suppressions.ts";
import { Attribution } from "./attribution.ts";
import { Capture } from "./capture.ts";
import { countCoverage } from "./coverage.ts";
import { LaunchFilter } from "./launch-filter.ts";
import type { CheckSettings } from "./settings.ts";

/**
 * `found` is called for each finding that is enabled and not suppressed, with its launch if a kernel made it.
 * Releasing an object retracts its leak, by a count of -1.
 */
export function createChecker(settings: CheckSettings, found: ReportFinding): Tool {
  const { kinds, suppressions = [], uniformWrites = false, quick = false, surroundings } = settings;
  const filter = new LaunchFilter(settings);
  const attribution = new Attribution(filter, () => surroundings?.currentStack?.());
  const report: ReportFinding = (raw, command, object) => {
    if (!kinds.has(raw.kind)) return;
    const attributed = attribution.attribute(raw, command, object);
    const units = command?.kind === "launch" ? command.kernel.executable.compiled.units : undefined;
    const finding = (units && surroundings?.locate(attributed, units)) ?? attributed;
    const suppressedBy = findSuppression(finding, suppressions);
    if (suppressedBy) return surroundings?.suppressed({ ...finding, suppressedBy });
    found({ ...finding, capture: capture?.saveFor(finding, command) }, command);
  };
  const checksLaunch = (command: LaunchCommand): boolean => filter.selects(command);
  const writes = new PendingWrites(report);
  const staleMappings = new StaleMappings(report);
  const races = new HostRaces(report, checksLaunch, attribution);
  const order = new CommandOrder([races, writes], {
    signatureOf: (command) => races.signatureOf(command),
    exceeded: () => report(incompleteCheck("too many commands ran with no wait for all races between them to be seen")),
  });
  const findsRaces = kinds.has("host-race");

  const inKernels = createKernelChecker({
    // Only the check for uninitialised values tracks which bytes have been written.
    kinds: kinds.has("unwritten-read") ? new Set([...kinds, "uninitialized"]) : kinds,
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
  const capture = surroundings?.captures && new Capture(surroundings.captures, settings, filter, inKernels);
  return {
    wrap: (device: Device) => {
      writes.useMemory(toolMemoryOf(device));
      staleMappings.useMemory(toolMemoryOf(device));
      const checked = attribution.watchAllocations(inKernels.wrap?.(device) ?? device);
      return capture?.wrap(checked) ?? checked;
    },
    observers: [
      filter,
      attribution,
      ...(surroundings ? [countCoverage(surroundings.counters, filter)] : []),
      watchFailures(report),
      ...(kinds.has("unwritten-read") ? [watchUnwrittenReads(report, inKernels.unwrittenRanges)] : []),
      ...(capture ? [capture] : []),
      ...inKernels.observers,
      ...(findsRaces ? [order, { leftPending: (command: Command) => writes.leftPending(command) }] : []),
      ...(kinds.has("api-misuse") ? [watchCalls(report, settings.callsLikeOclgrind)] : []),
      ...(settings.callsLikeOclgrind ? [tellContextsOfFailedCalls()] : []),
      ...(kinds.has("mapped-buffer") && !settings.callsLikeOclgrind ? [staleMappings] : []),
      ...(kinds.has("overlapping-map") ? [watchMaps(report)] : []),
      ...(kinds.has("leak") ? [watchLeaks(report)] : []),
    ],
  };
}
