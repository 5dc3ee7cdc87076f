// Takes one launch from stop to stop, forwards or backwards, as the front end asks.

import type { Launch } from "../../../runtime/device.ts";
import type { Finding } from "../../../support/finding.ts";
import { byAxis } from "../../instrument/coordinates.ts";
import type { AddressRange } from "../../instrument/memory.ts";
import { depthOf } from "../compile/make-resumable.ts";
import type { Frontend, LaunchInfo, Resume, Stop } from "../protocol.ts";
import { CONTROL, EVENT_KIND, EXTENT, STATE } from "../runtime/layout.ts";
import type { Debuggee } from "./debuggee.ts";
import { type Event, History } from "./history.ts";
import { LaunchInspector } from "./inspector.ts";
import { type Item, Machine } from "./machine.ts";
import { TrapTable } from "./traps.ts";
import { Watchpoints } from "./watchpoints.ts";

export interface DebuggedLaunch {
  readonly launch: Launch;
  readonly number: number;
  /** All the memory that it may write. */
  readonly writable: readonly AddressRange[];
  /** What the checked pre-run found. */
  readonly findings: readonly Finding[];
}

type Halt = Pick<Stop, "reason" | "id" | "message"> & { readonly item: Item };

/** Deeper than any call, so that a step ends at the very next line. */
const ANY_DEPTH = 2 ** 30;
const FIRST_ITEM: Item = { group: 0, index: 0 };

export class LaunchDebugger {
  readonly machine: Machine;
  isDetached = false;
  /** What is left of the last request to ignore hits, which may go on in a later launch. */
  hitsToIgnore: number;
  private readonly debuggee: Debuggee;
  private readonly watchpoints: Watchpoints;
  private readonly history: History;
  private readonly traps: TrapTable;
  private readonly info: LaunchInfo;
  /** Each with the time at which it was shown. It is shown again after going back past that. */
  private readonly findings: Map<Finding, number>;

  constructor(debuggee: Debuggee, { launch, number, writable, findings }: DebuggedLaunch, hitsToIgnore: number) {
    this.debuggee = debuggee;
    this.hitsToIgnore = hitsToIgnore;
    this.machine = new Machine(debuggee, launch, writable);
    this.watchpoints = new Watchpoints(this.machine);
    this.history = new History(this.machine, this.watchpoints);
    this.traps = new TrapTable(debuggee, this.machine);
    this.findings = new Map(findings.map((finding) => [finding, Number.POSITIVE_INFINITY]));
    const { globalSize, localSize } = launch;
    const globalOffset = byAxis((axis) => Number(launch.globalOffset[axis]));
    this.info = { kernel: debuggee.name, number, globalSize, globalOffset, localSize, sources: debuggee.map.sources };
  }

  interrupt(): void {
    const { segment, offsetBytes } = this.machine.control.range;
    if (!this.isDetached) Atomics.store(new Int32Array(segment.buffer, offsetBytes + CONTROL.at.interrupt, 1), 0, 1);
  }

  /** Throws if the kernel fails. */
  async run(frontend: Frontend): Promise<void> {
    const { machine, debuggee, watchpoints } = this;
    const start = (item: Item): Promise<void> => this.start(item);
    try {
      await start(FIRST_ITEM);
      for (let halt: Halt | undefined = { reason: "launch", item: FIRST_ITEM }; halt; ) {
        const { item, ...details }: Halt = halt;
        machine.set("interrupt", 0);
        const stop = {
          ...details,
          launch: this.info,
          workItem: machine.globalId(item),
          hitsToIgnore: this.hitsToIgnore,
        };
        const resume = await frontend.stopped(stop, new LaunchInspector({ debuggee, machine, watchpoints, start }));
        halt = await this.resume(resume, details.reason === "launch");
      }
    } finally {
      this.traps.free();
      machine.free();
    }
  }

  /** Brings a work-item that has not started to its first line. */
  private async start(item: Item): Promise<void> {
    this.traps.set([], []);
    this.setStep(item, ANY_DEPTH);
    if (this.machine.frameOf(item).site === 0)
      await this.history.advance(this.machine.plan(item.group, EXTENT.ONE_ITEM, item.index));
    this.watchpoints.synchronise();
  }

  /** Gives nothing once the launch has ended. */
  private async resume(resume: Resume, isAtLaunch: boolean): Promise<Halt | undefined> {
    const { action, isReverse, times = 1 } = resume;
    let item = this.machine.find(resume.workItem);
    if (action === "detach") {
      this.isDetached = true;
      this.machine.set("interrupt", 0);
      this.watchpoints.remove();
    }
    for (let left = times; ; left--) {
      const request = left === times ? resume : { ...resume, frame: 0 };
      const halt = isReverse ? await this.goBack(request, item) : await this.goForwards(request, item, isAtLaunch);
      const usual = action === "continue" ? ["breakpoint", "watchpoint"] : ["step", "barrier", "finished"];
      if (!halt || left <= 1 || !usual.includes(halt.reason)) return halt;
      item = halt.item;
    }
  }

