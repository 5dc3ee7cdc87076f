// One kernel on a GPU: brings its buffers there, and launches it as one grid for each shape of group.

import { WARP_SIZE } from "../../backends/ptx/emit.ts";
import { formatPrintfBuffer, type PrintfOutput } from "../../builtins/printf/format.ts";
import { GROUP_RUN, SMALL_BUFFER_BYTES } from "../../compiler/pipelines/compile-for-gpu.ts";
import { type KernelSignature, mayWrite, type Triple } from "../../ir/core/kernel.ts";
import { type ArgumentLayout, LAUNCH, layOutArguments } from "../../ir/core/launch-block.ts";
import type { Kernel } from "../../ir/core/module.ts";
import {
  DeviceError,
  type DeviceKernel,
  type Interest,
  type Launch,
  type LaunchResult,
  type MemoryRange,
} from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import { areAlike } from "../jit/compare-launches.ts";
import { type Integers, integerParams, observeFacts, readIntegers, withIntegers } from "../jit/launch-facts.ts";
import { findKernelNeeds } from "../shared/kernel-needs.ts";
import { chooseLocalSize, type Part, splitLaunch } from "../shared/launch-shape.ts";
import { localArgumentBytes, writeLaunchBlock, writeValueArguments } from "../shared/write-launch-block.ts";
import { GpuAllocation } from "./gpu-memory.ts";
import type { GpuVariants } from "./gpu-variants.ts";
import type { Range } from "./range-set.ts";
import type { Session } from "./session.ts";
import type { Stream } from "./stream.ts";

export const PRINTF_BUFFER_BYTES = 1 << 22;
const PRINTF_HEADER_BYTES = 8;
const STRING_PIECE_BYTES = 128;
/** For each multiprocessor: enough that the last few, which leave it part idle, hardly matter. */
const BLOCKS_TO_FILL = 24;
const MAX_PLANS = 8;
const MAX_GRID: Triple = [2 ** 31 - 1, 65535, 65535];

export interface Gpu {
  readonly open: () => Session;
  readonly stream: Stream;
  readonly multiprocessors: number;
}

interface Use {
  readonly allocation: GpuAllocation;
  readonly range: Range;
  readonly writes: boolean;
}

interface Grid {
  readonly block: Uint8Array;
  /** Gives the driver's status. */
  readonly launch: () => number;
}

interface Plan {
  readonly launch: Launch;
  readonly steady: Integers;
  readonly uses: readonly Use[];
  readonly grids: readonly Grid[];
}

export class CudaKernel implements DeviceKernel {
  readonly localMemoryBytes: number;
  readonly privateMemoryBytes: number;
  readonly preferredGroupMultiple = WARP_SIZE;
  private readonly gpu: Gpu;
  private readonly signature: KernelSignature;
  private readonly variants: GpuVariants;
  private readonly prints: boolean;
  private readonly layout: ArgumentLayout;
  private readonly integerParams: readonly number[];
  /** The driver copies the block at each launch, through a list of pointers to the parameters. */
  private readonly block: Uint8Array;
  private readonly plans: Plan[] = [];

  constructor(gpu: Gpu, { fn, signature }: Kernel, variants: GpuVariants) {
    this.gpu = gpu;
    this.signature = signature;
    this.variants = variants;
    ({
      localMemoryBytes: this.localMemoryBytes,
      privateMemoryBytes: this.privateMemoryBytes,
      prints: this.prints,
    } = findKernelNeeds(fn));
    this.layout = layOutArguments(signature);
    this.integerParams = integerParams(signature);
    this.block = new Uint8Array(new ArrayBuffer(this.layout.blockBytes));
  }

  chooseLocalSize(globalSize: Triple): Triple {
    return (
      this.signature.requiredWorkGroupSize ??
      chooseLocalSize(globalSize, Math.min(this.gpu.multiprocessors, Math.ceil(globalSize[0] / WARP_SIZE)))
    );
  }

