// Decides which kernels are compiled before they are launched. Programs time their first launch, and may tune
// themselves by it, so it should not have to wait for the compiler.
//
// Until a program's first launch the cores are idle, and each kernel of a small program gets optimised code for the
// likely facts. After it the cores have work that is sure to be needed, and libraries that go on building launch
// few of their kernels. Then only a kernel that the program has asked about is compiled, and only by the baseline tier.

import type { Kernel } from "../../ir/core/module.ts";
import type { Compiler } from "./compiler/compiler.ts";
import type { Tier } from "./tiering.ts";

/** A kernel that is launched sooner than this has its code before a compiler thread could have started. */
const DELAY_MILLISECONDS = 50;
/** A program with more is a library. */
const MAX_KERNELS = 8;

export interface Prefetchable {
  readonly kernel: Kernel;
  /** Does nothing if the kernel has code, is being compiled, or has been released. */
  prefetch(tier: Tier): void;
}

export class Prefetcher {
  private readonly compiler: Compiler;
  /** The kernels that the program has asked about, until its first launch. */
  private beforeLaunch: Set<Prefetchable> | undefined = new Set();

  constructor(compiler: Compiler) {
    this.compiler = compiler;
  }

  built(kernels: readonly Kernel[], open: (kernel: Kernel) => Prefetchable): void {
    if (!this.beforeLaunch || kernels.length > MAX_KERNELS) return;
    setTimeout(() => {
      for (const kernel of this.beforeLaunch ? kernels.filter(isPredictable) : []) open(kernel).prefetch("optimised");
    }, DELAY_MILLISECONDS);
  }

  askedAbout(target: Prefetchable): void {
    if (!isPredictable(target.kernel)) return;
    if (this.beforeLaunch) this.beforeLaunch.add(target);
    else setTimeout(() => target.prefetch("baseline"), DELAY_MILLISECONDS);
  }

  launched(): void {
    const { beforeLaunch } = this;
    if (!beforeLaunch) return;
    this.beforeLaunch = undefined;
    this.compiler.dropPrefetches();
    for (const target of beforeLaunch) this.askedAbout(target);
  }
}

/** Code for an unknown image format or sampler is too large and slow to be worth having early. */
function isPredictable({ signature }: Kernel): boolean {
  return signature.params.every(({ kind }) => kind !== "image" && kind !== "sampler");
}
