// A kernel on a CPU device: chooses the geometry of its launches, and hands them to the dispatcher.

import { type KernelSignature, type Triple, volume } from "../../ir/core/kernel.ts";
import { type ArgumentLayout, LAUNCH, layOutArguments } from "../../ir/core/launch-block.ts";
import type { Kernel } from "../../ir/core/module.ts";
import type { DeviceKernel, Launch } from "../../runtime/device.ts";
import { findKernelNeeds } from "../shared/kernel-needs.ts";
import {
  chooseLocalSize,
  formRuns,
  GANG_ITEMS,
  idealLocalSize,
  type Part,
  splitLaunch,
  wholeGangs,
} from "../shared/launch-shape.ts";
import { localArgumentBytes, writeLaunchBlock } from "../shared/write-launch-block.ts";
import { areAlike, isSameTriple } from "./compare-launches.ts";
import type { PartPlan } from "./jobs.ts";
import { integerParams, observeFacts } from "./launch-facts.ts";
import { type KernelTraits, PendingLaunch } from "./pending-launch.ts";
import type { KernelVariants } from "./variants.ts";

/** Enough for a program that goes round a few buffers or sizes. */
const MAX_PLANS = 8;
/** Rows of a group that are a multiple of this fill whole vectors. */
const GOOD_ROW_ITEMS = 8;

/** Where a kernel's program is loaded. */
interface Placement {
  readonly threads: number;
  readonly variablesAddress: bigint;
}

interface Grouping {
  /** Whether the kernel may run in other groups than a launch asks for. */
  readonly mayRegroup: boolean;
  /** Its work-items share something within a group, so only groups of one can run side by side. */
  readonly cooperates: boolean;
}

export function createKernel<Code>(
  kernel: Kernel,
  variants: KernelVariants<Code>,
  enqueue: (launch: PendingLaunch<Code>) => void,
  placement: Placement,
): DeviceKernel {
  const { signature } = kernel;
  const { prints, ignoresGroups, cooperates, ...memoryNeeds } = findKernelNeeds(kernel.fn);
  const hasLocalArguments = signature.params.some(({ kind }) => kind === "local");
  const mayRegroup =
    (kernel.ignoresGroups ?? ignoresGroups) &&
    !hasLocalArguments &&
    !signature.requiredWorkGroupSize &&
    !kernel.isSequential;
  const planner = new LaunchPlanner(signature, variants, placement, {
    mayRegroup,
    cooperates: cooperates || hasLocalArguments,
  });
  const { layout } = planner;
  const traits: KernelTraits<Code> = { variants, prints, layout, integerParams: integerParams(signature) };
  return {
    ...memoryNeeds,
    preferredGroupMultiple: GANG_ITEMS,
    chooseLocalSize: (globalSize) => signature.requiredWorkGroupSize ?? planner.localSizeFor(globalSize),
    launch: (launch, done, interest = "times") =>
      enqueue(new PendingLaunch(traits, planner.plan(launch), launch, done, interest)),
  };
}

/** Programs launch a kernel again and again with only its scalar arguments changed, so the latest plans are kept. */
class LaunchPlanner<Code> {
  readonly layout: ArgumentLayout;
  private readonly variants: KernelVariants<Code>;
  private readonly threads: number;
  private readonly variablesAddress: bigint;
  private readonly grouping: Grouping;
  private readonly plans: { readonly launch: Launch; readonly parts: readonly PartPlan<Code>[] }[] = [];
  private chosen: Pick<Launch, "globalSize" | "localSize"> | undefined;

  constructor(signature: KernelSignature, variants: KernelVariants<Code>, placement: Placement, grouping: Grouping) {
    this.layout = layOutArguments(signature);
    this.variants = variants;
    this.threads = placement.threads;
    this.variablesAddress = placement.variablesAddress;
    this.grouping = grouping;
  }

  localSizeFor(globalSize: Triple): Triple {
    if (!this.chosen || !isSameTriple(this.chosen.globalSize, globalSize)) {
      // Single work-items get regrouped, so that launches of all sizes share their code.
      const isRegrouped = this.grouping.mayRegroup && idealLocalSize(globalSize, this.threads);
      this.chosen = { globalSize, localSize: isRegrouped ? [1, 1, 1] : chooseLocalSize(globalSize, this.threads) };
    }
    return this.chosen.localSize;
  }

  plan(launch: Launch): readonly PartPlan<Code>[] {
    const { plans } = this;
    for (let index = plans.length - 1; index >= 0; index--) {
      if (areAlike(plans[index].launch, launch)) return plans[index].parts;
    }
    const parts = this.split(this.regroup(launch));
    if (plans.push({ launch, parts }) > MAX_PLANS) plans.shift();
    return parts;
  }

  private regroup(launch: Launch): Launch {
    if (!this.grouping.mayRegroup || launch.localSize[0] % GOOD_ROW_ITEMS === 0) return launch;
    const { globalSize, localSize } = launch;
    return {
      ...launch,
      localSize:
        idealLocalSize(globalSize, this.threads) ?? wholeGangs(globalSize, localSize, this.threads) ?? localSize,
    };
  }

  private launchBlockFor(launch: Launch, part: Part): Uint8Array {
    const block = writeLaunchBlock(launch, part, this.layout);
    new DataView(block.buffer).setBigUint64(LAUNCH.programVariables, this.variablesAddress, true);
    return block;
  }

  private split(launch: Launch): PartPlan<Code>[] {
    const parts = splitLaunch(launch.globalSize, launch.localSize);
    // Runs that no code can use would only be a reason to compile again.
    const formsRuns = !this.grouping.cooperates || volume(launch.localSize) === 1;
    return (formsRuns ? formRuns(parts, this.threads) : parts).map((part, index) => ({
      part,
      shape: this.variants.shapeFor(observeFacts(launch, part, index > 0)),
      launchBlock: this.launchBlockFor(launch, part),
      localArgumentBytes: localArgumentBytes(launch),
      maxThreads: this.threads,
    }));
  }
}
