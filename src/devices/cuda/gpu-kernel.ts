// Launches one kernel on a GPU. A launch becomes one CUDA grid, or several if its work-groups are not
// all the same size or exceed the limits of a grid.

import { formatPrintfBuffer, type PrintfOutput } from "../../builtins/printf/format.ts";
import { type KernelSignature, mayWrite, type Triple } from "../../ir/core/kernel.ts";
import { type ArgumentLayout, LAUNCH, layOutArguments, SMALL_BUFFER_BYTES } from "../../ir/core/launch-block.ts";
import type { Kernel } from "../../ir/core/module.ts";
import {
  DeviceError,
  type DeviceKernel,
  type Interest,
  type Launch,
  type LaunchResult,
  type MemoryRange,
} from "../../runtime/device.ts";
import type { Range } from "../../support/range-set.ts";
import { WARP_SIZE } from "../../target/gpu.ts";
import { areAlike } from "../jit/compare-launches.ts";
import { type Integers, integerParams, observeFacts, readIntegers, withIntegers } from "../jit/launch-facts.ts";
import { findKernelNeeds } from "../shared/kernel-needs.ts";
import { chooseLocalSize } from "../shared/launch-shape.ts";
import { localArgumentBytes, writeLaunchBlock, writeSizes, writeValueArguments } from "../shared/write-launch-block.ts";
import type { CudaContext } from "./context.ts";
import { GpuAllocation } from "./gpu-memory.ts";
import type { GpuVariants, Variant } from "./gpu-variants.ts";
import { chooseBlockSize, type GridShape, gridsOf, hasManyGroups, singleGridOf } from "./grid-shape.ts";
import type { Stream } from "./stream.ts";

export const PRINTF_BUFFER_BYTES = 1 << 22;
const PRINTF_HEADER_BYTES = 8;
const STRING_PIECE_BYTES = 128;
const MAX_PLANS = 16;

export interface Gpu {
  readonly open: () => CudaContext;
  readonly stream: Stream;
  readonly multiprocessors: number;
}

interface BufferUse {
  readonly allocation: GpuAllocation;
  readonly range: Range;
  readonly writes: boolean;
}

interface Grid {
  shape: GridShape;
  readonly variant: Variant;
  readonly sharedBytes: number;
  /** The launch block, with the value arguments not yet filled in. */
  readonly block: Uint8Array;
  readonly view: DataView;
}

interface GpuLaunchPlan {
  launch: Launch;
  readonly constants: Integers;
  readonly uses: readonly BufferUse[];
  readonly grids: readonly Grid[];
  /** Whether the plan uses `singleGridOf`, and so can be reused for other global sizes. */
  readonly isResizable: boolean;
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
  /** The launch block, which is the kernel's only CUDA parameter. The driver copies it at each launch. */
  private readonly block: Uint8Array;
  /** The list of parameters for `cuLaunchKernel`: the address of `block`. */
  private parameters: BigUint64Array | undefined;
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
    this.block = new Uint8Array(new ArrayBuffer(this.layout.blockBytes));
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

  /** Solvers change the global size at every step. Making a plan takes longer than such a launch, so reuse one. */
  private resizePlan(launch: Launch, constants: Integers): GpuLaunchPlan | undefined {
    const shape = singleGridOf(launch, this.mayPad);
    if (!shape) return undefined;
    const { multiprocessors } = this.gpu;
    for (const plan of this.plans) {
      const grid = plan.grids[0];
      const hasSameVariant =
        plan.isResizable &&
        plan.constants === constants &&
        grid.shape.isPadded === shape.isPadded &&
        hasManyGroups(grid.shape.part, multiprocessors) === hasManyGroups(shape.part, multiprocessors);
      if (!hasSameVariant || !areAlike({ ...plan.launch, globalSize: launch.globalSize }, launch)) continue;
      plan.launch = launch;
      grid.shape = shape;
      writeSizes(grid.view, launch, shape.part);
      return plan;
    }
    return undefined;
  }

  private makePlan(launch: Launch, constants: Integers): GpuLaunchPlan {
    if (this.variants.trim()) this.plans.length = 0;
    const uses = launch.args.flatMap((arg, index): BufferUse[] => {
      const memory = arg.kind === "buffer" || arg.kind === "image" ? arg.memory : undefined;
      if (!(memory?.allocation instanceof GpuAllocation)) return [];
      const range: Range = [memory.offsetBytes, memory.offsetBytes + memory.sizeBytes];
      return [{ allocation: memory.allocation, range, writes: mayWrite(this.signature.params[index]) }];
    });
    const smallBuffers =
      launch.isSharedMemorySmall !== false && uses.every(({ range }) => range[1] - range[0] <= SMALL_BUFFER_BYTES);
    const grids = gridsOf(launch, this.mayPad).map((shape): Grid => {
      const { part, isPadded } = shape;
      const variant = this.variants.variantFor({
        ...withIntegers(observeFacts(launch, part, false), this.integerParams, constants),
        localSize: part.localSize,
        manyGroups: hasManyGroups(part, this.gpu.multiprocessors),
        smallBuffers,
        isPadded,
      });
      const block = writeLaunchBlock(launch, part, this.layout, pointerTo);
      const sharedBytes = variant.localMemoryBytes + localArgumentBytes(launch);
      return { shape, variant, sharedBytes, block, view: new DataView(block.buffer) };
    });
    const isResizable = singleGridOf(launch, this.mayPad) !== undefined;
    this.plans.unshift({ launch, constants, uses, grids, isResizable });
    this.plans.splice(MAX_PLANS);
    return this.plans[0];
  }

  private launchGrid(grid: Grid, launch: Launch, printfBuffer: bigint | undefined): void {
    this.block.set(grid.block);
    writeValueArguments(this.block, 0, launch, this.layout);
    if (printfBuffer !== undefined)
      new DataView(this.block.buffer).setBigUint64(LAUNCH.printfBuffer, printfBuffer, true);
    const { variant, sharedBytes } = grid;
    const { groupCount, localSize } = grid.shape.part;
    const blockSize = variant.blockSize ?? localSize;
    const context = this.gpu.open();
    const driver = context.enter();
    this.parameters ??= BigUint64Array.of(driver.addressOf(this.block));
    driver.call(
      "cuLaunchKernel",
      variant.entry,
      Math.ceil(groupCount[0] / variant.groupsPerBlock),
      groupCount[1],
      groupCount[2],
      blockSize[0],
      blockSize[1],
      blockSize[2],
      sharedBytes,
      context.kernelStream,
      this.parameters,
      null,
    );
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
