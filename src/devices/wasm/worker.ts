// What a worker thread does: it takes chunks of groups from the ring, and runs them. It blocks while it
// waits for work, and goes back to its event loop only when the ring says that a message is on its way.

import type { ThreadPort } from "../../os/environment.ts";
import { type Claim, JobRing } from "./job-ring.ts";
import { createRunner, type Runner } from "./runner.ts";

export interface SharedModule {
  readonly id: number;
  readonly module: WebAssembly.Module;
}

export interface WorkerMessage {
  /** How many messages the pool has announced, this one included. */
  readonly count: number;
  /** In a worker's first message. */
  readonly start?: { readonly index: number; readonly ring: SharedArrayBuffer; readonly memory: WebAssembly.Memory };
  readonly add: readonly SharedModule[];
  readonly remove: readonly number[];
}

export function serve(port: ThreadPort): void {
  const runners = new Map<number, Runner>();
  let joined: { readonly index: number; readonly ring: JobRing; readonly memory: WebAssembly.Memory } | undefined;
  let claim: Claim | undefined;

  function work(ring: JobRing, index: number, received: number): void {
    while (!ring.hasMessages(received)) {
      claim ??= ring.claim(index);
      if (!claim) {
        ring.idle(index, received);
        continue;
      }
      const run = runners.get(claim.codeId);
      // The claim is kept for when the message with its code has come.
      if (!run) return;
      const { launchBlock, scratch, firstGroup, groups } = claim;
      const failure = ring.hasFailed(claim) ? undefined : run(launchBlock, scratch, firstGroup, groups);
      if (ring.finish(claim, failure)) port.post("completed");
      claim = undefined;
    }
  }

  port.onMessage((data) => {
    const { count, start, add, remove } = data as WorkerMessage;
    if (start) joined = { ...start, ring: new JobRing(start.ring) };
    if (!joined) return;
    for (const { id, module } of add) runners.set(id, createRunner(module, joined.memory));
    for (const id of remove) runners.delete(id);
    work(joined.ring, joined.index, count);
  });
}
