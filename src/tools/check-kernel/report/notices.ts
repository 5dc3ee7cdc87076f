// The messages for limits of the checker that a launch has exceeded.

import type { FindingKind } from "../../../support/finding.ts";
import { LIMITS, NOTICES } from "../layout.ts";

/** `flags` are of NOTICES. */
export function describeNotices(flags: number, kernel: string, kinds: ReadonlySet<FindingKind>): string[] {
  const notices: string[] = [];
  if (flags & NOTICES.OUT_OF_TICKS && kinds.has("data-race")) {
    notices.push(`a work-group of '${kernel}' synchronised too often for all races within it to be seen`);
  }
  if (flags & NOTICES.OUT_OF_SPILLS && kinds.has("data-race")) {
    notices.push(`work-items of '${kernel}' shared too many words byte by byte for all races there to be seen`);
  }
  if (flags & NOTICES.OUT_OF_COPIES && kinds.has("async-copy")) {
    notices.push(`'${kernel}' had over ${LIMITS.MAX_COPIES} copies in flight, and the rest were not watched`);
  }
  if (flags & NOTICES.LOST_POINTER) {
    notices.push(`'${kernel}' rebuilt a private or local pointer from bytes, and accesses through it were not checked`);
  }
  return notices;
}
