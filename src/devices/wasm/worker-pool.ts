// The main thread's side of the workers: starts them as they are needed, sends them code, and feeds the ring.

import type { Environment, Thread } from "../../os/environment.ts";
import { type JobOutcome, JobRing, RING_CAPACITY, type RingJob } from "./job-ring.ts";
import type { SharedModule, WorkerMessage } from "./worker.ts";
import workerScript from "./worker.ts?thread";

export interface PoolEvents {
  /** The job that was given to `watch` has completed. */
  progress(): void;
  /** The pool is of no more use. */
  broken(reason: string): void;
}

export class WorkerPool {
  private readonly environment: Environment;
  private readonly memory: WebAssembly.Memory;
  private readonly events: PoolEvents;
  private readonly ring: JobRing;
  private readonly workers: Thread[] = [];
  /** What the workers have been sent, by id. */
  private readonly modules = new Map<number, SharedModule>();
  private messages = 0;
  private submitted = 0;
  private collected = 0;
  private watched: number | undefined;
  private isKeptAlive = false;
  private stopped: Promise<unknown> | undefined;

  constructor(environment: Environment, memory: WebAssembly.Memory, maxWorkers: number, events: PoolEvents) {
    this.environment = environment;
    this.memory = memory;
    this.events = events;
    this.ring = JobRing.create(maxWorkers);
  }

  /** How many more jobs may be submitted. */
  get room(): number {
    return RING_CAPACITY - ((this.submitted - this.collected) | 0);
  }

  get hasOutcome(): boolean {
    return this.collected !== this.submitted && this.collected !== this.ring.completed;
  }

  startWorkers(count: number): void {
    while (this.workers.length < count) {
      const worker = this.environment.startThread(workerScript, {
        message: () => {
          this.watched = undefined;
          this.events.progress();
        },
        died: (reason) => this.events.broken(`a worker thread died: ${reason}`),
      });
      const start = { index: this.workers.length, ring: this.ring.buffer, memory: this.memory };
      worker.post({ count: this.messages, start, add: [...this.modules.values()], remove: [] } satisfies WorkerMessage);
      worker.keepAlive(this.isKeptAlive);
      this.workers.push(worker);
    }
  }

  submit({ id, module }: SharedModule, job: RingJob): void {
    if (!this.modules.has(id)) {
      this.modules.set(id, { id, module });
      this.broadcast([{ id, module }], []);
    }
    this.ring.submit(this.submitted, job);
    this.submitted = (this.submitted + 1) | 0;
    this.startWorkers(job.threads);
  }

  forget(id: number): void {
    if (this.modules.delete(id)) this.broadcast([], [id]);
  }

  /** The outcome of the oldest job, if it has completed. */
  collect(): JobOutcome | undefined {
    if (!this.hasOutcome) return undefined;
    const outcome = this.ring.outcome(this.collected);
    this.collected = (this.collected + 1) | 0;
    return outcome;
  }

  keepAlive(needed: boolean): void {
    if (needed !== this.isKeptAlive) for (const worker of this.workers) worker.keepAlive(needed);
    this.isKeptAlive = needed;
  }

  /** Arranges to hear when one of the jobs that have not been collected has completed, if not sooner. */
  watch(which: "first" | "middle"): void {
    const ahead = which === "first" ? 0 : (this.submitted - this.collected - 1) >> 1;
    const sequence = (this.collected + ahead) | 0;
    const { watched } = this;
    if (watched !== undefined && ((watched - this.collected) | 0) >= 0 && ((sequence - watched) | 0) >= 0) return;
    this.watched = sequence;
    this.ring.requestReport(sequence);
  }

  /** Abandons the jobs, even in the middle of a kernel. Settles when the threads have ended. */
  async stop(): Promise<void> {
    // A worker that waits for a message that never comes takes no more work.
    this.ring.announceMessages(this.messages + 1);
    this.stopped ??= Promise.all(this.workers.splice(0).map((worker) => worker.stop()));
    await this.stopped;
  }

  private broadcast(add: readonly SharedModule[], remove: readonly number[]): void {
    const message: WorkerMessage = { count: ++this.messages, add, remove };
    for (const worker of this.workers) worker.post(message);
    this.ring.announceMessages(this.messages);
  }
}
