// Adds up how much each process of a program has checked, and notices launches that never ended.

import { once } from "node:events";
import type { Socket } from "node:net";
import { setTimeout } from "node:timers/promises";
import type { Accept } from "../../launcher/collector.ts";
import type { Finding } from "../../support/finding.ts";
import { COUNTER, type Counters, createCounters } from "../../tools/check/coverage.ts";
import { incompleteCheck } from "../../tools/check-host/incomplete.ts";

/** A server sends its last counters just after its host has ended. One that takes longer has a host that lives on. */
const GRACE_MILLISECONDS = 5000;

export class ProcessCoverage {
  private readonly processes: Counters[] = [];
  private readonly connected = new Set<Socket>();

  /** Each record is a whole set of counters, and replaces the one before. */
  readonly accept: Accept = (socket) => {
    const counters = createCounters();
    this.processes.push(counters);
    this.connected.add(socket);
    socket.on("close", () => this.connected.delete(socket));
    return (bytes) => {
      const end = bytes.length - (bytes.length % counters.byteLength);
      if (end > 0) bytes.copy(new Uint8Array(counters.buffer), 0, end - counters.byteLength, end);
      return bytes.subarray(end);
    };
  };

  get totals(): Counters {
    return createCounters().map((_, index) => this.processes.reduce((sum, counters) => sum + counters[index], 0));
  }

  /** For when the program has ended. Gives a finding if some of its work will never be checked. */
  async findUnfinished(): Promise<Finding | undefined> {
    const closed = Promise.allSettled([...this.connected].map((socket) => once(socket, "close")));
    await Promise.race([closed, setTimeout(GRACE_MILLISECONDS, undefined, { ref: false })]);
    if ([...this.connected].some((socket) => !socket.destroyed)) {
      const description = "a process that uses OpenCL was still running when the program ended";
      return incompleteCheck(description, undefined, "make the program wait for the processes that it starts");
    }
    if (this.totals[COUNTER.RUNNING] === 0) return undefined;
    return incompleteCheck(
      "a process ended while a launch was still running",
      undefined,
      "call clFinish before it ends",
    );
  }
}
