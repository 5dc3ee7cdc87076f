// Finds accesses to a private variable after its lifetime. Most show in the scopes alone. For the rest, a variable
// counts its lifetimes, and a pointer's provenance has the generation in which it was made, as in lock-and-key schemes.

import { FALSE, type Value, type Variable } from "../../../ir/core/module.ts";
import { I32 } from "../../../ir/core/types.ts";
import { isOutOfScope } from "../../instrument/lifetimes.ts";
import type { KernelObject } from "../analysis/objects.ts";
import { type Emitter, type Pointer, word } from "./emitter.ts";

/** Generations count from 1 and then wrap around. 0 is that of a pointer that is not known to have one. */
export const GENERATION_BITS = 8;
const COUNTER_ACCESS = { space: "private", alignBytes: 4 } as const;

export function startGenerations({ build, generations }: Emitter, renewed: Iterable<KernelObject>): void {
  for (const object of renewed) {
    const counter: Variable = { name: "", space: "private", sizeBytes: 4, alignBytes: 4, linkage: "internal" };
    build.fn.variables.push(counter);
    build.store(build.address(counter), word(0), COUNTER_ACCESS);
    generations.set(object, counter);
  }
}

export function currentGeneration({ build, generations }: Emitter, object: KernelObject): Value {
  const counter = generations.get(object);
  return counter ? build.load(I32, build.address(counter), COUNTER_ACCESS) : word(0);
}

export function nextGeneration(emitter: Emitter, object: KernelObject): void {
  const { build } = emitter;
  const counter = emitter.generations.get(object);
  if (!counter) return;
  const current = currentGeneration(emitter, object);
  const next = build.select(build.op("eq", current, 2 ** GENERATION_BITS - 1), word(1), build.op("add", current, 1));
  build.store(build.address(counter), next, COUNTER_ACCESS);
}

export function checkLifetime(emitter: Emitter, original: Value, pointer: Pointer, site: number): void {
  const { build, plan } = emitter;
  const { object, index, offset, generation } = pointer;
  let root = original;
  while (root.op === "ptradd" || root.op === "spaceCast") root = root.args[0];
  const isDirect = root.op === "address";
  let isDead = FALSE;
  for (const candidate of object ? [object] : plan.analysis.merged) {
    if (candidate.kind !== "variable") continue;
    const isCandidate = (): Value => build.op("eq", index, candidate.index);
    if (isOutOfScope(candidate.variable, build.location, isDirect ? root.location : undefined)) {
      isDead = build.op("or", isDead, isCandidate());
    } else if (!isDirect && emitter.generations.has(candidate)) {
      const isOlder = build.op("ne", generation, currentGeneration(emitter, candidate));
      isDead = build.op(
        "or",
        isDead,
        build.op("and", isCandidate(), build.op("and", build.op("ne", generation, 0), isOlder)),
      );
    }
  }
  emitter.when(isDead, () => emitter.report(site, "AFTER_SCOPE", index, offset));
}
