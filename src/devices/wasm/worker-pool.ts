// The main thread's side of the workers: starts them as they are needed, sends them code, and
// feeds the ring.

import { nowNanoseconds } from "../../os/clock.ts";
import type { Environment, Thread } from "../../os/environment.ts";
import type { Executable } from "./executable.ts";
import { type Claim, type Job, type JobOutcome, type JobRing, openJobRing, type Plan } from "./job-ring.ts";
import { type WorkerMessage, workerSource } from "./worker.ts";

export interface PoolEvents {
  /** The job that was given to `watch` has completed. */
  progress(): void;
  /** The pool is of no more use. */
  broken(reason: string): void;
}

/** Gives the reason if the chunk failed. */
export type ChunkRunner = (codeId: number, scratch: number, claim: Claim) => string | undefined;

export class WorkerPool {
  private readonly environment: Environment;
  private readonly memory: WebAssembly.Memory;
  private readonly maxWorkers: number;
  private readonly events: PoolEvents;
  private readonly ring: JobRing;
  private readonly workers: Thread[] = [];
  private readonly executables = new Set<Executable>();
  private messages = 0;
  private submitted = 0;
  private collected = 0;
  private watched: number | undefined;
  private isKeptAlive = false;

  constructor(environment: Environment, memory: WebAssembly.Memory, maxWorkers: number, events: PoolEvents) {
    this.environment = environment;
    this.memory = memory;
    this.maxWorkers = maxWorkers;
    this.events = events;
    this.ring = openJobRing(maxWorkers, nowNanoseconds);
  }

  /** How many more jobs may be submitted. */
  get room(): number {
    return this.ring.capacity - ((this.submitted - this.collected) | 0);
  }

  startWorkers(count: number): void {
    while (this.workers.length < Math.min(count, this.maxWorkers)) {
      const worker = this.environment.startThread(workerSource(), {
        message: () => {
          this.watched = undefined;
          this.events.progress();
        },
        died: (reason) => this.events.broken(`a worker thread died: ${reason}`),
      });
      const { maxWorkers: workers, memory } = this;
      const start = { index: this.workers.length, workers, ring: this.ring.buffer, memory };
      worker.post({ count: this.messages, start, add: [...this.executables], remove: [] } satisfies WorkerMessage);
      worker.keepAlive(this.isKeptAlive);
      this.workers.push(worker);
    }
  }

  /** Makes sure that the workers have `executable`, before a plan names it. */
  share(executable: Executable): void {
    if (this.executables.has(executable)) return;
    this.executables.add(executable);
    this.broadcast([executable], []);
  }

  forget(executables: readonly Executable[]): void {
    const ids = executables.filter((executable) => this.executables.delete(executable)).map(({ id }) => id);
    if (ids.length > 0) this.broadcast([], ids);
  }

  /** Gives the job's number. */
  submit(job: Job): number {
    const sequence = this.submitted;
    this.submitted = (sequence + 1) | 0;
    this.ring.submit(sequence, job);
    return sequence;
  }

  replan(sequence: number, plan: Plan): void {
    this.ring.replan(sequence, plan);
  }

  limitWorkers(count: number): void {
    this.ring.limitWorkers(count);
  }

  /** Runs a chunk of the open job on this thread, in the arena's spare memory. False if none is left. */
  runChunk(run: ChunkRunner): boolean {
    const claim = this.ring.claim(-1);
    if (!claim) return false;
    const plan = this.ring.planFor(claim);
    this.ring.finish(claim, plan && run(plan.codeId, plan.scratchOffset + this.maxWorkers * plan.scratchStride, claim));
    return true;
  }

  get hasOutcome(): boolean {
    return this.collected !== this.submitted && this.collected !== this.ring.completed();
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

  /** Arranges to hear when this job has completed. */
  watch(sequence: number): void {
    if (this.watched === sequence) return;
    this.watched = sequence;
    this.ring.requestReport(sequence);
  }

  /** Abandons the jobs, even in the middle of a kernel. Settles when the threads have ended. */
  async stop(): Promise<void> {
    // A worker that waits for a message that never comes takes no more work.
    this.ring.announceMessages(this.messages + 1);
    await Promise.all(this.workers.splice(0).map((worker) => worker.stop()));
  }

  private broadcast(add: readonly Executable[], remove: readonly number[]): void {
    const message: WorkerMessage = { count: ++this.messages, add, remove };
    for (const worker of this.workers) worker.post(message);
    this.ring.announceMessages(this.messages);
  }
}
