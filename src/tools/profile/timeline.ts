// Records when each command ran, and writes that in Chrome's trace format, with a track for each queue.

import { displayName, volume } from "../../ir/core/kernel.ts";
import { nowNanoseconds } from "../../os/clock.ts";
import type { Command } from "../../runtime/commands/command.ts";
import type { OwningQueue } from "../../runtime/commands/owning-queue.ts";
import type { Task } from "../../runtime/commands/task.ts";
import type { Observer } from "../../runtime/observer.ts";

export interface TraceEvent {
  readonly name: string;
  /** A span, or the name of a track. */
  readonly ph: "X" | "M";
  readonly pid: number;
  readonly tid: number;
  readonly cat?: string;
  /** In microseconds. */
  readonly ts?: number;
  readonly dur?: number;
  readonly args: Readonly<Record<string, unknown>>;
}

export function watchCommands(pid: number, record: (event: TraceEvent) => void): Observer {
  const starts = new WeakMap<Task, number>();
  const tracks = new WeakMap<OwningQueue, { readonly tid: number; busyUntil: number }>();
  let trackCount = 0;
  const now = (): number => Math.round(nowNanoseconds() / 1000);
  return {
    starting: (task) => void starts.set(task, now()),
    ended(task, command) {
      const started = starts.get(task);
      if (started === undefined) return;
      const track = tracks.get(task.queue) ?? { tid: ++trackCount, busyUntil: 0 };
      const { tid } = track;
      if (!tracks.has(task.queue)) {
        record({ name: "thread_name", ph: "M", pid, tid, args: { name: `queue on ${task.queue.device.info.name}` } });
      }
      // A launch is given to the device while those before it still run, and then waits for them.
      const ts = Math.max(started, track.busyUntil);
      track.busyUntil = now();
      tracks.set(task.queue, track);
      const name = command.kind === "launch" ? displayName(command.kernel.signature) : command.kind;
      const args = { ...detailsOf(command), failure: task.failure };
      record({ name, cat: command.kind, ph: "X", pid, tid, ts, dur: track.busyUntil - ts, args });
    },
  };
}

function detailsOf(command: Command): Record<string, unknown> {
  if (command.kind === "launch") {
    const { globalSize, localSize, workDim } = command.launch;
    return { globalSize: globalSize.slice(0, workDim), localSize: localSize.slice(0, workDim) };
  }
  if (command.kind === "copy") return { bytes: volume(command.target.region) };
  if ("box" in command) return { bytes: volume(command.box.region) };
  return "mapping" in command ? { bytes: volume(command.mapping.box.region) } : {};
}

/** A trace file is these two, with the events between them, separated by commas. */
export const TRACE_HEAD = '{"otherData":{"version":1},"traceEvents":[\n';
export const TRACE_TAIL = "\n]}\n";

export function renderTrace(events: Iterable<TraceEvent>): string {
  const lines = Array.from(events, (event) => JSON.stringify(event));
  return TRACE_HEAD + lines.join(",\n") + TRACE_TAIL;
}
