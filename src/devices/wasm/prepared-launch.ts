// A launch with all that it needs in order to run: code, launch blocks, scratch memory and a
// printf buffer. Programs make thousands of short launches, so this does little and allocates little.

import { LAUNCH } from "../../ir/core/launch-block.ts";
import { nowNanoseconds } from "../../os/clock.ts";
import type { Launch, LaunchResult } from "../../runtime/device.ts";
import { asError } from "../jit/kernel-compiler.ts";
import { type Integers, readIntegers } from "../jit/launch-facts.ts";
import type { Challenge, Variant } from "../jit/variant-set.ts";
import { closePrintfBuffer, openPrintfBuffer } from "../shared/printf-buffer.ts";
import { writeValueArguments } from "../shared/write-launch-block.ts";
import type { Plan } from "./job-ring.ts";
import type { LoadedKernel, PartRecipe } from "./launch-plans.ts";
import type { Arena, Scratch } from "./scratch.ts";
import type { Region, WasmMemory } from "./wasm-memory.ts";

export interface LaunchRequest {
  readonly kernel: LoadedKernel;
  readonly launch: Launch;
  /** Whether anyone may wait for this very launch, and not only for those after it. */
  readonly isAwaited: boolean;
  readonly done: (result: LaunchResult) => void;
}

export interface PreparedPart {
  readonly recipe: PartRecipe;
  readonly launchBlock: Region;
  readonly variant: Variant;
  readonly challenge: Challenge | undefined;
  readonly arena: Arena;
  /** The better code that has taken over while the part was with the workers. */
  upgrades: readonly Upgrade[];
}

export interface Upgrade {
  readonly variant: Variant;
  readonly arena: Arena;
}

/** Enough to go from baseline code to good WebAssembly, and on to native code. */
const MAX_UPGRADES = 2;
const NO_UPGRADES: readonly Upgrade[] = [];

export function planOf(variant: Variant, { region, strideBytes }: Arena): Plan {
  return { codeId: variant.executable.id, scratchOffset: region.offsetBytes, scratchStride: strideBytes };
}

export class PreparedLaunch {
  readonly request: LaunchRequest;
  readonly parts: PreparedPart[] = [];
  /** Set from the start if the launch cannot run. */
  failure: string | undefined;
  private readonly integers: Integers;
  private readonly memory: WasmMemory;
  private readonly scratch: Scratch;
  private printfBuffer: Region | undefined;
  private startNanoseconds: number | undefined;
  private endNanoseconds: number | undefined;

  constructor(request: LaunchRequest, memory: WasmMemory, scratch: Scratch) {
    this.request = request;
    this.memory = memory;
    this.scratch = scratch;
    const { kernel, launch } = request;
    this.integers = readIntegers(kernel.integerParams, launch);
    try {
      if (kernel.prints) this.printfBuffer = openPrintfBuffer(memory) ?? outOfMemory("its printf buffer");
      const recipes = kernel.recipeFor(launch);
      for (let index = 0; index < recipes.length; index++) this.parts.push(this.prepare(recipes[index]));
    } catch (error) {
      this.failure = asError(error).message;
    }
  }

  /** Better code for a part than it was given, if there is some now and there is room to run it. */
  upgrade(part: PreparedPart): Upgrade | undefined {
    const variant = part.recipe.family.best(this.integers);
    if (variant === (part.upgrades.at(-1) ?? part).variant || part.upgrades.length === MAX_UPGRADES) return undefined;
    const arena = this.scratch.acquire(scratchBytes(part.recipe, variant));
    if (arena) part.upgrades = [...part.upgrades, { variant, arena }];
    return arena && { variant, arena };
  }

  /** Takes note of how one part went. */
  record(failure: string | undefined, startNanoseconds: number, endNanoseconds: number): void {
    this.failure ??= failure;
    this.startNanoseconds ??= startNanoseconds;
    this.endNanoseconds = endNanoseconds;
  }

  /** Frees what the launch needed in order to run. */
  release(): void {
    for (let index = 0; index < this.parts.length; index++) {
      const { launchBlock, arena, upgrades } = this.parts[index];
      this.memory.releaseLaunchBlock(launchBlock);
      this.scratch.release(arena);
      for (let later = 0; later < upgrades.length; later++) this.scratch.release(upgrades[later].arena);
    }
  }

  /** Tells whoever asked for the launch how it went. */
  report(): void {
    const endNanoseconds = this.endNanoseconds ?? nowNanoseconds();
    this.request.done({
      failure: this.failure,
      output: this.printfBuffer && closePrintfBuffer(this.memory, this.printfBuffer),
      startNanoseconds: this.startNanoseconds ?? endNanoseconds,
      endNanoseconds,
    });
  }

  private prepare(recipe: PartRecipe): PreparedPart {
    const { memory } = this;
    const variant = recipe.family.choose(this.integers);
    const launchBlock = memory.takeLaunchBlock(recipe.launchBlock.length) ?? outOfMemory("its arguments");
    const challenge = recipe.family.challengeTo(variant);
    const bytes = scratchBytes(recipe, variant);
    const arena = this.scratch.acquire(challenge ? Math.max(bytes, scratchBytes(recipe, challenge.rival)) : bytes);
    if (!arena) {
      memory.releaseLaunchBlock(launchBlock);
      const needs = `${scratchBytes(recipe, variant)} bytes for each thread`;
      outOfMemory(`its private and local variables, which take ${needs}; try smaller work-groups`);
    }
    const at = launchBlock.offsetBytes;
    memory.allBytes.set(recipe.launchBlock, at);
    writeValueArguments(memory.allBytes, at, this.request.launch, this.request.kernel.layout);
    if (this.printfBuffer) {
      memory.view.setBigUint64(at + LAUNCH.printfBuffer, memory.addressOf(this.printfBuffer.offsetBytes), true);
    }
    return { recipe, launchBlock, variant, challenge, arena, upgrades: NO_UPGRADES };
  }
}

function scratchBytes(recipe: PartRecipe, { scratch }: Variant): number {
  return scratch.fixedBytes + recipe.localArgumentBytes + scratch.bytesPerItem * recipe.scratchItems;
}

function outOfMemory(what: string): never {
  throw new Error(`the device has no memory left for ${what}`);
}
