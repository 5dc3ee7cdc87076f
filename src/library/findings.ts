// Gives each run of a checking device the findings that belong to it.

import type { Command } from "../runtime/command.ts";
import type { Observer, Tool } from "../runtime/observer.ts";
import { createChecker } from "../tools/check/checker.ts";
import { recordOf } from "../tools/check/report/json.ts";
import { renderFinding } from "../tools/check/report/text.ts";
import { chooseKinds } from "../tools/check/settings.ts";
import { Tally } from "../tools/check/tally.ts";
import { checkKeys, mismatch } from "./checks.ts";
import type { DeviceOptions, Finding } from "./types.ts";

export class RunFindings {
  private readonly byLaunch = new WeakMap<Command, Tally>();
  private current = new Tally();

  toolFor(check: DeviceOptions["check"]): Tool | undefined {
    if (!check) return undefined;
    const options = check === true ? {} : check;
    checkKeys("check", options, ["enable", "disable"]);
    const { enable = [], disable = [] } = options;
    for (const [name, list] of Object.entries({ enable, disable })) {
      if (!Array.isArray(list)) throw mismatch(`check.${name}`, "an array of kinds", list);
    }
    const checker = createChecker({ kinds: chooseKinds(enable, disable) }, (finding) => this.current.add(finding));
    // Launches end in order, and each reports just before it ends.
    const collector: Observer = {
      ended: (_task, command) => {
        if (command.kind !== "launch") return;
        this.byLaunch.set(command, this.current);
        this.current = new Tally();
      },
    };
    return { ...checker, observers: [...checker.observers, collector] };
  }

  of(launch: Command): Finding[] {
    const findings = this.byLaunch.get(launch)?.findings ?? [];
    return findings.map((finding) => ({ ...recordOf(finding), rendered: renderFinding(finding) }));
  }
}
