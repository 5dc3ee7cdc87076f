// The name of every pass, and when it may be left out.

/**
 * - `required`: later passes or the back end depend on what it gives.
 * - `optional`: `--disable-pass` may leave it out.
 * - `optimising`: so does `-cl-opt-disable`.
 */
const PASSES = {
  "make-reducible": "required",
  "promote-variables": "required",
  "split-vectors": "required",
  simplify: "required",
  specialise: "required",
  "inline-calls": "required",
  "expand-copies": "required",
  "unrotate-loops": "optimising",
  "unroll-loops": "optimising",
  "mark-invariant-loads": "optimising",
  "hoist-invariants": "optimising",
  "promote-memory-in-loops": "optimising",
  "forward-memory": "optimising",
  "convert-ifs": "optimising",
  "drop-hints": "required",

  "place-variables": "required",
  "bind-launch": "required",
  "load-image-fields": "required",
  "lower-pointers": "required",
  "widen-small-integers": "required",
  "narrow-integers": "optional",
  "divide-by-constants": "optional",
  "drop-bounds": "required",
  reassociate: "optional",
  "reduce-strength": "optimising",
  "remove-dead-code": "required",
  /** Does nothing, but lets `--dump-ir` show what the back end is given. */
  final: "required",

  // For a CPU.
  "keep-lockstep": "optional",
  "jam-groups": "optional",
  "unroll-row-walks": "optimising",
  "mark-inbounds-indices": "optional",
  "separate-offsets": "optional",
  "widen-induction-variables": "optimising",
  "yield-in-spin-loops": "required",
  "interleave-private-arrays": "optional",
  vectorise: "optional",
  // These are parts of `vectorise` and `schedule-gangs`, so there is no IR to show after one.
  "group-accesses": "optional",
  "whole-vectors": "optional",
  "interleave-accesses": "optional",
  "load-packed": "optional",
  "load-windows": "optional",
  "test-strides": "optional",
  "combine-atomics": "optional",
  "unmasked-copies": "optional",
  "uniform-conditions": "optional",
  "stream-rows": "optional",
  "insert-prefetches": "optimising",
  "prefetch-segments": "optimising",
  "lower-sub-groups": "required",
  "drop-barriers": "optional",
  "suspend-at-barriers": "required",
  "schedule-gangs": "required",
  "reduce-height": "optimising",
  "schedule-for-pressure": "optional",
  "lower-asserts": "required",

  // For a GPU.
  "use-hardware-math": "optional",
  "use-textures": "optional",
  "unroll-partly": "optimising",
  "split-unaligned": "required",
  "trace-addresses": "required",
  "guard-grid-edges": "required",
  "coarsen-groups": "optional",
  "mark-aligned-barriers": "optional",
  "add-member-masks": "required",
  "supply-inputs": "required",
  "merge-accesses": "optional",
} as const;

export type PassName = keyof typeof PASSES;
export type RequiredPass = { [Name in PassName]: (typeof PASSES)[Name] extends "required" ? Name : never }[PassName];

export const PASS_NAMES = Object.keys(PASSES) as readonly PassName[];
export const OPTIONAL_PASSES = PASS_NAMES.filter((name) => PASSES[name] !== "required");
export const OPTIMISING_PASSES = PASS_NAMES.filter((name) => PASSES[name] === "optimising");

/** The names in a list that commas separate. */
export function splitPassList(list = ""): string[] {
  return list.split(/[\s,]+/).filter((name) => name !== "");
}

/** Why the passes in such a list cannot be disabled, if they cannot. */
export function refusePassList(list: string): string | undefined {
  const refused = splitPassList(list).find((name) => !OPTIONAL_PASSES.some((optional) => optional === name));
  if (refused === undefined) return undefined;
  const why = Object.hasOwn(PASSES, refused) ? `the pass '${refused}' is required` : `there is no pass '${refused}'`;
  return `${why}; those that can be disabled are ${OPTIONAL_PASSES.join(", ")}`;
}
