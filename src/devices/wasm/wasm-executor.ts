// Runs prepared launches in order, as jobs on the workers' ring. Where there are no threads, or a launch is
// short and has nothing ahead of it, it runs on the calling thread instead.

import { LAUNCH } from "../../ir/core/launch-block.ts";
import { nowNanoseconds } from "../../os/clock.ts";
import type { Environment } from "../../os/environment.ts";
import type { Allocation, Interest, LaunchResult } from "../../runtime/device.ts";
import type { Executor, PreparedLaunch } from "../jit/executor.ts";
import type { CodeTarget, GeneratedCode } from "../jit/generate-code.ts";
import { Fifo } from "../shared/fifo.ts";
import { pollLoop } from "../shared/poll-loop.ts";
import { closePrintfBuffer, openPrintfBuffer } from "../shared/printf-buffer.ts";
import type { JobOutcome, RingJob } from "./job-ring.ts";
import { createRunner, type Runner } from "./runner.ts";
import { type Arena, Scratch } from "./scratch.ts";
import type { Region, WasmMemory } from "./wasm-memory.ts";
import type { SharedModule } from "./worker.ts";
import { WorkerPool } from "./worker-pool.ts";

/** A launch that can print holds a large buffer until it ends. */
const MAX_PRINTING_LAUNCHES = 4;

export interface WasmCode extends SharedModule {
  /** For the calling thread. */
  readonly run: Runner;
}

/** A launch from its submission to its end, with the device memory that it holds. */
interface Run {
  readonly prepared: PreparedLaunch<WasmCode>;
  readonly done: (result: LaunchResult) => void;
  readonly isAwaited: boolean;
  readonly launchBlocks: Region[];
  arena?: Arena;
  printfBuffer?: Allocation;
  /** Its jobs that are on the ring. */
  jobsLeft: number;
  failure?: string;
  startNanoseconds?: number;
  endNanoseconds?: number;
}

export class WasmExecutor implements Executor<WasmCode> {
  readonly target: CodeTarget;
  private readonly environment: Environment;
  private readonly memory: WasmMemory;
  private readonly threads: number;
  private readonly scratch: Scratch;
  private readonly waiting = new Fifo<Run>();
  private readonly running: Run[] = [];
  private pool: WorkerPool | undefined;
  private lastCodeId = 0;
  /** How many of the running launches can print. */
  private printing = 0;
  private awaited = 0;
  private readonly followThreads = pollLoop({
    advance: () => this.retireOne() || this.startOne(),
    watch: () => this.watch(),
    hasOutcome: () => this.pool?.hasOutcome === true,
  });

  constructor(environment: Environment, memory: WasmMemory, threads: number, hasFma: boolean) {
    this.target = { kind: "wasm", sharedMemory: environment.hasThreads, relaxedSimd: hasFma };
    this.environment = environment;
    this.memory = memory;
    this.threads = threads;
    this.scratch = new Scratch(memory, threads);
    // Starting a worker takes about as long as building a program does.
    if (environment.hasThreads) this.openPool().startWorkers(1);
  }

  install({ bytes }: GeneratedCode): WasmCode {
    const module = this.environment.compileWasm(bytes);
    return { id: ++this.lastCodeId, module, run: createRunner(module, this.memory.wasm) };
  }

  uninstall({ id }: WasmCode): void {
    this.pool?.forget(id);
  }

  submit(prepared: PreparedLaunch<WasmCode>, done: (result: LaunchResult) => void, interest: Interest): void {
    this.waiting.push({ prepared, done, isAwaited: interest !== "none", launchBlocks: [], jobsLeft: 0 });
    this.poll();
  }

  /** Reports the launches that have ended, and starts those that can. Says whether any are pending. */
  poll(): boolean {
    this.followThreads();
    return this.running.length > 0 || this.waiting.first !== undefined;
  }

  /** What the launches hold is freed only once no thread can write to it. */
  async abort(reason: string): Promise<void> {
    for (const run of this.waiting) run.failure = reason;
    await this.pool?.stop();
    this.abandon(reason);
  }

  close(): void {
    this.abandon("the device was closed");
  }

  private openPool(): WorkerPool {
    this.pool ??= new WorkerPool(this.environment, this.memory.wasm, this.threads, {
      progress: () => this.poll(),
      broken: (reason) => this.abandon(reason),
    });
    return this.pool;
  }

