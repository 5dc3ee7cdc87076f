// Launches one kernel on a GPU. A launch becomes one CUDA grid, or several if its work-groups are not
// all the same size or exceed the limits of a grid.

import { formatPrintfBuffer, type PrintfOutput } from "../../builtins/printf/format.ts";
import { type KernelSignature, mayWrite, type Triple } from "../../ir/core/kernel.ts";
import { type ArgumentLayout, LAUNCH, layOutArguments } from "../../ir/core/launch-block.ts";
import type { Kernel } from "../../ir/core/module.ts";
import type { SpareGroups } from "../../passes/gpu/choose-coarsening.ts";
import {
  DeviceError,
  type DeviceKernel,
  type Interest,
  type Launch,
  type LaunchArgument,
  type LaunchResult,
  type MemoryRange,
} from "../../runtime/device.ts";
import type { Range } from "../../support/range-set.ts";
import { GPU_TARGET, WARP_SIZE } from "../../target/gpu.ts";
import { areAlike } from "../jit/compare-launches.ts";
import { type Integers, integerParams, observeFacts, readIntegers, withIntegers } from "../jit/launch-facts.ts";
import { findKernelNeeds } from "../shared/kernel-needs.ts";
import { chooseLocalSize, type Part } from "../shared/launch-shape.ts";
import { localArgumentBytes, writeLaunchBlock, writeSizes, writeValueArguments } from "../shared/write-launch-block.ts";
import type { CudaContext } from "./context.ts";
import { GpuAllocation } from "./gpu-memory.ts";
import type { GpuVariants, Variant } from "./gpu-variants.ts";
import { chooseBlockSize, type GridShape, gridsOf, singleGridOf } from "./grid-shape.ts";
import { LaunchConfig } from "./launch-config.ts";
import type { Stream } from "./stream.ts";
import type { TextureObject } from "./textures.ts";

export const PRINTF_BUFFER_BYTES = 1 << 22;
const PRINTF_HEADER_BYTES = 8;
const STRING_PIECE_BYTES = 128;
const MAX_PLANS = 16;
const TEXTURE_HANDLE_BYTES = 8;

export interface Gpu {
  readonly open: () => CudaContext;
  readonly stream: Stream;
  readonly multiprocessors: number;
  readonly findSpareAxes: (part: Part) => SpareGroups["axes"] | undefined;
  /** Whether it can start a kernel while the one before is ending. */
  readonly startsEarly: boolean;
}

interface BufferUse {
  readonly allocation: GpuAllocation;
  readonly range: Range;
  readonly writes: boolean;
}

interface Grid {
  readonly variant: Variant;
  readonly config: LaunchConfig;
}

interface GpuLaunchPlan {
  launch: Launch;
  readonly constants: Integers;
  readonly uses: readonly BufferUse[];
  readonly grids: readonly Grid[];
  /** For a plan of a single grid, which serves all sizes and offsets of this class. */
  readonly sizeClass: string | undefined;
}

export class CudaKernel implements DeviceKernel {
  readonly localMemoryBytes: number;
  readonly privateMemoryBytes: number;
  readonly preferredGroupMultiple = WARP_SIZE;
  private readonly gpu: Gpu;
  private readonly signature: KernelSignature;
  private readonly variants: GpuVariants;
  private readonly prints: boolean;
  /** Whether threads may be added past the edge of a launch, for `guardGridEdges` to turn away. */
  private readonly mayPad: boolean;
  private readonly layout: ArgumentLayout;
  private readonly integerParams: readonly number[];
  private readonly plans: GpuLaunchPlan[] = [];

  constructor(gpu: Gpu, { fn, signature }: Kernel, variants: GpuVariants) {
    this.gpu = gpu;
    this.signature = signature;
    this.variants = variants;
    const needs = findKernelNeeds(fn);
    this.localMemoryBytes = needs.localMemoryBytes;
    this.privateMemoryBytes = needs.privateMemoryBytes;
    this.prints = needs.prints;
    this.mayPad = !needs.observesGroups && signature.params.every(({ kind }) => kind !== "local");
    this.layout = layOutArguments(signature);
    this.integerParams = integerParams(signature);
  }

