// What the debugger's engine and its front ends say to each other. It is all plain data, since the
// engine runs in the process that has the device, and a front end may be in another.

import type { Triple } from "../../ir/core/kernel.ts";

export interface Source {
  readonly name: string;
  readonly text: string;
  /** Those that this kernel can stop at, rising. They are lines of the text, whatever `#line` says. */
  readonly lines: readonly number[];
}

export interface LaunchInfo {
  readonly kernel: string;
  readonly globalSize: Triple;
  readonly globalOffset: Triple;
  readonly localSize: Triple;
  readonly sources: readonly Source[];
}

export type StopReason =
  "launch" | "step" | "barrier" | "finished" | "breakpoint" | "watchpoint" | "finding" | "interrupt";

/** Work-items are named by their global ids. */
export interface Stop {
  readonly reason: StopReason;
  readonly launch: LaunchInfo;
  readonly workItem: Triple;
  /** Of the breakpoint or watchpoint. */
  readonly id?: number;
  readonly message?: string;
}

export interface Breakpoint {
  readonly id: number;
  /** An index into the launch's sources. */
  readonly source: number;
  readonly line: number;
  readonly condition?: string;
  readonly workItem?: Triple;
}

export interface Resume {
  /** After `detach`, nothing stops again. */
  readonly action: "continue" | "step" | "next" | "finish" | "detach";
  /** The one to step, or to run first. */
  readonly workItem: Triple;
  readonly breakpoints: readonly Breakpoint[];
}

export interface Frame {
  readonly name: string;
  /** As `a=1, b=2`. */
  readonly arguments: string;
  readonly source: number;
  readonly line: number;
}

export interface Shown {
  readonly name: string;
  readonly value: string;
  readonly type: string;
  /** For `parts`, until the next resume; 0 if it has none. */
  readonly reference: number;
}

export interface Member {
  readonly workItem: Triple;
  readonly state: "not started" | "running" | "at a barrier" | "finished";
}

export type MemorySpace = "global" | "local" | "private";

/** For use during one stop. Frames count from the innermost. A failure's message is for the user. */
export interface Inspector {
  /** The work-items of the same group. */
  group(workItem: Triple): Promise<Member[]>;
  /** Brings a work-item that has not started to its first line. */
  start(workItem: Triple): Promise<void>;
  /** Empty unless it is under way. */
  stack(workItem: Triple): Promise<Frame[]>;
  variables(workItem: Triple, frame: number): Promise<Shown[]>;
  evaluate(workItem: Triple, frame: number, expression: string): Promise<Shown>;
  /** The value in each work-item of the group, named by its id. */
  across(workItem: Triple, expression: string): Promise<Shown[]>;
  parts(reference: number): Promise<Shown[]>;
  /** Until the launch ends or, for private and local memory, the group does. */
  watch(workItem: Triple, expression: string, id: number): Promise<void>;
  unwatch(id: number): Promise<boolean>;
  /** Lines of a dump. The address is hexadecimal, or empty for all of the space. */
  memory(workItem: Triple, space: MemorySpace, address: string, sizeBytes: number): Promise<string[]>;
}

export interface Frontend {
  stopped(stop: Stop, inspector: Inspector): Promise<Resume>;
  notice(message: string): void;
  /** Calls back whenever the user wants a running kernel to stop. */
  onInterrupt(listener: () => void): void;
}

export function describeId(id: readonly number[]): string {
  return `(${id.join(",")})`;
}
