// One kernel on a GPU: brings its buffers there, and launches it as one grid for each shape of group.

import { WARP_SIZE } from "../../backends/ptx/emit.ts";
import { formatPrintfBuffer } from "../../builtins/printf/format.ts";
import { type GpuFacts, SMALL_BUFFER_BYTES } from "../../compiler/compile-for-gpu.ts";
import { defined } from "../../diagnostics/assert.ts";
import { type KernelSignature, mayWrite, type Triple } from "../../ir/kernel.ts";
import { type ArgumentLayout, LAUNCH, layOutArguments } from "../../ir/launch-block.ts";
import type { Kernel } from "../../ir/module.ts";
import {
  DeviceError,
  type DeviceKernel,
  type Launch,
  type LaunchResult,
  type MemoryRange,
} from "../../runtime/device.ts";
import { findKernelNeeds } from "../cpu/kernel-needs.ts";
import { integerParams, observeFacts, readIntegers, withIntegers } from "../cpu/launch-facts.ts";
import { chooseLocalSize, type Part, splitLaunch } from "../cpu/launch-shape.ts";
import { localArgumentBytes, writeLaunchBlock, writeValueArguments } from "../cpu/write-launch-block.ts";
import { GpuAllocation } from "./gpu-memory.ts";
import type { GpuVariants } from "./gpu-variants.ts";
import type { Session } from "./session.ts";
import type { Stream } from "./stream.ts";

export const PRINTF_BUFFER_BYTES = 1 << 22;
const PRINTF_HEADER_BYTES = 8;
const STRING_PIECE_BYTES = 128;
const MOST_GRID: Triple = [2 ** 31 - 1, 65535, 65535];

export interface Gpu {
  readonly open: () => Session;
  readonly stream: Stream;
  readonly multiprocessors: number;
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
  private parameters: BigUint64Array | undefined;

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

  launch(launch: Launch, done: (result: LaunchResult) => void, isTimed = true): void {
    const used = launch.args.flatMap((arg, index) => {
      const memory = arg.kind === "buffer" || arg.kind === "image" ? arg.memory : undefined;
      return memory ? [{ memory, param: this.signature.params[index] }] : [];
    });
    let printfBuffer: bigint | undefined;
    this.gpu.stream.submit({
      isTimed,
      launch: () => {
        for (const { memory, param } of used) {
          onGpu(memory).beforeLaunch([memory.offsetBytes, memory.offsetBytes + memory.sizeBytes], mayWrite(param));
        }
        printfBuffer = this.prints ? this.openPrintfBuffer() : undefined;
        const smallBuffers = used.every(({ memory }) => memory.sizeBytes <= SMALL_BUFFER_BYTES);
        this.launchParts(launch, smallBuffers, printfBuffer ?? 0n);
      },
      conclude: () => {
        for (const { memory } of used) onGpu(memory).afterLaunch();
        return printfBuffer === undefined ? undefined : this.readPrintfBuffer(printfBuffer);
      },
      done: (result) => {
        if (printfBuffer !== undefined) this.gpu.open().release("cuMemFree_v2", printfBuffer);
        done(result);
      },
    });
  }

  private launchParts(launch: Launch, smallBuffers: boolean, printfBuffer: bigint): void {
    const session = this.gpu.open();
    const steady = this.variants.steadyOf(readIntegers(this.integerParams, launch));
    for (const part of splitLaunch(launch.globalSize, launch.localSize, Number.POSITIVE_INFINITY).flatMap(fitGrid)) {
      const observed = withIntegers(observeFacts(launch, part, false), this.integerParams, steady);
      const facts: GpuFacts = { ...observed, localSize: part.localSize, smallBuffers };
      const { entry, blockSize, localMemoryBytes } = this.variants.variantFor(facts);
      this.block.set(writeLaunchBlock(launch, part, this.layout, (memory) => onGpu(memory).pointer));
      writeValueArguments(this.block, 0, launch, this.layout);
      new DataView(this.block.buffer).setBigUint64(LAUNCH.printfBuffer, printfBuffer, true);
      const driver = session.enter();
      this.parameters ??= BigUint64Array.of(driver.addressOf(this.block));
      const sharedBytes = localMemoryBytes + localArgumentBytes(launch);
      driver.call(
        "cuLaunchKernel",
        entry,
        ...part.groupCount,
        ...blockSize,
        sharedBytes,
        session.kernelStream,
        this.parameters,
        null,
      );
    }
  }

  private openPrintfBuffer(): bigint {
    const session = this.gpu.open();
    const pointer = session.allocate(PRINTF_HEADER_BYTES + PRINTF_BUFFER_BYTES);
    if (pointer === undefined) throw new DeviceError("the GPU has no room for the buffer that printf needs");
    session.upload(pointer, new Uint8Array(Uint32Array.of(0, PRINTF_BUFFER_BYTES).buffer));
    session.finishCopies();
    return pointer;
  }

  private readPrintfBuffer(pointer: bigint): Uint8Array {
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
  const axis = part.groupCount.findIndex((count, i) => count > MOST_GRID[i]);
  if (axis < 0) return [part];
  const changed = ([x, y, z]: Triple, value: number): Triple => [
    axis === 0 ? value : x,
    axis === 1 ? value : y,
    axis === 2 ? value : z,
  ];
  return Array.from({ length: Math.ceil(part.groupCount[axis] / MOST_GRID[axis]) }, (_, i) => ({
    ...part,
    firstGroup: changed(part.firstGroup, part.firstGroup[axis] + i * MOST_GRID[axis]),
    groupCount: changed(part.groupCount, Math.min(MOST_GRID[axis], part.groupCount[axis] - i * MOST_GRID[axis])),
  })).flatMap(fitGrid);
}
