// What the debugger's engine and its front ends say to each other. It is all plain data, since the
// engine runs in the process that has the device, and a front end may be in another.

import type { Triple } from "../../ir/core/kernel.ts";

export interface Source {
  readonly name: string;
  readonly text: string;
  /** The lines that this kernel can stop at, in ascending order. They are lines of the text, whatever `#line` says. */
  readonly lines: readonly number[];
  /** The first such line of each function. */
  readonly functions: readonly { readonly name: string; readonly line: number }[];
}

export interface LaunchInfo {
  readonly kernel: string;
  /** From 1, among all launches of the process. */
  readonly number: number;
  readonly globalSize: Triple;
  readonly globalOffset: Triple;
  readonly localSize: Triple;
  readonly sources: readonly Source[];
}

export type StopReason =
  "launch" | "step" | "barrier" | "finished" | "breakpoint" | "watchpoint" | "finding" | "interrupt" | "no history";

/** Work-items are named by their global ids. */
export interface Stop {
  readonly reason: StopReason;
  readonly launch: LaunchInfo;
  readonly workItem: Triple;
  /** The id of the breakpoint or watchpoint. */
  readonly id?: number;
  readonly message?: string;
  /** What is left of the last `ignore`, which a front end can pass on to a new launch. */
  readonly hitsToIgnore: number;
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
  /** The frame whose calls `next` steps over, and that `finish` leaves. The innermost is 0, and the default. */
  readonly frame?: number;
  readonly isReverse?: boolean;
  /** How often to do it, unless something else stops it first. */
  readonly times?: number;
  /** Passes over this many hits of one breakpoint or, with no id, of any. */
  readonly ignore?: { readonly count: number; readonly id?: number };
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

/** gdb's letters: hexadecimal, signed, unsigned, octal, binary and character. */
export const FORMATS = ["x", "d", "u", "o", "t", "c"] as const;
export type Format = (typeof FORMATS)[number];

export type MemorySpace = "global" | "local" | "private";

/** For use during one stop. Frames count from the innermost. A failure's message is for the user. */
export interface Inspector {
  /** The work-items of the same group. */
  group(workItem: Triple): Promise<Member[]>;
  /** Brings a work-item that has not started to its first line. */
  start(workItem: Triple): Promise<void>;
  /** Empty unless it is under way. */
  stack(workItem: Triple): Promise<Frame[]>;
  variables(workItem: Triple, frame: number, format?: Format): Promise<Shown[]>;
  evaluate(workItem: Triple, frame: number, expression: string, format?: Format): Promise<Shown>;
  /** The value in each work-item of the group, named by its id. Neighbours with equal values are one entry. */
  across(workItem: Triple, frame: number, expression: string, format?: Format): Promise<Shown[]>;
  parts(reference: number, format?: Format): Promise<Shown[]>;
  /** Until the launch ends. */
  watch(workItem: Triple, frame: number, expression: string, id: number): Promise<void>;
  unwatch(id: number): Promise<void>;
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
