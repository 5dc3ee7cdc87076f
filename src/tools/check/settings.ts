// What a user can choose about checking, and the parsing of lists of kinds.

import type { TranslationUnit } from "../../compiler/program/program.ts";
import { FINDING_KINDS, type Finding, type FindingKind } from "../../support/finding.ts";
import type { Suppression } from "../report/suppressions.ts";
import type { HostStack } from "./attribution.ts";
import type { CaptureStore } from "./capture.ts";
import type { Counters } from "./coverage.ts";
import type { LaunchSelection } from "./launch-filter.ts";

export interface CheckSettings extends LaunchSelection {
  readonly kinds: ReadonlySet<FindingKind>;
  readonly suppressions?: readonly Suppression[];
  /** Also reports a race between stores of the same value. */
  readonly uniformWrites?: boolean;
  /** Runs only the first and last group of each launch. */
  readonly quick?: boolean;
  /** Every call that fails counts, probing too, and is described to the contexts' callbacks whatever the kinds. */
  readonly callsLikeOclgrind?: boolean;
  /** Gives findings their `backEdges`, by which the debugger finds the same moment again. */
  readonly countsBackEdges?: boolean;
  readonly surroundings?: Surroundings;
}

/** What the checker can learn from the process that it runs in, and tell it. A browser has none of this. */
export interface Surroundings {
  readonly counters: Counters;
  readonly captures?: CaptureStore;
  /** Of the call that is being served. */
  currentStack?(): HostStack | undefined;
  /** Gives the finding with its places in the user's files. */
  locate(finding: Finding, units: readonly TranslationUnit[]): Finding;
  /** Is given the findings that a rule or a comment silences. */
  suppressed(finding: Finding): void;
}

const KIND_NAMES = Object.keys(FINDING_KINDS) as readonly FindingKind[];

/** `label` is what the user called the list. */
export function parseKinds(names: readonly string[], label: string): FindingKind[] {
  return names.flatMap((name) => {
    const kinds = KIND_NAMES.filter((kind) => name === kind || name === "all");
    if (kinds.length > 0) return kinds;
    throw new Error(`${label} has '${name}', which is not a kind; the kinds are all, ${KIND_NAMES.join(", ")}`);
  });
}

/** Enabling wins, so that disabling `all` leaves just the kinds that are named. Disabling wins over `all`. */
export function chooseKinds(enable: readonly string[], disable: readonly string[]): Set<FindingKind> {
  const kinds = new Set(KIND_NAMES.filter((kind) => FINDING_KINDS[kind] || enable.includes("all")));
  for (const kind of parseKinds(disable, "the list of kinds to disable")) kinds.delete(kind);
  // Choosing fewer kinds must not hide that those were checked only in part.
  if (!disable.includes("incomplete")) kinds.add("incomplete");
  const named = enable.filter((name) => name !== "all");
  for (const kind of parseKinds(named, "the list of kinds to enable")) kinds.add(kind);
  return kinds;
}
