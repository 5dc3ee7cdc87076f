// What the CPU device asks of the compiler for one kernel, and what it gets back.

import type { Func, Variable } from "../../ir/core/module.ts";
import type { LaunchKnowledge } from "../../passes/scalar/specialise-launch.ts";
import type { CpuTarget } from "../../target/cpu.ts";
import type { PassOptions } from "./pass-runner.ts";

export type { ArgumentFact } from "../../passes/scalar/specialise-launch.ts";

export interface LaunchFacts extends LaunchKnowledge {
  /**
   * How many small groups, side by side along x, one gang may span: a power of two. The entry's `first`
   * and `count`, and the number of groups along x, are all multiples of it.
   */
  readonly groupRun: number;
  /** No two buffer or image arguments overlap. A pointer that the kernel finds in memory may still lead into one. */
  readonly distinctBuffers: boolean;
  /** No buffer, image or SVM allocation that the kernel can reach exceeds SMALL_BUFFER_BYTES. Only `flat` code gains by it. */
  readonly smallBuffers?: boolean;
}

/**
 * `auto` vectorises where it can; `vectorised` tries even when that is unlikely to be faster. `baseline`
 * gives scalar code from as few passes as possible.
 */
export type Strategy = "auto" | "vectorised" | "scalar" | "baseline";

export interface CpuRequest extends PassOptions {
  readonly kernelName: string;
  readonly facts: LaunchFacts;
  readonly strategy: Strategy;
  /** The size of a launch that is waiting for this code, if the kernel can tier up later. A large kernel is then baseline. */
  readonly waitingItems?: number;
  /** If that launch looks short: a kernel of any size is baseline, unless it compares with a larger constant than this. */
  readonly maxProvisionalTrips?: number;
  /** If the program profiles that launch: only a very large kernel is baseline. */
  readonly isProfiled?: boolean;
  readonly target: CpuTarget;
  /** The offset of a global or constant variable from the launch block's `programVariables`. */
  readonly offsetOf: (variable: Variable) => number;
}

/**
 * A kernel in machine form, which a CPU back end can translate directly:
 * - Control flow is reducible.
 * - There is no `ptr` and no variable. An address is an `i32` or `i64`, by the target's address model.
 * - An `i8` or `i16` comes only from a load, gather, `trunc` or literal, and goes only to a store,
 *   scatter, `sext` or `zext`.
 * - Every vector has `lanes` lanes, and `bitcast` keeps the number of lanes. Only `load`, `store`
 *   and `shuffle` also handle shorter vectors of `i32`, in multiples of 4 lanes. So does a `maskedLoad` whose
 *   mask is a `vector` of four constants.
 * - In the arena model there is no `maskedLoad`. A gather or scatter has the base 0, `i32` indices and
 *   the scale 1, and a gather's mask is all true.
 * - These are gone: address, ptradd, spaceCast, inSpace, ptrtoint, inttoptr, declare, copy, clear,
 *   workItem, imageInfo, printfBuffer, yield, the barriers and the sub-group operations.
 */
export interface CpuKernel {
  /**
   * `void (address launchBlock, address scratch, i64 first, i32 count)` runs `count` groups, at least one,
   * from number `first` of the part's box, where x varies fastest.
   */
  readonly entry: Func;
  /** The entry, and all that it calls. */
  readonly functions: readonly Func[];
  /** The width of its vectors: the target's `lanes` or `minLanes`. */
  readonly lanes: number;
  /**
   * A thread needs `fixedBytes + localArgumentBytes + bytesPerItem * items` of scratch memory,
   * where `items` is the size of a group rounded up to a multiple of 64.
   */
  readonly scratch: { readonly fixedBytes: number; readonly bytesPerItem: number };
  readonly vectorised: boolean;
  /** Whether scalar code may well be faster, which only running both can tell. */
  readonly mayLoseToScalar: boolean;
  /** It is scalar code only because its groups are small, and a longer `groupRun` would fill a vector, or be jammed. */
  readonly needsLongerRuns: boolean;
  readonly isBaseline: boolean;
  /** It is baseline code, but small enough for a launch to wait while it is optimised. */
  readonly isProvisional: boolean;
  /** It is too large for even a profiled launch to wait while it is optimised. */
  readonly isVeryLarge: boolean;
  /** How it was vectorised, or why it was not. */
  readonly remark: string;
  /** An upper bound on the instructions that one work-item runs; Infinity if it has a loop. */
  readonly workPerItem: number;
}
