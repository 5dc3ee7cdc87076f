// A launch with all that it needs in order to run: code, launch blocks, scratch memory and a
// printf buffer.

import { nowNanoseconds } from "../../host/clock.ts";
import type { KernelSignature } from "../../ir/kernel.ts";
import { type ArgumentLayout, alignUp } from "../../ir/launch-block.ts";
import type { Launch, LaunchResult } from "../../runtime/device.ts";
import type { CpuMemory, Region } from "./cpu-memory.ts";
import type { Family, Variant } from "./family.ts";
import type { JobOutcome, Plan } from "./job-ring.ts";
import { asError } from "./kernel-compiler.ts";
import { type Integers, observeFacts, readIntegers } from "./launch-facts.ts";
import { type Part, splitLaunch, volume } from "./launch-shape.ts";
import { closePrintfBuffer, openPrintfBuffer } from "./printf-buffer.ts";
import type { Arena, Scratch } from "./scratch.ts";
import type { KernelVariants } from "./variants.ts";
import { localArgumentBytes, writeLaunchBlock } from "./write-launch-block.ts";

export interface LoadedKernel {
  readonly signature: KernelSignature;
  readonly layout: ArgumentLayout;
  readonly prints: boolean;
  readonly variants: KernelVariants;
  readonly threads: number;
}

export interface LaunchRequest {
  readonly kernel: LoadedKernel;
  readonly launch: Launch;
  readonly done: (result: LaunchResult) => void;
}

export interface PreparedPart {
  readonly part: Part;
  readonly family: Family;
  readonly launchBlock: Region;
  readonly variant: Variant;
  readonly plan: Plan;
}

export class PreparedLaunch {
  readonly request: LaunchRequest;
  readonly integers: Integers;
  /** None if the launch failed before it began. */
  readonly parts: PreparedPart[] = [];
  private readonly memory: CpuMemory;
  private readonly scratch: Scratch;
  private readonly blocks: Region[] = [];
  private readonly arenas: Arena[] = [];
  private printfBuffer: Region | undefined;
  private failure: string | undefined;
  private startNanoseconds: number | undefined;
  private endNanoseconds: number | undefined;

  constructor(request: LaunchRequest, memory: CpuMemory, scratch: Scratch) {
    this.request = request;
    this.memory = memory;
    this.scratch = scratch;
    const { kernel, launch } = request;
    this.integers = readIntegers(kernel.signature, launch);
    try {
      if (kernel.prints) this.printfBuffer = openPrintfBuffer(memory) ?? outOfMemory("its printf buffer");
      const parts = splitLaunch(launch.globalSize, launch.localSize, kernel.threads);
      this.parts = parts.map((part, index) => this.prepare(part, index > 0));
    } catch (error) {
      this.failure = asError(error).message;
    }
  }

  /** Finds scratch memory for running `part` on `variant`. Undefined when there is no room. */
  planFor(part: Part, variant: Variant): Plan | undefined {
    const { fixedBytes, bytesPerItem } = variant.scratch;
    const items = alignUp(volume(part.localSize), 64);
    const arena = this.scratch.acquire(fixedBytes + localArgumentBytes(this.request.launch) + bytesPerItem * items);
    if (!arena) return undefined;
    this.arenas.push(arena);
    return { codeId: variant.executable.id, scratchOffset: arena.region.offsetBytes, scratchStride: arena.strideBytes };
  }

  record({ failure, startNanoseconds, endNanoseconds }: JobOutcome): void {
    this.failure ??= failure;
    this.startNanoseconds ??= startNanoseconds;
    this.endNanoseconds = endNanoseconds;
  }

  /** Frees what the launch held, and tells whoever asked for it. */
  finish(): void {
    for (const block of this.blocks) this.memory.release(block);
    for (const arena of this.arenas) this.scratch.release(arena);
    const endNanoseconds = this.endNanoseconds ?? nowNanoseconds();
    this.request.done({
      failure: this.failure,
      output: this.printfBuffer && closePrintfBuffer(this.memory, this.printfBuffer),
      startNanoseconds: this.startNanoseconds ?? endNanoseconds,
      endNanoseconds,
    });
  }

  private prepare(part: Part, isEdge: boolean): PreparedPart {
    const { kernel, launch } = this.request;
    const family = kernel.variants.familyFor(observeFacts(launch, part, isEdge));
    family.observe(this.integers);
    family.improve();
    const variant = family.best(this.integers);
    const plan = this.planFor(part, variant) ?? outOfMemory("its private and local variables; try smaller work-groups");
    const launchBlock = this.memory.take(kernel.layout.blockBytes) ?? outOfMemory("its arguments");
    this.blocks.push(launchBlock);
    const printfBuffer = this.printfBuffer ? this.memory.addressOf(this.printfBuffer.offsetBytes) : 0n;
    writeLaunchBlock(this.memory, launchBlock.offsetBytes, { launch, part, layout: kernel.layout, printfBuffer });
    return { part, family, launchBlock, variant, plan };
  }
}

function outOfMemory(what: string): never {
  throw new Error(`the device has no memory left for ${what}`);
}
