// What one instrumented copy of a kernel checks, and what the host needs in order to launch it.

import type { Location } from "../../../ir/core/debug.ts";
import type { Func } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import type { AddressSpace } from "../../../ir/core/types.ts";
import type { FindingKind } from "../../../support/finding.ts";
import { type OwnShadows, ownShadows } from "../layout.ts";
import type { KernelObject } from "./objects.ts";
import type { Survey } from "./points-to.ts";

/** For each argument, the code that its accesses need. Code with more serves a launch that needs less. */
export const NEEDS = {
  /** Some of it may be unwritten. */
  bits: 1,
  cells: 2,
  /** It points into the middle of its object. */
  offset: 4,
} as const;

export interface Plan {
  readonly survey: Survey;
  readonly kinds: ReadonlySet<FindingKind>;
  readonly quick: boolean;
  readonly countsLaps?: boolean;
  readonly sharesAllChecks?: boolean;
  readonly needs: readonly number[];
}

/** Whether accesses by different work-items are compared, which conflicts with copies need too. */
export function findsRaces({ kinds, survey }: Pick<Plan, "kinds" | "survey">): boolean {
  return kinds.has("data-race") || (kinds.has("async-copy") && survey.hasCopies);
}

export function needsLanes(plan: Plan): boolean {
  return findsRaces(plan) && (plan.survey.releases || plan.survey.hasSubGroupBarriers);
}

export function shadowsOfOwned(
  plan: Pick<Plan, "kinds" | "survey">,
  object: KernelObject,
  sizeBytes: number,
): OwnShadows {
  const hasBits = plan.kinds.has("uninitialized");
  const hasCells = object.space === "local" && findsRaces(plan);
  const bytesPerCell = plan.survey.isTouchedByBytes(object) ? 1 : 4;
  return ownShadows(sizeBytes, hasBits, hasBits || plan.survey.findsPointers, hasCells ? bytesPerCell : 0);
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
      /** What makes it, if not an assignment or an expression. An atomic has its function's name. */
      readonly by?: { readonly kind: "copy" | "image" } | { readonly kind: "atomic"; readonly name: string };
    }
  | {
      readonly kind: "subscript";
      readonly verb: "read" | "write" | "update";
      readonly length: number;
      readonly scaleBytes: number;
      /** The site of an access that the subscript takes out of its whole object too. The two make one finding. */
      readonly explains?: number;
    }
  | { readonly kind: "arithmetic"; readonly operator: string; readonly bits: number; readonly isSigned: boolean }
  | {
      readonly kind:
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
  readonly plan: Plan;
  /** It takes two more arguments: the launch's state, and local memory for the group's. */
  readonly fn: Func;
  /** Those that cells can record have even numbers, so that they need few bits there. */
  readonly sites: readonly Site[];
  readonly recordedSiteCount: number;
  /** What the state's `data` must point to. */
  readonly data: Uint8Array;
}
