// What a worker thread does: it takes chunks of groups from the ring, and runs them.
//
// A worker is started from the text of the functions that it needs, so the same code works from a
// bundle, from source and in a browser, with no file to find. It blocks while it waits for work,
// and goes back to its event loop only when the ring says that a message is on its way.

import { nowNanoseconds } from "../../os/clock.ts";
import type { ThreadPort } from "../../os/environment.ts";
import { createRunner, type Executable, type Runner } from "./executable.ts";
import { type Claim, type JobRing, openJobRing, type Probes } from "./job-ring.ts";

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

  function runClaim(jobs: JobRing, chunk: Claim, codeId: number, scratch: number, probes?: Probes): string | undefined {
    const { launchBlock, firstGroup, groups, groupsPerUnit } = chunk;
    const probeGroups = probes ? Math.min(probes.units, Math.floor(groups / groupsPerUnit / 2)) * groupsPerUnit : 0;
    if (probes && probeGroups > 0) {
      const nanoseconds = { current: 0, rival: 0 };
      for (let turn = 0; turn < 2; turn++) {
        const side = probes.rivalGoesFirst === (turn === 0) ? "rival" : "current";
        const run = runners.get(side === "rival" ? probes.codeId : codeId);
        const start = now();
        const failure = run?.(launchBlock, scratch, firstGroup + turn * probeGroups, probeGroups);
        if (failure !== undefined) return failure;
        nanoseconds[side] = now() - start;
      }
      jobs.addProbeTimes(chunk, nanoseconds.current, nanoseconds.rival);
    }
    return runners.get(codeId)?.(launchBlock, scratch, firstGroup + 2 * probeGroups, groups - 2 * probeGroups);
  }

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
        const probes = jobs.probesFor(claim, plan);
        // The claim is kept for when the message with its code has come.
        if (!runners.has(plan.codeId) || (probes && !runners.has(probes.codeId))) return;
        failure = runClaim(jobs, claim, plan.codeId, plan.scratchOffset + index * plan.scratchStride, probes);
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
