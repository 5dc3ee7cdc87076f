// The arguments of `cuLaunchKernelEx` for one grid, laid out once so that a launch passes only their addresses.

import type { Triple } from "../../ir/core/kernel.ts";
import type { CudaContext } from "./context.ts";

/** Offsets in one record: a CUlaunchConfig, its CUlaunchAttribute, the list of parameters, and the only parameter. */
const AT = { grid: 0, block: 12, sharedBytes: 24, stream: 32, attributes: 40, attributeCount: 48 } as const;
const ATTRIBUTE = { id: 56, value: 64 } as const;
const PARAMETERS = 128;
const LAUNCH_BLOCK = 144;
const PROGRAMMATIC_STREAM_SERIALIZATION = 6;

interface Blocks {
  readonly entry: bigint;
  readonly size: Triple;
  readonly sharedBytes: number;
  readonly launchBlockBytes: number;
  /** The kernel waits for the one before it by itself, so the GPU may start it while that is still ending. */
  readonly startsEarly: boolean;
}

export class LaunchConfig {
  /** The driver copies the launch block at each launch. */
  readonly block: Uint8Array;
  readonly view: DataView;
  private readonly context: CudaContext;
  private readonly entry: bigint;
  private readonly words: Uint32Array;
  private readonly address: number;

  constructor(context: CudaContext, { entry, size, sharedBytes, launchBlockBytes, startsEarly }: Blocks) {
    const buffer = new ArrayBuffer(LAUNCH_BLOCK + launchBlockBytes);
    this.context = context;
    this.entry = entry;
    this.block = new Uint8Array(buffer, LAUNCH_BLOCK);
    this.view = new DataView(buffer, LAUNCH_BLOCK);
    this.words = new Uint32Array(buffer, 0, LAUNCH_BLOCK / 4);
    this.address = Number(context.driver.addressOf(this.words));

    const record = new DataView(buffer);
    this.words.set(size, AT.block / 4);
    record.setUint32(AT.sharedBytes, sharedBytes, true);
    record.setBigUint64(AT.stream, context.kernelStream, true);
    record.setBigUint64(AT.attributes, BigInt(this.address + ATTRIBUTE.id), true);
    record.setUint32(AT.attributeCount, Number(startsEarly), true);
    record.setUint32(ATTRIBUTE.id, PROGRAMMATIC_STREAM_SERIALIZATION, true);
    record.setUint32(ATTRIBUTE.value, 1, true);
    record.setBigUint64(PARAMETERS, BigInt(this.address + LAUNCH_BLOCK), true);
  }

  setGrid(groupCount: Triple, groupsPerBlock: Triple): void {
    for (let axis = 0; axis < 3; axis++)
      this.words[AT.grid / 4 + axis] = Math.ceil(groupCount[axis] / groupsPerBlock[axis]);
  }

  launch(): void {
    this.context.enter().call("cuLaunchKernelEx", this.address, this.entry, this.address + PARAMETERS, 0);
  }
}
