// The boundary between the JIT and the two CPU devices.
//
// The JIT decides everything about a launch: its parts, their code, their launch blocks and how they
// are shared out. An executor is the device's hardware: it loads code and runs prepared launches in order.

import type { Interest, Launch, LaunchResult } from "../../runtime/device.ts";
import type { CodeTarget, GeneratedCode } from "./generate-code.ts";

/** A range of equal work-groups, all run by one piece of code. */
export interface Job<Code> {
  readonly code: Code;
  /** Complete, but for the address of the printf buffer. Copy it; do not change it. */
  readonly launchBlock: Uint8Array;
  /** What each thread needs. */
  readonly scratchBytes: number;
  readonly firstGroup: number;
  readonly groups: number;
  /** Threads claim whole units of this many groups, counted from `firstGroup`. There are at most 2^30 units. */
  readonly groupsPerUnit: number;
  /** Bounds on the units in one claim. */
  readonly minChunk: number;
  readonly maxChunk: number;
  /** How many threads are worth waking, from 1. */
  readonly threads: number;
}

/** A launch, or a slice of a long one, that is ready to run. */
export interface PreparedLaunch<Code> {
  readonly launch: Launch;
  /** To be run one after another. After a failure, the rest may be skipped. */
  readonly jobs: readonly Job<Code>[];
  /** It may be skipped if what was submitted just before it has failed. */
  readonly continues: boolean;
  /** Whether it needs a printf buffer. */
  readonly prints: boolean;
  /** It is sure to end sooner than a thread could be woken, so any thread may run it. */
  readonly isShort: boolean;
  /** Absent if the executor must not run it again by itself. */
  readonly reuse: Reuse | undefined;
}

/** What an executor needs in order to run a prepared launch again, with other scalar arguments, without the JIT. */
export interface Reuse {
  /** By position, the offset in the launch block of each argument that may change; undefined for the others. */
  readonly argumentOffsets: readonly (number | undefined)[];
  /** False once the kernel has better code, or wants to time a launch. Ask after `record`, and after any launch ends. */
  isCurrent(): boolean;
  /** Adds the time of such runs to the kernel's profile. */
  record(nanoseconds: number): void;
}

export interface Executor<Code> {
  readonly target: CodeTarget;
  /** Whether it is sure to skip and fail what `continues` after a failure. */
  readonly skipsAfterFailure?: boolean;
  /** Throws a `DeviceError` if the code cannot be loaded, which fails the launch that needs it. */
  install(code: GeneratedCode, kernelName: string): Code;
  /** No pending launch uses it. */
  uninstall(code: Code): void;
  /**
   * Runs launches in the order of these calls, and calls `done` in that order, perhaps before it returns.
   * The result's times are always real, since they make the profile. With no interest, `done` may come late.
   */
  submit(prepared: PreparedLaunch<Code>, done: (result: LaunchResult) => void, interest: Interest): void;
  /** Fails what has been submitted, even in the middle of a kernel. Memory and code survive. */
  abort(reason: string): Promise<void>;
}
