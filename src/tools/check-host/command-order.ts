// The happens-before relation over commands, by vector clocks. It is the order that OpenCL guarantees, and not the
// order in which they ran.
//
// One command precedes another through its queue's order or a chain of events, which vector clocks
// record, or because the host knew it to be complete before it enqueued the other, which a single
// logical time records. The host's threads count as one, so what any of them knows, all do.

import type { Command } from "../../runtime/commands/command.ts";
import type { OwningQueue } from "../../runtime/commands/owning-queue.ts";
import type { Task } from "../../runtime/commands/task.ts";
import type { Event } from "../../runtime/objects/event.ts";
import { Queue } from "../../runtime/objects/queue.ts";
import type { Resource } from "../../runtime/objects/resource.ts";
import type { Observer } from "../../runtime/observer.ts";

/** Memory must stay flat for a host that never waits. Above the first count, redundant commands are dropped. */
const COMPACTION_COUNT = 512;
const MAX_REMEMBERED = 4096;

/** Commands that run one after another: an in-order queue, or one command of an out-of-order queue. */
interface Chain {
  remembered: number;
}

/** The commands that a command or event happens after. */
export interface VectorClock {
  /** When the latest command of each chain was enqueued. */
  readonly latest: Map<Chain, number>;
  /** It follows all that the host knew by this time. */
  time: number;
}

export interface Step extends VectorClock {
  readonly command: Command;
  readonly queue: OwningQueue;
  readonly chain: Chain;
  readonly enqueuedAt: number;
  /** When the host learnt that it was complete. */
  knownAt: number;
  /** Its predecessors. They are joined into its clock when it ends, since until then a user event may yet be set. */
  after: readonly VectorClock[];
  hasEnded: boolean;
}

export interface StepListener {
  enqueued?(step: Step, remembered: ReadonlySet<Step>): void;
  ended?(step: Step, remembered: ReadonlySet<Step>): void;
  known?(step: Step): void;
  /** It is dropped to save memory. */
  forgotten?(step: Step): void;
}

export interface HistoryLimit {
  /** Is equal for two commands that touch the same bytes in the same way. */
  signatureOf(command: Command): string;
  /** Commands that could still be part of a race have been dropped. */
  exceeded(): void;
}

interface QueueOrder extends Chain {
  /** In order, the last command; out of order, the last barrier. */
  predecessor: Step | undefined;
  /** Out of order: the commands that no marker or barrier covers yet. */
  readonly uncovered: Set<Step>;
}

export function precedes(earlier: Step, later: Step): boolean {
  return earlier.knownAt <= later.time || earlier.enqueuedAt <= (later.latest.get(earlier.chain) ?? 0);
}

export class CommandOrder implements Observer {
  private readonly listeners: readonly StepListener[];
  private readonly limit: HistoryLimit;
  private readonly clocks = new WeakMap<Event, VectorClock>();
  private readonly steps = new WeakMap<Event, Step>();
  private readonly queues = new WeakMap<OwningQueue, QueueOrder>();
  /** Those that the host does not know to be complete, or that a command still running may not follow. */
  private readonly remembered = new Set<Step>();
  private readonly running = new Set<Step>();
  private compactAt = COMPACTION_COUNT;
  private chainCount = 0;
  private now = 0;

  constructor(listeners: readonly StepListener[], limit: HistoryLimit) {
    this.limit = limit;
    this.listeners = listeners;
  }

  /** Whether the host has the queues for two commands to be unordered. */
  get mayBeConcurrent(): boolean {
    return this.chainCount > 1;
  }

  created(resource: Resource): void {
    if (resource instanceof Queue) this.chainCount += resource.isOutOfOrder ? 2 : 1;
  }

  released(resource: Resource): void {
    if (resource instanceof Queue) this.chainCount -= resource.isOutOfOrder ? 2 : 1;
  }

