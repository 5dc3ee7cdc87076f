// Runs short launches on the calling thread. The latest stays prepared, since programs often make the
// very same launch again, and preparing costs more than running it.

import { nowNanoseconds } from "../../os/clock.ts";
import type { Environment } from "../../os/environment.ts";
import type { Launch, LaunchResult } from "../../runtime/device.ts";
import { createRunner, type Runner } from "./executable.ts";
import type { LoadedKernel } from "./launch-plans.ts";
import type { PreparedLaunch, PreparedPart } from "./prepared-launch.ts";
import { MAX_KEPT_STRIDE_BYTES } from "./scratch.ts";

/** After so many it is prepared again, which is when its code can be improved. */
const MAX_REPEATS = 16;
const UNTIMED_SUCCESS: LaunchResult = { startNanoseconds: 0, endNanoseconds: 0 };

interface Kept {
  readonly prepared: PreparedLaunch;
  readonly kernel: LoadedKernel;
  readonly launch: Launch;
  readonly run: () => string | undefined;
  readonly nanoseconds: number;
  repeats: number;
}

export class CallerRunner {
  private readonly environment: Environment;
  private readonly memory: WebAssembly.Memory;
  private kept: Kept | undefined;

  constructor(environment: Environment, memory: WebAssembly.Memory) {
    this.environment = environment;
    this.memory = memory;
  }

  /** Takes the launch over: the caller only has it report. */
  run(prepared: PreparedLaunch): void {
    const { parts, request } = prepared;
    for (let index = 0; index < parts.length && prepared.failure === undefined; index++) {
      const { launchBlock, arena, recipe, variant } = parts[index];
      const runner = this.runnerOf(parts[index]);
      const run = (): string | undefined => runner(launchBlock.offsetBytes, arena.region.offsetBytes, 0, recipe.groups);
      const start = nowNanoseconds();
      const failure = run();
      const end = nowNanoseconds();
      recipe.family.charge(end - start);
      if (variant.nanosecondsPerGroup !== undefined) variant.nanosecondsPerGroup = (end - start) / recipe.groups;
      prepared.record(failure, start, end);
      const holdsLittle = !request.kernel.prints && arena.strideBytes <= MAX_KEPT_STRIDE_BYTES;
      if (failure === undefined && parts.length === 1 && holdsLittle) {
        this.kept = {
          prepared,
          kernel: request.kernel,
          launch: request.launch,
          run,
          nanoseconds: end - start,
          repeats: 0,
        };
      }
    }
    if (!this.kept) prepared.release();
  }

  /** Runs `launch` if it is the kept one. The result has no times. */
  repeat(kernel: LoadedKernel, launch: Launch): LaunchResult | undefined {
    const { kept } = this;
    if (kept?.launch !== launch || kept.kernel !== kernel || kept.repeats === MAX_REPEATS) return undefined;
    kept.repeats++;
    const failure = kept.run();
    return failure === undefined ? UNTIMED_SUCCESS : { ...UNTIMED_SUCCESS, failure };
  }

  /** To be called before any other launch is prepared, and before code is unloaded. */
  forget(): void {
    const { kept } = this;
    if (!kept) return;
    this.kept = undefined;
    kept.prepared.parts[0].recipe.family.charge(kept.repeats * kept.nanoseconds);
    kept.prepared.release();
  }

  runnerOf({ variant }: PreparedPart): Runner {
    variant.runner ??= createRunner(variant.executable, this.memory, this.environment);
    return variant.runner;
  }
}