  private async goForwards(resume: Resume, item: Item, isAtLaunch: boolean): Promise<Halt | undefined> {
    const { action, breakpoints, ignore } = resume;
    const { machine, traps } = this;
    const findings = [...this.findings].flatMap(([finding, time]) => (time > machine.time ? finding : []));
    if (this.isDetached) traps.set([], []);
    else traps.set(findings, breakpoints, ignore);
    // Work-items came to their first line before there were any traps, so a trap there needs them to start again.
    const firstSite = machine.frameOf(FIRST_ITEM).site;
    if (isAtLaunch && action === "continue" && traps.traps.some(({ site }) => site === firstSite))
      await this.history.rewind(0);
    const isStep = action !== "continue" && action !== "detach";
    const halt = isStep ? await this.step(item, this.stepDepth(resume, item)) : await this.runOn(item);
    this.hitsToIgnore = machine.get("ignore_count");
    return halt;
  }

  /** Runs one work-item up to its next wait, and then all in their usual order. */
  private async runOn(first: Item): Promise<Halt | undefined> {
    const { machine, history } = this;
    this.setStep(first, 0);
    let event: Event | undefined;
    while (!event && machine.frameOf(first).state === STATE.READY) {
      event = await history.advance(machine.plan(first.group, EXTENT.ONE_ITEM, first.index));
    }
    while (!event) {
      const group = machine.hasFinished(first.group) ? machine.nextGroup : first.group;
      if (group === undefined) return undefined;
      event = await history.advance(machine.plan(group, EXTENT.WHOLE_GROUPS));
    }
    return this.haltAt(event);
  }

  private async step(from: Item, depth: number): Promise<Halt | undefined> {
    const { machine, history } = this;
    let item = from;
    this.setStep(item, depth);
    for (;;) {
      if (machine.hasFinished(item.group) || machine.frameOf(item).state === STATE.DONE) {
        // A step from the end of a work-item goes into the next one that can run.
        const group = machine.hasFinished(item.group) ? machine.nextGroup : item.group;
        if (group === undefined) return undefined;
        item = machine.itemsOf(group).find((each) => machine.frameOf(each).state === STATE.READY) ?? {
          group,
          index: item.group === group ? item.index : 0,
        };
        this.setStep(item, ANY_DEPTH);
      }
      // While the work-item waits, the rest of its group catches up.
      const isReady = machine.frameOf(item).state === STATE.READY;
      const event = await history.advance(
        machine.plan(item.group, isReady ? EXTENT.ONE_ITEM : EXTENT.ONE_ROUND, item.index),
      );
      if (event) return this.haltAt(event);
      // A line may hold many sub-group operations, so a step does not end at one.
      const state = isReady ? machine.frameOf(item).state : undefined;
      if (state === STATE.DONE || state === STATE.WAITING)
        return { reason: state === STATE.DONE ? "finished" : "barrier", item };
    }
  }

  private async goBack(resume: Resume, item: Item): Promise<Halt> {
    const { action, breakpoints } = resume;
    const { machine, history, watchpoints, traps } = this;
    const now = machine.time;
    const laterValues = watchpoints.values();
    const { site, time } = machine.frameOf(item);
    const isStep = action !== "continue";
    traps.set([], isStep ? [] : breakpoints);
    this.setStep(item, isStep ? this.stepDepth(resume, item) : 0);
    // From a barrier or from its end, a work-item goes back to the start of the line that took it there.
    const isAtLine = this.debuggee.code.sites[site].state === STATE.READY;
    const event = await history.search(isStep ? time + Number(!isAtLine) : now, !isStep);
    await history.rewind(event?.time ?? (isStep ? now : 1));
    for (const [finding, shownAt] of this.findings)
      if (shownAt > machine.time) this.findings.set(finding, Number.POSITIVE_INFINITY);
    if (!event) return { reason: "no history", item: isStep ? item : FIRST_ITEM };
    if (event.kind !== EVENT_KIND.WATCH) return this.haltAt(event);
    const { id, expression } = watchpoints.at(event.index);
    const message = `${expression} is about to change from ${watchpoints.values()[event.index]} to ${laterValues[event.index]}`;
    return { reason: "watchpoint", item: event.item, id, message };
  }

  private haltAt({ kind, item, index, time }: Event): Halt {
    const { watchpoints } = this;
    if (kind === EVENT_KIND.WATCH) {
      const { id, expression } = watchpoints.at(index);
      const message = `${expression} changed from ${watchpoints.previousValue(index)} to ${watchpoints.values()[index]}`;
      watchpoints.synchronise();
      return { reason: "watchpoint", item, id, message };
    }
    if (kind !== EVENT_KIND.TRAP) return { reason: kind === EVENT_KIND.STEP ? "step" : "interrupt", item };
    const { finding, id, error } = this.traps.traps[index];
    if (!finding) return { reason: "breakpoint", item, id, message: error && `Its condition failed: ${error}` };
    this.findings.set(finding, time);
    return { reason: "finding", item, message: `${finding.message}: ${finding.description}` };
  }

  /** A step ends at a new line that is fewer calls deep than this. */
  private stepDepth({ action, frame = 0 }: Resume, item: Item): number {
    const { location } = this.debuggee.code.sites[this.machine.frameOf(item).site];
    return action === "step" || !location ? ANY_DEPTH : depthOf(location) - frame + (action === "next" ? 1 : 0);
  }

  private setStep({ group, index }: Item, depth: number): void {
    this.machine.set("step_group", group);
    this.machine.set("step_item", index);
    this.machine.set("step_depth", depth);
  }
}
