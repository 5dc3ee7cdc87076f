// Counts how much of a program was checked, so that a run that checked nothing does not pass for a clean one.

import * as CL from "../../runtime/constants.ts";
import { Context } from "../../runtime/objects/context.ts";
import type { Observer } from "../../runtime/observer.ts";
import type { LaunchFilter } from "./launch-filter.ts";

/** Indices of the counters. They are kept in an array, so that native code can send them as a process dies. */
export const COUNTER = { CONTEXTS: 0, FAILED_BUILDS: 1, LAUNCHES: 2, RUNNING: 3, CHECKED: 4, WORK_ITEMS: 5 } as const;

export type Counters = Float64Array<ArrayBuffer>;

export function createCounters(): Counters {
  return new Float64Array(Object.keys(COUNTER).length);
}

const BUILD_FAILURES: ReadonlySet<number> = new Set([
  CL.BUILD_PROGRAM_FAILURE,
  CL.COMPILE_PROGRAM_FAILURE,
  CL.LINK_PROGRAM_FAILURE,
  CL.INVALID_BUILD_OPTIONS,
  CL.INVALID_BINARY,
]);

export function countCoverage(counters: Counters, filter: LaunchFilter): Observer {
  const running = new WeakSet<object>();
  return {
    created(resource) {
      if (resource instanceof Context) counters[COUNTER.CONTEXTS]++;
    },
    callFailed({ code }) {
      if (BUILD_FAILURES.has(code)) counters[COUNTER.FAILED_BUILDS]++;
    },
    enqueued(_task, command) {
      if (command.kind === "launch") counters[COUNTER.LAUNCHES]++;
    },
    starting(task, command) {
      if (command.kind !== "launch" || !filter.selects(command) || running.has(task)) return;
      running.add(task);
      counters[COUNTER.RUNNING]++;
    },
    ended(task, command) {
      if (command.kind !== "launch" || !running.has(task)) return;
      const [x, y, z] = command.launch.globalSize;
      counters[COUNTER.RUNNING]--;
      counters[COUNTER.CHECKED]++;
      counters[COUNTER.WORK_ITEMS] += x * y * z;
    },
  };
}
