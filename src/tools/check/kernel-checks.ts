// The contract between the checks that are compiled into kernels and the rest of the checker.

import type { Command, LaunchCommand } from "../../runtime/commands/command.ts";
import type { MemoryRange } from "../../runtime/device.ts";
import type { MemoryObject } from "../../runtime/memory/memory.ts";
import { UNKNOWN_BYTES } from "../../runtime/objects/kernel.ts";
import type { Finding, FindingKind } from "../../support/finding.ts";

/** From `start` up to `end`, in the object's storage. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** The bytes of one memory object that a launch really touched, in order and without overlap. */
export interface Footprint {
  readonly memory: MemoryObject;
  readonly read: readonly ByteRange[];
  readonly written: readonly ByteRange[];
}

export interface KernelCheckOptions {
  readonly kinds: ReadonlySet<FindingKind>;
  /** A launch that this refuses reports nothing, though what it writes still counts as initialised. */
  checksLaunch(command: LaunchCommand): boolean;
  /** Also reports a race between stores of the same value. */
  readonly uniformWrites: boolean;
  /** Runs only the first and last group of each launch. */
  readonly quick: boolean;
  readonly countsBackEdges?: boolean;
  /** Moves every check out of line, as otherwise happens only in a large kernel. The findings are the same. */
  readonly outlinesAllChecks?: boolean;
  /** Gives every launch to the scalar checker, with no proofs or speculation. The findings are the same. */
  readonly isScalar?: boolean;
  /** Is told of each launch that the scalar checker was spared, or was given only after a trap. */
  noteWay?(way: "proved" | "speculated" | "rolled back"): void;
  /** Is called for each finding as its launch ends. `memory` holds the undefined or freed bytes. */
  report(finding: Finding, command?: Command, memory?: MemoryObject): void;
  /** Is called when a launch exceeded a limit of the checker, which may then have missed something. */
  notice?(message: string, launch?: LaunchCommand): void;
  /** Asked before a launch starts. If so, `touched` is called before the observers' `ended`. */
  wantsFootprint(command: LaunchCommand): boolean;
  touched(command: LaunchCommand, footprints: readonly Footprint[]): void;
  /** For any other checked launch, is given the arguments that its code stores to. */
  mayWrite?(command: LaunchCommand, positions: readonly number[]): void;
}

/** For each argument, its memory object if it has one. */
export function argumentMemory({ bound }: LaunchCommand): (MemoryObject | undefined)[] {
  let next = 0;
  return bound.args.map((arg) =>
    "memory" in arg && arg.memory && !isSystemMemory(arg.memory) ? bound.memory[next++] : undefined,
  );
}

/** Whether it is what follows a pointer into the host's own memory, whose end is unknown. */
export function isSystemMemory({ sizeBytes }: MemoryRange): boolean {
  return sizeBytes === UNKNOWN_BYTES;
}
