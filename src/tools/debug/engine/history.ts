// Reverse execution by record and replay, as in rr. Time counts the arrivals of work-items at sites. The
// scheduler is deterministic, so the log need hold only the requests made to it. Going back restores a
// checkpoint and replays those: once to search for the moment that is wanted, and once more to stop there.

import { viewOf } from "../../instrument/memory.ts";
import { CONTROL, EVENT, EVENT_KIND } from "../runtime/layout.ts";
import type { Item, Machine, Run } from "./machine.ts";
import type { Watchpoints } from "./watchpoints.ts";

/** Some tens of milliseconds. With more memory to copy, checkpoints are further apart. */
const MIN_CHECKPOINT_INTERVAL = 2 ** 22;
/** Besides the one at the start of the launch. */
const MAX_CHECKPOINTS = 2;

export interface Event {
  readonly time: number;
  readonly item: Item;
  readonly kind: number;
  /** The index of the trap or watch. */
  readonly index: number;
}

interface LoggedRun extends Run {
  /** Undefined unless the run stopped early. */
  readonly stopTime: number | undefined;
}

interface Checkpoint {
  readonly time: number;
  /** How many runs came before it. */
  readonly runs: number;
  restore(): void;
}

export class History {
  private readonly machine: Machine;
  private readonly watchpoints: Watchpoints;
  private readonly interval: number;
  private readonly log: LoggedRun[] = [];
  /** Oldest first. */
  private checkpoints: Checkpoint[];

  constructor(machine: Machine, watchpoints: Watchpoints) {
    this.machine = machine;
    this.watchpoints = watchpoints;
    this.interval = Math.max(MIN_CHECKPOINT_INTERVAL, machine.writableBytes);
    this.checkpoints = [{ time: 0, runs: 0, restore: machine.save() }];
  }

  /** Carries out a run, and gives the event that stopped it. It may also stop short with none, for a checkpoint. */
  async advance(run: Run): Promise<Event | undefined> {
    const { machine } = this;
    this.checkpointIfDue(this.log.length);
    this.prepare(undefined);
    const isStopped = await machine.execute(run, this.latestCheckpoint.time + this.interval);
    this.log.push({ ...run, stopTime: isStopped ? machine.time : undefined });
    return this.event;
  }

  /** Finds the last event before `end`, with the traps and the step that are set. It must be followed by `rewind`. */
  async search(end: number, findsChanges: boolean): Promise<Event | undefined> {
    let until = Math.min(end, this.machine.time);
    for (const checkpoint of this.checkpoints.toReversed()) {
      if (checkpoint.time >= until) continue;
      this.prepare(end);
      checkpoint.restore();
      this.watchpoints.synchronise();
      if (!findsChanges) this.machine.set("watch_count", 0);
      await this.replay(checkpoint.runs, until);
      if (this.event) return this.event;
      until = checkpoint.time;
    }
    return undefined;
  }

  /** Goes back to a time, and forgets all that came later. */
  async rewind(time: number): Promise<void> {
    this.checkpoints = this.checkpoints.filter((checkpoint) => checkpoint.runs === 0 || checkpoint.time < time);
    this.prepare(0);
    this.latestCheckpoint.restore();
    this.log.length = await this.replay(this.latestCheckpoint.runs, time, (runs) => this.checkpointIfDue(runs));
    this.watchpoints.synchronise();
    const last = this.log.pop();
    if (last) this.log.push({ ...last, stopTime: time });
  }

  /** Gives how many runs there have then been. */
  private async replay(firstRun: number, time: number, beforeRun?: (runs: number) => void): Promise<number> {
    let runs = firstRun;
    while (this.machine.time < time) {
      beforeRun?.(runs);
      const run = this.log[runs++];
      await this.machine.execute(run, Math.min(run.stopTime ?? time, time));
    }
    return runs;
  }

  private checkpointIfDue(runs: number): void {
    const { machine, checkpoints } = this;
    if (machine.time < this.latestCheckpoint.time + this.interval) return;
    if (checkpoints.length > MAX_CHECKPOINTS) checkpoints.splice(1, 1);
    checkpoints.push({ time: machine.time, runs, restore: machine.save() });
  }

  private get latestCheckpoint(): Checkpoint {
    return this.checkpoints[this.checkpoints.length - 1];
  }

  /** With no `searchEnd`, the scheduler stops at the first event. */
  private prepare(searchEnd: number | undefined): void {
    this.machine.set("is_searching", Number(searchEnd !== undefined));
    this.machine.set("search_end", searchEnd ?? 0);
    viewOf(this.machine.control).setUint32(CONTROL.at.event + EVENT.at.kind, EVENT_KIND.NO_EVENT, true);
  }

  private get event(): Event | undefined {
    const { machine } = this;
    const word = (offset: number): number => viewOf(machine.control).getUint32(CONTROL.at.event + offset, true);
    const kind = word(EVENT.at.kind);
    if (kind === EVENT_KIND.NO_EVENT) return undefined;
    const item = { group: machine.get("event", EVENT.at.group), index: word(EVENT.at.item) };
    return { time: machine.get("event", EVENT.at.time), item, kind, index: word(EVENT.at.index) };
  }
}
