// The scheduler's tables of sites and traps. A trap is a breakpoint at one site, or the moment of a finding.

import type { Location } from "../../../ir/core/debug.ts";
import type { Triple } from "../../../ir/core/kernel.ts";
import type { Allocation } from "../../../runtime/device.ts";
import { defined } from "../../../support/assert.ts";
import type { Finding, SourcePlace } from "../../../support/finding.ts";
import { messageOf } from "../../../support/message-of.ts";
import { stackOf } from "../../instrument/coordinates.ts";
import { viewOf } from "../../instrument/memory.ts";
import { depthOf } from "../compile/make-resumable.ts";
import type { Breakpoint, Resume } from "../protocol.ts";
import { ANY_GROUP, SITE, STATE, TRAP, TRAP_FLAGS } from "../runtime/layout.ts";
import type { Debuggee } from "./debuggee.ts";
import type { Machine } from "./machine.ts";

export interface Trap {
  readonly site: number;
  readonly workItem: Triple | undefined;
  readonly finding?: Finding;
  /** The breakpoint's id. */
  readonly id?: number;
  readonly condition?: number;
  readonly isIgnorable?: boolean;
  /** Why its condition does not compile here. It then always fires. */
  readonly error?: string;
}

export class TrapTable {
  /** In order of site. */
  traps: readonly Trap[] = [];
  private readonly debuggee: Debuggee;
  private readonly machine: Machine;
  private readonly sites: Allocation;
  private records: Allocation | undefined;

  constructor(debuggee: Debuggee, machine: Machine) {
    const { code, map } = debuggee;
    this.debuggee = debuggee;
    this.machine = machine;
    this.sites = machine.allocate((code.sites.length + 1) * SITE.bytes);
    machine.set("sites", this.sites.address);
    const view = viewOf(this.sites);
    const lineNumbers = new Map<Location | undefined, Map<string, number>>();
    for (const [site, { location, state }] of code.sites.entries()) {
      const ofCall = lineNumbers.get(location?.inlinedAt) ?? new Map<string, number>();
      const key = JSON.stringify(map.lines[site]);
      const line = ofCall.get(key) ?? site + 1;
      lineNumbers.set(location?.inlinedAt, ofCall.set(key, line));
      view.setUint32(site * SITE.bytes + SITE.at.state, state, true);
      view.setUint32(site * SITE.bytes + SITE.at.line, line, true);
      view.setUint32(site * SITE.bytes + SITE.at.depth, depthOf(location), true);
    }
  }

  free(): void {
    this.sites.free();
    this.records?.free();
  }

  /** Replaces all traps. */
  set(findings: readonly Finding[], breakpoints: readonly Breakpoint[], ignore?: Resume["ignore"]): void {
    const { machine } = this;
    const wanted = [
      ...findings.flatMap((finding) => this.trapsOfFinding(finding)),
      ...breakpoints.flatMap((breakpoint) =>
        this.trapsOfBreakpoint(breakpoint, (ignore?.id ?? breakpoint.id) === breakpoint.id),
      ),
    ];
    this.traps = wanted.filter(({ workItem }) => !workItem || machine.locate(workItem)).sort((a, b) => a.site - b.site);
    this.records?.free();
    this.records = undefined;
    this.records = machine.allocate((this.traps.length + 1) * TRAP.bytes);
    machine.set("traps", this.records.address);
    machine.set("ignore_count", ignore?.count ?? 0);

    const records = viewOf(this.records);
    for (const [index, { workItem, finding, condition = 0, isIgnorable }] of this.traps.entries()) {
      const set = (field: number, value: number): void => records.setUint32(index * TRAP.bytes + field, value, true);
      const item = workItem && machine.locate(workItem);
      records.setBigInt64(index * TRAP.bytes + TRAP.at.group, BigInt(item?.group ?? ANY_GROUP), true);
      set(TRAP.at.item, item?.index ?? 0);
      set(TRAP.at.flags, (finding ? TRAP_FLAGS.IS_FINDING : 0) | (isIgnorable ? TRAP_FLAGS.IS_IGNORABLE : 0));
      set(TRAP.at.back_edges, finding?.backEdges ?? 0);
      set(TRAP.at.condition, condition);
    }
    const sites = viewOf(this.sites);
    for (let site = 0, first = 0; site <= this.debuggee.code.sites.length; site++) {
      while (first < this.traps.length && this.traps[first].site < site) first++;
      sites.setUint32(site * SITE.bytes + SITE.at.first_trap, first, true);
    }
  }

  private trapsOfBreakpoint({ id, source, line, workItem, condition }: Breakpoint, isIgnorable: boolean): Trap[] {
    const { debuggee } = this;
    return debuggee.map.lines.flatMap((place, site) => {
      if (place?.source !== source || place.line !== line) return [];
      try {
        const location = defined(debuggee.code.sites[site].location);
        return {
          site,
          id,
          workItem,
          isIgnorable,
          condition: condition ? debuggee.addCondition(condition, location) : 0,
        };
      } catch (error) {
        return { site, id, workItem, error: messageOf(error) };
      }
    });
  }

  private trapsOfFinding(finding: Finding): Trap[] {
    const wanted = keyOf(finding.stack);
    return this.debuggee.code.sites.flatMap(({ location, state }, site) =>
      state === STATE.READY && keyOf(stackOf(location)) === wanted
        ? { site, finding, workItem: finding.workItem?.global }
        : [],
    );
  }
}

/** The line in the source as it was compiled, and the exact calls that lead to it. */
function keyOf(stack: readonly SourcePlace[]): string {
  return stack
    .map((place) => place.compiledAs ?? place)
    .map(({ file, line, column }, depth) => `${file}:${line}:${depth > 0 ? column : ""}`)
    .join("\n");
}