  /** A report takes a core from a worker, so it is asked for only when there is something to do. */
  private watch(): void {
    this.pool?.keepAlive(this.running.length > 0);
    if (this.running.length === 0) return;
    // Half way through, there is time to refill the ring, or for the JIT to submit what it holds.
    this.pool?.watch(this.awaited > 0 || this.printing > 0 ? "first" : "middle");
  }

  /** Fails all that is pending. Any later launch starts new workers. */
  private abandon(failure: string): void {
    void this.pool?.stop();
    this.pool = undefined;
    for (const run of [...this.running, ...this.waiting]) {
      run.failure ??= failure;
      run.jobsLeft = 0;
    }
    this.poll();
  }

  private startOne(): boolean {
    const run = this.waiting.first;
    if (!run) return false;
    const { jobs, prints, isShort } = run.prepared;
    if ((this.pool && this.pool.room < jobs.length) || (prints && this.printing === MAX_PRINTING_LAUNCHES))
      return false;
    const runsHere = !this.environment.hasThreads || (isShort && this.running.length === 0);
    this.waiting.shift();
    this.running.push(run);
    this.printing += Number(prints);
    this.awaited += Number(run.isAwaited);
    run.failure ??= this.allocate(run);
    for (let index = 0; index < jobs.length && run.arena && run.failure === undefined; index++) {
      const { code, firstGroup, groups } = jobs[index];
      const launchBlock = run.launchBlocks[index].offsetBytes;
      const scratchOffset = run.arena.region.offsetBytes;
      if (runsHere) {
        const startNanoseconds = nowNanoseconds();
        const failure = code.run(launchBlock, scratchOffset, firstGroup, groups);
        record(run, { failure, startNanoseconds, endNanoseconds: nowNanoseconds() });
      } else {
        const job: RingJob = {
          ...jobs[index],
          codeId: code.id,
          launchBlock,
          scratchOffset,
          scratchStride: run.arena.strideBytes,
        };
        this.openPool().submit(code, job);
        run.jobsLeft++;
      }
    }
    return true;
  }

  /** Returns the reason if it fails. */
  private allocate(run: Run): string | undefined {
    const { memory } = this;
    const { jobs, prints } = run.prepared;
    const noRoom = "the device has no memory left for";
    run.printfBuffer = prints ? openPrintfBuffer(memory) : undefined;
    if (prints && !run.printfBuffer) return `${noRoom} its printf buffer`;
    let scratchBytes = 0;
    for (const job of jobs) {
      const block = memory.takeLaunchBlock(job.launchBlock.length);
      if (!block) return `${noRoom} its arguments`;
      run.launchBlocks.push(block);
      memory.allBytes.set(job.launchBlock, block.offsetBytes);
      if (run.printfBuffer)
        memory.view.setBigUint64(block.offsetBytes + LAUNCH.printfBuffer, run.printfBuffer.address, true);
      scratchBytes = Math.max(scratchBytes, job.scratchBytes);
    }
    run.arena = this.scratch.acquire(scratchBytes);
    if (run.arena) return undefined;
    return `${noRoom} its private and local variables, which take ${scratchBytes} bytes for each thread; try smaller work-groups`;
  }

  private retireOne(): boolean {
    const run = this.running.at(0);
    if (!run) return false;
    for (; run.jobsLeft > 0; run.jobsLeft--) {
      const outcome = this.pool?.collect();
      if (!outcome) return false;
      record(run, outcome);
    }
    this.running.shift();
    this.printing -= Number(run.prepared.prints);
    this.awaited -= Number(run.isAwaited);
    for (const block of run.launchBlocks) this.memory.releaseLaunchBlock(block);
    if (run.arena) this.scratch.release(run.arena);
    const { failure, endNanoseconds = nowNanoseconds(), startNanoseconds = endNanoseconds } = run;
    const output = run.printfBuffer && closePrintfBuffer(this.memory, run.printfBuffer);
    run.done({ failure, output, startNanoseconds, endNanoseconds });
    return true;
  }
}

function record(run: Run, { failure, startNanoseconds, endNanoseconds }: JobOutcome): void {
  run.failure ??= failure;
  run.startNanoseconds ??= startNanoseconds;
  run.endNanoseconds = endNanoseconds;
}