  chooseLocalSize(globalSize: Triple): Triple {
    const { multiprocessors } = this.gpu;
    if (this.mayPad) return chooseBlockSize(globalSize, multiprocessors);
    return chooseLocalSize(globalSize, Math.min(multiprocessors, Math.ceil(globalSize[0] / WARP_SIZE)));
  }

  launch(launch: Launch, done: (result: LaunchResult) => void, interest: Interest = "times"): void {
    let plan: GpuLaunchPlan | undefined;
    let printfBuffer: bigint | undefined;
    this.gpu.stream.submit({
      interest,
      launch: () => {
        plan = this.planFor(launch);
        const { uses, grids } = plan;
        for (let i = 0; i < uses.length; i++) uses[i].allocation.beforeLaunch(uses[i].range, uses[i].writes);
        printfBuffer = this.prints ? this.openPrintfBuffer() : undefined;
        for (let i = 0; i < grids.length; i++) this.launchGrid(grids[i], launch, printfBuffer);
      },
      finish: () => {
        if (plan) for (let i = 0; i < plan.uses.length; i++) plan.uses[i].allocation.afterLaunch();
        return printfBuffer === undefined ? undefined : this.readPrintfBuffer(printfBuffer);
      },
      done: (result) => {
        if (printfBuffer !== undefined) this.gpu.open().release("cuMemFree_v2", printfBuffer);
        done(result);
      },
    });
  }

  /** Caches plans, since programs often launch one kernel many times with only its scalar arguments changed. */
  private planFor(launch: Launch): GpuLaunchPlan {
    const { plans } = this;
    const constants = this.variants.constantArguments(readIntegers(this.integerParams, launch));
    for (let i = 0; i < plans.length; i++) {
      if (plans[i].constants === constants && areAlike(plans[i].launch, launch)) return plans[i];
    }
    return this.resizePlan(launch, constants) ?? this.makePlan(launch, constants);
  }

  /** Solvers change the size or the offset at every step. Making a plan takes longer than such a launch, so reuse one. */
  private resizePlan(launch: Launch, constants: Integers): GpuLaunchPlan | undefined {
    const shape = singleGridOf(launch, this.mayPad);
    if (!shape) return undefined;
    const sizeClass = this.sizeClassOf(launch, shape);
    const { globalSize, globalOffset } = launch;
    for (const plan of this.plans) {
      if (plan.constants !== constants || plan.sizeClass !== sizeClass) continue;
      if (!areAlike({ ...plan.launch, globalSize, globalOffset }, launch)) continue;
      const [{ variant, config }] = plan.grids;
      plan.launch = launch;
      config.setGrid(shape.part.groupCount, variant.groupsPerBlock);
      writeSizes(config.view, launch, shape.part);
      return plan;
    }
    return undefined;
  }

  /** All that a variant assumes of the size and offset of a single grid. */
  private sizeClassOf({ globalOffset: [x, y, z] }: Launch, { part, isPadded }: GridShape): string {
    const hasOffset = x !== 0n || y !== 0n || z !== 0n;
    const edges = isPadded ? (hasOffset ? "padded, offset" : "padded") : hasOffset ? "offset" : "";
    const axes = this.gpu.findSpareAxes(part);
    return axes ? edges + axes.join() : edges;
  }

  private makePlan(launch: Launch, constants: Integers): GpuLaunchPlan {
    if (this.variants.trim()) this.plans.length = 0;
    const uses = launch.args.flatMap((arg, index): BufferUse[] => {
      const memory = arg.kind === "buffer" || arg.kind === "image" ? arg.memory : undefined;
      if (!(memory?.allocation instanceof GpuAllocation)) return [];
      const range: Range = [memory.offsetBytes, memory.offsetBytes + memory.sizeBytes];
      return [{ allocation: memory.allocation, range, writes: mayWrite(this.signature.params[index]) }];
    });
    const grids = gridsOf(launch, this.mayPad).map((shape) => this.makeGrid(launch, shape, constants));
    const single = singleGridOf(launch, this.mayPad);
    this.plans.unshift({ launch, constants, uses, grids, sizeClass: single && this.sizeClassOf(launch, single) });
    this.plans.splice(MAX_PLANS);
    return this.plans[0];
  }

