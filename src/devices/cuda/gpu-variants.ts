// The compiled variants of one kernel on a GPU. Each is specialised for a local size and for the
// values of the integer arguments. Once an argument has changed between launches, it is no longer
// specialised on.

import { emitPtx, PTX_ENTRY } from "../../backends/ptx/emit.ts";
import {
  compileForGpu,
  type GpuFacts,
  type GpuKernel,
  type GpuRequest,
} from "../../compiler/pipelines/compile-for-gpu.ts";
import type { CompiledProgram } from "../../compiler/program/program.ts";
import { type Triple, volume } from "../../ir/core/kernel.ts";
import { GPU_TARGET } from "../../target/gpu.ts";
import { TUNING } from "../../target/tuning.ts";
import { agree, type Integers } from "../jit/launch-facts.ts";
import type { Gpu } from "./gpu-kernel.ts";

const MAX_VARIANTS = 64;
const JIT_ERROR_LOG_BUFFER = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6;

export interface Variant
  extends Pick<GpuKernel, "blockSize" | "groupsPerBlock" | "localMemoryBytes" | "launchBlockBytes"> {
  readonly module: bigint;
  readonly entry: bigint;
  readonly startsEarly: boolean;
}

export class GpuVariants {
  private readonly gpu: Gpu;
  private readonly program: CompiledProgram;
  private readonly request: Omit<GpuRequest, "facts">;
  private readonly variants = new Map<string, Variant>();
  private readonly localSizes = new Set<string>();
  private constants: Integers | undefined;

  constructor(gpu: Gpu, program: CompiledProgram, request: Omit<GpuRequest, "facts">) {
    this.gpu = gpu;
    this.program = program;
    this.request = request;
  }

  /**
   * Records a launch's integer arguments, and returns those that have never changed. The result is the same
   * array as before unless one has just changed, so callers can compare it by identity.
   */
  constantArguments(integers: Integers): Integers {
    this.constants ??= integers;
    if (!agree(this.constants, integers)) {
      this.constants = this.constants.map((value, index) => (value === integers[index] ? value : undefined));
    }
    return this.constants;
  }

  variantFor(observed: GpuFacts & { readonly localSize: Triple }): Variant {
    const isSpecialised = observed.isPadded || this.specialisesFor(observed.localSize);
    const facts = isSpecialised ? observed : { ...observed, localSize: undefined, spareGroups: undefined };
    const key = JSON.stringify(facts, (_, value) => (typeof value === "bigint" ? String(value) : value));
    let variant = this.variants.get(key);
    if (!variant) {
      variant = this.compile(facts);
      this.variants.set(key, variant);
    }
    return variant;
  }

  /** Unloads all variants if there are too many. Returns whether it did. */
  trim(): boolean {
    if (this.variants.size < MAX_VARIANTS) return false;
    this.release();
    return true;
  }

  release(): void {
    if (this.variants.size === 0) return;
    const context = this.gpu.open();
    // After a timeout, the kernel may never end, so do not wait for it.
    if (context.lostReason === undefined) context.driver.status("cuStreamSynchronize", context.kernelStream);
    for (const { module } of this.variants.values()) context.release("cuModuleUnload", module);
    this.variants.clear();
  }

  /** The first few local sizes get variants of their own. Later ones share a variant, if they are small enough. */
  private specialisesFor(localSize: Triple): boolean {
    if (this.localSizes.size < TUNING.maxSpecialisedLocalSizes) this.localSizes.add(localSize.join());
    const fitsAnyKernel =
      volume(localSize) <= GPU_TARGET.threadsWithAllRegisters && localSize[2] <= GPU_TARGET.maxBlockDepth;
    return !fitsAnyKernel || this.localSizes.has(localSize.join());
  }

  private compile(facts: GpuFacts): Variant {
    const driver = this.gpu.open().enter();
    const kernel = compileForGpu(this.program, { ...this.request, facts });
    // Starting early saves a microsecond, and costs each warp a few cycles. The assembler moves fetches ahead of the wait.
    const hasManyWarps = facts.spareGroups !== undefined && volume(kernel.groupsPerBlock) === 1;
    const startsEarly = this.gpu.startsEarly && !hasManyWarps && !facts.textures?.some(Boolean);
    const log = Buffer.alloc(4096);
    const options = Int32Array.of(JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
    const values = BigUint64Array.of(driver.addressOf(log), BigInt(log.length - 1));
    const module = new BigUint64Array(1);
    const status = driver.status(
      "cuModuleLoadDataEx",
      module,
      Buffer.from(`${emitPtx(kernel, startsEarly)}\0`),
      options.length,
      options,
      values,
    );
    driver.check(status, log[0] === 0 ? "" : `: ${log.toString("utf8", 0, log.indexOf(0))}`);
    const entry = driver.create("cuModuleGetFunction", module[0], Buffer.from(`${PTX_ENTRY}\0`));
    return {
      module: module[0],
      entry,
      startsEarly,
      blockSize: kernel.blockSize,
      groupsPerBlock: kernel.groupsPerBlock,
      localMemoryBytes: kernel.localMemoryBytes,
      launchBlockBytes: kernel.launchBlockBytes,
    };
  }
}
