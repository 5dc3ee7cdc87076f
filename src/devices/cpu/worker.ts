// What a worker thread does: it takes chunks of groups from the ring, and runs them.
//
// A worker is started from the text of the functions that it needs, so the same code works from a
// bundle, from source and in a browser, with no file to find. It blocks while it waits for work,
// and goes back to its event loop only when the ring says that a message is on its way.

import { nowNanoseconds } from "../../host/clock.ts";
import type { ThreadPort } from "../../host/host.ts";
import { createRunner, type Executable, type Runner } from "./executable.ts";
import { type Claim, type JobRing, openJobRing } from "./job-ring.ts";

export interface WorkerStart {
  readonly index: number;
  readonly workers: number;
  readonly ring: SharedArrayBuffer;
  readonly memory: WebAssembly.Memory;
}

export interface WorkerMessage {
  /** How many messages the pool has announced, this one included. */
  readonly count: number;
  /** In a worker's first message. */
  readonly start?: WorkerStart;
  readonly add: readonly Executable[];
  readonly remove: readonly number[];
}

export function workerSource(): string {
  return `(port) => (${serve})(port, ${openJobRing}, ${createRunner}, ${nowNanoseconds})`;
}

function serve(
  port: ThreadPort,
  openRing: typeof openJobRing,
  runnerFor: typeof createRunner,
  now: () => number,
): void {
  const runners = new Map<number, Runner>();
  let joined: (WorkerStart & { readonly jobs: JobRing }) | undefined;
  let claim: Claim | undefined;

  function work(jobs: JobRing, index: number, received: number): void {
    while (!jobs.hasMessages(received)) {
      claim ??= jobs.claim(index);
      if (!claim) {
        jobs.idle(index, received);
        continue;
      }
      const plan = jobs.planFor(claim);
      let failure: string | undefined;
      if (plan) {
        const run = runners.get(plan.codeId);
        // The claim is kept for when the message with its code has come.
        if (!run) return;
        failure = run(
          claim.launchBlock,
          plan.scratchOffset + index * plan.scratchStride,
          claim.firstGroup,
          claim.groups,
        );
      }
      if (jobs.finish(claim, failure)) port.post("completed");
      claim = undefined;
    }
  }

  port.onMessage((data) => {
    const { count, start, add, remove } = data as WorkerMessage;
    if (start) joined = { ...start, jobs: openRing(start.workers, now, start.ring) };
    if (!joined) return;
    for (const executable of add) runners.set(executable.id, runnerFor(executable, joined.memory, port));
    for (const id of remove) runners.delete(id);
    work(joined.jobs, joined.index, count);
  });
}