  private makeGrid(launch: Launch, { part, isPadded }: GridShape, constants: Integers): Grid {
    const observed = withIntegers(observeFacts(launch, part, false), this.integerParams, constants);
    const buffers = launch.args.flatMap((arg) => (arg.kind === "buffer" && arg.memory) || []);
    const axes = observed.smallIds ? this.gpu.findSpareAxes(part) : undefined;
    const argumentBytes = localArgumentBytes(launch);
    const textures = launch.args.map((arg, index) => this.textureOf(arg, index));
    const handleOffset = (index: number): number => this.layout.blockBytes + TEXTURE_HANDLE_BYTES * index;
    const variant = this.variants.variantFor({
      ...observed,
      localSize: part.localSize,
      smallBuffers: observed.smallBuffers === true,
      unalignedBuffers: buffers.some(({ offsetBytes }) => offsetBytes % GPU_TARGET.maxAccessBytes !== 0),
      textures: textures.map(
        (each, index) => each && { offsetBytes: handleOffset(index), components: each.components },
      ),
      // Rounding up lets a few variants serve all sizes.
      spareGroups: axes && { axes, localArgumentBytes: 2 ** Math.ceil(Math.log2(argumentBytes)) },
      isPadded,
    });

    const config = new LaunchConfig(this.gpu.open(), {
      entry: variant.entry,
      size: variant.blockSize ?? part.localSize,
      sharedBytes: variant.localMemoryBytes + argumentBytes,
      launchBlockBytes: variant.launchBlockBytes,
      startsEarly: variant.startsEarly,
    });
    config.setGrid(part.groupCount, variant.groupsPerBlock);
    config.block.set(writeLaunchBlock(launch, part, this.layout, pointerTo));
    for (const [index, texture] of textures.entries()) {
      if (texture) config.view.setBigUint64(handleOffset(index), texture.handle, true);
    }
    return { variant, config };
  }

  private textureOf(arg: LaunchArgument, index: number): TextureObject | undefined {
    const param = this.signature.params[index];
    if (arg.kind !== "image" || param.kind !== "image" || param.image !== "2d" || mayWrite(param)) return undefined;
    const { allocation, offsetBytes } = arg.memory;
    return allocation instanceof GpuAllocation ? allocation.textureAt(offsetBytes, arg.layout) : undefined;
  }

  private launchGrid({ config }: Grid, launch: Launch, printfBuffer: bigint | undefined): void {
    writeValueArguments(config.block, 0, launch, this.layout);
    if (printfBuffer !== undefined) config.view.setBigUint64(LAUNCH.printfBuffer, printfBuffer, true);
    config.launch();
  }

  private openPrintfBuffer(): bigint {
    const context = this.gpu.open();
    const pointer = context.allocate(PRINTF_HEADER_BYTES + PRINTF_BUFFER_BYTES);
    if (pointer === undefined) throw new DeviceError("the GPU has no room for the buffer that printf needs");
    context.upload(pointer, new Uint8Array(Uint32Array.of(0, PRINTF_BUFFER_BYTES).buffer));
    context.finishCopies();
    return pointer;
  }

  private readPrintfBuffer(pointer: bigint): PrintfOutput {
    const read = (address: bigint, sizeBytes: number): Buffer => {
      const context = this.gpu.open();
      const bytes = Buffer.alloc(sizeBytes);
      context.download(bytes, address);
      context.finishCopies();
      return bytes;
    };
    const strings = new Map<bigint, Uint8Array>();
    // Program variables are followed by padding, so reading a little past the end of a string is safe.
    const readString = (address: bigint): Uint8Array => {
      let text = strings.get(address);
      for (let size = STRING_PIECE_BYTES; !text; size += STRING_PIECE_BYTES) {
        const bytes = read(address, size);
        if (bytes.includes(0)) text = bytes.subarray(0, bytes.indexOf(0));
      }
      strings.set(address, text);
      return text;
    };
    const usedBytes = Math.min(read(pointer, 4).readUint32LE(), PRINTF_BUFFER_BYTES);
    return formatPrintfBuffer(read(pointer, PRINTF_HEADER_BYTES + usedBytes), readString);
  }
}

/** A kernel may be given a pointer to the CPU device's USM, though it must not follow it. */
function pointerTo({ allocation }: MemoryRange): bigint {
  return allocation.remote?.pointer ?? allocation.address;
}
