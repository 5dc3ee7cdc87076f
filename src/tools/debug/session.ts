// Takes one launch from stop to stop: moves its work-items as the front end says, and decides which of
// the kernel's halts the user is to see.

import type { Triple } from "../../ir/core/kernel.ts";
import type { Launch } from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import type { Finding, SourcePlace } from "../../support/finding.ts";
import { messageOf } from "../../support/message-of.ts";
import { stackOf } from "../instrument/coordinates.ts";
import { type Debuggee, Evaluator } from "./evaluator.ts";
import { ANY_DEPTH, LaunchInspector, type Stopped } from "./inspector.ts";
import { CONTROL, FRAME, STATE, WHY } from "./layout.ts";
import { byAxis, type Group, type Item, Machine } from "./machine.ts";
import { depthOf } from "./make-resumable.ts";
import type { Breakpoint, Frontend, LaunchInfo, Resume, Stop } from "./protocol.ts";
import { Watches } from "./watches.ts";

type Halt = Omit<Stop, "launch" | "workItem"> & { readonly item: Item };

/** A breakpoint, or where a finding happens. */
interface Trap extends Partial<Pick<Breakpoint, "id" | "condition" | "workItem">> {
  readonly sites: readonly number[];
  readonly finding?: Finding;
}

export class Session {
  readonly machine: Machine;
  isDetached = false;
  private readonly at: Stopped;
  private readonly info: LaunchInfo;
  private readonly findings: Set<Trap>;
  private traps: Trap[] = [];

  constructor(debuggee: Debuggee, launch: Launch, findings: readonly Finding[]) {
    const machine = new Machine(debuggee.device, debuggee.code, debuggee.kernel, launch);
    this.machine = machine;
    this.at = { debuggee, machine, evaluator: new Evaluator(debuggee, machine), watches: new Watches(machine) };
    const { globalSize, localSize } = launch;
    const globalOffset = byAxis((axis) => Number(launch.globalOffset[axis]));
    this.info = { kernel: debuggee.name, globalSize, globalOffset, localSize, sources: debuggee.map.sources };
    this.findings = new Set(findings.map((finding) => this.trapFor(finding)));
  }

  interrupt(): void {
    if (!this.isDetached) Atomics.store(this.machine.words, CONTROL.INTERRUPT, 1n);
  }

  /** Throws if the kernel fails. */
  async run(frontend: Frontend): Promise<void> {
    const { machine } = this;
    try {
      const first = { group: defined(machine.nextGroup()), index: 0 };
      await machine.run(first.group, first, ANY_DEPTH);
      for (let halt: Halt | undefined = { reason: "launch", item: first }; halt; ) {
        const { item, ...stop }: Halt = halt;
        const workItem = machine.globalId(item);
        machine.words[CONTROL.INTERRUPT] = 0n;
        const resume = await frontend.stopped({ ...stop, launch: this.info, workItem }, new LaunchInspector(this.at));
        this.accept(resume);
        // The first work-item came to its first line before there were any breakpoints.
        const isPending: boolean = stop.reason === "launch" && resume.action === "continue";
        halt = (isPending && (await this.judgeTraps(first, WHY.AT_BREAKPOINT))) || (await this.advance(resume));
      }
    } finally {
      this.at.evaluator.free();
      machine.free();
    }
  }

  private accept({ action, breakpoints }: Resume): void {
    const { lines } = this.at.debuggee.map;
    this.isDetached = action === "detach";
    if (this.isDetached) {
      this.machine.words[CONTROL.INTERRUPT] = 0n;
      this.at.watches.forget();
    }
    const traps = breakpoints.map(({ source, line, ...rest }) => ({
      ...rest,
      sites: lines.flatMap((place, site) => (place?.source === source && place.line === line ? site : [])),
    }));
    this.traps = this.isDetached ? [] : [...this.findings, ...traps];
  }

