// Ranks the lines that would slow a GPU down, and says what to try for each.
//
// The cost model has one unit, a step of a warp: an operation, a branch, a memory request, or a replay of one.
// It ignores caches and latency hiding, so it orders problems but does not predict time.

import { type Counts, type KernelProfile, sumCounts, totalOf, WARP_SIZE } from "./profile.ts";
import { grouped } from "./render-table.ts";

/** What a warp moves in one step. */
const PRIVATE_BYTES_PER_STEP = 4 * WARP_SIZE;
/** Less of a kernel's steps than this is not worth the user's attention. */
const MIN_SHARE = 0.01;
const MAX_SHOWN = 10;

interface Rule {
  extraSteps(counts: Counts): number;
  describe(counts: Counts): string;
  readonly suggestion: string;
}

const RULES = {
  uncoalesced: {
    extraSteps: (counts) => counts.excessSectors,
    describe: (counts) =>
      `${grouped(counts.uncoalescedRequests)} of ${grouped(counts.globalRequests)} global requests are uncoalesced, and touch ${grouped(counts.excessSectors)} more sectors than they need`,
    suggestion:
      "index so that neighbours in dimension 0 access neighbouring addresses, or stage a tile in local memory",
  },
  "bank-conflicts": {
    extraSteps: (counts) => counts.bankConflicts,
    describe: (counts) =>
      `bank conflicts add ${grouped(counts.bankConflicts)} passes to ${grouped(counts.localRequests)} local requests`,
    suggestion: "make the stride between neighbouring work-items odd, for example by padding each row with one element",
  },
  divergent: {
    extraSteps: (counts) => counts.divergentBranches,
    describe: (counts) => `warps split at ${grouped(counts.divergentBranches)} of ${grouped(counts.branches)} branches`,
    suggestion: "give neighbouring work-items the same case, or replace the branch with select, min or max",
  },
  "private-memory": {
    extraSteps: (counts) => Math.round(privateBytes(counts) / PRIVATE_BYTES_PER_STEP),
    describe: (counts) => `${grouped(privateBytes(counts))} bytes of private variables are accessed in memory`,
    suggestion: "index private arrays only by constants, or by the counters of short loops that can be unrolled",
  },
} satisfies Record<string, Rule>;

export interface Advice {
  readonly kind: keyof typeof RULES;
  readonly kernel: string;
  readonly file: string;
  readonly line: number;
  readonly extraSteps: number;
  /** The share of all the kernel's steps, from 0 to 1. */
  readonly share: number;
  readonly description: string;
  readonly suggestion: string;
}

/** The costliest first. */
export function adviseOn(kernels: readonly KernelProfile[]): Advice[] {
  const advice = kernels.flatMap((kernel) => {
    const steps = stepsOf(totalOf(kernel));
    return kernel.lines.flatMap(({ file, line, counts: some }) => {
      const counts = sumCounts([some]);
      return (Object.keys(RULES) as Advice["kind"][]).flatMap((kind) => {
        const { describe, suggestion } = RULES[kind];
        const extraSteps = RULES[kind].extraSteps(counts);
        if (extraSteps === 0 || extraSteps < MIN_SHARE * steps) return [];
        return {
          kind,
          kernel: kernel.name,
          file,
          line,
          extraSteps,
          share: extraSteps / steps,
          description: describe(counts),
          suggestion,
        };
      });
    });
  });
  return advice.sort((a, b) => b.extraSteps - a.extraSteps);
}

export function stepsOf(counts: Counts): number {
  const needed = counts.operations / WARP_SIZE + counts.branches + counts.globalRequests + counts.localRequests;
  return Object.values(RULES).reduce((sum, rule) => sum + rule.extraSteps(counts), Math.round(needed));
}

export function describeAdvice({ file, line, kernel, share, description }: Advice): string {
  return `${file}:${line}: ${description} (${Math.round(100 * share)}% of the steps of '${kernel}')`;
}

export function renderAdvice(kernels: readonly KernelProfile[]): string {
  const advice = adviseOn(kernels);
  if (advice.length === 0) return "";
  const items = advice
    .slice(0, MAX_SHOWN)
    .map((each, index) => `${String(index + 1).padStart(3)}. ${describeAdvice(each)}\n     try: ${each.suggestion}\n`);
  const more =
    advice.length > MAX_SHOWN ? `  and ${advice.length - MAX_SHOWN} more, which --json and --html list\n` : "";
  return `\nWhat would slow a GPU down, the costliest first:\n${items.join("")}${more}`;
}

function privateBytes({ privateBytesRead, privateBytesWritten }: Counts): number {
  return privateBytesRead + privateBytesWritten;
}
