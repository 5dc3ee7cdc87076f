// What one instrumented copy of a kernel checks, and what the host needs in order to launch it.

import type { Location } from "../../ir/core/debug.ts";
import type { Func } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import type { AddressSpace } from "../../ir/core/types.ts";
import type { FindingKind } from "../../support/finding.ts";
import type { KernelObject } from "./analysis/objects.ts";
import type { PointsToAnalysis } from "./analysis/points-to.ts";
import { type InlineShadows, inlineShadowLayout } from "./layout.ts";

/** The optional checks that an argument can need. Code with more of them also serves a launch that needs fewer. */
export const NEEDS = {
  /** Some of its bits may be undefined. */
  bits: 1,
  raceShadow: 2,
  /** It points into the middle of its object. */
  offset: 4,
} as const;

export interface CheckPlan {
  readonly analysis: PointsToAnalysis;
  readonly kinds: ReadonlySet<FindingKind>;
  readonly quick: boolean;
  readonly countsBackEdges?: boolean;
  readonly outlinesAllChecks?: boolean;
  readonly needs: readonly number[];
}

/** Whether accesses by different work-items are compared, which conflicts with copies need too. */
export function findsRaces({ kinds, analysis }: Pick<CheckPlan, "kinds" | "analysis">): boolean {
  return kinds.has("data-race") || (kinds.has("async-copy") && analysis.hasCopies);
}

export function needsItemState(plan: CheckPlan): boolean {
  return findsRaces(plan) && (plan.analysis.releases || plan.analysis.hasSubGroupBarriers);
}

export function inlineShadowsOf(
  plan: Pick<CheckPlan, "kinds" | "analysis">,
  object: KernelObject,
  sizeBytes: number,
): InlineShadows {
  const hasBits = plan.kinds.has("uninitialized");
  const isExempt = object.kind === "variable" && object.variable.hasBenignRaces;
  const hasRaceShadow = object.space === "local" && findsRaces(plan) && !isExempt;
  const bytesPerEntry = plan.analysis.isTouchedByBytes(object) ? 1 : 4;
  return inlineShadowLayout(
    sizeBytes,
    hasBits,
    hasBits || plan.analysis.findsPointers,
    hasRaceShadow ? bytesPerEntry : 0,
  );
}

/** A place in the kernel where something can go wrong. */
export type Site = { readonly location: Location | undefined } & (
  | {
      readonly kind: "access";
      readonly verb: "read" | "write" | "update";
      readonly sizeBytes: number;
      readonly alignBytes: number;
      readonly space: AddressSpace;
      readonly within?: Access["within"];
      /** What performs it, unless it is a plain load or store. An atomic has its function's name. */
      readonly by?: { readonly kind: "copy" | "image" | "printf" } | { readonly kind: "atomic"; readonly name: string };
    }
  | {
      readonly kind: "subscript";
      readonly verb: "read" | "write" | "update";
      readonly length: number;
      readonly scaleBytes: number;
      /**
       * If the subscript also takes an access out of its whole object: that access's site. The two make one
       * finding.
       */
      readonly explains?: number;
    }
  | { readonly kind: "arithmetic"; readonly operator: string; readonly bits: number; readonly isSigned: boolean }
  /** `operator` is a symbol, a function's name, or the type that is converted to. */
  | { readonly kind: "float"; readonly operator: string; readonly operandBits: readonly number[] }
  | {
      readonly kind:
        | "assertion"
        | "branch"
        | "spin"
        | "barrier"
        | "sub-group barrier"
        | "collective"
        | "sub-group collective"
        | "wait";
    }
);

export interface Instrumented {
  readonly plan: CheckPlan;
  /** It takes two more arguments: the launch's state, and local memory for the group's state. */
  readonly fn: Func;
  /** The sites that the race shadow records have even numbers, so that they need few bits there. */
  readonly sites: readonly Site[];
  readonly recordedSiteCount: number;
  /** What the state's `data` must point to. */
  readonly data: Uint8Array;
}