  /** Gives nothing once the launch has ended. */
  private async advance({ action, workItem }: Resume): Promise<Halt | undefined> {
    const { machine, debuggee, watches } = this.at;
    const isStepping = action !== "continue" && action !== "detach";
    let chosen: Item | undefined = machine.find(workItem);
    const depth = depthOf(debuggee.code.sites[machine.siteOf(chosen)]);
    let stepDepth = { step: ANY_DEPTH, next: depth + 1, finish: depth, continue: 0, detach: 0 }[action];

    for (let group: Group | undefined = chosen.group; group; ) {
      const ready = machine.firstReady(group);
      if (!ready) {
        watches.forget(group);
        machine.retire(group);
        group = machine.nextGroup();
        chosen = undefined;
        continue;
      }
      if (isStepping && (!chosen || machine.stateOf(chosen) === STATE.DONE)) [chosen, stepDepth] = [ready, ANY_DEPTH];
      // While the chosen one waits at a barrier, the rest of its group catches up.
      const only = chosen && machine.stateOf(chosen) === STATE.READY ? chosen : undefined;
      this.armTraps(group);
      const { why, item } = await machine.run(group, only, only ? stepDepth : 0);
      const halt = why === 0 ? undefined : await this.judge(why, item);
      if (halt) return halt;
      // A line may hold many sub-group operations, so a step does not end at one.
      if (why !== 0 || !only || machine.stateOf(only) === STATE.EXCHANGING) continue;
      if (isStepping) return { reason: machine.stateOf(only) === STATE.DONE ? "finished" : "barrier", item: only };
      chosen = undefined;
    }
    return undefined;
  }

  private armTraps(group: Group): void {
    const { words } = this.machine;
    words.fill(0n, CONTROL.BREAKPOINTS);
    for (const { sites, workItem, finding } of this.traps) {
      if (workItem && !this.machine.contains(group, workItem)) continue;
      const value = BigInt(1 + (finding?.backEdges ?? 0));
      for (const site of sites) {
        const at = CONTROL.BREAKPOINTS + 2 * site + (finding ? 1 : 0);
        if (words[at] === 0n || value < words[at]) words[at] = value;
      }
    }
  }

  private async judge(why: number, item: Item): Promise<Halt | undefined> {
    const change = why & WHY.AT_WATCH ? this.at.watches.takeChange() : undefined;
    if (change) return { reason: "watchpoint", item, ...change };
    const trapped = why & (WHY.AT_BREAKPOINT | WHY.AT_FINDING) ? await this.judgeTraps(item, why) : undefined;
    if (trapped) return trapped;
    if (why & WHY.AT_STEP) return { reason: "step", item };
    return why & WHY.AT_INTERRUPT ? { reason: "interrupt", item } : undefined;
  }

  private async judgeTraps(item: Item, why: number): Promise<Halt | undefined> {
    const { machine, debuggee, evaluator } = this.at;
    const site = machine.siteOf(item);
    for (const trap of this.traps) {
      const { id, sites, workItem, condition, finding } = trap;
      if (!sites.includes(site) || (workItem && !isSameId(workItem, machine.globalId(item)))) continue;
      if (finding ? machine.frameWord(item, FRAME.LAPS) < (finding.backEdges ?? 0) : !(why & WHY.AT_BREAKPOINT))
        continue;
      if (finding) {
        this.findings.delete(trap);
        return { reason: "finding", item, message: `${finding.message}: ${finding.description}` };
      }
      const halt: Halt = { reason: "breakpoint", item, id };
      if (!condition) return halt;
      try {
        const { view } = await evaluator.evaluate(item, defined(debuggee.code.sites[site]), `(bool)(${condition})`);
        if (view.getUint8(0) !== 0) return halt;
      } catch (error) {
        return { ...halt, message: `Its condition failed: ${messageOf(error)}` };
      }
    }
    return undefined;
  }

  private trapFor(finding: Finding): Trap {
    const wanted = keyOf(finding.stack);
    const sites = this.at.debuggee.code.sites.flatMap((location, site) =>
      keyOf(stackOf(location)) === wanted ? site : [],
    );
    return { sites, workItem: finding.workItem?.global, finding };
  }
}

/** The line, and the very calls that lead to it. */
function keyOf(stack: readonly SourcePlace[]): string {
  return stack.map(({ file, line, column }, depth) => `${file}:${line}:${depth > 0 ? column : ""}`).join("\n");
}

function isSameId(a: Triple, b: Triple): boolean {
  return a.every((part, axis) => part === b[axis]);
}