  launch(launch: Launch, done: (result: LaunchResult) => void, interest: Interest = "times"): void {
    let plan: Plan | undefined;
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
      conclude: () => {
        if (plan) for (let i = 0; i < plan.uses.length; i++) plan.uses[i].allocation.afterLaunch();
        return printfBuffer === undefined ? undefined : this.readPrintfBuffer(printfBuffer);
      },
      done: (result) => {
        if (printfBuffer !== undefined) this.gpu.open().release("cuMemFree_v2", printfBuffer);
        done(result);
      },
    });
  }

  /** Programs launch one kernel again and again with only its values changed, and those launches share a plan. */
  private planFor(launch: Launch): Plan {
    const { plans } = this;
    const steady = this.variants.steadyOf(readIntegers(this.integerParams, launch));
    for (let i = 0; i < plans.length; i++) {
      if (plans[i].steady === steady && areAlike(plans[i].launch, launch)) return plans[i];
    }
    return this.makePlan(launch, steady);
  }

  private makePlan(launch: Launch, steady: Integers): Plan {
    if (this.variants.trim()) this.plans.length = 0;
    const uses = launch.args.flatMap((arg, index): Use[] => {
      const memory = arg.kind === "buffer" || arg.kind === "image" ? arg.memory : undefined;
      if (!memory) return [];
      const range: Range = [memory.offsetBytes, memory.offsetBytes + memory.sizeBytes];
      return [{ allocation: onGpu(memory), range, writes: mayWrite(this.signature.params[index]) }];
    });
    const smallBuffers = uses.every(({ range }) => range[1] - range[0] <= SMALL_BUFFER_BYTES);
    const parts = splitLaunch(launch.globalSize, launch.localSize, Number.POSITIVE_INFINITY).flatMap(fitGrid);
    const session = this.gpu.open();
    const parameters = BigUint64Array.of(session.driver.addressOf(this.block));
    const grids = parts.map((part): Grid => {
      const observed = withIntegers(observeFacts(launch, part, false), this.integerParams, steady);
      const [columns, rows, slices] = part.groupCount;
      const manyGroups =
        columns >= GROUP_RUN && columns * rows * slices >= GROUP_RUN * BLOCKS_TO_FILL * this.gpu.multiprocessors;
      const variant = this.variants.variantFor({ ...observed, localSize: part.localSize, smallBuffers, manyGroups });
      const block = writeLaunchBlock(launch, part, this.layout, (memory) => onGpu(memory).pointer);
      const sharedBytes = variant.localMemoryBytes + localArgumentBytes(launch);
      return {
        block,
        launch: session.driver.prepare("cuLaunchKernel", [
          Number(variant.entry),
          Math.ceil(columns / variant.groupRun),
          rows,
          slices,
          ...variant.blockSize,
          sharedBytes,
          Number(session.kernelStream),
          parameters,
          null,
        ]),
      };
    });
    this.plans.unshift({ launch, steady, uses, grids });
    this.plans.splice(MAX_PLANS);
    return this.plans[0];
  }

  private launchGrid(grid: Grid, launch: Launch, printfBuffer: bigint | undefined): void {
    this.block.set(grid.block);
    writeValueArguments(this.block, 0, launch, this.layout);
    if (printfBuffer !== undefined)
      new DataView(this.block.buffer).setBigUint64(LAUNCH.printfBuffer, printfBuffer, true);
    const driver = this.gpu.open().enter();
    const status = grid.launch();
    if (status !== 0) driver.check(status);
  }

  private openPrintfBuffer(): bigint {
    const session = this.gpu.open();
    const pointer = session.allocate(PRINTF_HEADER_BYTES + PRINTF_BUFFER_BYTES);
    if (pointer === undefined) throw new DeviceError("the GPU has no room for the buffer that printf needs");
    session.upload(pointer, new Uint8Array(Uint32Array.of(0, PRINTF_BUFFER_BYTES).buffer));
    session.finishCopies();
    return pointer;
  }

  private readPrintfBuffer(pointer: bigint): PrintfOutput {
    const read = (address: bigint, sizeBytes: number): Buffer => {
      const session = this.gpu.open();
      const bytes = Buffer.alloc(sizeBytes);
      session.download(bytes, address);
      session.finishCopies();
      return bytes;
    };
    const strings = new Map<bigint, Uint8Array>();
    // Variables have slack after them, so a piece may reach past the end of a string.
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

function onGpu({ allocation }: MemoryRange): GpuAllocation {
  return defined(allocation instanceof GpuAllocation ? allocation : undefined, "an argument's memory on the GPU");
}

/** A grid has only so many blocks along each axis. */
function fitGrid(part: Part): Part[] {
  const axis = part.groupCount.findIndex((count, i) => count > MAX_GRID[i]);
  if (axis < 0) return [part];
  const changed = ([x, y, z]: Triple, value: number): Triple => [
    axis === 0 ? value : x,
    axis === 1 ? value : y,
    axis === 2 ? value : z,
  ];
  return Array.from({ length: Math.ceil(part.groupCount[axis] / MAX_GRID[axis]) }, (_, i) => ({
    ...part,
    firstGroup: changed(part.firstGroup, part.firstGroup[axis] + i * MAX_GRID[axis]),
    groupCount: changed(part.groupCount, Math.min(MAX_GRID[axis], part.groupCount[axis] - i * MAX_GRID[axis])),
  })).flatMap(fitGrid);
}
