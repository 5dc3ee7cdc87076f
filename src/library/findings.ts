// Gives each run of a checking device the findings that belong to it.

import type { Command } from "../runtime/commands/command.ts";
import type { Tool } from "../runtime/observer.ts";
import { createChecker } from "../tools/check/checker.ts";
import { chooseKinds } from "../tools/check/settings.ts";
import { recordOf } from "../tools/report/json.ts";
import { Tally } from "../tools/report/tally.ts";
import { renderFinding } from "../tools/report/text.ts";
import type { DeviceOptions, Finding } from "./types.ts";
import { checkKeys, mismatch } from "./validation.ts";

export class RunFindings {
  private readonly byLaunch = new WeakMap<Command, Tally>();

  toolFor(check: DeviceOptions["check"]): Tool | undefined {
    if (!check) return undefined;
    const options = check === true ? {} : check;
    checkKeys("check", options, ["enable", "disable"]);
    const { enable = [], disable = [] } = options;
    for (const [name, list] of Object.entries({ enable, disable })) {
      if (!Array.isArray(list)) throw mismatch(`check.${name}`, "an array of kinds", list);
    }
    // The library has one in-order queue and makes no OpenCL calls, so only kernels give findings.
    return createChecker({ kinds: chooseKinds(enable, disable) }, (finding, launch) => {
      if (launch) this.tallyOf(launch).add(finding);
    });
  }

  private tallyOf(launch: Command): Tally {
    const tally = this.byLaunch.get(launch) ?? new Tally();
    this.byLaunch.set(launch, tally);
    return tally;
  }

  noticesOf(launch: Command): readonly string[] {
    return this.of(launch).flatMap(({ kind, description }) => (kind === "incomplete" ? [description] : []));
  }

  of(launch: Command): Finding[] {
    const findings = this.byLaunch.get(launch)?.findings ?? [];
    return findings.map((finding) => ({ ...recordOf(finding), rendered: renderFinding(finding) }));
  }
}
