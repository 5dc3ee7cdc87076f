// Decides whether a kernel can be proved and run speculatively at all, and gathers what that needs of it.

import { someInst } from "../../../ir/analysis/cfg.ts";
import { LoopForest } from "../../../ir/analysis/loops.ts";
import type { KernelSignature } from "../../../ir/core/kernel.ts";
import type { Func, Value } from "../../../ir/core/module.ts";
import { isRetryLoop } from "../../../passes/workgroup/retry-loops.ts";
import type { FindingKind } from "../../../support/finding.ts";
import { Accesses, NeedsScalarChecks } from "../analysis/accesses.ts";
import { expandAsyncCopies, requireSoleUse } from "../analysis/async-copies.ts";
import { orders } from "../analysis/barrier-intervals.ts";
import { PointsToAnalysis } from "../analysis/points-to.ts";
import { findSpinLoops, type SpinLoop } from "../instrument/spin-loops.ts";
import { isGroupOperation } from "./emit/convergence.ts";
import { findMaybeUndefined } from "./emit/undefined-values.ts";

/** Speculative code does not look for these. */
const SCALAR_KINDS: readonly FindingKind[] = ["signed-overflow", "nan", "float-conversion"];

/** What is known of a kernel before any launch. */
export interface Subject {
  /** Flattened. */
  readonly fn: Func;
  readonly forest: LoopForest;
  readonly accesses: Accesses;
  /** Whether asynchronous copies have been expanded, which assumes that no arguments overlap. */
  readonly hadCopies: boolean;
  readonly checksDefinedness: boolean;
  /** The values that may come from a variable that was never set. */
  readonly maybeUndefined: ReadonlySet<Value>;
  /** Whether a barrier orders global memory, so that the work-items of a group may pass data through it. */
  readonly hasGlobalBarriers: boolean;
  /** The loops that poll memory, other than compare-and-swap retry loops. */
  readonly spinLoops: readonly SpinLoop[];
  readonly subGroupSize: number;
}

/** `analysis` is of the kernel without lockstep. Undefined if the kernel or the kinds need the scalar checker. */
export function findSubject(
  analysis: PointsToAnalysis,
  signature: KernelSignature,
  kinds: ReadonlySet<FindingKind>,
  subGroupSize: number,
): Subject | undefined {
  if (SCALAR_KINDS.some((kind) => kinds.has(kind))) return undefined;
  const checksDefinedness = kinds.has("uninitialized");
  try {
    const expanded = analysis.hasCopies ? expandAsyncCopies(analysis) : undefined;
    const { fn } = expanded ?? analysis;
    const forest = new LoopForest(fn);
    if (!isReducible(forest)) return undefined;
    const accesses = new Accesses(expanded ? new PointsToAnalysis(fn, signature) : analysis, signature, forest);
    if (expanded) requireSoleUse(accesses, expanded.copying);
    return {
      fn,
      forest,
      accesses,
      hadCopies: analysis.hasCopies,
      checksDefinedness,
      maybeUndefined: checksDefinedness ? findMaybeUndefined(fn) : new Set(),
      hasGlobalBarriers: someInst(fn, (inst) => orders(inst, "global")),
      spinLoops: findSpinLoops(forest, isGroupOperation).filter(({ loop }) => !isRetryLoop(loop, forest)),
      subGroupSize,
    };
  } catch (error) {
    if (error instanceof NeedsScalarChecks) return undefined;
    throw error;
  }
}

function isReducible({ dominators }: LoopForest): boolean {
  return dominators.order.every((from, position) =>
    from.terminator.edges.every(({ to }) => dominators.position(to) > position || dominators.dominates(to, from)),
  );
}
