// Decides which code runs a launch of one kernel, and when better code is worth compiling.
//
// Launches with the same local size, image formats and so on form a *family*, whose first variant
// is compiled at once. When a family has run for longer than another compilation would take, it
// gets a variant for the integer arguments that have held steady. Both numbers are bounded, so a
// kernel whose launches keep changing ends up on general code.

import type { LaunchFacts } from "../../compiler/cpu-kernel.ts";
import { nowNanoseconds } from "../../host/clock.ts";
import type { KernelSignature } from "../../ir/kernel.ts";
import type { Executable } from "./executable.ts";
import type { Compiled, CompileTask, KernelCompiler } from "./kernel-compiler.ts";
import { areSameFacts, generalFacts, type Integers, withIntegers } from "./launch-facts.ts";

const MAX_FAMILIES = 16;
const MAX_SPECIALISED_VARIANTS = 4;
/** An argument that has changed is steady again after so many launches with one value. */
const LAUNCHES_TO_SETTLE = 16;
const MIN_NANOSECONDS_TO_REPAY = 10e6;

export interface Variant extends Compiled {
  /** The arguments that it assumes. */
  readonly integers: Integers;
  /** As last measured. */
  nanosecondsPerGroup: number | undefined;
}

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

  /** Throws if the kernel cannot be compiled. */
  familyFor(observed: LaunchFacts): Family {
    const known = this.find(observed);
    if (known) return known;
    if (this.families.length < MAX_FAMILIES) return this.add(observed);
    // What is left is a few bits, so these are bounded too.
    const { smallIds, uniformGroups } = observed;
    const general = { ...generalFacts(this.signature), smallIds, uniformGroups };
    return this.find(general) ?? this.add(general);
  }

  executables(): Executable[] {
    return this.families.flatMap((family) => family.variants.map((variant) => variant.executable));
  }

  private find(facts: LaunchFacts): Family | undefined {
    return this.families.find((family) => areSameFacts(family.task.facts, facts));
  }

  private add(facts: LaunchFacts): Family {
    const family = new Family(this.compiler, { ...this.task, facts });
    this.families.push(family);
    return family;
  }
}

export class Family {
  readonly task: CompileTask;
  /** Each was made because those before it were not good enough, so later is better. */
  readonly variants: Variant[];
  private readonly compiler: KernelCompiler;
  private readonly repayNanoseconds: number;
  private latest: Integers | undefined;
  /** For each argument, the launches to go until it counts as steady. */
  private readonly unsettled: number[];
  private spentNanoseconds = 0;
  private attempts = 0;

  constructor(compiler: KernelCompiler, task: CompileTask) {
    this.compiler = compiler;
    this.task = task;
    this.unsettled = task.facts.args.map(() => 0);
    const start = nowNanoseconds();
    this.variants = [{ ...compiler.toWasm(task), integers: [], nanosecondsPerGroup: undefined }];
    this.repayNanoseconds = Math.max(MIN_NANOSECONDS_TO_REPAY, 2 * (nowNanoseconds() - start));
  }

  /** Takes note of a launch that is about to run. */
  observe(integers: Integers): void {
    integers.forEach((value, index) => {
      const hasChanged = this.latest !== undefined && this.latest[index] !== value;
      this.unsettled[index] = hasChanged ? LAUNCHES_TO_SETTLE : Math.max(0, this.unsettled[index] - 1);
    });
    this.latest = integers;
  }

  /** Takes note of time that its launches have run for. */
  charge(nanoseconds: number): void {
    this.spentNanoseconds += nanoseconds;
  }

  best(integers: Integers): Variant {
    const holds = (variant: Variant): boolean =>
      variant.integers.every((value, index) => value === undefined || value === integers[index]);
    return this.variants.findLast(holds) ?? this.variants[0];
  }

  /** Compiles a better variant if that is due, and calls `ready` once there is one. */
  improve(ready: () => void): void {
    if (this.spentNanoseconds < this.repayNanoseconds || !this.latest) return;
    this.spentNanoseconds = 0;
    if (this.attempts === MAX_SPECIALISED_VARIANTS) return;
    const steady = this.latest.map((value, index) => (this.unsettled[index] === 0 ? value : undefined));
    const current = this.best(this.latest);
    if (steady.every((value, index) => value === undefined || current.integers[index] !== undefined)) return;
    this.attempts++;
    const compiled = this.compiler.toWasm({ ...this.task, facts: withIntegers(this.task.facts, steady) });
    this.variants.push({ ...compiled, integers: steady, nanosecondsPerGroup: undefined });
    ready();
  }
}
