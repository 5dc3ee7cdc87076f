// Tells the race check of fences, and of the two sides of an atomic. runtime/ordering.cl has the algorithm.

import type { Inst } from "../../../ir/core/module.ts";
import type { Ordering } from "../../../ir/core/ops.ts";
import { VOID } from "../../../ir/core/types.ts";
import { isDeviceScope } from "../analysis/points-to.ts";
import { findsRaces } from "../check-plan.ts";
import { SCOPES } from "../layout.ts";
import type { Emitter, Pointer } from "./emitter.ts";

export function emitFence(emitter: Emitter, { attr }: Inst<"fence">): void {
  for (const scope of scopesOf(emitter)) {
    if (!covers(attr, scope)) continue;
    emitter.call("__fence", [emitter.group, emitter.localId, scope, Number(acquires(attr)), Number(releases(attr))]);
  }
  emitter.build.emit("fence", VOID, [], attr);
}

export function emitObserve(emitter: Emitter, pointer: Pointer, ordering: Ordering): void {
  emitSide(emitter, "__observe", pointer, (scope) => acquires(ordering) && covers(ordering, scope));
}

export function emitPublish(emitter: Emitter, pointer: Pointer, ordering: Ordering): void {
  emitSide(emitter, "__publish", pointer, (scope) => releases(ordering) && covers(ordering, scope));
}

/** At a scope where the atomic itself is relaxed, it matters only if it can carry a fence's ordering. */
function emitSide(emitter: Emitter, helper: string, pointer: Pointer, isOrdered: (scope: number) => boolean): void {
  for (const scope of scopesOf(emitter)) {
    if (!isOrdered(scope) && !emitter.plan.analysis.hasFences) continue;
    emitter.call(helper, [
      emitter.group,
      emitter.localId,
      pointer.index,
      pointer.address,
      scope,
      Number(isOrdered(scope)),
    ]);
  }
}

/** Device scope includes group scope, so the latter is tracked only in a kernel that asks for it. */
function scopesOf({ plan }: Emitter): number[] {
  if (!plan.analysis.releases || !findsRaces(plan)) return [];
  return plan.analysis.hasGroupScope ? [SCOPES.GROUP_SCOPE, SCOPES.DEVICE_SCOPE] : [SCOPES.DEVICE_SCOPE];
}

function covers(ordering: Ordering, scope: number): boolean {
  return scope === SCOPES.GROUP_SCOPE || isDeviceScope(ordering);
}

function acquires({ order }: Ordering): boolean {
  return order !== "relaxed" && order !== "release";
}

function releases({ order }: Ordering): boolean {
  return order !== "relaxed" && order !== "acquire";
}
