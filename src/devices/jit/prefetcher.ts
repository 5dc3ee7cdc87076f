// Decides which kernels are compiled before they are launched. Programs time their first launch, and may tune
// themselves by it, so it should not have to wait for the compiler.
//
// Until a program's first launch the cores are idle, and each kernel of a small program gets optimised code for the
// likely facts. After it the cores have work that is sure to be needed, and libraries that go on building launch
// few of their kernels. Then only a kernel that the program has asked about is compiled, and only by the baseline tier,
// unless the program profiles its launches, which baseline code would not serve. The kernels that it made after the
// first profiled one are then optimised.

import type { Kernel } from "../../ir/core/module.ts";
import type { Compiler } from "./compiler/compiler.ts";
import type { Tier } from "./tiering.ts";

/** A kernel that is launched sooner than this has its code before a compiler thread could have started. */
const DELAY_MILLISECONDS = 50;
/** A program with more is a library. */
const MAX_KERNELS = 8;
/** Remembering a kernel keeps its program in memory. */
const MAX_ASKED = 32;

export interface Prefetchable {
  readonly kernel: Kernel;
  /** Does nothing if the kernel has such code, has been launched, is being compiled, or has been released. */
  prefetch(tier: Tier): void;
}

export class Prefetcher {
  private readonly compiler: Compiler;
  /** The latest kernels that the program has asked about. */
  private readonly asked: Prefetchable[] = [];
  /** For those kernels. Undefined until the first launch. */
  private tier: Tier | undefined;

  constructor(compiler: Compiler) {
    this.compiler = compiler;
  }

  built(kernels: readonly Kernel[], open: (kernel: Kernel) => Prefetchable): void {
    if (this.tier || kernels.length > MAX_KERNELS) return;
    setTimeout(() => {
      for (const kernel of this.tier ? [] : kernels.filter(isPredictable)) open(kernel).prefetch("optimised");
    }, DELAY_MILLISECONDS);
  }

  askedAbout(target: Prefetchable): void {
    if (!isPredictable(target.kernel)) return;
    if (this.tier !== "profiled" && this.asked.push(target) > MAX_ASKED) this.asked.shift();
    if (this.tier) this.prefetchSoon(target);
  }

  launched(launched: Prefetchable, isProfiled: boolean): void {
    const tier = isProfiled ? "profiled" : (this.tier ?? "baseline");
    if (tier === this.tier) return;
    this.tier = tier;
    this.compiler.dropPrefetches();
    if (isProfiled) {
      // Programs tend to make kernels in the order of their launches. One that has been passed over may never run, and
      // compiling it would take a core from those that are being timed.
      const followers = this.asked.splice(0);
      // This thread is about to compile for the launch, and would hold up a timer.
      for (const target of followers.slice(followers.indexOf(launched) + 1)) target.prefetch(tier);
    } else {
      // The kernels that a program makes last tend to be those of its real work.
      for (const target of this.asked.toReversed()) this.prefetchSoon(target);
    }
  }

  private prefetchSoon(target: Prefetchable): void {
    setTimeout(() => target.prefetch(this.tier ?? "baseline"), DELAY_MILLISECONDS);
  }
}

/** Code for an unknown image format or sampler is too large and slow to be worth having early. */
function isPredictable({ signature }: Kernel): boolean {
  return signature.params.every(({ kind }) => kind !== "image" && kind !== "sampler");
}
