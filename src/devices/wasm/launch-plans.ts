// Programs launch a kernel again and again with only its scalar arguments changed. A *recipe* is all
// the rest, worked out once: the parts, their code, and launch blocks that lack only those values.

import type { KernelSignature, Triple } from "../../ir/core/kernel.ts";
import { volume } from "../../ir/core/kernel.ts";
import { type ArgumentLayout, alignUp, layOutArguments } from "../../ir/core/launch-block.ts";
import type { Launch } from "../../runtime/device.ts";
import { areAlike, isSameTriple } from "../jit/compare-launches.ts";
import { integerParams, observeFacts } from "../jit/launch-facts.ts";
import type { Family } from "../jit/variant-set.ts";
import type { KernelVariants } from "../jit/variants.ts";
import { chooseLocalSize, idealLocalSize, type Part, splitLaunch } from "../shared/launch-shape.ts";
import { localArgumentBytes, writeLaunchBlock } from "../shared/write-launch-block.ts";

/** Enough for a program that goes round a few buffers or sizes. */
const MAX_RECIPES = 8;
/** Rows of a group that are a multiple of this fill whole vectors. */
const GOOD_ROW_ITEMS = 8;
const SCRATCH_ITEMS_MULTIPLE = 64;

export interface PartRecipe {
  readonly shape: Part;
  readonly groups: number;
  readonly items: number;
  readonly family: Family;
  readonly launchBlock: Uint8Array;
  /** The work-items that a thread needs scratch memory for. */
  readonly scratchItems: number;
  readonly localArgumentBytes: number;
}

export interface KernelTraits {
  readonly prints: boolean;
  readonly threads: number;
  /** Whether it may run in other groups than a launch asks for. */
  readonly mayRegroup: boolean;
}

/** A kernel on a device. */
export class LoadedKernel {
  readonly layout: ArgumentLayout;
  /** The positions of its scalar integer parameters. */
  readonly integerParams: readonly number[];
  readonly prints: boolean;
  readonly threads: number;
  private readonly mayRegroup: boolean;
  private readonly variants: KernelVariants;
  private readonly recipes: { readonly launch: Launch; readonly parts: readonly PartRecipe[] }[] = [];
  private chosen: Pick<Launch, "globalSize" | "localSize"> | undefined;

  constructor(signature: KernelSignature, variants: KernelVariants, traits: KernelTraits) {
    this.layout = layOutArguments(signature);
    this.integerParams = integerParams(signature);
    this.variants = variants;
    this.prints = traits.prints;
    this.threads = traits.threads;
    this.mayRegroup = traits.mayRegroup;
  }

  localSizeFor(globalSize: Triple): Triple {
    if (!this.chosen || !isSameTriple(this.chosen.globalSize, globalSize)) {
      // Single work-items get regrouped, so that launches of all sizes share their code.
      const isRegrouped = this.mayRegroup && idealLocalSize(globalSize, this.threads);
      this.chosen = { globalSize, localSize: isRegrouped ? [1, 1, 1] : chooseLocalSize(globalSize, this.threads) };
    }
    return this.chosen.localSize;
  }

  /** Throws if the kernel cannot be compiled. */
  recipeFor(launch: Launch): readonly PartRecipe[] {
    const { recipes } = this;
    for (let index = recipes.length - 1; index >= 0; index--) {
      if (areAlike(recipes[index].launch, launch)) return recipes[index].parts;
    }
    const parts = this.workOut(this.regroup(launch));
    if (recipes.push({ launch, parts }) > MAX_RECIPES) recipes.shift();
    return parts;
  }

  private regroup(launch: Launch): Launch {
    if (!this.mayRegroup || launch.localSize[0] % GOOD_ROW_ITEMS === 0) return launch;
    return { ...launch, localSize: idealLocalSize(launch.globalSize, this.threads) ?? launch.localSize };
  }

  private workOut(launch: Launch): PartRecipe[] {
    const shapes = splitLaunch(launch.globalSize, launch.localSize, this.threads);
    return shapes.map((shape, index) => ({
      shape,
      groups: volume(shape.groupCount),
      items: volume(shape.groupCount) * volume(shape.localSize),
      family: this.variants.familyFor(observeFacts(launch, shape, index > 0), volume(launch.globalSize)),
      launchBlock: writeLaunchBlock(launch, shape, this.layout),
      scratchItems: alignUp(volume(shape.localSize), SCRATCH_ITEMS_MULTIPLE),
      localArgumentBytes: localArgumentBytes(launch),
    }));
  }
}
