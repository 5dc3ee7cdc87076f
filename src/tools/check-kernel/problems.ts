// Every problem that instrumented code can report. The comments give the details that it records for each.

import { defined } from "../../support/assert.ts";
import type { FindingKind } from "../../support/finding.ts";

const KINDS = {
  // Object, offset, size.
  OUTSIDE_OBJECT: "out-of-bounds",
  THROUGH_NULL: "null-pointer",
  AFTER_FREE: "use-after-free",
  AFTER_SCOPE: "use-after-free",
  MISALIGNED: "misaligned",
  READS_WRITE_ONLY: "access-flags",
  WRITES_READ_ONLY: "access-flags",
  READS_MAPPED: "mapped-buffer",
  WRITES_MAPPED: "mapped-buffer",
  // Object, the array's offset, index.
  OUTSIDE_ARRAY: "out-of-bounds",
  // Object with the other work-item in the upper word, offset, the other's record.
  RACE: "data-race",
  // Object, offset, origin.
  UNDEFINED_ADDRESS: "uninitialized",
  UNDEFINED_STORE: "uninitialized",
  UNDEFINED_BRANCH: "uninitialized",
  // How many work-items arrived, and how many should have.
  BARRIER_MISSED: "barrier-divergence",
  COPY_MISSED: "async-copy",
  // The first arrival's site, its work-item, and whether the iterations differ.
  BARRIER_DIFFERS: "barrier-divergence",
  COPY_DIFFERS: "async-copy",
  // Object, offset, the copy's site.
  CONFLICTS_WITH_COPY: "async-copy",
  NEVER_WAITED: "async-copy",
  UNKNOWN_EVENT: "async-copy",
  // Object; x with y in the upper word, or the sampler; z.
  OUTSIDE_IMAGE: "image-access",
  WRONG_CHANNEL_TYPE: "image-access",
  WRONG_SAMPLER: "image-access",
  // No details.
  ENDLESS_WAIT: "deadlock",
  FAILED_ASSERTION: "assertion",
  // The two operands.
  BAD_DIVISION: "integer-division",
  OVERFLOW: "signed-overflow",
  // Up to three operands, each as a double.
  MAKES_NAN: "nan",
  MAKES_INFINITY: "nan",
  MAKES_NAN_OF_INFINITY: "nan",
  BAD_CONVERSION: "float-conversion",
} as const satisfies Record<string, FindingKind>;

export type Problem = keyof typeof KINDS;

const PROBLEMS = Object.keys(KINDS) as Problem[];
export const KERNEL_KINDS: readonly FindingKind[] = [...new Set(Object.values(KINDS))];

/** The upper bits are the kind's index, so that a site keeps one violation of each kind. */
export const PROBLEM_CODES = Object.fromEntries(
  PROBLEMS.map((problem, index) => [problem, (KERNEL_KINDS.indexOf(KINDS[problem]) << 8) | index]),
) as Readonly<Record<Problem, number>>;

export function problemOf(code: number): Problem {
  return defined(PROBLEMS[code & 0xff], `problem ${code}`);
}

export function kindOf(problem: Problem): FindingKind {
  return KINDS[problem];
}