  enqueued(task: Task, command: Command, waitFor: readonly Event[]): void {
    const { queue } = task;
    const order = this.queues.get(queue) ?? { remembered: 0, predecessor: undefined, uncovered: new Set() };
    this.queues.set(queue, order);
    const coversAll = (command.kind === "marker" || command.kind === "barrier") && waitFor.length === 0;
    const after = [...waitFor.map((event) => this.clockOf(event)), ...(order.predecessor ? [order.predecessor] : [])];
    if (coversAll) for (const earlier of order.uncovered) after.push(earlier);

    const time = ++this.now;
    const chain = queue.isOutOfOrder ? { remembered: 0 } : order;
    const knownAt = Number.POSITIVE_INFINITY;
    const step: Step = {
      command,
      queue,
      chain,
      enqueuedAt: time,
      knownAt,
      after,
      hasEnded: false,
      latest: new Map(),
      time,
    };
    if (coversAll) order.uncovered.clear();
    if (queue.isOutOfOrder) order.uncovered.add(step);
    if (!queue.isOutOfOrder || command.kind === "barrier") order.predecessor = step;
    this.steps.set(task, step);
    this.running.add(step);
    for (const listener of this.listeners) listener.enqueued?.(step, this.remembered);
    this.remembered.add(step);
    chain.remembered++;
  }

  userEventSet(event: Event): void {
    this.clockOf(event).time = ++this.now;
  }

  ended(task: Task): void {
    const step = this.steps.get(task);
    if (!step) return;
    this.joinPredecessors(step);
    step.hasEnded = true;
    this.running.delete(step);
    for (const listener of this.listeners) listener.ended?.(step, this.remembered);
    if (this.remembered.size - this.running.size > this.compactAt) this.compact();
  }

  seenComplete(what: Event | Queue): void {
    const last = what instanceof Queue ? undefined : this.steps.get(what);
    const ends = last ? [last] : [...this.remembered].filter((step) => step.queue === what && step.hasEnded);
    const seen: VectorClock = { latest: new Map(), time: 0 };
    for (const end of ends) join(seen, end);
    const time = ++this.now;
    const [oldestRunning] = this.running;
    for (const step of this.remembered) {
      if (step.knownAt > time && step.enqueuedAt <= (seen.latest.get(step.chain) ?? 0)) {
        step.knownAt = time;
        for (const listener of this.listeners) listener.known?.(step);
      }
      if (step.knownAt < (oldestRunning?.enqueuedAt ?? Number.POSITIVE_INFINITY)) this.forget(step);
    }
  }

  /**
   * Drops each step that precedes a later one with the same signature, since whatever races with it from now on races
   * with that one too. A loop thus loses nothing. Only if too many remain are the oldest dropped as well.
   */
  private compact(): void {
    const latest = new Map<string, Step>();
    let keptCount = 0;
    for (const step of [...this.remembered].reverse()) {
      if (!step.hasEnded) continue;
      const signature = this.limit.signatureOf(step.command);
      const later = latest.get(signature);
      const isRedundant = later !== undefined && precedes(step, later);
      if (!isRedundant) {
        latest.set(signature, step);
        if (++keptCount <= MAX_REMEMBERED) continue;
        if (keptCount === MAX_REMEMBERED + 1 && this.mayBeConcurrent) this.limit.exceeded();
      }
      for (const listener of this.listeners) listener.forgotten?.(step);
      this.forget(step);
    }
    this.compactAt = Math.max(COMPACTION_COUNT, 2 * Math.min(keptCount, MAX_REMEMBERED));
  }

  private joinPredecessors(step: Step): void {
    for (const clock of step.after) join(step, clock);
    step.after = [];
    step.latest.set(step.chain, step.enqueuedAt);
    for (const chain of step.latest.keys()) {
      if (chain.remembered === 0) step.latest.delete(chain);
    }
  }

  private forget(step: Step): void {
    this.remembered.delete(step);
    step.chain.remembered--;
    this.queues.get(step.queue)?.uncovered.delete(step);
  }

  private clockOf(event: Event): VectorClock {
    const clock = this.steps.get(event) ?? this.clocks.get(event) ?? { latest: new Map(), time: 0 };
    this.clocks.set(event, clock);
    return clock;
  }
}

function join(into: VectorClock, from: VectorClock): void {
  into.time = Math.max(into.time, from.time);
  for (const [chain, time] of from.latest) into.latest.set(chain, Math.max(time, into.latest.get(chain) ?? 0));
}
