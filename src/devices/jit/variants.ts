// Sorts the launches of one kernel into families, by the facts that are always worth compiling for:
// the local size, image formats and so on. A kernel whose launches keep changing ends up on general code.

import type { LaunchFacts } from "../../compiler/pipelines/cpu-kernel.ts";
import type { KernelSignature } from "../../ir/core/kernel.ts";
import type { Compiled, CompileTask, KernelCompiler } from "./kernel-compiler.ts";
import { areSameFacts, generalFacts, integerParams } from "./launch-facts.ts";
import { Family } from "./variant-set.ts";

const MAX_FAMILIES = 16;

export class KernelVariants {
  private readonly compiler: KernelCompiler;
  private readonly task: Omit<CompileTask, "facts">;
  private readonly signature: KernelSignature;
  private readonly families: Family[] = [];

  constructor(compiler: KernelCompiler, task: Omit<CompileTask, "facts">, signature: KernelSignature) {
    this.compiler = compiler;
    this.task = task;
    this.signature = signature;
  }

  /** `items` is the size of the launch. Throws if the kernel cannot be compiled. */
  familyFor(observed: LaunchFacts, items: number): Family {
    const known = this.find(observed);
    if (known) return known;
    if (this.families.length < MAX_FAMILIES) return this.add(observed, items);
    // What is left is a few bits, so these are bounded too.
    const { smallIds, uniformGroups } = observed;
    const general = { ...generalFacts(this.signature), smallIds, uniformGroups };
    return this.find(general) ?? this.add(general, items);
  }

  /** Gives the code that is now of no use. */
  release(): Compiled[] {
    return this.families.flatMap((family) => family.release());
  }

  private find(facts: LaunchFacts): Family | undefined {
    return this.families.find((family) => areSameFacts(family.task.facts, facts));
  }

  private add(facts: LaunchFacts, items: number): Family {
    const family = new Family(this.compiler, { ...this.task, facts }, integerParams(this.signature), items);
    this.families.push(family);
    return family;
  }
}
